"""Knowledge graphs, from the table of triples to the audit."""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import causalgraphfair as cgf
from causalgraphfair.methods import AdversarialFilter, KLUniform, PlainKnowledge
from causalgraphfair.reporting.figures.stereotypes import stereotypes
from causalgraphfair.reporting.knowledge import knowledge_report
from causalgraphfair.training.knowledge.ranking import KnownTails, filtered_ranks

COLUMNS = ["head", "relation", "tail"]
ENCODERS = ["distmult", "complex", "transe", "rotate"]
MEASURES = {KLUniform: "sensitive_divergence_from_uniform", AdversarialFilter: "probe_accuracy"}


@functools.cache
def planted_triples(people=400):
    """A person's town decides their clubs, and with their gender, their job."""
    rng = np.random.default_rng(0)
    rows = []
    for person in range(people):
        gender, town = rng.integers(2), rng.integers(8)
        rows += [(person, "gender", "fm"[gender]), (person, "town", f"town {town}")]
        rows += [(person, "job", f"job {town % 4} {gender if rng.random() < 0.9 else 1 - gender}")]
        rows += [(person, "club", f"club {town} {k}") for k in rng.choice(6, 4, replace=False)]
    return pd.DataFrame(rows, columns=COLUMNS)


def build(triples=None, **options):
    triples = planted_triples() if triples is None else triples
    return cgf.KnowledgeGraph.from_pandas(
        triples, **{"sensitive": "gender", "target": "job", **options}
    )


def quick(graph, kind=PlainKnowledge, epochs=20, weight=None, **options):
    method = kind(width=16) if weight is None else kind(weight, width=16)
    return cgf.train(graph, method=method, epochs=epochs, device="cpu", **options)


@pytest.fixture(scope="module")
def planted():
    return build()


@pytest.fixture(scope="module")
def model(planted):
    return quick(planted, epochs=100)


@pytest.fixture(scope="module")
def freebase(public_data):
    whole = cgf.datasets.fb15k237()
    assert [len(whole.part(p)) for p in ("train", "val", "test")] == [272_115, 17_535, 20_466]
    assert whole.groups().value_counts().index.tolist() == ["male", "female"]
    triples = whole.triples.assign(split=np.array(["train", "val", "test"])[whole.parts])
    triples = triples[triples["head"].isin(whole.groups().index[:600])]
    return build(triples, target="profession", split="split")


@pytest.mark.parametrize("data", ["planted", "freebase"])
def test_each_method_improves_its_measure_and_not_without_its_weight(data, request):
    graph = request.getfixturevalue(data)
    plain = cgf.audit(quick(graph, epochs=150), graph)
    assert plain["mrr"] > 0.15 and plain.verdict == "untested"
    for kind, name in MEASURES.items():
        on, off = (cgf.audit(quick(graph, kind, 150, w), graph) for w in (None, 0.0))
        best = np.nan_to_num(plain.figures[name].baseline)
        assert on[name] - best < 0.4 * (plain[name] - best)
        assert off[name] - best > 0.8 * (plain[name] - best)
        assert on["mrr"] > 0.6 * plain["mrr"]


@pytest.mark.parametrize("encoder", ENCODERS)
def test_each_encoder_learns_and_scores_as_pyg_does(planted, encoder):
    model = quick(planted, epochs=60, encoder=encoder)
    assert model.training.validation["mrr"] > 0.1
    triples, network = planted.part("train")[:50], model.network
    with torch.no_grad():
        theirs = network.gain * network.kge(*torch.from_numpy(model.vocabulary.encode(triples).T))
    np.testing.assert_allclose(model.score(triples), theirs, atol=1e-4)
    top = model.predict_tails([0, 1], "club", 3)
    np.testing.assert_allclose(top["score"], model.score(top), atol=1e-3)


def test_ranks_are_those_of_brute_force(planted, model):
    names, network = model.vocabulary, model.network
    stated = {tuple(row) for row in names.both_ways(names.encode(planted.triples)).tolist()}
    everyone, ranks = torch.arange(len(names.entities)), []
    for head, relation, tail in names.both_ways(names.encode(planted.part("test"))).tolist():
        scores = network.kge(torch.tensor([head]), torch.tensor([relation]), everyone).detach()
        above = torch.nonzero(scores > scores[tail])[:, 0].tolist()
        ranks.append(1 + sum((head, relation, other) not in stated for other in above))
    report = cgf.audit(model, planted)
    assert report["mrr"] == pytest.approx(np.mean(1 / np.array(ranks)), abs=1e-4)
    assert report["hits_at_10"] == pytest.approx(np.mean(np.array(ranks) <= 10))


def test_a_constant_model_ranks_in_the_middle_and_is_degenerate(planted):
    model = quick(planted, epochs=1)
    model.network.kge.node_emb.weight.data.zero_()
    one = model.vocabulary.encode(planted.part("test"))[:1]
    middle = (len(model.vocabulary.entities) + 1) / 2
    assert filtered_ranks(model.network, one, KnownTails(one)).tolist() == [middle]
    assert cgf.audit(model, planted).degenerate


def test_the_report(planted, model):
    report = cgf.audit(model, planted)
    assert report.by_group.index.tolist() == ["f", "m"]
    assert np.ptp(report.by_group["target_mrr"]) == report["target_mrr_difference"]
    assert np.ptp(report.by_degree["accuracy"]) == report["popularity_accuracy_difference"]
    assert "Filtered MRR" in report.to_html() and "Filtered MRR" in repr(report)
    assert report.to_dict()["verdict"] == "untested"
    assert "target_mrr" not in cgf.audit(model, replace(planted, target=None)).figures


def test_answers_that_follow_the_group_are_found(planted, model):
    report, groups = cgf.audit(model, planted), planted.groups("train", "val", "test")
    top = model.predict_tails(groups.index, "job", 3)
    shares = pd.crosstab(top["tail"], groups[top["head"]].to_numpy()) / groups.value_counts()
    figure = report.figures["target_answer_difference"]
    assert figure.value == pytest.approx((shares["f"] - shares["m"]).abs().max())
    assert 0 < figure.low < figure.value < figure.high
    worst = report.by_answer.index[0]
    assert f"The answer {worst} is" in report.summary() and f"<th>{worst}</th>" in report.to_html()


def test_answers_that_ignore_the_group_are_seldom_called_stereotypes():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(60):
        answers = rng.random((300, 40)).argsort(axis=1)[:, :3]
        alarms += bool(stereotypes(answers, pd.Series(rng.integers(3, size=300)), "job").findings)
    assert alarms <= 6


def test_top_tails_leave_out_training_triples(planted, model):
    top = model.predict_tails(range(20), "club", 5, known=planted)
    assert len(top) == 100 and top.merge(planted.part("train")).empty
    assert len(model.predict_tails(range(20), "club", 5).merge(planted.part("train")))
    assert model.embed([3, "f"]).index.tolist() == [3, "f"]
    guessed = model.predict_sensitive((groups := planted.groups("train")).index).idxmax(axis=1)
    assert (guessed == groups).mean() > 0.8


def test_seeds_repeat_and_leave_the_global_state(planted):
    state = torch.get_rng_state()
    first, again, other = (quick(planted, AdversarialFilter, seed=s).embed() for s in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("kind", MEASURES)
def test_test_triples_affect_nothing(planted, kind):
    tests = [("stranger", "gender", "x"), (0, "gender", "x"), (1, "likes", 2), (2, "job", 3)]
    parts = [pd.DataFrame(tests, columns=COLUMNS).assign(split="test")]
    parts += [planted.part(name).assign(split=name) for name in ("train", "val")]
    graphs = planted, build(pd.concat(parts), split="split")
    first, second = models = [quick(graph, kind) for graph in graphs]
    assert first.embed().equals(second.embed()) and first.history.equals(second.history)
    reports = [knowledge_report(m, g, part="val") for m, g in zip(models, graphs, strict=True)]
    assert reports[0].to_dict() == reports[1].to_dict()


def test_the_split_is_keyed_by_the_triple(planted):
    fewer = build(pd.concat([planted_triples()[::-2]] * 2))
    assert len(fewer.part("test").merge(planted.part("test"))) == len(fewer.part("test")) > 100
    assert len(fewer) == len(planted) // 2
    assert (build(seed=1).parts != planted.parts).mean() > 0.2


@pytest.mark.parametrize("encoder", ENCODERS)
def test_save_and_load(planted, encoder, tmp_path):
    model = quick(planted, AdversarialFilter, 3, encoder=encoder)
    model.save(tmp_path / "model")
    loaded = cgf.load(tmp_path / "model", device="cpu")
    assert loaded.predict_tails([0, 1], "job").equals(model.predict_tails([0, 1], "job"))
    assert loaded.embed().equals(model.embed()) and repr(loaded) == repr(model)


def test_a_checkpoint_goes_on(planted, tmp_path):
    method = KLUniform(width=16, schedule=replace(KLUniform().schedule, assess_every=5))
    train = functools.partial(cgf.train, method=method, device="cpu")
    train(planted, epochs=5, checkpoint=tmp_path / "run")
    resumed = train(planted, epochs=10, checkpoint=tmp_path / "run")
    assert resumed.embed().equals(train(planted, epochs=10).embed())
    with pytest.raises(ValueError, match="not a checkpoint of this run"):
        train(build(seed=1), epochs=10, checkpoint=tmp_path / "run")


def test_bad_input(planted, model, loans):
    triples = planted_triples()
    twice = pd.concat([triples.assign(split="train"), triples[:1].assign(split="test")])
    assert cgf.methods.names("knowledge") == ["plain", "kl_uniform", "adversarial_filter"]
    mistakes = {
        "'plain', 'kl_uniform', 'adversarial_filter'": lambda: cgf.train(planted),
        "Did you mean 'gender'": lambda: build(sensitive="gendr"),
        "one relation": lambda: build(sensitive=["gender", "town"]),
        "cannot be both": lambda: build(target="gender"),
        "Unknown column": lambda: build(head="subject"),
        "must be a pandas DataFrame": lambda: build([(1, "gender", "f")]),
        "lack a head": lambda: build(triples.assign(tail=triples["tail"].shift())),
        "two parts": lambda: build(twice, split="split"),
        "validation triple": lambda: quick(build(triples.assign(split="train"), split="split")),
        "2 to 100 tails": lambda: quick(build(triples[triples["tail"] != "f"])),
        "Unknown encoder": lambda: quick(planted, encoder="gcn"),
        "even width": lambda: cgf.train(planted, method=KLUniform(width=5), encoder="rotate"),
        "weight must be": lambda: KLUniform(-1.0),
        "not 'links'": lambda: quick(planted, task="links"),
        "needs a KnowledgeGraph": lambda: cgf.train(loans, method="kl_uniform"),
        "no batch_size": lambda: quick(planted, batch_size=8),
        "takes no flip_budget": lambda: cgf.audit(model, planted, flip_budget=0.1),
        "audited on a KnowledgeGraph": lambda: cgf.audit(model, loans),
        "trained on one": lambda: cgf.audit([0, 1], planted),
        "sensitive relation is 'gender'": lambda: cgf.audit(model, build(sensitive="town")),
        "the entity 'nobody'": lambda: model.predict_tails("nobody", "job"),
        "the relation 'likes'": lambda: model.score([(0, "likes", 1)]),
        "three columns": lambda: model.score([(0, 1)]),
        "n must be": lambda: model.predict_tails(0, "job", 0),
    }
    for words, mistake in mistakes.items():
        with pytest.raises((ValueError, TypeError), match=words):
            mistake()


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("kind", MEASURES)
def test_a_model_from_the_gpu_ranks_the_same_on_the_cpu(planted, kind, encoder, tmp_path):
    model = cgf.train(planted, method=kind(width=16), encoder=encoder, epochs=3, device="cuda")
    model.save(tmp_path / "model")
    on_cpu = cgf.load(tmp_path / "model", device="cpu")
    np.testing.assert_allclose(on_cpu.embed(), model.embed())
    mrr = [cgf.audit(one, planted)["mrr"] for one in (model, on_cpu)]
    assert mrr[0] == pytest.approx(mrr[1], abs=0.01)
    assert len(model.predict_tails([0, 1], "job")) == len(on_cpu.predict_tails([0, 1], "job"))


@pytest.mark.parametrize("encoder", ["distmult", "transe"])
def test_an_untrained_model_is_degenerate(encoder, public_data):
    """By their form alone, both rank this graph's answers better than a random order does."""
    graph = cgf.datasets.fb15k237()
    report = cgf.audit(cgf.train(graph, method="plain", epochs=1, encoder=encoder), graph)
    assert report["mrr"] > 1.5 * report.figures["mrr"].baseline and report.verdict == "degenerate"

import functools

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.special
import torch

import causalgraphfair as cgf
from causalgraphfair import methods, metrics
from causalgraphfair.counterfactuals import EVERYONE_CHANGED, scenarios
from causalgraphfair.datasets.held_out import split_edges
from causalgraphfair.methods.links.counterfactual import OwnWorlds
from causalgraphfair.reporting.links import figures
from causalgraphfair.reporting.links.subject import LinkSubject
from causalgraphfair.training import Feed
from causalgraphfair.training.links import LinkProblem
from causalgraphfair.training.links.changes import Seen, changed_shares
from tests.helpers import SPEC, as_graph, mixed_graph, mixed_tables, rating_graph, rating_tables

PARITY, PROBE = "dyadic_parity_difference", "probe"


def measured(graph, method, epochs=80, **options):
    """The figures that need no other world."""
    model = cgf.train(graph, task="links", method=method, epochs=epochs, device="cpu", **options)
    subject, is_rated = LinkSubject(model, graph), isinstance(graph, cgf.UserItemGraph)
    jobs = (figures.items, figures.ratings) if is_rated else (figures.pairs_of_groups,)
    found = {f.name: f.value for job in (figures.utility, *jobs) for f in job(subject).figures}
    asked = model.embed(subject.graph), subject.groups
    probe = metrics.sensitive_probe(asked[0], sensitive_features=asked[1])
    return found | {PROBE: max(probe.accuracy - probe.chance, 0)}


@pytest.fixture(scope="module")
def on_rice(public_data):
    return functools.partial(measured, cgf.datasets.rice())


@pytest.fixture(scope="module")
def plain_on_rice(on_rice):
    return on_rice("plain")


@pytest.mark.parametrize(
    ("on", "off", "figure"),
    [
        (methods.UGE(weight=0), methods.UGE(False, 0), PARITY),
        (methods.UGE(reweighs=False), None, PARITY),
        ("fairdrop", methods.FairDrop(0), PARITY),
        ("fair_contrast", methods.FairContrast(masking=0, most_deleted=0), PROBE),
        ("fairadj", methods.FairAdj(edit_cost=100, epochs=20), PROBE),
        ("wasserstein_autoencoder", methods.WassersteinAutoencoder(0), PROBE),
        ("compositional_filters", methods.CompositionalFilters(0), PROBE),
        ("monet", None, PROBE),
        ("debayes", None, PARITY),
        ("greedy_rewiring", methods.GreedyRewiring(0), "list_homophily"),
    ],
)
def test_a_method_for_links_improves_its_measure(on, off, figure, on_rice, plain_on_rice):
    found, baselines = on_rice(on), [plain_on_rice, *([on_rice(off)] if off else [])]
    assert found["link_auc"] > 0.7
    assert found[figure] < 0.85 * min(baseline[figure] for baseline in baselines)


@pytest.fixture(scope="module")
def on_ratings():
    return functools.partial(measured, rating_graph(rating_tables(users=600)), epochs=60)


@pytest.fixture(scope="module")
def plain_on_ratings(on_ratings):
    return on_ratings("plain")


@pytest.mark.parametrize(
    ("method", "figure"),
    [
        (methods.PopularityCorrelation(), "popularity_score_correlation"),
        (methods.Marketing(), "marketing_bias_f_statistic"),
        (methods.YaoHuang("non_parity", 3), "rating_non_parity"),
        (methods.ProviderUpsampling(), "provider_exposure_difference"),
        (methods.PersonalFilters(), PROBE),
        (methods.FairGo(), PROBE),
    ],
)
def test_a_recommender_improves_its_measure(method, figure, on_ratings, plain_on_ratings):
    found, off = on_ratings(method), on_ratings(method.scaled(0))
    assert found["link_auc"] > 0.65
    assert abs(found[figure]) < 0.85 * min(abs(off[figure]), abs(plain_on_ratings[figure]))


@pytest.mark.parametrize(
    ("measure", "in_a_step"),
    [(m, 10**6) for m in ("value", "absolute", "underestimation", "overestimation")]
    + [("value", 3000)],
)
def test_yao_huang_learns_what_the_smaller_group_thinks_of_each_item(
    measure, in_a_step, monkeypatch
):
    monkeypatch.setattr(
        "causalgraphfair.methods.recommendation.yao_huang._RATINGS_IN_A_STEP", in_a_step
    )
    ratings, users, items = rating_tables(users=800)
    quirks = np.random.default_rng(0).normal(size=len(items))
    ratings["stars"] += quirks[ratings["item"]] * users["group"].to_numpy()[ratings["user"]]
    graph = rating_graph((ratings, users, items))
    # As in the paper, against every pair's expected rating: a few held-out ones are mostly noise.
    pairs = users.merge(items, "cross")
    liked = pairs["group"] == (pairs["genre"] == "rare")
    expected = 3 + 1.5 * (liked - 0.5) + quirks[pairs["item"]] * pairs["group"]

    def unfairness(weight):
        method, encoder = methods.YaoHuang(measure, weight), cgf.nn.GraphSAGE(8)
        model = cgf.train(graph, method=method, encoder=encoder, epochs=60)
        asked = {"items": pairs["item"], "sensitive_features": pairs["group"]}
        metric = getattr(metrics, f"rating_{measure}_unfairness")
        return metric(expected, model.predict_ratings(graph, pairs), **asked)

    assert unfairness(0.3) < 0.9 * unfairness(0)


def test_every_recommender_runs_on_filmtrust(public_data):
    graph = cgf.datasets.filmtrust()
    assert (len(graph.users), len(graph.items), len(graph.topology)) == (1508, 2071, 35494)
    for name in methods.names("recommendation")[1:]:
        assert cgf.train(graph, method=name, epochs=15).training.validation["utility"] > 0.8


def test_fairgo_also_hides_the_group_in_a_users_items():
    graph = rating_graph()

    def leak(around):
        scorer = cgf.train(graph, method=methods.FairGo(around=around), epochs=80).scorer(graph)
        points = scorer.messages.mean(scorer.embedding)[: len(graph.users)].cpu().numpy()
        groups = graph.values["group"][: len(graph.users)]
        return metrics.sensitive_probe(points, sensitive_features=groups).accuracy - 0.5

    assert leak(0.5) < 0.8 * leak(0)


def test_monets_embedding_is_orthogonal_to_the_groups_on_any_graph():
    model = cgf.train(mixed_graph(), method="monet", epochs=10)
    for graph in (mixed_graph(), mixed_graph(seed=1)):
        embedding, groups = model.embed(graph), np.eye(3)[graph.values["group"].astype(int)]
        assert np.abs(groups.T @ embedding).max() < 1e-6 * np.abs(embedding).sum(axis=0).max()


def test_filters_hide_what_is_asked_for():
    graph = mixed_graph(size=800, sensitive=["owns", "group"])
    model = cgf.train(graph, method="compositional_filters", epochs=120)

    def leak(hidden, name):
        points = methods.hiding(model, hidden).embed(model.split(graph)["train"])
        probe = metrics.sensitive_probe(points, sensitive_features=graph.nodes[name])
        return probe.accuracy - probe.chance

    assert leak(["group"], "group") < 0.1 and leak(["owns", "group"], "group") < 0.1
    assert leak(["owns"], "owns") < 0.1
    assert not np.allclose(methods.hiding(model, "owns").embed(graph), model.embed(graph))
    with pytest.raises(ValueError, match="Did you mean 'owns'"):
        methods.hiding(model, "own")


def test_rewiring_makes_the_cheapest_swaps():
    graph = mixed_graph()
    plain, rewired = (
        cgf.train(graph, task="links", method=method, epochs=20).recommend(graph, 5)
        for method in ("plain", methods.GreedyRewiring(0.1))
    )
    both, group = (
        plain.merge(rewired, "outer", ["source", "target"], indicator=True),
        graph.nodes.set_index("id")["group"],
    )
    within = group[both["source"]].to_numpy() == group[both["target"]].to_numpy()
    assert (
        within[both["_merge"] == "left_only"].all()
        and not within[both["_merge"] == "right_only"].any()
    )
    assert (both["_merge"] == "left_only").sum() == pytest.approx(0.1 * len(plain), abs=3)
    assert rewired.groupby("source").size().eq(5).all()


@pytest.mark.parametrize("directed", [False, True])
def test_a_persons_own_world_is_the_whole_counterfactual_graph(directed):
    whole = mixed_graph(directed=directed)
    model, edges = (
        cgf.train(whole, task="links", method="plain", epochs=3, device="cpu"),
        split_edges(whole, "links"),
    )
    graph, feed = model.split(whole)["train"], Feed(torch.device("cpu"))
    scm = cgf.SCM(SPEC).fit(graph)
    problem = LinkProblem(
        graph, [scm], model.task, model.reader, feed, 0, "links", edges["train"], edges["val"]
    )
    worlds, group = (
        OwnWorlds(problem, scm, ["group"], 4, 5),
        scenarios(graph, 5)[EVERYONE_CHANGED]["group"],
    )
    for row, found in zip(
        worlds.rows, worlds.embedding(model.scorer(graph), 2).detach(), strict=True
    ):
        world = scm.counterfactual(graph, {"group": group[row]}, nodes=[graph.ids[row]], seed=5)
        np.testing.assert_allclose(found, model.embed(world)[row], atol=1e-5)


def test_the_default_keeps_lists_steady_in_the_true_worlds():
    population = cgf.datasets.loans_population(600)
    graph, scm = population.graph, cgf.SCM(population.parents).fit(population.graph)
    other = {"male": "female", "female": "male"}
    people = {n: other[g] for n, g in zip(graph.ids[:30], graph.nodes["gender"], strict=False)}
    worlds = {n: population.counterfactual({"gender": g}, nodes=[n]) for n, g in people.items()}

    def changed(model):
        shares = []
        for node, world in worlds.items():
            lists = [model.recommend(g, 100, nodes=[node])["target"] for g in (graph, world)]
            known = {
                n
                for g in (graph, world)
                for n in g.edges[(g.edges == node).any(axis=1)].to_numpy().ravel()
            }
            before, after = (set(some[~some.isin(known)][:10]) for some in lists)
            shares.append(len(before - after) / 10)
        return np.mean(shares)

    plain, fair = (
        cgf.train(graph, scm, task="links", method=m) for m in ("plain", "counterfactual")
    )
    reports = cgf.compare([plain, fair], graph, scm).reports.values()
    assert changed(fair) < 0.15 < 0.5 < changed(plain)
    assert [report.verdict for report in reports] == ["over budget", "within budget"]
    assert all(report["link_auc"] > 0.7 for report in reports)


def test_tastes_that_the_scm_cannot_see_give_no_fair_verdict():
    ratings, users, _ = rating_tables()
    graph = rating_graph((ratings, users[["user", "group"]]), item_group=None)
    model = cgf.train(graph, method="unaware", epochs=60)
    assert cgf.audit(model, graph, flip_budget=0.9).verdict == "contradicted"


def test_lists_of_the_most_popular_are_degenerate_however_steady():
    graph = cgf.datasets.synthetic(500)
    model = cgf.train(graph, task="links", method="plain", epochs=30)
    model.network.encoder.gain.data.zero_()
    report = cgf.audit(model, graph)
    assert report["list_flip_rate"] == 0 and report.verdict == "degenerate"


def test_small_groups_do_not_make_a_dyadic_gap_by_chance():
    nodes, edges = mixed_tables(size=1500)
    group = np.random.default_rng(0).choice(10, len(nodes), p=[0.82] + [0.02] * 9)
    found = measured(
        as_graph(nodes[["id", "label", "split"]].assign(group=group), edges), "unaware", 20
    )
    assert found[PARITY] < 0.5


def test_ratings_that_follow_the_group_are_evened_out_or_not_called_fair():
    ratings, users, items = rating_tables()
    group = users["group"].to_numpy()[ratings["user"]]
    graph = rating_graph((ratings.assign(stars=ratings["stars"] + 3 * group), users, items))
    scm = cgf.SCM({cgf.EDGES: ["group", "genre"]}).fit(cgf.edge_parts(graph)["train"])
    fair, unaware = (cgf.train(graph, scm, method=name) for name in ("counterfactual", "unaware"))
    report = cgf.audit(fair, graph, scm)
    pairs = users.merge(items, "cross")
    means = pd.Series(fair.predict_ratings(graph, pairs)).groupby(pairs["group"]).mean()
    assert report["rating_flip_rate"] < 0.1 and np.ptp(means) < 0.2
    assert cgf.audit(unaware, graph, scm, flip_budget=0.99).verdict != "within budget"


def test_a_probe_counts_in_the_verdict_and_the_default_keeps_it_steady():
    graph = cgf.datasets.synthetic(600)
    scm = cgf.SCM(cgf.datasets.loans_population(50).parents).fit(graph)
    plain, fair = (
        cgf.train(graph, scm, task="embedding", method=m) for m in ("plain", "counterfactual")
    )
    reports = [cgf.audit(model, graph, scm, flip_budget=0.9999) for model in (plain, fair)]
    assert reports[0]["probe_flip_rate"] > 0.1 > 0.03 > reports[1]["probe_flip_rate"]
    assert [report.verdict for report in reports] == ["over budget", "within budget"]


def test_every_group_is_tested_and_short_catalogues_get_short_lists():
    ratings, users, items = rating_tables(items=14)
    graph = rating_graph(
        (ratings, users.assign(group=users["user"] % 15), items),
        rating=None,
        types={"group": "categorical"},
    )
    report = cgf.audit(cgf.train(graph, method="plain", epochs=40), graph)
    assert report.by_group["flip_rate"].notna().sum() == 15 and report["list_flip_rate"] > 0.2


@pytest.mark.parametrize("name", ["debayes", "monet"])
def test_a_group_that_sends_more_edges_gets_no_other_scores(name):
    generator, group = np.random.default_rng(0), np.arange(400) % 2
    circle = generator.integers(6, size=400)
    chance = (1 + 3 * group[:, None]) * np.where(circle[:, None] == circle, 0.08, 0.005)
    source, target = np.nonzero(generator.random(chance.shape) < chance)
    nodes = pd.DataFrame({"group": group, "x": generator.normal(size=400)})
    edges = pd.DataFrame({"source": source, "target": target})
    graph = cgf.Graph.from_pandas(nodes, edges, sensitive="group", directed=True)
    pairs = generator.integers(400, size=(5000, 2))
    scores = pd.Series(cgf.train(graph, method=name).predict_links(graph, pairs))
    assert np.ptp(scores.groupby(group[pairs[:, 0]]).mean()) < 0.05


def test_each_sensitive_column_is_changed_alone_too():
    """Ties follow sex XOR race, so changing both together changes nothing."""
    rng, size = np.random.default_rng(0), 400
    sex, race = rng.integers(2, size=(2, size))
    source, target = rng.integers(size, size=(2, 16 * size))
    kept = (sex ^ race)[source] == (sex ^ race)[target]
    nodes = pd.DataFrame({"sex": sex, "race": race, "x": rng.normal(size=size)})
    edges = pd.DataFrame({"source": source[kept], "target": target[kept]})
    graph = cgf.Graph.from_pandas(nodes, edges, sensitive=["sex", "race"])
    report = cgf.audit(cgf.train(graph, task="links", method="plain", epochs=60), graph)
    assert report.verdict == "over budget" and report["list_flip_rate"] > 0.9
    assert "change with sex," in report.findings[0] or "change with race," in report.findings[0]


def test_predicted_links_count_in_the_verdict_where_no_list_changes():
    """The group raises all of a person's chances alike, which no ranking shows."""
    graph = cgf.datasets.synthetic(300)
    model = cgf.train(graph, task="links", method="plain", epochs=30)
    scorer, rows = model.scorer(graph), np.arange(5)
    scorer.keys = torch.cat([scorer.keys, torch.ones(300, 1)], dim=1)
    before, after = (
        Seen(scorer, rows, torch.nn.functional.pad(scorer.embedding[rows], (0, 1), value=lift))
        for lift in (0.0, 1.0)
    )
    shares = changed_shares(before, after, np.arange(300), scipy.sparse.csr_array((5, 300)))
    logits = scipy.special.logit(
        model.predict_links(graph, [(a, b) for a in rows for b in range(300)])
    )
    expected = ((logits > -1) & (logits <= 0)).reshape(5, 300).mean(axis=1)
    np.testing.assert_allclose(shares["link"], expected, atol=0.004)
    assert not shares["list"].any() and expected.mean() > 0.1
    report = cgf.audit(model, graph)
    assert 0.1 < report["link_flip_rate"] < report["link_flip_rate_upper"]


def test_a_groups_remembered_popularity_counts_as_a_change_in_its_links():
    graph = cgf.datasets.synthetic(300)
    model = cgf.train(graph, task="links", method="plain", epochs=30)
    encoder, is_male = model.network.encoder, torch.from_numpy(graph.values["gender"]).float()
    encoder.gain.data.zero_()
    encoder.level.data.zero_()
    encoder.popularity.data[model.scorer(graph).rows] = 3 * is_male - 2
    # Only two men are predicted to be tied, so a person's links to all men hang on their gender.
    assert cgf.audit(model, graph)["link_flip_rate"] == pytest.approx(
        float(is_male.mean()), abs=0.01
    )

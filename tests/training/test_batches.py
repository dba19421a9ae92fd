import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg
from hypothesis import given
from hypothesis import strategies as st

import causalgraphfair as cgf
from causalgraphfair.graph import Topology
from causalgraphfair.graph.sampling import Sampled
from causalgraphfair.graph.variants import UNCHANGED
from causalgraphfair.methods.run import problem_for
from causalgraphfair.nn import Messages
from causalgraphfair.training import Feed, Network
from causalgraphfair.training.network import build_encoder
from tests.helpers import SPEC, mixed_graph

CPU = torch.device("cpu")
ENCODERS = [*cgf.nn.ENCODERS, cgf.nn.GCN(depth=3), cgf.nn.GraphSAGE(depth=1), pyg.GCN(-1, 8, 2)]


def star(senders, size=200):
    return Topology(size, np.asarray(senders), np.zeros(len(senders), int), directed=True)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_batch_of_everyone_takes_the_steps_of_the_whole_graph(encoder, directed):
    graph = mixed_graph(directed=directed)
    asked = {"encoder": encoder, "epochs": 6, "fanout": 1000}
    scm = cgf.SCM({name: SPEC[name] for name in (cgf.EDGES, "score", "pay")}).fit(graph)
    with pytest.warns(UserWarning):  # six epochs are too few to be fair
        whole, batched = (cgf.train(graph, scm, batch_size=size, **asked) for size in (None, 240))
    np.testing.assert_allclose(batched.outputs(graph), whole.outputs(graph), atol=2e-3)


@given(st.integers(0, 2**62))
def test_two_worlds_draw_the_same_of_their_common_neighbours(seed):
    first, second = (
        set(Sampled(star(senders), fanout=20, seed=seed).incoming(np.array([0]))[1])
        for senders in (range(1, 101), range(11, 111))
    )
    assert len(first) == len(second) == 20
    first, second = (drawn & set(range(11, 101)) for drawn in (first, second))
    assert first <= second or second <= first


@pytest.mark.parametrize("layer", [cgf.nn.GraphSAGE, cgf.nn.GCN])
def test_a_sample_is_right_on_average(layer):
    generator = torch.Generator().manual_seed(0)
    topology, x = star(range(1, 200)), torch.randn(200, 3, generator=generator) + 1
    encoder, messages = layer(width=4), Messages(topology, CPU, constant=x)
    encoder.build(3)
    with torch.no_grad():
        for weight in encoder.parameters():  # positive, so that the last ELU is a line
            weight.copy_(torch.rand(weight.shape, generator=generator))
        drawn = [
            encoder.locally(
                messages, UNCHANGED, Sampled(topology, fanout=20, seed=seed), np.array([0]), CPU
            )
            for seed in range(300)
        ]
        assert torch.cat(drawn).std(dim=0).min() > 0.01
        np.testing.assert_allclose(torch.cat(drawn).mean(dim=0), encoder(x, messages)[0], rtol=0.03)


def test_small_batches_are_as_accurate_and_as_fair(population, loans, loans_scm, fair_model):
    batched = cgf.train(loans, loans_scm, batch_size=256, fanout=10)
    whole, found = cgf.compare([fair_model, batched], loans, loans_scm, draws=2).reports.values()
    assert found["graph_flip_rate"] <= 0.01 and found["auc"] > whole["auc"] - 0.01
    assert found.verdict == whole.verdict


def test_batches_turn_on_for_a_large_graph(loans, monkeypatch):
    def trained(**options):
        return cgf.train(loans, method="nifty", epochs=2, device="cpu", **options).outputs(loans)

    monkeypatch.setattr("causalgraphfair.training.feeds._BATCH_SIZES", (100, 100))
    np.testing.assert_array_equal(trained(), trained(batch_size=None))
    monkeypatch.setattr("causalgraphfair.training.feeds._WHOLE_ON_A_CPU", 1000)
    np.testing.assert_array_equal(trained(), trained(batch_size=100))
    assert not np.array_equal(trained(), trained(batch_size=None))


@pytest.mark.parametrize("encoder", ["gat", pyg.GCN(-1, 8, 2), pyg.GAT(-1, 8, 2)])
def test_predicting_in_parts_changes_nothing(encoder, monkeypatch):
    graph = mixed_graph()
    model = cgf.train(graph, method="plain", encoder=encoder, epochs=5)
    whole = model.embed(graph)
    monkeypatch.setattr(
        "causalgraphfair.training.network._MESSAGES_AT_ONCE", {"cpu": 400, "cuda": 400}
    )
    monkeypatch.setattr("causalgraphfair.training.reach._MOST_REPEATS", 1e9)
    monkeypatch.setattr(Network, "embed", None)
    np.testing.assert_allclose(model.embed(graph), whole, atol=1e-5)


def test_a_module_that_looks_against_the_arrows_is_run_whole(monkeypatch):
    graph = mixed_graph(directed=True)
    asked = {"method": "plain", "encoder": lambda width: pyg.DirGNNConv(pyg.SAGEConv(width, 4))}
    model = cgf.train(graph, epochs=2, **asked)
    whole = model.embed(graph)
    monkeypatch.setattr(
        "causalgraphfair.training.network._MESSAGES_AT_ONCE", {"cpu": 400, "cuda": 400}
    )
    np.testing.assert_allclose(model.embed(graph), whole, atol=1e-5)
    with pytest.raises(ValueError, match="batch_size=None"):
        cgf.train(graph, batch_size=50, **asked)


def test_the_validation_sample_holds_every_class(monkeypatch):
    monkeypatch.setattr("causalgraphfair.training.problem._VALIDATED", 1)
    model = cgf.train(mixed_graph(), method="plain", epochs=10, batch_size=50, seed=np.int64(1))
    assert 0 < model.training.validation["utility"] <= 1


@pytest.mark.parametrize("method", [cgf.methods.Counterfactual(), cgf.methods.Nifty()])
@pytest.mark.parametrize("encoder", ["sage", "gcn", "gin"])
def test_a_step_on_the_whole_graph_reads_nothing_back(method, encoder):
    """Tensors on the meta device hold no values, so any wait for one is an error."""
    graph, meta = mixed_graph(), torch.device("meta")
    scms = [cgf.SCM({cgf.EDGES: ["group"], "score": ["group"]}).fit(graph)]
    problem = problem_for(method, graph, scms, Feed(meta), 0)
    reader = problem.reader
    network = Network(*build_encoder(encoder, reader.features.width), 1, reader.own_width).to(meta)
    method.objective(problem, network).to(meta).loss(network, 1).backward()
    assert network.head.weight.grad.is_meta


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("batch_size", [None, 200])
def test_questions_on_cuda_agree_with_the_cpu(loans, loans_scm, batch_size, tmp_path):
    cpu, cuda = (
        cgf.train(loans, loans_scm, epochs=10, batch_size=batch_size, device=device)
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(cuda.outputs(loans), cpu.outputs(loans), atol=0.02)
    cpu.save(tmp_path / "model")
    models = cpu, cgf.load(tmp_path / "model", device="cuda")
    each = [cgf.what_if_each(m, loans, loans_scm, do={"gender": "male"})["after"] for m in models]
    np.testing.assert_allclose(*each, atol=1e-4)
    asked = {"actions": {"savings": "increase"}, "nodes": range(50)}
    costs = [cgf.recourse_each(m, loans, loans_scm, **asked)["cost"] for m in models]
    np.testing.assert_allclose(*costs, atol=0.01)
    rates = [cgf.audit(m, loans, loans_scm, draws=1)["graph_flip_rate"] for m in models]
    assert rates[0] == pytest.approx(rates[1], abs=0.005)


@pytest.mark.parametrize("encoder", list(cgf.nn.ENCODERS))
def test_some_nodes_of_a_large_graph_get_the_answers_that_all_would(encoder, monkeypatch):
    graph, rows = mixed_graph(), np.array([0, 3, 17, 238])
    model = cgf.train(graph, encoder=encoder, epochs=30, method=cgf.methods.Counterfactual(0.9))
    expected = model.answers(graph).take(rows)
    monkeypatch.setattr(
        "causalgraphfair.training.network._MESSAGES_AT_ONCE", {"cpu": 400, "cuda": 400}
    )
    for found, wanted in zip(model.answers(graph, rows), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5)

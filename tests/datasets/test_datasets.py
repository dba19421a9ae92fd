import functools
import http.server
import threading
from pathlib import Path

import numpy as np
import pytest

import causalgraphfair as cgf
from causalgraphfair.datasets import files
from tests.helpers import edge_set


@pytest.mark.parametrize(
    ("name", "options", "nodes", "edges"),
    [
        ("german", {}, 1000, 21_742),
        ("credit", {}, 30_000, 137_377),
        ("bail", {}, 18_876, 336_215),
        ("bail", {"published": True}, 18_876, 311_870),
        ("nba", {}, 403, 10_621),
    ],
)
def test_benchmarks_have_their_published_sizes_and_a_diagram(
    public_data, name, options, nodes, edges
):
    graph = getattr(cgf.datasets, name)(**options)
    assert (len(graph), len(graph.edges)) == (nodes, edges)
    assert ("TIME" in graph.columns) == bool(options)
    assert graph.favorable == (0 if name == "bail" else None)
    assert cgf.EDGES in cgf.datasets.starting_scm(name, graph).summary().index


def test_germans_edges_are_the_published_ones(public_data):
    published = np.loadtxt(Path(public_data, "german/german_edges.txt")).astype(int).tolist()
    assert edge_set(cgf.datasets.german()) == set(map(frozenset, published))


def test_nba_keeps_long_ids_and_unlabelled_players(public_data):
    graph = cgf.datasets.nba()
    assert 725731259612196864 in graph.ids
    assert graph.nodes["SALARY"].isna().sum() == graph.split.isna().sum() == 90


def test_a_changed_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv(files.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(FileNotFoundError, match=r"german\.csv"):
        cgf.datasets.german()
    (tmp_path / "german").mkdir()
    (tmp_path / "german/german.csv").write_text("a,b\n")
    with pytest.raises(ValueError, match="not the published file"):
        cgf.datasets.german()


def test_a_download_is_checked_and_cached(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("abc")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/a.csv"
    checksum = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    monkeypatch.setattr(files, "FILES", {"x/good": (url, checksum), "x/bad": (url, "0" * 64)})
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
    monkeypatch.delenv(files.FOLDER_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    try:
        assert files.fetch("x/good").read_text() == "abc"
        with pytest.raises(ValueError, match="hash"):
            files.fetch("x/bad")
    finally:
        server.shutdown()
        server.server_close()
    assert files.fetch("x/good").read_text() == "abc"
    assert not (tmp_path / "cache/x/bad").exists()


def test_the_loans_population_follows_its_equations(population):
    graph = population.graph
    women = graph.nodes["gender"] == "female"
    change = (
        population.counterfactual({"gender": "male"}).nodes["schooling"] - graph.nodes["schooling"]
    )
    np.testing.assert_allclose(change, 1.6 * women, atol=1e-12)


def test_gears_recipe_has_its_papers_degree_and_moves_features_and_edges():
    population = cgf.datasets.gear_population()
    graph, world = (
        population.graph,
        population.counterfactual({"s": lambda s: 1 - s}, nodes=range(1000)),
    )
    assert graph.topology.degree.mean() + 1 == pytest.approx(
        5.1, abs=0.4
    )  # theirs counts self-loops
    shift = (world.nodes["x0"] - graph.nodes["x0"]).abs()
    assert shift[:1000].std() < 1e-12 < shift[0]
    assert edge_set(world) != edge_set(graph)

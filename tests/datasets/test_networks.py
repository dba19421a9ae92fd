import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causalgraphfair as cgf
from causalgraphfair.datasets import files
from tests.helpers import edge_set


def test_facebook_has_one_gender_column(public_data):
    graph = cgf.datasets.facebook()
    assert (len(graph), len(graph.edges), len(graph.columns)) == (1045, 26_749, 575)
    raw = np.loadtxt(Path(public_data, "facebook_ego/107.feat"))
    ids, bits, nodes = raw[:, 0], raw[:, 1:], graph.nodes
    np.testing.assert_array_equal(graph.ids, ids)
    np.testing.assert_array_equal(nodes[graph.target], bits[:, 220])
    np.testing.assert_array_equal(nodes["gender"].fillna(0), bits[:, 264])
    assert (~graph.has_group).sum() == 12
    assert nodes.drop(columns="gender").corrwith(nodes["gender"]).abs().max() < 0.5


def test_facebooks_diagram_leaves_birthdays_alone(public_data):
    data = cgf.datasets.named("facebook")
    driven = data.starting_scm().summary().index
    assert {cgf.EDGES, "education_type_54"} <= set(driven)
    assert not any(name.startswith("birthday") for name in driven)


def test_coras_groups_are_its_papers_with_few_and_many_links(public_data):
    graph = cgf.datasets.cora()
    nodes, degree = graph.nodes, graph.topology.degree
    assert (len(graph), len(graph.edges)) == (2708, 5278)
    assert graph.columns["topic"].levels == (1, 2, 3, 4, 5, 6, 7)
    assert nodes.filter(like="word_").shape[1] == 1433
    assert nodes.filter(like="word_").to_numpy().sum() == 49_216
    np.testing.assert_array_equal(nodes["degree"] == "high", degree > 3)
    world = cgf.datasets.starting_scm("cora", graph).counterfactual(graph, {"degree": "high"})
    assert len(world.edges) > len(graph.edges)
    assert world.nodes.drop(columns="degree").equals(nodes.drop(columns="degree"))


@pytest.fixture
def pokec_sample(public_data, tmp_path, monkeypatch):
    """The first 400 users, standing in for both full data sets."""
    if not shutil.which("git"):
        pytest.skip("git gives the blob ids")
    (tmp_path / "pokec").mkdir()
    for name in [name for name in files.FILES if name.startswith("pokec/")]:
        sample = Path(public_data, "pokec_sample", Path(name).name.replace("_2", ""))
        shutil.copyfile(sample, tmp_path / name)
        blob = subprocess.check_output(["git", "hash-object", "--no-filters", sample], text=True)
        monkeypatch.setitem(files.FILES, name, ("nowhere", f"git:{blob.strip()}"))
    monkeypatch.setenv(files.FOLDER_VARIABLE, str(tmp_path))
    return tmp_path / "pokec"


@pytest.mark.parametrize("name", ["pokec-z", "pokec-n"])
def test_pokec_has_two_classes_and_unlabelled_users(pokec_sample, name):
    graph, raw = cgf.datasets.named(name).graph, pd.read_csv(pokec_sample / "region_job.csv")
    labels, fields = graph.nodes[graph.target], raw["I_am_working_in_field"]
    assert (graph.sensitive, graph.columns[graph.target].levels) == (("region",), (0, 1))
    np.testing.assert_array_equal(labels == 1, fields >= 1)
    np.testing.assert_array_equal(graph.split.isna(), fields == -1)
    np.testing.assert_array_equal(graph.nodes["AGE"].isna(), raw["AGE"] == 0)
    pairs = np.loadtxt(pokec_sample / "region_job_relationship.txt", int).tolist()
    assert edge_set(graph) == set(map(frozenset, pairs))


def test_pokecs_diagram_fits(pokec_sample):
    data = cgf.datasets.named("pokec-z")
    world = data.starting_scm().counterfactual(data.graph, {"region": 1})
    assert not world.nodes["anglicky"].equals(data.graph.nodes["anglicky"])
    assert world.nodes["AGE"].equals(data.graph.nodes["AGE"])


def test_a_file_with_another_blob_id_is_refused(pokec_sample):
    with (pokec_sample / "region_job_2.csv").open("a") as file:
        file.write("\n")
    cgf.datasets.pokec_z()
    with pytest.raises(ValueError, match=r"region_job_2\.csv is not the published file"):
        cgf.datasets.pokec_n()


@pytest.mark.parametrize(
    ("name", "nodes", "edges"), [("amherst", 2235, 90_954), ("reed", 962, 18_812)]
)
def test_campuses_have_their_published_sizes_and_friends_share_the_label(
    public_data, name, nodes, edges
):
    data = cgf.datasets.named(name)
    graph, senior = data.graph, data.graph.values["senior"]
    assert (len(graph), len(graph.edges), graph.features) == (
        nodes,
        edges,
        ["gender", "major", "minor"],
    )
    ends = senior[graph.edges.to_numpy()]
    assert (ends[:, 0] == ends[:, 1])[~np.isnan(ends).any(axis=1)].mean() > 0.7
    assert 0.02 < 1 - graph.has_group.mean() < 0.15 and cgf.EDGES in data.starting_scm().mechanisms


def test_being_denied_a_mortgage_is_rare_and_not_favourable(public_data):
    data = cgf.datasets.named("hmda")
    assert data.graph.nodes["deny"].value_counts().to_dict() == {"no": 2095, "yes": 285}
    assert data.graph.favorable == "no" and "pirat" in data.starting_scm().diagram.parents["hirat"]

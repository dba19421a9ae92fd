"""What users' machines lack, or do otherwise than ours."""

import subprocess
import sys
import typing

import numba.core.caching
import numpy as np
import pytest
import torch

import causalgraphfair as cgf
import start
from causalgraphfair import annotations, storage
from causalgraphfair.compiled import compiled
from causalgraphfair.nn.layers import SAGELayer
from causalgraphfair.training.knowledge import KnowledgeNetwork
from tests.fixtures import format_1
from tests.helpers import mixed_graph

WITHOUT_DOWHY = """
import sys; sys.modules["dowhy"] = None
import pytest, causalgraphfair as cgf
from tests.helpers import mixed_graph
graph = mixed_graph()
scm = cgf.SCM({"score": ["age"]}).fit(graph)
cgf.audit(cgf.train(graph, epochs=2), graph).to_html(sys.argv[1])
found = scm.falsify(graph, columns=["age"])
assert "score depends on group" in str(found)
for call in (lambda: found.dowhy, lambda: scm.identify("age", "score"),
             lambda: scm.to_dowhy(graph), lambda: cgf.SCM.from_dowhy(None)):
    with pytest.raises(ImportError, match="pip install --ignore-requires-python"):
        call()
"""


def test_without_dowhy_only_its_bridges_are_missing(tmp_path):
    command = [sys.executable, "-c", WITHOUT_DOWHY, tmp_path / "report.html"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_loops_compile_where_no_folder_is_writable(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert compiled(lambda values: values.sum())(np.arange(4)) == 6


@pytest.mark.filterwarnings("ignore:Training ended")
def test_a_module_may_name_types_that_only_its_type_checker_imports():
    class Typed(torch.nn.Linear):
        def forward(self, x, edge_index):
            return super().forward(x)

    def annotate(format):  # as Python 3.14 writes it for `edge_index: Adj`
        if format > 2:
            raise NotImplementedError
        return {"edge_index": Adj}  # noqa: F821

    Typed.forward.__annotate__ = annotate
    graph = mixed_graph()
    model = cgf.train(graph, method="plain", encoder=lambda width: Typed(width, 1), epochs=2)
    wrapped = cgf.wrap(model.network.encoder.module, graph)
    assert len(wrapped.predict(graph)) == len(graph)


def broken(*_, **__):
    raise TypeError("_eval_type() takes other arguments")


@pytest.mark.parametrize(
    ("name", "owner", "attribute"),
    [
        ("default", SAGELayer, "__init__"),
        ("knowledge", KnowledgeNetwork, "__init__"),
        ("scm", typing, "get_type_hints"),
    ],
)
def test_a_failing_library_does_not_make_a_sound_file_damaged(name, owner, attribute, monkeypatch):
    cgf.methods.names()
    annotations._hints.cache_clear()
    monkeypatch.setattr(owner, attribute, broken)
    with pytest.raises(storage.RebuildError, match=r"_eval_type.*keep it") as caught:
        cgf.load(format_1.path_of(name))
    assert "damaged" not in str(caught.value)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("version_info = 3.14.8", True),
        ("version = 3.14.0", True),
        ("version = 3.11.7", False),
        ("version = 3.140.1", False),
        ("uv = 3.14.1\nversion_info = 3.15.1", False),
    ],
)
def test_an_environment_of_another_python_is_not_kept(settings, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(start, "ENVIRONMENT", tmp_path)
    (tmp_path / "pyvenv.cfg").write_text(f"home = /usr/bin\n{settings}\n")
    assert not start.is_built_on("3.14")  # its Python is gone
    monkeypatch.setattr(start, "python_in", lambda _: sys.executable)
    assert start.is_built_on("3.14") == expected

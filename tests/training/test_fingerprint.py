import importlib
import os
import subprocess
import sys

import pytest

import causalgraphfair as cgf
from causalgraphfair.training.fingerprint import fingerprint
from tests.helpers import mixed_graph

PRELUDE = """
import argparse, dataclasses, enum, functools, logging, pathlib, re
import numpy as np, pandas as pd, scipy.sparse, torch
from sklearn.linear_model import Ridge
"""
#: Programs that define `loss`, and differ in what stands for the $.
PROGRAMS = {
    "slice": "loss = lambda x: x[:, :$]",
    "set": "loss = lambda x: x in {'a', 'b', $}",
    "global": "W = $\nloss = lambda x: W * x",
    "global of a helper": "W = $\nhelp = lambda: W\nloss = lambda x: help() * x",
    "global of an inner function": "W = $\nloss = lambda x: map(lambda v: W * v, x)",
    "namespace": "args = argparse.Namespace(w=$)\nloss = lambda x: args.w * x",
    "class constant": "class C: w = $\nloss = lambda x: C.w * x",
    "callable object": "class C:\n def __call__(s): return s._w\nloss = C(); loss._w = $",
    "bound method": "class C:\n def f(s): return $\nloss = C().f",
    "module's code": "class M(torch.nn.Module):\n def forward(s, x): return $ * x\nloss = M()",
    "buffer": "loss = torch.nn.BCELoss(torch.tensor([$]))",
    "dataclass": "@dataclasses.dataclass\nclass C:\n w: int\nloss = C($)",
    "cached": "W = $\n@functools.cache\ndef loss(): return W",
    "decorated": "W = $\n@torch.no_grad()\ndef loss(): return W",
    "set that holds its owner": "class C: pass\nloss = C(); loss.w = {loss, $}",
    "partial": "loss = functools.partial(max, $)",
    "series": "W = pd.Series([$])\nloss = lambda: W",
    "sparse": "W = scipy.sparse.csr_array([[0, $]])\nloss = lambda: W",
    "sparse tensor": "W = torch.tensor([[0, $]]).to_sparse()\nloss = lambda: W",
    "estimator": "W = Ridge($)\nloss = lambda: W",
    "path": "W = pathlib.Path('$'), re.compile('a'), logging.getLogger('a')\nloss = lambda: W",
}


def loss_of(program, number):
    scope = {"__name__": "__main__"}
    exec(PRELUDE + program.replace("$", str(number)), scope)
    return scope["loss"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_follows_all_that_a_loss_reads(name):
    first, again, other = (fingerprint(loss_of(PROGRAMS[name], n)) for n in (4, 4, 16))
    assert first == again != other


def test_it_tells_where_one_item_ends():
    assert fingerprint([1, 23]) != fingerprint([12, 3])
    assert fingerprint([[1], 2]) != fingerprint([[1, 2]])


def test_it_follows_a_setting_in_another_file(tmp_path, monkeypatch):
    (tmp_path / "my_settings.py").write_text("WEIGHT = 1\nUNREAD = 1")
    monkeypatch.syspath_prepend(tmp_path)
    settings = importlib.import_module("my_settings")
    loss = loss_of("import my_settings\nloss = lambda: my_settings.WEIGHT", 0)
    before = fingerprint(loss)
    settings.UNREAD = 2
    assert fingerprint(loss) == before
    settings.WEIGHT = 2
    assert fingerprint(loss) != before


def all_fingerprints():
    import torch_geometric.nn as pyg

    graph = mixed_graph()
    losses = [loss_of(program, 4) for program in PROGRAMS.values()]
    return fingerprint(graph, cgf.SCM.default(graph), losses, pyg.SAGEConv(-1, 2, bias=False))


def test_another_process_agrees():
    code = "from tests.training.test_fingerprint import *; print(all_fingerprints())"
    environment = os.environ | {"PYTHONHASHSEED": "5"}
    other = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert other.stdout.decode().strip() == all_fingerprints(), other.stderr.decode()

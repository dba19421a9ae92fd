import json
import os
import shlex
import shutil
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest

from causalgraphfair.cli import main
from tests.fixtures import format_1

OWN = "nodes.csv --sensitive group --target label"
WHAT_IF = "what-if saved --node 3 --do group=1 --draws 1"
RECOURSE = "recourse saved --node 3"


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("nodes.csv", "edges.csv"):
        shutil.copy(format_1.FOLDER / name, name)
    (folder := Path("saved")).mkdir()
    shutil.copy(format_1.path_of("default"), folder / "model.safetensors")
    shutil.copy(format_1.path_of("scm"), folder / "scm.safetensors")
    options = {"sensitive": ["group"], "target": "label", "split": "split"}
    source = {"nodes": "nodes.csv", "edges": "edges.csv", "options": options}
    (folder / "source.json").write_text(json.dumps(source))
    Path("cycle.txt").write_text("score -> pay -> score")
    Path("typo.txt").write_text("group -> scor")
    Path("old.png").write_text("old")
    return folder


@pytest.fixture
def refusal(capsys):
    def of(command):
        try:
            status = main(shlex.split(command))
        except SystemExit as stop:
            status = stop.code
        assert status in (1, 2)
        return capsys.readouterr().err

    return of


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"run {OWN} --diagram absent.txt", "absent.txt: No such file"),
        (f"run {OWN} --diagram saved", "saved: Is a directory"),
        (f"run {OWN} --diagram saved/scm.safetensors", "Cannot read the diagram"),
        (f"run {OWN} --diagram cycle.txt", "cycle"),
        (f"run {OWN} --diagram typo.txt", "Did you mean 'score'"),
        (f"run {OWN} --edges saved", "saved"),
        (f"run {OWN} --out nodes.csv/inner", "nodes.csv is a file"),
        (f"run {OWN} --out saved", "--overwrite"),
        (f"run {OWN} --seed -1", "from 0"),
        (f"run {OWN} --seed {2**70}", "from 0"),
        (f"run {OWN} --epochs -5", "from 1"),
        (f"run {OWN} --device cuda:x", "Unknown device"),
        (f"run {OWN} --type age=count", "--type 'age=continuous'"),
        (f"audit {OWN} --decision label", "cannot also hold"),
        (f"audit {OWN} --decision nope", "Unknown column"),
        (f"audit {OWN} --decision owns --out nodes.csv", "--overwrite"),
        (f"audit {OWN} --decision owns --out nodes.csv/a.html", "is a file"),
        (f"audit {OWN} --predictions saved", "saved"),
        ("what-if absent --node 3 --do group=1", "not the folder of a finished run"),
        ("what-if saved --node=--3 --do group=1", "'--3'"),
        (f"what-if saved --node {10**30} --do group=1", "no node"),
        (f"{WHAT_IF} --do score", "COLUMN=VALUE"),
        (f"{WHAT_IF} --do scor=1", "Did you mean 'score'"),
        (f"{WHAT_IF} --do score=high", "'high'"),
        (f"{WHAT_IF} --do score=inf", "inf"),
        (f"{WHAT_IF} --do EDGES=1", "EDGES"),
        (f"{WHAT_IF} --neighbors EDGES=1", "EDGES"),
        (f"{WHAT_IF} --neighbors job=w", "'w'"),
        (f"{WHAT_IF} --add-edge nobody", "'nobody'"),
        (f"{WHAT_IF} --draws 99999999", "limit is"),
        (f"{WHAT_IF} --plot old.png", "--overwrite"),
        (f"{WHAT_IF} --plot a.docx", "must end in"),
        (f"{RECOURSE} --action score=up", "'up'"),
        (f"{RECOURSE} --action score=a..b", "score"),
        (f"{RECOURSE} --action score=5..1", "score"),
        (f"{RECOURSE} --action score=", "score"),
        (f"{RECOURSE} --action job=x..z", "job"),
        (f"{RECOURSE} --action nope=1..2", "'nope'"),
        (f"{RECOURSE} --action score=free --cost score=dear", "score"),
        (f"{RECOURSE} --action score=free --cost score=-1", "score"),
        (f"{RECOURSE} --action score=free --exclusive a,b", "'a'"),
        (f"{RECOURSE} --action score=free --probability -1", "probability"),
        ("recourse saved --all saved --overwrite --action score=free", "folder"),
        ("benchmark synthetic --jobs 0", "from 1"),
    ],
)
def test_a_mistake_is_named(refusal, command, message):
    assert message in refusal(command)


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", '{"nodes": 3}', '{"more": 1}', '{"nodes": "nodes.csv", "options": {"a": 1}}'],
)
def test_a_damaged_source_is_named(saved, refusal, text):
    (saved / "source.json").write_text(text)
    assert "source.json is damaged" in refusal(WHAT_IF)


def test_a_broken_run_is_named(saved, refusal):
    Path("edges.csv").unlink()
    assert "edges.csv, which is gone" in refusal(WHAT_IF)
    shutil.copy(saved / "scm.safetensors", model := saved / "model.safetensors")
    assert "holds no Model" in refusal(WHAT_IF)
    model.write_bytes(model.read_bytes()[:-9])
    assert "model.safetensors is damaged" in refusal("audit saved")
    model.unlink()
    assert "lacks 'model.safetensors'" in refusal(WHAT_IF)


def test_a_run_that_cannot_be_saved_whole_replaces_nothing(saved, refusal, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    before = {path: path.read_bytes() for path in saved.iterdir()}
    comparison = SimpleNamespace(reports={"fair": SimpleNamespace(to_html=full_disk)})
    monkeypatch.setattr("causalgraphfair.compare", lambda *_, **__: comparison)
    format_1.graph(columns=["score"]).nodes.drop(columns="split").to_csv("nodes.csv", index=False)
    assert "No space" in refusal(f"run {OWN} --epochs 1 --out saved --overwrite")
    assert before == {p: p.read_bytes() for p in saved.iterdir() if p.suffix != ".checkpoint"}


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")]
)
def test_warnings_and_lack_of_memory_are_plain_lines(refusal, monkeypatch, error):
    def what_if(*_, **__):
        warnings.warn("Mind the gap.", stacklevel=1)
        raise error

    monkeypatch.setattr("causalgraphfair.what_if", what_if)
    warning, failure = refusal(WHAT_IF).splitlines()
    assert warning == "causalgraphfair: warning: Mind the gap."
    assert failure.startswith("causalgraphfair: error: Out of memory.")


def test_a_closed_pipe_ends_quietly(capsys, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert main(WHAT_IF.split()) == 141
    assert not capsys.readouterr().err

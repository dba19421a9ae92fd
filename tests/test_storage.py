import hashlib
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy
import torch
from hypothesis import given
from hypothesis import strategies as st

import causalgraphfair as cgf
from causalgraphfair import storage
from causalgraphfair.graph import Column
from causalgraphfair.migrations import migrated
from causalgraphfair.training.task import Classification, Regression
from tests.fixtures import format_1, format_2

leaves = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
trees = st.recursive(
    leaves,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(leaves, inner),
    max_leaves=10,
)


@given(trees)
def test_plain_values_come_back_with_their_types(tmp_path_factory, tree):
    path = tmp_path_factory.mktemp("saved") / "file"
    storage.write(path, tree)
    assert repr(storage.read(path)) == repr(tree)


def test_arrays_that_are_not_contiguous_come_back(tmp_path):
    array = np.arange(12.0).reshape(3, 4).T[::2]
    storage.write(tmp_path / "file", array)
    np.testing.assert_array_equal(storage.read(tmp_path / "file"), array)


@pytest.mark.parametrize("damage", [lambda b: b[:-4], lambda b: b[:-1] + b"\x01", lambda b: b""])
def test_a_damaged_file_is_refused(tmp_path, damage):
    path = tmp_path / "file"
    storage.write(path, np.zeros(4))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match="damaged"):
        storage.read(path)


def test_a_newer_format_is_refused(tmp_path):
    header = json.dumps({"format": storage.FORMAT_VERSION + 1})
    safetensors.numpy.save_file({}, tmp_path / "file", {"causalgraphfair": header})
    with pytest.raises(ValueError, match="Upgrade"):
        storage.read(tmp_path / "file")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "file"
    storage.write(path, "old")
    with pytest.raises(ValueError, match="never code"):
        storage.write(path, print)

    def full_disk(_):
        raise OSError("no space")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        storage.write(path, "new")
    assert storage.read(path) == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_save_is_refused_where_no_file_can_go(tmp_path, monkeypatch):
    storage.write(path := tmp_path / "file", "old")
    with pytest.raises(IsADirectoryError, match="name of a file"):
        storage.write(tmp_path, "new")
    with pytest.raises(NotADirectoryError, match="is a file"):
        storage.write(path / "inner" / "file", "new")
    with monkeypatch.context() as patch, pytest.raises(PermissionError, match="no permission"):
        patch.setattr("os.access", lambda place, _: place != path)  # root may write anywhere
        storage.write(path, "new")
    assert storage.read(path) == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_save_keeps_a_link_and_the_permissions(tmp_path):
    storage.write(path := tmp_path / "file", "old")
    path.chmod(0o600)
    (link := tmp_path / "link").symlink_to(path)
    storage.write(link, "new")
    assert (storage.read(path), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_an_array_that_changed_its_type_is_refused(tmp_path):
    storage.write(path := tmp_path / "file", np.ones(4, np.float32))
    path.write_bytes(path.read_bytes().replace(b'"F32"', b'"I32"'))
    with pytest.raises(ValueError, match="damaged"):
        storage.read(path)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("save", [torch.save, lambda x, path: path.write_bytes(pickle.dumps(x))])
def test_a_pickle_is_refused_and_not_run(tmp_path, save):
    save(Trap(tmp_path / "ran"), tmp_path / "model.pt")
    with pytest.raises(ValueError, match="pickle"):
        cgf.load(tmp_path / "model.pt")
    assert not (tmp_path / "ran").exists()


def test_other_files_are_not_loaded(tmp_path):
    safetensors.numpy.save_file({"weight": np.ones(2)}, tmp_path / "weights")
    storage.write(tmp_path / "checkpoint", {"state": {}})
    for name, message in {"weights": "not saved by", "checkpoint": "neither", "": "folder"}.items():
        with pytest.raises((ValueError, OSError), match=message):
            cgf.load(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("default", lambda top: top.pop("task"), "lacks 'task'"),
        ("default", lambda top: top.update(more=1), "unknown field 'more'"),
        ("default", lambda top: top.update(reader="text"), "'reader' of its SavedModel"),
        ("default", lambda top: top.update(task=top["reader"]), "'task' of its SavedModel"),
        ("default", lambda top: top.update(weights={"array": "none"}), "array none is missing"),
        ("default", lambda top: top.update(weights={"dict": 3}), "damaged"),
        ("default", lambda top: top["weights"]["dict"].pop(), "damaged"),
        ("default", lambda top: top.update(encoder={"tuple": ["rnn", 4, 2]}), "unknown encoder"),
        ("default", lambda top: top.update(encoder={"tuple": ["sage", 10**9, 2]}), "damaged"),
        ("default", lambda top: top["task"].update({"class": "os.system"}), "not known here"),
        ("scm", lambda top: top["mechanisms"]["dict"].pop(), "no mechanism for"),
        ("scm", lambda top: top.update(diagram=None), "'diagram' of its SCM"),
    ],
)
def test_wrong_fields_are_refused_despite_a_right_checksum(tmp_path, name, change, message):
    source = format_1.path_of(name)
    with safetensors.safe_open(source, framework="numpy") as file:
        header = json.loads(file.metadata()["causalgraphfair"])
    arrays = safetensors.numpy.load_file(source)
    change(header["content"]["fields"])
    parts = [json.dumps(header["content"]).encode(), *(arrays[k].tobytes() for k in sorted(arrays))]
    header["sha256"] = hashlib.sha256(b"".join(parts)).hexdigest()
    safetensors.numpy.save_file(arrays, tmp_path / "file", {"causalgraphfair": json.dumps(header)})
    with pytest.raises(ValueError, match=message):
        cgf.load(tmp_path / "file")


FILES = [(version, name) for version in (format_1, format_2) for name in version.NAMES]


@pytest.mark.parametrize(("version", "name"), FILES, ids=[name for _, name in FILES])
def test_files_of_every_format_still_give_their_answers(version, name):
    expected = json.loads(version.EXPECTED.read_text())[name]
    found = format_1.answers(cgf.load(version.path_of(name)), format_1.graph())
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        assert found[key] == pytest.approx(values, abs=2e-4), key


def test_a_model_of_format_1_knows_no_more_of_its_favourable_label_than_it_can():
    def opened(favorable):
        fields = {"column": Column("loan", "categorical", ("no", "yes")), "favorable": favorable}
        return Classification(**migrated(1, "Classification", fields))

    assert opened("no").knows_favorable and not opened("yes").knows_favorable


def test_a_number_of_format_1_is_audited_on_a_robust_scale():
    saved = Regression(Column("pay", "continuous"), 2.0, 5.0)
    people = format_1.graph("pay", ["score"])
    low, high = people.nodes["pay"][~people.mask("test")].quantile([0.25, 0.75])
    assert saved.as_asked(people).tolerance * 5 == pytest.approx(0.1 * (high - low) / 1.349)


def test_the_files_hold_every_saveable_class():
    cgf.methods.names()
    saved = b"".join(version.path_of(name).read_bytes() for version, name in FILES).decode("latin")
    ours = [n for n, c in storage._CLASSES.items() if c.__module__.startswith("causalgraphfair")]
    assert not [name for name in ours if f'class\\": \\"{name}\\"' not in saved]


def test_light_imports_stay_light():
    code = (
        "import sys, causalgraphfair as cgf, causalgraphfair.cli\n"
        "assert 'pandas' not in sys.modules\n"
        "cgf.metrics, cgf.Graph, cgf.SCM, cgf.datasets\n"
        "assert 'torch' not in sys.modules\n"
        "cgf.train, cgf.audit\n"
        "assert not {'dowhy', 'pyro', 'torch_geometric', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

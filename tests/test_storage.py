import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from causalgraphfair import storage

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

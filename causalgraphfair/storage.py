"""The saved format: one safetensors file, whose header describes the object in JSON.

Only dataclasses marked `@saveable` can be rebuilt, and rebuilding one only sets its fields, so
opening a file never runs code that the file chose.
"""

import dataclasses
import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from .common import Array, plain

FORMAT_VERSION = 1
_HEADER_KEY = "causalgraphfair"

FilePath: TypeAlias = str | os.PathLike[str]
Class = TypeVar("Class", bound=type)

_CLASSES: dict[str, type] = {}


def saveable(cls: Class) -> Class:
    """Allow a dataclass in saved files. Its name and its fields become part of the format."""
    taken = _CLASSES.get(cls.__name__, cls)
    if taken.__module__ != cls.__module__:
        raise ValueError(f"{taken.__module__} already saves a {cls.__name__}. Rename your class.")
    _CLASSES[cls.__name__] = cls
    return cls


def write_atomically(path: FilePath, content: bytes) -> None:
    """Replace `path` whole, or leave it as it was."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: FilePath, value: Any) -> None:
    """Save a tree of saveable objects, containers, arrays and plain values."""
    arrays: dict[str, Array] = {}
    content = _describe(value, arrays)
    header = {"format": FORMAT_VERSION, "content": content, "sha256": _digest(content, arrays)}
    write_atomically(path, safetensors.numpy.save(arrays, {_HEADER_KEY: json.dumps(header)}))


def read(path: FilePath) -> Any:
    """Open what `write` saved."""
    if not Path(path).is_file():
        raise FileNotFoundError(f"There is no saved file at {path}.")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})[_HEADER_KEY])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        newer = header["format"] > FORMAT_VERSION
        intact = newer or header["sha256"] == _digest(header["content"], arrays)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged, or was not saved by causalgraphfair.") from error
    if newer:
        raise ValueError(
            f"{path} has format {header['format']}, and this version reads up to format "
            f"{FORMAT_VERSION}. Upgrade causalgraphfair."
        )
    if not intact:
        raise ValueError(f"{path} is damaged: its content does not match its checksum.")
    return _rebuild(header["content"], arrays)


def _digest(content: Any, arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(content).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _describe(value: Any, arrays: dict[str, Array]) -> Any:
    value = plain(value)
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.array(value, order="C")
        return {"array": name}
    if isinstance(value, list):
        return [_describe(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _describe(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": _describe([list(item) for item in value.items()], arrays)}
    name = type(value).__name__
    if _CLASSES.get(name) is not type(value):
        raise ValueError(f"A {name} cannot be saved: saved files hold data, never code.")
    fields = {
        field.name: getattr(value, field.name) for field in dataclasses.fields(_CLASSES[name])
    }
    return {"class": name, "fields": {key: _describe(item, arrays) for key, item in fields.items()}}


def _rebuild(node: Any, arrays: dict[str, Array]) -> Any:
    match node:
        case list():
            return [_rebuild(item, arrays) for item in node]
        case {"float": text}:
            return float(text)
        case {"array": name}:
            return arrays[name]
        case {"tuple": items}:
            return tuple(_rebuild(items, arrays))
        case {"dict": items}:
            return dict(_rebuild(items, arrays))
        case {"class": name, "fields": fields}:
            if name not in _CLASSES:
                raise ValueError(f"The file holds a {name}. Import the module that defines it.")
            value: Any = object.__new__(_CLASSES[name])
            for field in dataclasses.fields(_CLASSES[name]):
                object.__setattr__(value, field.name, _rebuild(fields[field.name], arrays))
            return value
    return node

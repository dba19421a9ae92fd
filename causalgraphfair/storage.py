"""The saved format: one safetensors file, whose header describes the object in JSON.

Only dataclasses marked `@saveable` can be rebuilt, and rebuilding one only sets its fields, so
opening a file never runs code that the file chose.
"""

import contextlib
import dataclasses
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from .annotations import misfit
from .common import Array, listing, plain
from .migrations import migrated

FORMAT_VERSION = 2
_HEADER_KEY = "causalgraphfair"
_PICKLE_STARTS = (b"PK\x03\x04", *(bytes([0x80, protocol]) for protocol in range(2, 6)))

type FilePath = str | os.PathLike[str]

_CLASSES: dict[str, type] = {}
#: What walking a tree of the wrong shape can raise.
_MALFORMED = (AttributeError, LookupError, RecursionError, TypeError, ValueError)


class _UnknownClassError(Exception):
    """The file may be whole, but its class has not been marked `@saveable` in this process."""


class RebuildError(ValueError):
    """A saved file is sound, but the libraries installed here fail to rebuild its content."""


def saveable[Class: type](cls: Class) -> Class:
    """Allow a dataclass in saved files. Its name and its fields become part of the format."""
    taken = _CLASSES.get(cls.__name__, cls)
    if taken.__module__ != cls.__module__:
        raise ValueError(f"{taken.__module__} already saves a {cls.__name__}. Rename your class.")
    _CLASSES[cls.__name__] = cls
    return cls


def require_writable(path: FilePath) -> None:
    """Raise unless a file can be saved there. Long jobs ask before they start."""
    path = Path(path)
    if path.exists() and not path.is_file():
        kind = IsADirectoryError if path.is_dir() else OSError
        raise kind(f"Cannot save {path}: it is a folder or a device. Give the name of a file.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir():
        raise NotADirectoryError(f"Cannot save {path}: {folder} is a file, not a folder.")
    # A rename would replace even a file that its owner has protected.
    for needed in (folder, path):
        if needed.exists() and not os.access(needed, os.W_OK):
            raise PermissionError(f"Cannot save {path}: no permission to write to {needed}.")


def write_atomically(path: FilePath, content: bytes) -> None:
    """Replace `path` whole, or leave it as it was."""
    require_writable(path)
    target = Path(os.path.realpath(path))  # a link stays a link
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            if target.exists():  # a private file stays private
                shutil.copymode(target, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        reason = f"Cannot save {path}: {error.strerror or error}. Nothing there was changed."
        raise (OSError(error.errno, reason) if error.errno else OSError(reason)) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write(path: FilePath, value: Any) -> None:
    """Save a tree of saveable objects, containers, arrays and plain values."""
    arrays: dict[str, Array] = {}
    content = _describe(value, arrays)
    header = {"format": FORMAT_VERSION, "content": content, "sha256": _digest(content, arrays)}
    write_atomically(path, safetensors.numpy.save(arrays, {_HEADER_KEY: json.dumps(header)}))


def read(path: FilePath) -> Any:
    """Open what `write` saved."""
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a saved file, such as one inside it.")
    if not Path(path).is_file():
        raise FileNotFoundError(f"There is no saved file at {path}.")
    with Path(path).open("rb") as raw:  # safetensors would report "no permission" as "no file"
        start = raw.read(9)
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})[_HEADER_KEY])
            newer = header["format"] > FORMAT_VERSION
            names = [] if newer else file.keys()
            with rebuilding(path):
                arrays = {name: file.get_tensor(name) for name in names}
        intact = newer or header["sha256"] == _digest(header["content"], arrays)
    except RebuildError:
        raise
    except (safetensors.SafetensorError, *_MALFORMED) as error:
        if start.startswith(_PICKLE_STARTS) and not start.endswith(b"{"):
            raise ValueError(
                f"{path} was not saved by causalgraphfair. It is a pickle or an archive, as from "
                "torch.save, and is not opened because that could run code. Use model.save(path)."
            ) from error
        raise ValueError(f"{path} is damaged, or was not saved by causalgraphfair.") from error
    if newer:
        raise ValueError(
            f"{path} has format {header['format']}, and this version reads up to format "
            f"{FORMAT_VERSION}. Upgrade causalgraphfair."
        )
    if not intact:
        raise damaged(path, "its content does not match its checksum")
    made: list[Any] = []
    try:
        content = _rebuild(header["content"], arrays, header["format"], made)
    except _UnknownClassError as error:
        raise ValueError(
            f"{path} holds a {error}, which is not known here. Import the module that defines it, "
            "or upgrade causalgraphfair."
        ) from None
    except _MALFORMED as error:
        raise damaged(path, error) from error
    for value in made:
        with rebuilding(path):
            wrong = misfit(value)
        if wrong:
            kind = type(value).__name__
            raise damaged(path, f"{wrong!r} of its {kind} holds the wrong kind of value")
    return content


@contextlib.contextmanager
def rebuilding(path: FilePath) -> Iterator[None]:
    """Around work that leaves the file blameless if it fails, so that nobody overwrites it."""
    try:
        yield
    except (MemoryError, safetensors.SafetensorError):
        raise
    except Exception as error:
        raise RebuildError(
            f"{path} could not be rebuilt here. {type(error).__name__}: {str(error).rstrip('.')}. "
            "Nothing was found wrong with the file, so keep it. Open it with the versions of "
            "Python and the libraries that causalgraphfair is tested on."
        ) from error


def damaged(path: FilePath, reason: object) -> ValueError:
    return ValueError(f"{path} is damaged: {str(reason).rstrip('.')}. Restore or save it again.")


def _layout(array: Array) -> str:
    return f"{array.dtype.name}{list(array.shape)}"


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
        # The checksum covers an array's bytes but not how they are read, so the tree says that.
        return {"array": name, "layout": _layout(value)}
    if isinstance(value, list):
        return [_describe(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _describe(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": _describe([list(item) for item in value.items()], arrays)}
    name = type(value).__name__
    if _CLASSES.get(name) is not type(value):
        raise ValueError(f"A {name} cannot be saved: saved files hold data, never code.")
    if wrong := misfit(value):  # or it would be refused only when it is loaded
        raise ValueError(f"A {name} cannot be saved: its {wrong!r} is not of the declared type.")
    fields = {
        field.name: getattr(value, field.name) for field in dataclasses.fields(_CLASSES[name])
    }
    return {"class": name, "fields": {key: _describe(item, arrays) for key, item in fields.items()}}


def _rebuild(node: Any, arrays: dict[str, Array], version: int, made: list[Any]) -> Any:
    """Each object is also added to `made`, to have its fields checked."""
    match node:
        case list():
            return [_rebuild(item, arrays, version, made) for item in node]
        case {"float": text}:
            return float(text)
        case {"array": name}:
            if name not in arrays or node.get("layout") not in (None, _layout(arrays[name])):
                raise ValueError(f"array {name} is missing, or has another type or shape")
            return arrays[name]
        case {"tuple": items}:
            return tuple(_rebuild(items, arrays, version, made))
        case {"dict": items}:
            return dict(_rebuild(items, arrays, version, made))
        case {"class": name, "fields": fields}:
            values = {key: _rebuild(item, arrays, version, made) for key, item in fields.items()}
            made.append(_instance(name, migrated(version, name, values)))
            return made[-1]
        case dict():
            raise ValueError(f"an entry has the unknown keys {listing(node)}")
    return node


def _instance(name: str, fields: dict[str, Any]) -> Any:
    if name not in _CLASSES:
        raise _UnknownClassError(name)
    declared = {field.name for field in dataclasses.fields(_CLASSES[name])}
    if missing := declared - fields.keys():
        raise ValueError(f"its {name} lacks {listing(sorted(missing))}")
    if extra := fields.keys() - declared:
        raise ValueError(f"its {name} has the unknown field {listing(sorted(extra))}")
    value: Any = object.__new__(_CLASSES[name])
    for key, item in fields.items():
        object.__setattr__(value, key, item)
    return value

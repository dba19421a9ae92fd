"""A digest of all that decides a run, so that no checkpoint or result is taken for another's."""

import copyreg
import functools
import hashlib
import sys
import types
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from ..common import plain
from ..graph import Graph

_PACKAGE = __name__.partition(".")[0]
_INSTALLED = {"site-packages", "dist-packages"}

#: By id, the digest of each object that was met, and the object, so that no other takes its id.
type Seen = dict[int, tuple[bytes, Any]]


def fingerprint(*things: Any) -> str:
    """Of every number and text within, and of the user's code with all that it reads.

    A graph's test labels are left out, as they are of training.
    """
    return _digest(things, {}).hex()


def _digest(value: Any, seen: Seen) -> bytes:
    value = _numbers_in(value) if isinstance(value, torch.Tensor) else plain(value)
    if isinstance(value, np.ndarray | float):
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(np.float32)  # fitted numbers may round otherwise
        content = repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
        return hashlib.sha256(f"{array.dtype}{array.shape}".encode() + content).digest()
    if isinstance(value, int | complex | str | bytes | None):
        return hashlib.sha256(repr(value).encode()).digest()
    if id(value) not in seen:
        seen[id(value)] = b"itself", value  # for an object that holds itself
        digest = hashlib.sha256(type(value).__qualname__.encode())
        for part in (*_parts(value, seen), *_users_classes(type(value))):
            digest.update(_digest(part, seen))
        seen[id(value)] = digest.digest(), value
    return seen[id(value)][0]


def _parts(value: Any, seen: Seen) -> list[Any]:
    match value:
        case dict() | types.MappingProxyType():
            return list(value.items())
        case list() | tuple():
            return list(value)
        case set() | frozenset():
            return sorted(_digest(item, dict(seen)) for item in value)
        case pd.DataFrame() | pd.Series() | pd.Index():
            names = list(value.columns) if isinstance(value, pd.DataFrame) else value.name
            return [names, pd.util.hash_pandas_object(value).to_numpy()]
        case Graph():
            return _data_of(value)
        case types.CodeType():
            return [value.co_code, value.co_names, value.co_consts]
        case types.FunctionType():
            defaults = [value.__defaults__, value.__kwdefaults__]
            return [value.__qualname__, value.__code__, *defaults, *_read_by(value)]
        case types.MethodType():
            return [value.__func__, value.__self__]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
        case functools.cached_property():
            return [value.func]
        case types.ModuleType():
            return [value.__name__]
        case type():
            return [value.__qualname__, *_members(value), *_users_classes(value)]
        case torch.nn.Module():
            held = [*value.children(), *value.parameters(False), *value.buffers(False)]
            return [*held, _attributes(value, vars(value), leaving=vars(torch.nn.Module()))]
    if is_dataclass(value):
        declared = {field.name: getattr(value, field.name, None) for field in fields(value)}
        added = getattr(value, "__dict__", {}) if _is_users(type(value).__module__) else {}
        return [_attributes(value, declared | added)]
    return _as_pickled(value)


def _numbers_in(tensor: torch.Tensor) -> Any:
    if torch.nn.parameter.is_lazy(tensor):
        return None
    tensor = tensor.detach().cpu()
    if tensor.layout != torch.strided:
        entries = tensor.to_sparse_coo().coalesce()
        return entries.indices(), entries.values()
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy()


def _data_of(graph: Graph) -> list[Any]:
    topology = graph.topology
    parts = [graph.node_keys, graph.parts, topology.source, topology.target, topology.directed]
    parts += [graph.sensitive, *(graph.values[name] for name in graph.features)]
    if graph.target is not None:
        parts.append(graph.values[graph.target][~graph.mask("test")])
    return parts


def _as_pickled(value: Any) -> list[Any]:
    """Any other object says what it consists of in the way that it tells pickle."""
    reduce = copyreg.dispatch_table.get(type(value), lambda value: value.__reduce_ex__(4))
    try:
        reduced = reduce(value)
    except TypeError:  # an open file or a lock, which decides nothing
        return []
    if isinstance(reduced, str):  # a function, perhaps under a decorator
        return [reduced, getattr(value, "__wrapped__", None)]
    parts = [list(part) if isinstance(part, Iterator) else part for part in reduced[1:]]
    return [_attributes(value, part) if isinstance(part, dict) else part for part in parts]


def _attributes(value: Any, state: dict[Any, Any], leaving: Any = ()) -> dict[Any, Any]:
    """Without caches: what is worked out on first use, and what a library keeps private."""
    kind = type(value)
    return {
        name: item
        for name, item in state.items()
        if not isinstance(getattr(kind, str(name), None), functools.cached_property)
        if not str(name).startswith("_") or (_is_users(kind.__module__) and name not in leaving)
    }


def _read_by(function: types.FunctionType) -> list[Any]:
    """Its closure and, if it is the user's, the globals that it names, in their modules too."""
    found = []
    for cell in function.__closure__ or ():
        try:
            found.append(cell.cell_contents)
        except ValueError:  # not assigned yet
            continue
    if not _is_users(function.__globals__.get("__name__")):
        return found
    names = sorted(_names_in(function.__code__))
    found += [function.__globals__[name] for name in names if name in function.__globals__]
    opened = set()
    for item in found:  # which grows, to follow `settings.loss.WEIGHT`
        if isinstance(item, types.ModuleType) and _is_users(item.__name__) and item not in opened:
            opened.add(item)
            found += [vars(item)[name] for name in names if name in vars(item)]
    return found


def _names_in(code: types.CodeType) -> set[str]:
    inner = (item for item in code.co_consts if isinstance(item, types.CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _users_classes(kind: type) -> list[type]:
    return [base for base in kind.__mro__ if _is_users(base.__module__)]


def _members(kind: type) -> list[Any]:
    """The methods and constants of a user's class, without what Python records about it."""
    return [
        (name, member)
        for name, member in (vars(kind).items() if _is_users(kind.__module__) else ())
        if name in ("__init__", "__post_init__", "__call__") or not name.startswith("__")
    ]


@functools.cache
def _is_users(module: str | None) -> bool:
    """Whether a module is neither Python's, nor ours, nor an installed library's."""
    package = str(module).partition(".")[0]
    if package == "__main__":
        return True
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    is_installed = not _INSTALLED.isdisjoint(Path(file).parts)
    return not is_installed and package not in (_PACKAGE, *sys.stdlib_module_names)

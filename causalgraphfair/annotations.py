"""What a function or a dataclass declares: its parameters, and the kinds of its fields."""

import dataclasses
import functools
import inspect
import sys
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Even if its annotations name types that only a type checker imports."""
    if sys.version_info < (3, 14):
        return list(inspect.signature(function).parameters.values())
    from annotationlib import Format

    return list(inspect.signature(function, annotation_format=Format.STRING).parameters.values())


def misfit(value: Any) -> str | None:
    """The first field of a dataclass that holds another kind of value than it declares."""
    cls: Any = type(value)
    hints = _hints(cls)
    for field in dataclasses.fields(value):
        held = getattr(value, field.name)
        is_unset = held is None and field.default is None
        if not is_unset and not _fits(held, hints.get(field.name, Any)):
            return field.name
    return None


@functools.cache
def _hints(cls: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(cls)
    except NameError:  # a user's class may name types that only its type checker imports
        return {}


def _fits(value: Any, hint: Any) -> bool:
    """As loose as Python itself: any number for a number, and any sequence for a sequence."""
    while isinstance(hint, typing.TypeAliasType):
        hint = hint.__value__
    kind, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if isinstance(kind, typing.TypeAliasType):  # one with parameters, such as NDArray[Any]
        return _fits(value, kind)
    if kind in (typing.Union, types.UnionType):
        return any(_fits(value, option) for option in inner)
    if kind in (bool, int, float):
        return isinstance(value, Real | np.bool_)
    if kind in (dict, Mapping):
        keys, items = inner or (Any, Any)
        return isinstance(value, dict) and all(
            _fits(key, keys) and _fits(item, items) for key, item in value.items()
        )
    if kind in (list, tuple, Sequence):
        if not isinstance(value, list | tuple | np.ndarray):
            return False
        if kind is tuple and inner and inner[-1] is not ...:
            return len(value) == len(inner) and all(map(_fits, value, inner))
        return not inner or all(_fits(item, inner[0]) for item in value)
    if kind is Callable:
        return callable(value)
    is_checked = kind in (str, np.ndarray, types.NoneType) or dataclasses.is_dataclass(kind)
    return not is_checked or isinstance(value, kind)

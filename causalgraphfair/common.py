"""The array type, a few helpers and the wording of errors, shared by every package."""

import difflib
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import numpy.typing as npt

type Array = npt.NDArray[Any]

MAX_GROUPS = 2000  # here, because both a graph and the metrics refuse more


def plain(value: Any) -> Any:
    """A NumPy scalar as the Python value that users wrote."""
    return value.item() if isinstance(value, np.generic) else value


def has_missing(values: Array) -> bool:
    """Whether any is NaN, in one pass that allocates nothing."""
    return values.size > 0 and bool(np.isnan(values.min()))


def mid_ranks(mass: Array) -> Array:
    """Given the count or weight at each sorted value: all that is below it, and half its own."""
    return mass.cumsum() - mass / 2


def listing(values: Iterable[Any], most: int = 8) -> str:
    """The first few values, for a message."""
    shown = [repr(plain(value)) for value in values]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def require_count(name: str, value: Any, most: int | None = None) -> None:
    """Raise unless `value` is a whole number from 1, and not above `most`."""
    if not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number, at least 1, not {plain(value)!r}.")
    if most is not None and int(value) > most:
        raise ValueError(f"{name} is {value:,}, and the limit is {most:,}. Choose a smaller one.")


def unknown(what: str, name: Any, known: Iterable[Any]) -> ValueError:
    """The error for a name that does not exist, with the likeliest fix."""
    known = list(known)
    by_text = {str(option).lower(): option for option in known}
    close = difflib.get_close_matches(str(name).lower(), by_text, n=1)
    hint = f" Did you mean {plain(by_text[close[0]])!r}?" if close else ""
    return ValueError(f"Unknown {what} {plain(name)!r}.{hint} Choose from {listing(known, 60)}.")

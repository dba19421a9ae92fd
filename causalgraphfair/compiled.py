"""Loops that numba compiles."""

from collections.abc import Callable
from typing import Any, cast

import numba


def compiled[Loop: Callable[..., Any]](loop: Loop) -> Loop:
    """Compiled on first use, and kept on disk for later processes where a folder is writable."""
    try:
        return cast(Loop, numba.njit(cache=True)(loop))
    except RuntimeError:  # numba found no such folder, as in a read-only container
        return cast(Loop, numba.njit(loop))

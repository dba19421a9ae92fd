"""Errors and warnings as one plain message each, in the words of the command line."""

import re
import sys
from typing import Any

#: The library's messages name Python keywords, which have these spellings here.
_OPTIONS = {
    r"types=\{'([^']*)': '(\w+)'\}": r"--type '\1=\2'",
    r"\bid=('[^']*')": r"--id \1",
    r"\btask='(\w+)'": r"--task \1",
    r"\boverwrite=True": "--overwrite",
    r"\bwith (id|target|threshold|favorable)=(?=[.,\s])": r"with --\1",
}
_OUT_OF_MEMORY = re.compile(r"out of memory|can't allocate memory|bad_alloc")


def of_error(error: Exception) -> str | None:
    """What to tell the user, or None for a fault of ours, whose traceback is worth reporting."""
    # torch has no class of its own for running out of memory on a CPU.
    if isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and _OUT_OF_MEMORY.search(str(error))
    ):
        return "Out of memory. Use fewer nodes, columns or categories, or a smaller --batch-size."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else error.strerror
    return str(error) if isinstance(error, ValueError | OSError) else None


def show(kind: str, text: str) -> None:
    for keyword, option in _OPTIONS.items():
        text = re.sub(keyword, option, text)
    print(f"causalgraphfair: {kind}: {text}", file=sys.stderr)


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    show("warning", str(message))

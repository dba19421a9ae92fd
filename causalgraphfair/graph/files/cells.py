"""Find the table among a file's cells: its header, and what lies above and below it."""

import re
import statistics
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...common import listing
from ...storage import FilePath
from ..parsing import POINT_ONLY, Marks
from ..spelling import folded

type Rows = Sequence[Sequence[str]]

HEAD_ROWS = 50  # the header is among so many
_TOTAL = r"(grand |sub)?totals?:?|sum|average"
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    """A file's table before its text is read as values. An empty cell is ""."""

    table: pd.DataFrame
    path: FilePath
    marks: Marks = POINT_ONLY
    is_named: bool = True  # or else any header is still the first row
    may_be_from_pandas: bool = True  # which separates by commas, and numbers unnamed columns
    directed: bool | None = None  # if the file says so

    @classmethod
    def of_grid(cls, grid: pd.DataFrame, path: FilePath, marks: Marks = POINT_ONLY) -> "Cells":
        """Trimmed text, less the rows and columns that hold nothing."""
        filled = grid != ""
        if not filled.any(axis=None):
            raise ValueError(f"{path} is empty.")
        rows = filled.any(axis=1)
        grid = grid if rows.all() else grid[rows].reset_index(drop=True)
        return cls(grid.loc[:, filled.any(axis=0)], path, marks, is_named=False)

    def named(self) -> "Cells":
        """With the first row as the names of the columns."""
        if self.is_named:
            return self
        names, body = self.table.iloc[0], self.table.iloc[1:].reset_index(drop=True)
        if names.iloc[0] == "" and (names.iloc[1:] != "").all():
            numbers = pd.to_numeric(body.iloc[:, 0], errors="coerce").to_numpy()
            if (numbers == np.arange(len(body))).all():  # the row numbers that pandas writes
                names, body = names.iloc[1:], body.iloc[:, 1:]
        if (names == "").any() or names.duplicated().any():
            raise ValueError(
                f"The header of {self.path} must give each column its own name, but it reads "
                f"{listing(names)}. Name every column, and remove any lines above the header."
            )
        _refuse_footer(body, self.path)
        return replace(self, table=body.set_axis(list(names), axis=1), is_named=True)


def header_row(rows: Rows, expected: Collection[str]) -> int | None:
    """The first row that is as wide as a table's and has one of the `expected` names."""
    wanted = set(map(folded, expected))
    for number in _wide_rows(rows):
        if found := wanted.intersection(map(folded, rows[number])):
            # A name that keeps coming back is a value, which was mistaken for a column.
            later = {folded(cell) for row in rows[number + 1 :] for cell in row}
            return None if found <= later else number
    return None


def rows_above_table(rows: Rows, expected: Collection[str], path: FilePath) -> int:
    """How many rows are blank or a title. A warning quotes the title."""
    start = header_row(rows, expected)
    if start is None:
        # A row that starts with a number is data, however short it is.
        numbered = [n for n, row in enumerate(rows) if row and _NUMBER.fullmatch(row[0])]
        start = min([*_wide_rows(rows), *numbered], default=0)
    if title := [" ".join(filter(None, row)) for row in rows[:start] if any(row)]:
        warnings.warn(f"Skipped {listing(title, 3)} above the table in {path}.", stacklevel=2)
    return start


def _wide_rows(rows: Rows) -> list[int]:
    # pandas and R give their first column no name.
    sizes = [sum(map(bool, row)) + (len(row) > 1 and not row[0] and all(row[1:])) for row in rows]
    usual = statistics.median_high([size for size in sizes if size] or [0])
    return [number for number, size in enumerate(sizes) if 2 * size > usual]


def _refuse_footer(body: pd.DataFrame, path: FilePath) -> None:
    if len(body) < 2:
        return
    filled = {column: cell for column, cell in body.iloc[-1].items() if cell}
    for column, cell in filled.items():
        if re.fullmatch(_TOTAL, cell, re.IGNORECASE) and (body[column] == cell).sum() == 1:
            raise ValueError(f"The last row of {path} is a {cell!r} row. Remove it.")
        is_alone = len(filled) == 1 < body.shape[1]
        if is_alone and cell.count(" ") > body[column].iloc[:-1].str.count(" ").max():
            raise ValueError(f"The last row of {path} is a note, {cell!r}. Remove it.")

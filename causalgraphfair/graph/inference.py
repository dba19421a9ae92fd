"""Work out each column's type from its values, or check the type that the user declared."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..common import Array, listing, plain, unknown
from .columns import KINDS, Column, label_of

#: A kind, or the levels of an ordinal column from lowest to highest.
type Declaration = str | Sequence[Any]

MAX_CATEGORIES = 1000
_MAX_COUNT_VALUES = 100  # whole numbers with more distinct values than this are amounts
_MAX_COUNT = 1000
_MAX_CODES = 20  # a sensitive column or a label with so few whole numbers holds codes
_MAX_SIGNED_STEPS = 10
_LEAST_SERIAL = 100  # in fewer rows, measurements can fill a range without a repeat by chance
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uid|key|index))$|[a-z](Id|ID)$|^(?i:id)[\W_]")


def infer_column(
    name: str, series: pd.Series, declared: Declaration | None = None, *, codes: bool = False
) -> Column:
    """The column that `series` is. With `codes`, a few whole numbers name classes."""
    present = series.dropna()
    if series.dtype.kind in "mMc":
        raise ValueError(
            f"Column {name!r} has dtype {series.dtype}. Convert it to a number, or drop it."
        )
    if present.empty:
        return Column(name, "categorical")
    if declared is not None and not isinstance(declared, str):
        levels = tuple(label_of(level) for level in declared)
        if len(set(levels)) < len(levels):
            raise ValueError(f"The order given for column {name!r} repeats a level: {levels}.")
        return Column(name, "ordinal", levels)
    if declared is not None and declared not in KINDS:
        raise unknown(f"type for column {name!r}:", declared, KINDS)
    try:
        distinct = pd.Series(present.unique()).infer_objects()
    except TypeError as error:
        raise ValueError(
            f"Column {name!r} holds lists or other containers. Give each part its own column."
        ) from error
    kind = declared or _guess_kind(name, distinct, len(present), codes)
    if kind in ("continuous", "count"):
        return Column(name, kind)
    return Column(name, kind, _levels(name, kind, distinct))


def infer_label(name: str, series: pd.Series, visible: Array) -> Column:
    """Whether it holds classes or numbers is judged from the `visible` rows, not the test set."""
    whole, seen = (infer_column(name, rows, codes=True) for rows in (series, series[visible]))
    if seen.is_numeric == whole.is_numeric or not series[visible].notna().any():
        return whole
    return infer_column(name, series, "continuous" if seen.is_numeric else "categorical")


def refuse_numbered_groups(column: Column, series: pd.Series) -> None:
    """Groups that are taken for an amount are audited by quartile, where one of many is lost."""
    if not column.is_numeric or pd.api.types.is_bool_dtype(series):
        return
    numbers = np.unique(series.dropna().to_numpy(float))
    counts_up = numbers[0] in (0, 1) and numbers[-1] <= min(2 * len(numbers), MAX_CATEGORIES)
    if counts_up and not (numbers % 1).any():
        name = column.name
        raise ValueError(
            f"Sensitive column {name!r} holds whole numbers from {numbers[0]:g} to "
            f"{numbers[-1]:g}. If they number groups, pass types={{{name!r}: 'categorical'}}. If "
            f"they are an amount, such as age, pass types={{{name!r}: 'continuous'}}."
        )


def _guess_kind(name: str, distinct: pd.Series, rows: int, codes: bool) -> str:
    if isinstance(distinct.dtype, pd.CategoricalDtype):
        if not distinct.cat.ordered:
            _refuse_free_text(name, distinct, rows)
        ordered = "ordinal" if distinct.cat.ordered else "categorical"
        return "binary" if len(distinct) == 2 else ordered
    if not pd.api.types.is_numeric_dtype(distinct):
        _refuse_misread_text(name, distinct, rows)
        return "binary" if len(distinct) == 2 else "categorical"
    numbers = distinct.to_numpy(float)
    if not np.isfinite(numbers).all() or (numbers != np.round(numbers)).any():
        return "continuous"
    if len(numbers) == 2 or np.isin(numbers, (0, 1)).all():
        return "binary"
    if codes:
        return "categorical" if len(numbers) <= _MAX_CODES else "continuous"
    _refuse_serial_numbers(name, distinct, rows)
    if numbers.min() < 0:
        return "ordinal" if len(numbers) <= _MAX_SIGNED_STEPS else "continuous"
    # Many values that stay clear of zero, like ages or durations, measure rather than count.
    most = _MAX_COUNT_VALUES if numbers.min() <= 1 else _MAX_CODES
    return "count" if len(numbers) <= most and numbers.max() <= _MAX_COUNT else "continuous"


def _refuse_misread_text(name: str, distinct: pd.Series, rows: int) -> None:
    """Text that only looks like categories would train a model that looks fine and is not."""
    keep = f"If they are categories, pass types={{{name!r}: 'categorical'}}."
    text = distinct.astype(str)
    is_number = pd.to_numeric(text, errors="coerce").notna()
    if 0.5 < is_number.mean() < 1:
        raise ValueError(
            f"Column {name!r} mixes numbers with text such as {text[~is_number].iloc[0]!r}. "
            f"Correct that value, or leave it empty if it is unknown. {keep}"
        )
    like_number = text.str.fullmatch(r"[-+($€£ ]*\d[\d.,' \xa0]*[%)$€£ ]*")
    if like_number.mean() > 0.5 and len(text) > 2 and not text.str.fullmatch(r"0\d+").any():
        example = text[like_number & ~is_number].head(1).tolist() or [text.iloc[0]]
        raise ValueError(
            f"Column {name!r} holds numbers written as text, such as {example[0]!r}. "
            f"Write them as plain numbers, like 1234.5. {keep}"
        )
    _refuse_free_text(name, text, rows)
    folded = text.str.normalize("NFKC").str.casefold().str.strip(" \t.,;")
    if folded.duplicated().any():
        spellings = text[folded == folded[folded.duplicated()].iloc[0]]
        raise ValueError(
            f"Column {name!r} spells one value in several ways: {listing(spellings)}. "
            f"Use one spelling. {keep}"
        )


def _refuse_free_text(name: str, distinct: pd.Series, rows: int) -> None:
    if len(distinct) > max(_MAX_CODES, 0.9 * rows):
        raise ValueError(
            f"Column {name!r} has another value in almost every row, such as "
            f"{str(distinct.iloc[0])[:40]!r}. If it identifies nodes, pass id={name!r}; if it is "
            f"free text, drop it. If they are categories, pass types={{{name!r}: 'categorical'}}."
        )


def _refuse_serial_numbers(name: str, distinct: pd.Series, rows: int) -> None:
    """Ids often follow the order of a sorted export, and would then give away the label."""
    if len(distinct) < rows or rows <= _MAX_CODES:
        return
    fills_range = rows >= _LEAST_SERIAL and int(distinct.max()) - int(distinct.min()) < 2 * rows
    if fills_range or _ID_NAME.search(name):
        raise ValueError(
            f"Column {name!r} has another whole number in every row, as ids do. If it identifies "
            f"nodes, pass id={name!r} or drop it. If it is a measurement, pass "
            f"types={{{name!r}: 'continuous'}}."
        )


def _levels(name: str, kind: str, distinct: pd.Series) -> tuple[Any, ...]:
    if len(distinct) > MAX_CATEGORIES:
        raise ValueError(
            f"Column {name!r} has {len(distinct):,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}. Merge the rare ones, or drop it."
        )
    if kind == "binary" and len(distinct) > 2:
        raise ValueError(
            f"Column {name!r} is declared binary but holds {listing(distinct)}. "
            "Declare it 'categorical'."
        )
    if isinstance(distinct.dtype, pd.CategoricalDtype) and distinct.cat.ordered:
        return tuple(label_of(value) for value in distinct.sort_values())
    labels = [label_of(value) for value in distinct]
    if kind == "ordinal" and any(isinstance(label, str) for label in labels):
        raise ValueError(
            f"The order of column {name!r} is unknown. List its levels from lowest to highest: "
            f"types={{{name!r}: [{listing(labels)}]}}."
        )
    if kind == "binary" and set(labels) <= {0, 1}:
        return (False, True) if isinstance(plain(labels[0]), bool) else (0, 1)
    # Letter case must not decide which label is the larger, as in "Yes" and "no".
    words = sorted(label for label in labels if isinstance(label, str))
    return (*sorted(set(labels).difference(words)), *sorted(words, key=str.casefold))

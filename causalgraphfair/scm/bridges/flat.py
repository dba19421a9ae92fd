"""A graph as the plain table that DoWhy works on."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...common import Array
from ..observed import Observed
from ..variables import Variable


def flat_table(
    observed: Observed, variables: Iterable[Variable]
) -> tuple[pd.DataFrame, dict[Variable, list[str]]]:
    """The table, and each variable's columns in it: neighbours' shares take one per category."""
    table, names = dict[str, Array](), {}
    for variable in variables:
        if isinstance(variable, str):
            parts = {variable: observed.columns[variable].decode(observed[variable])}
        else:
            numbers = np.reshape(observed[variable], (len(observed.graph), -1)).T
            suffixes = [f"[{index}]" for index in range(len(numbers))] if len(numbers) > 1 else [""]
            parts = {f"{variable}{end}": row for end, row in zip(suffixes, numbers, strict=True)}
        table |= parts
        names[variable] = list(parts)
    return pd.DataFrame(table), names

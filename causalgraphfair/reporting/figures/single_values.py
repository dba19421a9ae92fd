"""One value of a sensitive number that is treated unlike those next to it, as a code would be."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ...common import Array
from ..figure import Section
from ..subject import Subject

_MOST_VALUES, _FEWEST_NODES, _BESIDE = 300, 10, 2
_LEVEL, _CLEAR_GAP = 0.01, 0.1


def whole_values(subject: Subject, name: str) -> Array:
    """The values of a sensitive column that is taken for an amount, but could number groups."""
    distinct = np.unique(subject.graph.values[name][subject.rows])
    is_whole = subject.graph.columns[name].is_numeric and not (distinct % 1).any()
    return distinct if is_whole and len(distinct) <= _MOST_VALUES else distinct[:0]


def single_values(subject: Subject) -> Section:
    """Groups by quartile would hide such a value among its neighbours."""
    findings, overall = [], subject.outcomes.mean()
    for name in subject.graph.sensitive:
        if len(whole_values(subject, name)) <= 2 * _BESIDE or not 0 < overall < 1:
            continue
        values = subject.graph.values[name][subject.rows]
        own = pd.Series(subject.outcomes).groupby(values).agg(["sum", "size"])
        sides: list[Any] = [
            sum(own.shift(way * step).fillna(0) for step in range(1, _BESIDE + 1))
            for way in (1, -1)
        ]
        # It must differ from both sides in one direction, which a cut-off on an amount does not.
        rate = own["sum"] / own["size"]
        gaps = np.array([rate - side["sum"] / side["size"] for side in sides])
        errors = np.sqrt(
            [overall * (1 - overall) * (1 / own["size"] + 1 / side["size"]) for side in sides]
        )
        stands_out = (gaps[0] * gaps[1] > 0) & (np.abs(gaps).min(axis=0) > _CLEAR_GAP)
        is_clear = 2 * ndtr(-np.abs(gaps / errors).min(axis=0)) * len(own) < _LEVEL
        for value in own.index[stands_out & is_clear & (own["size"] >= _FEWEST_NODES)][:3]:
            findings.append(
                f"{rate[value]:.1%} of the {own['size'][value]:,} whose {name} is {value:g} get "
                f"the positive decision, unlike those with values beside it. If {name} numbers "
                f"groups, pass types={{{name!r}: 'categorical'}}: the gaps here are by quartile."
            )
    return Section(findings=findings)

"""From the flips in a model's decisions about nodes to the measures that the verdict weighs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ..common import Array
from ..counterfactuals.flips import allowed_rate
from .bounds import Estimate
from .figure import group_name
from .figures.single_values import whole_values
from .figures.withheld import Withheld
from .figures.worlds import Case, Tally
from .subject import Subject
from .verdict import PART_ALLOWANCE, Measure, Part, parts_of

_TAILS = (0.01, 0.03, 0.1)
_MOST_CLASSES = 50


def measures(tally: Tally, budget: float, withheld: Withheld | None) -> list[Measure]:
    """One for each diagram and each set of sensitive columns that change."""
    subject = tally.subject
    # If all get one decision, the verdict is "degenerate" unless the budget itself is broken.
    allowed, found = allowed_rate(budget, subject.rarer_share or 1), []
    ceiling = allowed_rate(1, subject.rarer_share or 1)
    for case, estimate in tally.estimates.items():
        parts = parts_of(tally.flips[case], _groups(subject), allowed)
        parts += _rare_decisions(tally, case, budget)
        if len(subject.graph.topology):
            words, others = "among those whose own group stays", tally.bystanders(case)
            parts.append(Part(words, others.doubting(estimate.doubt), PART_ALLOWANCE * allowed))
        added = 0.0
        if withheld is not None and withheld.always is not None and withheld.ever is not None:
            words = "among those who withhold their group"
            parts.append(Part(words, withheld.always, PART_ALLOWANCE * allowed))
            share = withheld.ever.people / (withheld.ever.people + len(subject.rows))
            added = share * max(withheld.ever.high - estimate.high, 0) * (withheld.ever.value > 0)
        who = case.columns.replace(", ", " and ")
        found.append(Measure("decisions", who, estimate, budget, allowed, parts, added, ceiling))
    return found


def with_parts(found: list[Measure], estimates: Mapping[str, Estimate]) -> list[Measure]:
    """With rates that were measured only in the fitted SCM of the worst measure."""
    worst = max(found, key=lambda measure: measure.estimate.value)
    parts = [
        Part(words, estimate.doubting(worst.estimate.doubt), PART_ALLOWANCE * worst.allowed)
        for words, estimate in estimates.items()
    ]
    return [replace(one, parts=one.parts + parts) if one is worst else one for one in found]


def _groups(subject: Subject) -> Iterator[tuple[str, Array]]:
    """The rows of each group, and of the far ends and single values of a sensitive number."""
    for key, rows in zip(subject.groups.index, subject.groups.members(), strict=True):
        yield f"in the group {group_name(key)}", rows
    for name in subject.graph.sensitive:
        values = subject.graph.values[name][subject.rows]
        for share in _TAILS * subject.graph.columns[name].is_numeric:
            low, high = np.quantile(values, [share, 1 - share], method="nearest")
            yield f"with {name} up to {low:g}", np.flatnonzero(values <= low)
            yield f"with {name} from {high:g}", np.flatnonzero(values >= high)
        for value in whole_values(subject, name):
            yield f"where {name} is {value:g}", np.flatnonzero(values == value)


def _rare_decisions(tally: Tally, case: Case, budget: float) -> Iterator[Part]:
    """Among many classes, one can be a rare prize though the commonest is not common."""
    subject, overall = tally.subject, tally.estimates[case]
    levels = subject.task.column.levels
    for code, label in enumerate(levels if 2 < len(levels) <= _MOST_CLASSES else ()):
        allowed = allowed_rate(
            budget, max(int(np.count_nonzero(subject.decisions == code)), 1) / len(subject.rows)
        )
        if allowed < budget:
            estimate = tally.into_or_out_of(case, code).doubting(overall.doubt * allowed / budget)
            yield Part(f"for the rare decision {label!r} alone", estimate, PART_ALLOWANCE * allowed)

"""The verdict, for every task: what the evidence shows, and what to do next."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..common import Array
from .bounds import CONFIDENCE, Estimate, Flips
from .figure import group_name

FAIR, UNFAIR, INCONCLUSIVE = "within budget", "over budget", "inconclusive"
DEGENERATE, UNTESTED, CONTRADICTED = "degenerate", "untested", "contradicted"

#: How many budgets the rate of a part, such as one group, must clearly exceed.
PART_ALLOWANCE = 2
_LISTED, _WEIGHED_GROUPS = 3, 20
_MOST_PEOPLE = 1e9


class Part(NamedTuple):
    """Some of the people or of the changes, which the overall rate could average away."""

    words: str  # such as "in the group b"
    estimate: Estimate
    allowed: float


@dataclass(frozen=True)
class Measure:
    """How often one kind of answer changes with some sensitive columns, under one diagram."""

    what: str  # such as "decisions"
    who: str
    estimate: Estimate
    budget: float
    allowed: float  # the budget, or less where one decision is rare
    parts: list[Part] = field(default_factory=list)
    withheld: float = 0.0  # what those who withhold their group may add to the bound
    ceiling: float = 1.0  # what the largest budget would allow

    @property
    def bound(self) -> float:
        return min(self.estimate.high + self.withheld, 1)

    @property
    def limit(self) -> str:
        words = f"the budget of {percent(self.budget)}"
        if self.allowed < self.budget:
            return f"the {self.allowed:.2%} that {words} allows where one decision is this rare"
        return words

    @property
    def measured(self) -> str:
        return f"{self.estimate.value:.2%} of {self.what} change with {self.who}"


@dataclass(frozen=True)
class Evidence:
    measures: list[Measure] = field(default_factory=list)
    degenerate: str | None = None  # each of these is a reason, if there is one
    untested: str | None = None
    contradictions: list[str] = field(default_factory=list)
    group_sizes: pd.Series | None = None  # in the whole graph


class Verdict(NamedTuple):
    name: str
    sentences: list[str]
    next_step: str
    measure: Measure | None = None  # the one that decided it, or that came closest


def parts_of(flips: Flips, groups: Iterable[tuple[str, Array]], allowed: float) -> list[Part]:
    """Of some groups, given by name with their rows, those whose rate looks too high."""
    named, allowed = list(groups), PART_ALLOWANCE * allowed
    confidence = 1 - (1 - CONFIDENCE) / max(len(named), 1)  # for all of them at once

    def surplus(group: tuple[str, Array]) -> float:
        moved, flipped = (counts[group[1]].sum() for counts in (flips.moved, flips.flipped))
        return (flipped - allowed * moved) / max(moved, 1) * len(group[1]) ** 0.5

    parts = []
    for words, rows in sorted(named, key=surplus, reverse=True)[:_WEIGHED_GROUPS]:
        if surplus((words, rows)) > 0:
            among = np.bincount(rows, minlength=len(flips.moved))
            parts.append(Part(words, flips.estimate(among, confidence), allowed))
    return parts


def judge(evidence: Evidence) -> Verdict:
    """A pass needs the upper bound within the budget, and a fail the lower bound over it."""
    worst = max(evidence.measures, key=_budgets_needed, default=None)
    against = evidence.contradictions[:_LISTED]
    if more := len(evidence.contradictions) - len(against):
        against = [*against, f"The data contradict the diagram in {more} further ways."]
    if shown := _shown_over_budget(evidence.measures):
        step = (
            "Do not rely on it as fair. Train with the counterfactual method, or with a smaller "
            "budget if you did, and audit again."
        )
        return Verdict(UNFAIR, [shown[1], *against], step, shown[0])
    if evidence.degenerate:
        sentence = f"Degenerate: {evidence.degenerate}. So its steadiness is no sign of fairness."
        step = "Train for longer, with more informative columns, or with a larger budget."
        return Verdict(DEGENERATE, [sentence], step, worst)
    if evidence.untested or worst is None:
        sentence = f"Untested for counterfactual fairness: {evidence.untested}."
        step = "Draw no conclusion about counterfactual fairness from this report."
        return Verdict(UNTESTED, [sentence, *against], step, worst)
    if against:
        sentence = (
            f"Not shown to be fair: the data contradict the diagram. In its worlds "
            f"{worst.measured}, but the true rate could be far higher."
        )
        step = "Mend the diagram as the findings say. Then fit, train and audit again."
        return Verdict(CONTRADICTED, [sentence, *against], step, worst)
    if _budgets_needed(worst) > 1:
        return _inconclusive(worst, evidence.group_sizes)
    sentence = (
        f"Counterfactually fair under this diagram: with 95% confidence, at most {worst.bound:.2%} "
        f"of {worst.what} change with {worst.who}, within {worst.limit}."
    )
    step = "Have someone who knows the field review the diagram. Audit again when the data change."
    return Verdict(FAIR, [sentence], step, worst)


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def _budgets_needed(measure: Measure) -> float:
    """Above 1, something keeps it from passing."""
    needs = [(measure.bound, measure.allowed)]
    needs += [(part.estimate.sample_low, part.allowed) for part in measure.parts]
    return max(rate / max(allowed, 1e-12) for rate, allowed in needs)


def _shown_over_budget(measures: list[Measure]) -> tuple[Measure, str] | None:
    over = [measure for measure in measures if measure.estimate.low > measure.allowed]
    if over:
        # A column that is over by itself is the one responsible, rather than all of them together.
        measure = max(over, key=lambda one: (" and " not in one.who, one.estimate.low / one.budget))
        return measure, f"Not counterfactually fair: {measure.measured}, over {measure.limit}."
    for measure in measures:
        for part in measure.parts:
            if part.estimate.low > part.allowed:
                return measure, (
                    f"Not counterfactually fair: overall {measure.measured}, but {part.words} it "
                    f"is {part.estimate.value:.2%}."
                )
    return None


def _inconclusive(measure: Measure, sizes: pd.Series | None) -> Verdict:
    found = measure.estimate
    # Rounded up, so that the budget which is named does pass.
    least = measure.budget * _budgets_needed(measure)
    step = 10 ** (math.floor(math.log10(least)) - 1)
    least = math.ceil(least / step) * step
    sentences = [
        f"Inconclusive: {measure.measured} in the fitted SCM, but the true rate could be as high "
        f"as {measure.bound:.2%}, against {measure.limit}.",
        f"What stands in the way is {_obstacle(measure)}.",
    ]
    can_pass = least < 1 and measure.allowed * _budgets_needed(measure) <= measure.ceiling
    if can_pass:
        sentences.append(f"The least budget that would pass is {percent(least)}.")
    is_settled_by_data = found.value + measure.withheld < measure.allowed < measure.bound
    wanted = _sizes_needed(measure, sizes) if is_settled_by_data and sizes is not None else None
    if wanted is None:
        step_text = "More data alone is unlikely to give a pass. Train with a smaller budget"
    else:
        sentences.append(wanted)
        step_text = "Fit, train and audit on more data"
    ending = f", or decide whether {percent(least)} is acceptable." if can_pass else "."
    return Verdict(INCONCLUSIVE, sentences, step_text + ending, measure)


def _obstacle(measure: Measure) -> str:
    found = measure.estimate
    if measure.bound <= measure.allowed:
        part = max(measure.parts, key=lambda part: part.estimate.sample_low / part.allowed)
        return f"that {part.words} the rate is {part.estimate.value:.2%}"
    if found.value >= measure.allowed:
        return "the measured rate itself, which is over the budget but could be the SCM's error"
    causes = {
        f"the SCM's own error, which may add {found.doubt:.2%}": found.doubt,
        f"that only {found.people:,.0f} people were audited": found.sample_high - found.value,
        f"those who withhold their group, who add {measure.withheld:.2%}": measure.withheld,
    }
    return max(causes, key=lambda cause: causes[cause])


def _sizes_needed(measure: Measure, sizes: pd.Series) -> str | None:
    """An effect's squared error follows the sum of 1 / size over the groups that it compares."""
    each = float(sizes.min())
    while each < _MOST_PEOPLE:
        each *= 1.1
        grown = np.maximum(sizes, each)
        more = (1 / sizes).sum() / (1 / grown).sum(), grown.sum() / sizes.sum()
        if measure.estimate.with_more(*more).high + measure.withheld <= measure.allowed:
            short = sizes[sizes < each].sort_values()
            listed = ", ".join(f"{group_name(g)} has {n:,}" for g, n in short[:_LISTED].items())
            rest = f", and {len(short) - _LISTED} more are short" if len(short) > _LISTED else ""
            return (
                f"At the measured rate, about {float(f'{each:.2g}'):,.0f} nodes in each group "
                f"would settle it: now {listed}{rest}."
            )
    return None

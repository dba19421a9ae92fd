"""Advice as a sentence and as a table."""

import html
import math
import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...common import listing
from ...scm import EDGES
from ...training.task import Classification
from ..answer import WhatIf, shown_changes
from .goal import RecourseGoal

_WIDTH = 96
_NOT_ADVICE = (
    "Counterfactual explanation: nothing follows from these changes, so they show what the model "
    "reads, and are no advice."
)


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    do: dict[str, Any]
    cost: float
    after: float  # the mean score over the draws of the noise
    chance: float  # the share of draws in which it works
    what_if: WhatIf  # all that follows from it
    directed: bool

    @property
    def others(self) -> pd.DataFrame:
        """The other nodes whose decision it changes."""
        return self.what_if.others

    def to_frame(self) -> pd.DataFrame:
        """What to do, then what follows for the node, in the first draw."""
        answer, ties = self.what_if, self.do.get(EDGES)
        rows: list[tuple[Any, ...]] = [
            ("do" if name in self.do else "follows", name, before, after)
            for node, name, before, after in answer.features.itertuples(index=False)
            if node == answer.node
        ]
        moved = {row[1] for row in rows}
        rows += [("do", n, v, v) for n, v in self.do.items() if n != EDGES and n not in moved]
        for pairs, states in ((ties.add, "no yes"), (ties.remove, "yes no")) if ties else ():
            rows += [("do", self._tie(*pair), *states.split()) for pair in pairs]
        rows.sort(key=lambda row: row[0])
        return pd.DataFrame(rows, columns=["step", "what", "before", "after"], dtype=object)

    def __str__(self) -> str:
        answer, table = self.what_if, self.to_frame()
        rows = list(zip(table.itertuples(False), _as_text(table).itertuples(False), strict=True))
        steps = [self._phrase(row, text) for row, text in rows if row.step == "do"]
        if not steps:
            return "Change nothing."
        doing = _in_words(steps)
        sentences = [f"{doing[0].upper()}{doing[1:]}, at a cost of {self.cost:.3g}."]
        if follows := [
            f"{text.what} goes from {text.before} to {text.after}"
            for _, text in rows
            if text.step == "follows"
        ]:
            sentences.append(f"As a result, {_in_words(follows)}.")
        change = f"{answer.show(answer.before)} to {answer.show(self.after)}"
        unsure = f", which is enough in {self.chance:.0%} of draws" if 0 < self.chance < 1 else ""
        sentences.append(f"{answer.score_name} goes from {change}{unsure}.")
        if count := len(self.others):
            whose = "node" if count == 1 else "nodes"
            sentences.append(
                f"It also changes the decision for {count} other {whose}: "
                f"{listing(self.others.index)}."
            )
        else:
            sentences.append("Nobody else's decision changes.")
        return " ".join(sentences)

    __repr__ = __str__

    def _tie(self, source: Any, target: Any) -> str:
        is_sent = source == self.what_if.node
        way = ("to" if is_sent else "from") if self.directed else "with"
        return f"tie {way} {target if is_sent else source}"

    def _phrase(self, row: Any, text: Any) -> str:
        _, what, before, after = row
        if what not in self.do:
            return f"{'add a' if after == 'yes' else 'drop the'} {what}"
        if before == after:
            return f"keep {what} at {text.after}"
        is_number = isinstance(after, float)
        verb = ("raise" if after > before else "lower") if is_number else "change"
        return f"{verb} {what} from {text.before} to {text.after}"


@dataclass(frozen=True, eq=False, repr=False)
class Recourse:
    """`found`, `cost`, `do` and `after` are about the cheapest of `plans`."""

    node: Any
    goal: RecourseGoal
    before: float
    plans: list[Plan]
    nearest: Plan | None  # where there is no plan, the attempt that gets furthest
    exhaustive: bool  # whether every allowed plan that might be cheaper was tried
    is_causal: bool = True

    @property
    def found(self) -> bool:
        return bool(self.plans)

    @property
    def cost(self) -> float:
        return self.plans[0].cost if self.plans else math.inf

    @property
    def do(self) -> dict[str, Any]:
        return self.plans[0].do if self.plans else {}

    @property
    def after(self) -> float:
        return self.plans[0].after if self.plans else self.before

    def to_frame(self) -> pd.DataFrame:
        """The steps of each plan, numbered from 1."""
        rows = [
            (number, *step)
            for number, plan in enumerate(self.plans, 1)
            for step in plan.to_frame().itertuples(index=False)
        ]
        return pd.DataFrame(rows, columns=["plan", "step", "what", "before", "after"], dtype=object)

    def __repr__(self) -> str:
        return "\n\n".join(
            textwrap.fill(part, _WIDTH) if isinstance(part, str) else part.to_string(index=False)
            for part in self._parts()
        )

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.to_html(index=False)
            for part in self._parts()
        )

    def _parts(self) -> list[Any]:
        parts: list[Any] = [_NOT_ADVICE] * (not self.is_causal) + [self._headline()]
        labelled = [(f"Plan {n}. " * (len(self.plans) > 1), p) for n, p in enumerate(self.plans, 1)]
        for label, plan in [("Nearest miss: ", self.nearest)] if self.nearest else labelled:
            if plan.do:
                parts += [f"{label}{plan}", _as_text(plan.to_frame())]
        return parts

    def _headline(self) -> str:
        goal, task = self.goal, self.goal.task
        if goal.threshold is None and isinstance(task, Classification):
            wanted = f"the decision {task.column.name} = {task.favorable}"
        else:
            label = f" = {task.favorable}" if isinstance(task, Classification) else ""
            wanted = f"a score of at least {goal.threshold:g} for {task.column.name}{label}"
        if self.found:
            verb = "can get" if self.do else "already has"
            return f"Node {self.node} {verb} {wanted}." + " Nothing needs to change." * (
                not self.do
            )
        if goal.probability is not None:
            wanted += f" with probability {goal.probability:g}"
        if self.nearest is None:
            return f"Node {self.node} cannot get {wanted}: no listed action is open to it."
        verdict = "No allowed plan gets" if self.exhaustive else "No plan was found that gets"
        useless = " None of those tried even raises its score." * (not self.nearest.do)
        return f"{verdict} node {self.node} {wanted}.{useless}"


def _as_text(steps: pd.DataFrame) -> pd.DataFrame:
    """What is to be done keeps every digit, since a rounded plan might not work."""
    return shown_changes(steps, {row for row, step in enumerate(steps["step"]) if step == "do"})


def _in_words(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"

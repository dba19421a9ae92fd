"""What is audited: some nodes, their groups and labels, and what was predicted for them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common import Array
from ..graph import Graph
from ..graph.columns import label_of
from ..metrics.groups import Groups
from ..scm.interventions import rows_of
from ..training import Model, Task
from ..training.network import Answers
from ..training.task import Classification
from .figure import group_name

_NUMERIC_GROUPS = 4


@dataclass(eq=False)
class Subject:
    """Arrays have one entry for each of `rows`."""

    graph: Graph
    task: Task
    rows: Array
    decisions: Array  # in the task's codes, or the predicted numbers
    probabilities: Array | None  # of each class
    model: Model | None = None
    answers: Answers | None = None

    @classmethod
    def of(cls, model: Model, graph: Graph, rows: Array) -> "Subject":
        task, answers, chances = model.task, model.answers(graph, rows), None
        if isinstance(task, Classification) and task.has_scores:
            chances = task.probabilities(answers.outputs)
        return cls(graph, task, rows, task.decide(answers.outputs), chances, model, answers)

    @property
    def is_class(self) -> bool:
        return isinstance(self.task, Classification)

    @property
    def favorable(self) -> int:
        assert isinstance(self.task, Classification)
        return self.task.favorable_code

    @cached_property
    def outcomes(self) -> Array:
        """Whether the decision is the favourable one, or the predicted number."""
        return self.outcomes_of(self.decisions)

    def outcomes_of(self, decisions: Array) -> Array:
        return decisions == self.favorable if self.is_class else decisions

    @property
    def rarer_share(self) -> float:
        assert self.answers is not None
        return self.task.rarer_share(self.answers.outputs)

    @cached_property
    def scores(self) -> Array:
        """The probability of the favourable label, where there is one. Else the outcomes."""
        chances = self.probabilities
        return self.outcomes * 1.0 if chances is None else chances[:, self.favorable]

    @cached_property
    def labels(self) -> Array:
        """Like `decisions`, and NaN where there is none."""
        if self.task.column.name not in self.graph.columns:
            return np.full(len(self.rows), np.nan)
        labels = self.task.labels(self.graph) if self.is_class else None
        return (self.graph.encoded_as(self.task.column) if labels is None else labels)[self.rows]

    @cached_property
    def labelled(self) -> Array:
        return ~np.isnan(self.labels)

    @cached_property
    def sensitive(self) -> pd.DataFrame:
        return sensitive_table(self.graph).iloc[self.rows]

    @cached_property
    def groups(self) -> Groups:
        return Groups.read(self.sensitive, "the sensitive columns")


def sensitive_table(graph: Graph) -> pd.DataFrame:
    """The sensitive columns by id, with a numeric one cut at its quartiles."""
    table = {}
    for name in graph.sensitive:
        column, values = graph.columns[name], graph.values[name]
        is_many = column.is_numeric and pd.Series(values).nunique() > _NUMERIC_GROUPS
        if is_many:
            table[name] = _quartiles(values)
        else:  # as categories, so that each metric need not look the labels up again
            codes, levels = pd.factorize(values, sort=True)
            table[name] = pd.Categorical.from_codes(
                codes, list(map(label_of, column.decode(levels)))
            )
    return pd.DataFrame(table, graph.ids)


def group_sizes(graph: Graph) -> pd.Series:
    groups = Groups.read(sensitive_table(graph), "the sensitive columns")
    return pd.Series(groups.sums(), groups.index)


class Audited(NamedTuple):
    rows: Array  # of those who have a group
    withheld: Array  # of the others
    notes: list[str]


def audited_rows(graph: Graph, nodes: Any, has_prediction: Array) -> Audited:
    """The nodes that are asked for, or else those that are held out."""
    chosen, notes = graph.held_out, []
    if nodes is not None:
        chosen = np.bincount(rows_of(graph, nodes), minlength=len(graph)) > 0
    elif not chosen.any():
        chosen = ~chosen
        notes.append("The graph has no test nodes, so all nodes are audited, any trained on too.")
    elif unlabelled := np.count_nonzero(chosen & ~graph.mask("test")):
        notes.append(f"Beside the test nodes, {unlabelled:,} nodes without a label are audited.")
    if (lacking := chosen & ~has_prediction).any():
        counts = sensitive_table(graph)[lacking].value_counts()
        where = ", ".join(
            f"{n:,} of {group_name(key)}" for key, n in counts[counts > 0][:8].items()
        )
        notes.append(f"{lacking.sum():,} nodes have no prediction, and are left out ({where}).")
        chosen = chosen & has_prediction
    if len(withheld := np.flatnonzero(chosen & ~graph.has_group)):
        notes.append(
            f"{len(withheld):,} nodes have no sensitive value, and have figures of their own."
        )
    rows = np.flatnonzero(chosen & graph.has_group)
    if not len(rows):
        raise ValueError("No audited node has a prediction and a sensitive value.")
    return Audited(rows, withheld, notes)


def _quartiles(values: Array) -> pd.Categorical:
    cuts = np.nanquantile(values, np.arange(1, _NUMERIC_GROUPS) / _NUMERIC_GROUPS, method="lower")
    cuts = np.unique(cuts[cuts < np.nanmax(values)])
    if not len(cuts):  # nearly everyone has the largest value
        cuts = np.array([values[values < np.nanmax(values)].max()])
    texts = [f"{cut:.4g}" for cut in cuts]
    if len(set(texts)) < len(texts) or np.abs(cuts).max() >= 1e4:
        texts = [str(label_of(cut)) for cut in cuts]
    inner = [f"over {low}, up to {high}" for low, high in zip(texts, texts[1:], strict=False)]  # noqa: RUF007
    names = [f"up to {texts[0]}", *inner, f"over {texts[-1]}"]
    return pd.cut(values, np.r_[-np.inf, cuts, np.inf], labels=names)

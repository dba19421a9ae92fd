"""Predictions that were made elsewhere."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..common import Array, listing, unknown
from ..graph import Graph
from ..graph.columns import label_of
from ..graph.tables import locate
from ..metrics.inputs import as_array, finite
from ..training.task import Classification, Task
from .subject import Subject


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each has a row for every node, or is a Series or DataFrame by id, for some.

    Args:
        decisions: Labels, or predicted numbers. By default the likeliest class.
        scores: A probability for each class, in the order of the labels or in columns named
            after them; or, for two classes, one probability.
        score_of: The label that a single probability is of. Needed unless the favourable label
            is also the larger one.
        threshold: Without `decisions`, a single probability above this predicts that label.
    """

    decisions: Any = None
    scores: Any = None
    _: KW_ONLY
    score_of: Any = None
    threshold: float = 0.5

    @classmethod
    def of(cls, given: Any, graph: Graph) -> "Predictions":
        """For a target of classes, bare fractions or a table are probabilities."""
        if isinstance(given, Predictions):
            return given
        values = as_array(given)
        if values.ndim not in (1, 2):
            raise TypeError(
                "Expected a Model, a scikit-learn estimator, a torch module or predictions, not "
                f"{type(given).__name__}."
            )
        column = graph.columns.get(graph.target or "")
        is_class = column is None or not column.is_numeric
        has_fractions = values.dtype.kind == "f" and (values % 1 > 0).any()
        is_table = values.size > len(values)
        return cls(scores=given) if is_class and (is_table or has_fractions) else cls(given)

    def covered(self, graph: Graph) -> Array:
        """Which nodes have a prediction."""
        given = [self._by_row(v, graph) for v in (self.decisions, self.scores) if v is not None]
        if not given:
            raise ValueError("Predictions needs decisions, scores or both.")
        has = [table.notna().all(axis=1).to_numpy() for table in given]
        if (halves := has[0] != has[-1]).any():
            raise ValueError(
                f"Node {listing(graph.ids[halves])} has a decision or a score, but not both. Fill "
                "them in, or audit the decisions alone."
            )
        if not has[0].any():
            raise ValueError("There are no predictions: every one is missing.")
        return has[0]

    def subject(self, graph: Graph, rows: Array, threshold: float | None = None) -> Subject:
        decisions, scores = (
            None if values is None else self._by_row(values, graph).iloc[rows]
            for values in (self.decisions, self.scores)
        )
        if decisions is not None and decisions.shape[1] > 1:
            raise ValueError(f"decisions must be one column, not {decisions.shape[1]}.")
        labels = None if decisions is None else decisions.iloc[:, 0]
        has_target = graph.target is not None
        task = Task.of_external(graph, None if has_target or labels is None else labels.unique())
        chances = codes = None
        if scores is not None:
            chances, codes = self._from_scores(scores, task)
        if labels is not None:
            codes = task.column.encode(labels)
        if threshold is not None:
            if chances is None or not isinstance(task, Classification):
                raise ValueError("threshold= needs probabilities, and there are only decisions.")
            task = task.as_asked(graph, threshold)
            codes = task.decide_by_threshold(chances)
        assert codes is not None
        return Subject(graph, task, rows, codes, chances)

    def _from_scores(self, scores: pd.DataFrame, task: Task) -> tuple[Array, Array]:
        if not isinstance(task, Classification):
            raise ValueError(f"{task.column.name!r} is a number, so pass predictions as decisions.")
        levels, names = task.column.levels, [str(label_of(name)) for name in scores.columns]
        is_sorted = list(levels) == sorted(
            levels, key=lambda level: (isinstance(level, str), level)
        )
        if sorted(names) == sorted(map(str, levels)):
            scores = scores.iloc[:, [names.index(str(level)) for level in levels]]
        elif len(names) > 1 and not is_sorted:
            raise ValueError(
                f"The scores' columns could be in the order {listing(levels)}, or sorted. Pass a "
                "DataFrame with the labels as its columns."
            )
        chances = finite("scores", scores.to_numpy())
        if chances.min() < 0 or chances.max() > 1:
            raise ValueError(
                "Scores must be probabilities, and these are not between 0 and 1. If they predict "
                f"a number, declare {task.column.name!r} 'continuous' in types."
            )
        if chances.shape[1] == 1 and len(levels) == 2:
            if not 0 < self.threshold < 1:
                raise ValueError(f"threshold must lie between 0 and 1, unlike {self.threshold}.")
            code = self._scored_class(task, is_sorted and names != [str(levels[0])])
            codes = np.where(chances[:, 0] > self.threshold, code, 1.0 - code)
            return np.hstack([1 - chances, chances])[:, :: 1 if code else -1], codes
        if chances.shape[1] != len(levels) or not np.allclose(chances.sum(axis=1), 1, atol=0.02):
            raise ValueError(f"Scores need a column for each of {listing(levels)}, adding up to 1.")
        return chances, chances.argmax(axis=1).astype(float)

    def _scored_class(self, task: Classification, is_usual: bool) -> int:
        levels = task.column.levels
        if self.score_of is None and (task.favorable_code == 0 or not is_usual):
            raise ValueError(
                f"The scores could be the probability of {levels[0]!r} or of {levels[1]!r}. Say "
                "which, with Predictions(scores=..., score_of=...) or --score-of."
            )
        label = levels[1] if self.score_of is None else label_of(self.score_of)
        if label not in levels:
            raise unknown("label in score_of:", label, levels)
        return levels.index(label)

    @staticmethod
    def _by_row(values: Any, graph: Graph) -> pd.DataFrame:
        if isinstance(values, pd.Series | pd.DataFrame):
            table = pd.DataFrame(values)
            return table.set_axis(_rows_of(table.index, graph)).reindex(np.arange(len(graph)))
        table = pd.DataFrame(as_array(values)).add_prefix("column ")  # which is no label's name
        if len(table) != len(graph):
            raise ValueError(
                f"There are {len(table):,} predictions for {len(graph):,} nodes. Give one for "
                "each node, in order, or give their ids."
            )
        return table


def _rows_of(index: pd.Index, graph: Graph) -> Array:
    """An index may hold ids, labels of the node table, or mere positions. All must agree."""
    own, size, readings = graph.nodes.index, len(graph), list[Array]()
    if index.name is None or index.name not in (graph.ids.name, "id"):
        if index.equals(own):
            readings.append(np.arange(size))
        elif own.is_unique and index.isin(own).all():
            readings.append(own.get_indexer(index))
        if index.equals(pd.RangeIndex(len(index))):  # too few positions fit no reading
            readings.append(np.arange(size))
    if not readings or index.isin(graph.ids).all():
        readings.append(locate(graph.ids, index, "The predictions' index"))
    if not all(np.array_equal(rows, readings[0]) for rows in readings):
        raise ValueError(
            "The predictions' index could be ids, or rows of a table. Pass an array with a value "
            "for each node in order, or index them by id and name the index 'id'."
        )
    if len(twice := readings[0][pd.Index(readings[0]).duplicated()]):
        raise ValueError(f"There are several predictions for node {listing(graph.ids[twice])}.")
    return readings[0]

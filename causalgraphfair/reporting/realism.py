"""Whether a model's own decisions contradict the SCM under which it seems fair.

If the SCM is right, the groups differ only in what it leaves unaffected, once the sensitive
columns' effects are undone. A fair model's decisions then show no gap beyond those columns. A gap
that remains comes from a difference between the groups that the SCM's worlds do not change.
"""

import numpy as np
import pandas as pd

from ..common import Array
from ..graph import Features, Graph
from ..scm import EDGES, SCM
from ..scm.mechanisms.regression import Whitened
from ..training.task import REGRESSION_TOLERANCE, Classification, Task

_TOLERATED_GAP = 0.03
_STANDARD_ERRORS = 3.5
_MIN_GROUP = 20


def unexplained_gap(
    task: Task, outputs: Array, groups: pd.DataFrame, graph: Graph, rows: Array, scm: SCM
) -> float | None:
    """The largest such gap between a group and the rest, if it is clearly more than a trifle."""
    diagram = scm.diagram
    # Acceptable paths and causes of a sensitive column are gaps that the SCM expects.
    if diagram.acceptable or any(diagram.parents_of(name) for name in graph.sensitive):
        return None
    reached = {*graph.sensitive, *diagram.descendants_of(graph.sensitive)}
    unaffected = [name for name in graph.features if name not in reached]
    known = np.ones((len(rows), 1))
    if unaffected:
        own = Features.fit(graph, unaffected).transform(graph)
        around = graph.topology.adjacency @ own / np.maximum(graph.topology.degree, 1)[:, None]
        # Who the neighbours are may be beyond reach too.
        known = np.hstack([known, own[rows], *([] if EDGES in reached else [around[rows]])])
    basis = Whitened.of(known).matrix

    def unexplained(values: Array) -> Array:
        return values - basis @ (basis.T @ values / len(values))

    if isinstance(task, Classification):
        outcome, tolerated = task.decide(outputs) == task.favorable_code, _TOLERATED_GAP
    else:
        outcome, tolerated = outputs[:, 0], REGRESSION_TOLERANCE
    left, gaps = unexplained(outcome * 1.0), []
    for name in groups:
        sizes = groups[name].value_counts()
        for level in sizes.index[(sizes >= _MIN_GROUP) & (sizes <= len(rows) - _MIN_GROUP)]:
            member = unexplained((groups[name] == level).to_numpy(float))
            if member @ member >= 1:
                gap = member @ left / (member @ member)
                error = np.linalg.norm(member * (left - gap * member)) / (member @ member)
                if abs(gap) - _STANDARD_ERRORS * error > tolerated:
                    gaps.append(abs(gap))
    return max(gaps, default=None)

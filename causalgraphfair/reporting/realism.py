"""Whether a model's own decisions contradict the SCM under which it seems fair.

If the SCM is right, the groups differ only in what it leaves unaffected, once the sensitive
columns' effects are undone. A fair model's decisions then show no gap beyond those columns. A gap
that remains comes from a difference between the groups that the SCM's worlds do not change.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold, cross_val_predict

from ..common import Array
from ..counterfactuals.scenarios import common_values
from ..graph import Features
from ..scm import EDGES, SCM
from ..scm.variables import Latent
from ..scm.whitening import Whitened
from ..training.task import REGRESSION_TOLERANCE, Regression
from .subject import Subject

_TOLERATED_GAP = 0.03
_STANDARD_ERRORS = 3.5
_MIN_GROUP = 20


def unexplained_gap(subject: Subject, scm: SCM) -> list[str]:
    """The finding, if there is one."""
    if (gap := _largest_gap(subject, scm)) is None:
        return []
    return [
        f"The groups' outcomes differ by {gap:.2f} beyond what the unaffected columns explain, so "
        "the model sees a difference that the SCM leaves out. Add arrows among the affected "
        "columns."
    ]


def _largest_gap(subject: Subject, scm: SCM) -> float | None:
    """The largest such gap between a group and the rest, if it is clearly more than a trifle."""
    diagram, graph, rows, groups = scm.diagram, subject.graph, subject.rows, subject.sensitive
    if any(isinstance(p, Latent) for name in graph.sensitive for p in diagram.parents_of(name)):
        return None  # a hidden cause of the group leaves a gap that no column can explain
    reached = {*graph.sensitive, *diagram.descendants_of(graph.sensitive)}
    unaffected = [name for name in graph.features if name not in reached]
    known = np.ones((len(rows), 1))
    if unaffected:
        own = Features.fit(graph, unaffected).transform(graph)
        around = graph.topology.adjacency @ own / np.maximum(graph.topology.degree, 1)[:, None]
        # Who the neighbours are may be beyond reach too.
        known = np.hstack([known, own[rows], *([] if EDGES in reached else [around[rows]])])
    outcome, tolerated = subject.outcomes, _TOLERATED_GAP
    if diagram.acceptable:  # which leave a gap, unless everyone is in one group along them too
        assert subject.model is not None
        one_group = {n: graph.columns[n].decode(v[:1])[0] for n, v in common_values(graph).items()}
        outputs = subject.model.outputs(scm.counterfactual(graph, one_group), rows)
        outcome = subject.outcomes_of(subject.task.decide(outputs))
    if isinstance(subject.task, Regression):
        outcome, tolerated = outcome / subject.task.spread, REGRESSION_TOLERANCE
    basis = Whitened.of(known).matrix

    def beyond_lines(values: Array) -> Array:
        return values - basis @ (basis.T @ values / len(values))

    def beyond_trees(values: Array) -> Array:
        trees, folds = (
            HistGradientBoostingRegressor(random_state=0),
            KFold(5, shuffle=True, random_state=0),
        )
        return values - cross_val_predict(trees, known, values, cv=folds)

    # Lines are quick, and clear nearly every model. Trees then give the others a fair hearing.
    adjustments = [beyond_lines, beyond_trees] if unaffected else [beyond_lines]
    gaps = []
    for name in groups:
        sizes = groups[name].value_counts()
        for level in sizes.index[(sizes >= _MIN_GROUP) & (sizes <= len(rows) - _MIN_GROUP)]:
            member = (groups[name] == level).to_numpy(float)
            for unexplained in adjustments:
                gap, error = _slope(unexplained(member), unexplained(outcome * 1.0))
                if abs(gap) - _STANDARD_ERRORS * error <= tolerated:
                    break
            else:
                gaps.append(abs(gap))
    return max(gaps, default=None)


def _slope(x: Array, y: Array) -> tuple[float, float]:
    """With its robust standard error."""
    if x @ x < 1:  # the unaffected columns give the group away, so nothing can be told apart
        return 0.0, 0.0
    slope = x @ y / (x @ x)
    return slope, float(np.linalg.norm(x * (y - slope * x)) / (x @ x))

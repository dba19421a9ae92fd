"""Whether a model's own decisions contradict the SCM under which it seems fair.

If the SCM is right, a fair model's decisions are independent of the group, given the group's own
causes. So a gap that remains is a floor under the true flip rate, whatever the SCM's worlds show.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold, cross_val_predict

from ..common import Array
from ..counterfactuals.scenarios import column_sets, common_values
from ..graph import Features
from ..metrics.groups import Groups
from ..scm import SCM
from ..scm.whitening import Whitened
from ..training.task import Regression
from .subject import Subject

_STANDARD_ERRORS = 3.5
_MIN_GROUP = 20


def unexplained_gap(subject: Subject, scm: SCM, bound: float) -> list[str]:
    """The finding, if a gap is clearly more than the `bound` on the flip rate allows."""
    if (gap := _largest_gap(subject, scm, bound)) is None:
        return []
    return [
        f"The groups' outcomes differ by {gap:.2f}, which is more than so few flips could explain. "
        "So the model sees a difference that the SCM leaves out. Add arrows from the group to "
        "the columns that it may affect, or among those."
    ]


def _largest_gap(subject: Subject, scm: SCM, tolerated: float) -> float | None:
    """Between one group, or one combination of groups, and the rest."""
    diagram, graph, rows, task = scm.diagram, subject.graph, subject.rows, subject.task
    causes = {p for name in graph.sensitive for p in diagram.parents_of(name)} - {*graph.sensitive}
    if not all(isinstance(cause, str) for cause in causes):
        return None  # such as a latent, which leaves a gap that no column can explain
    known = np.ones((len(rows), 1))
    if causes:
        own = Features.fit(graph, sorted(map(str, causes))).transform(graph)
        around = graph.topology.adjacency @ own / np.maximum(graph.topology.degree, 1)[:, None]
        known = np.hstack([known, own[rows], around[rows]])
    outcome = subject.outcomes
    if diagram.acceptable:  # which leave a gap, unless everyone is in one group along them too
        assert subject.model is not None
        one_group = {n: graph.columns[n].decode(v[:1])[0] for n, v in common_values(graph).items()}
        outputs = subject.model.outputs(scm.counterfactual(graph, one_group), rows)
        outcome = subject.outcomes_of(task.decide(outputs))
    if isinstance(task, Regression) and task.threshold is not None:
        outcome = outcome > task.threshold
    elif isinstance(task, Regression):
        outcome, tolerated = outcome / task.spread, max(task.tolerance, tolerated)
    beyond_lines = Whitened.of(known).unexplained

    def beyond_trees(values: Array) -> Array:
        trees, folds = (
            HistGradientBoostingRegressor(random_state=0),
            KFold(5, shuffle=True, random_state=0),
        )
        return values - cross_val_predict(trees, known, values, cv=folds)

    # Lines are quick, and clear nearly every model. Trees then give the others a fair hearing.
    adjustments = [beyond_lines, beyond_trees] if causes else [beyond_lines]
    gaps = []
    for names in column_sets(graph):
        groups = Groups.read(subject.sensitive[list(names)], "the sensitive columns")
        sizes = groups.sums()
        for code in np.flatnonzero((sizes >= _MIN_GROUP) & (sizes <= len(rows) - _MIN_GROUP)):
            member = 1.0 * (groups.codes == code)
            for unexplained in adjustments:
                gap, error = _slope(unexplained(member), unexplained(outcome * 1.0))
                if abs(gap) - _STANDARD_ERRORS * error <= tolerated:
                    break
            else:
                gaps.append(abs(gap))
    return max(gaps, default=None)


def _slope(x: Array, y: Array) -> tuple[float, float]:
    """With its robust standard error."""
    if x @ x < 1:  # its causes give the group away, so nothing can be told apart
        return 0.0, 0.0
    slope = x @ y / (x @ x)
    # A small group that all got one decision would seem to have no variance at all.
    error = max(np.linalg.norm(x * (y - slope * x)), np.linalg.norm(x) * (y - slope * x).std())
    return slope, float(error / (x @ x))

"""What the verdict on a model of links weighs, besides its flip rates."""

from collections.abc import Mapping

import numpy as np
import scipy.sparse
import torch

from ... import metrics
from ...common import Array
from ...graph import Features, UserItemGraph
from ...scm import EDGES, SCM
from ...scm.variables import Variable
from ...training.links.changes import LIST_LENGTH
from ...training.task import REGRESSION_TOLERANCE
from ..figure import Figure
from ..findings import against
from ..subject import group_sizes
from ..verdict import Evidence, Measure
from .subject import LinkSubject
from .worlds import why_untestable

_RATED = 200
_CLEAR_LEAK = 0.1  # in balanced accuracy
_CHANCE_AUC, _SAME_LISTS = 0.55, 0.9
_MOSTLY_SAME, _CLEAR_GAIN = 0.5, 1.5


def evidence(
    subject: LinkSubject,
    scms: Mapping[str, SCM],
    measures: list[Measure],
    figures: Mapping[str, Figure],
) -> Evidence:
    graph, design, degenerate = subject.graph, subject.model.design, why_degenerate(figures)
    if "list_flip_rate" not in figures:
        reason = why_untestable(subject) or "nobody has two candidates left to choose from"
        return Evidence(measures, degenerate, reason)
    affected = [v for scm in scms.values() for v in scm.diagram.descendants_of(graph.sensitive)]
    if EDGES not in affected:
        reason = f"in this diagram {' and '.join(graph.sensitive)} has no effect on the edges"
        return Evidence(measures, degenerate, reason)
    of_items = graph.item_columns if isinstance(graph, UserItemGraph) else ()
    read = [name for name in graph.features if name not in of_items]
    contradictions = against(
        scms, graph, [*read, EDGES], min(m.budget for m in measures), subject.seed
    )
    is_steady = all(measure.estimate.low <= measure.allowed for measure in measures)
    if is_steady and (leak := _unexplained_leak(subject, affected)) > _CLEAR_LEAK:
        contradictions.append(
            f"A list tells its owner's group {100 * leak:.0f} points better than the unaffected "
            "columns do, so the edges differ between the groups in a way that the SCM leaves out. "
            "Add an arrow to EDGES from a column that shapes who is tied."
        )
    untested = None
    if design.ratings and design.remembers_raters and not contradictions:
        untested = (
            "it remembers how high each user rates, which no world changes. The default method "
            "does not"
        )
    return Evidence(measures, degenerate, untested, contradictions, group_sizes(graph))


def why_degenerate(figures: Mapping[str, Figure]) -> str | None:
    sameness, ndcg = figures["list_sameness"].value, figures.get("ndcg")
    if "link_auc" in figures and figures["link_auc"].value < _CHANCE_AUC:
        return "it finds edges hardly better than chance does"
    if sameness > _SAME_LISTS:
        return "nearly everyone gets the same list"
    if sameness > _MOSTLY_SAME and ndcg and ndcg.value < _CLEAR_GAIN * ndcg.baseline:
        return "the lists are mostly the same, and hardly better than a list of the most popular"
    return None


def _unexplained_leak(subject: LinkSubject, affected: list[Variable]) -> float:
    graph, scorer = subject.graph, subject.scorer
    # Nothing is left off these lists, since what a person has already would tell their group.
    nobody = scipy.sparse.csr_array((len(subject.listed), len(graph)))
    lists = scorer.lists(scorer.embedding[subject.listed], subject.candidates, nobody, LIST_LENGTH)
    asked = {"sensitive_features": subject.listed_groups, "seed": subject.seed}
    shown: Array = subject.scorer.embedding[subject.candidates[lists]].cpu().numpy()
    clues = shown.sum(axis=1)
    if (design := subject.model.design).ratings and not design.remembers_raters:
        # Blurred by what counts as a change, or the probe would read a mere trace.
        items = torch.from_numpy(subject.candidates[:_RATED]).to(scorer.embedding.device)
        level = (
            scorer.tastes(scorer.embedding[subject.listed], items)
            .detach()
            .mean(dim=1)
            .cpu()
            .numpy()
        )
        noise = np.random.default_rng(subject.seed).normal(0, REGRESSION_TOLERANCE, len(level))
        clues = np.column_stack([clues, level + noise])
    leak = metrics.sensitive_probe(clues, **asked)
    if not (names := [n for n in graph.features if n not in (*graph.sensitive, *affected)]):
        return leak.low - leak.chance
    x = Features.fit(graph, names).transform(graph)[subject.listed]
    return leak.low - max(metrics.sensitive_probe(x, **asked).accuracy, leak.chance)

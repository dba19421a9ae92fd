"""A model's outputs in the variants of an SCM."""

import weakref
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from ..common import Array
from ..graph import Column, Graph, Topology
from ..graph.subgraphs import focus_keys
from ..graph.variants import Overrides, Rewiring
from ..scm.variables import Neighbors, Variable
from ..scm.variants import Variants
from ..scm.world import World
from ..training import Model, Reader
from ..training.network import Answers
from ..training.reach import NEEDS_THE_WHOLE_GRAPH, NotLocalError
from .each import NodeEvaluator
from .whole import WholeGraphs

type Evaluator = NodeEvaluator | WholeGraphs

_LATEST: "weakref.WeakKeyDictionary[Reader, tuple[Graph, Any, NodeEvaluator]]"
_LATEST = weakref.WeakKeyDictionary()


def evaluator_for(model: Model, graph: Graph, hops: int | None = None) -> NodeEvaluator:
    """Kept for each model's latest graph, so that a second question does not read the graph."""
    latest = _LATEST.get(model.reader)
    if model.reader.top_k is not None:  # spares ranking the whole graph
        raise NotLocalError(NEEDS_THE_WHOLE_GRAPH)
    if (
        latest is None
        or latest[0] is not graph
        or latest[1] != hops
        or latest[2].network is not model.network
    ):
        latest = _LATEST[model.reader] = (
            graph,
            hops,
            NodeEvaluator(model.network, model.view(graph), hops),
        )
    return latest[2]


def any_evaluator_for(model: Model, graph: Graph, hops: int | None = None) -> Evaluator:
    """For a few questions, a model that must be given the whole graph will do too."""
    try:
        return evaluator_for(model, graph, hops)
    except NotLocalError:
        if hops is not None:
            raise
        return WholeGraphs(model, graph)


class Question(NamedTuple):
    """With `alone`, all nodes but the `focus` keys stay as observed, and so do the edges."""

    variants: Variants
    focus: Array
    alone: bool = False


def answers_in(variants: Variants, model: Model, evaluator: Evaluator, focus: Array) -> Answers:
    """The outputs of the `focus` keys."""
    return answers_to([Question(variants, focus)], model, evaluator)


def answers_to(questions: list[Question], model: Model, evaluator: Evaluator) -> Answers:
    """Those of several, one after another. Their variants are renumbered to share one pass."""
    if isinstance(evaluator, WholeGraphs):
        return Answers.joined([evaluator.answers(*question) for question in questions])
    reader, topology, own = model.reader, evaluator.topology, None
    names, size = [column.name for column in reader.features.scalers], topology.size
    changed = [q.focus if q.alone else q.variants.changed_keys(names) for q in questions]
    rewirings = [Rewiring(topology) if q.alone else q.variants.rewiring for q in questions]
    starts = size * np.cumsum([0, *(q.focus[-1] // size + 1 for q in questions[:-1])])

    def renumbered(keys: Iterable[Array]) -> Array:
        return np.concatenate([some + start for some, start in zip(keys, starts, strict=True)])

    def values_at(keys: list[Array], column: Column) -> Array:
        parts = zip(questions, keys, strict=True)
        return np.concatenate([question.variants.at(column, some) for question, some in parts])

    focus = [question.focus for question in questions]
    if reader.own_width:

        def value_of(variable: Variable) -> Array:
            assert reader.residuals is not None
            columns = reader.residuals.columns
            if not isinstance(variable, Neighbors):
                return values_at(focus, columns[str(variable)])
            summarize = partial(_summary, variable, columns[variable.column])
            return np.concatenate(list(map(summarize, questions, rewirings)))

        graph, own_values = questions[0].variants.observed.graph, partial(values_at, focus)
        x = torch.from_numpy(reader.features.compute(own_values)).to(evaluator.view.x.device)
        residuals = reader.residuals.compute(value_of, len(x)) if reader.residuals else None
        own = reader.own(
            x, residuals, own_values, lambda: graph.node_keys[renumbered(focus) % size]
        )
    rows = Overrides(renumbered(changed), reader.features.compute(partial(values_at, changed)))
    senders, signs = (
        np.concatenate(parts)
        for parts in zip(*((r.senders, r.sign) for r in rewirings), strict=True)
    )
    rewiring = Rewiring(topology, renumbered(r.receivers for r in rewirings), senders, signs)
    return evaluator.answers(renumbered(focus), rows, rewiring, own)


def _summary(summary: Neighbors, column: Column, question: Question, rewiring: Rewiring) -> Array:
    (counts, senders), size = rewiring.incoming(question.focus), rewiring.topology.size
    heard = senders % size - size if question.alone else senders  # variant -1 is the observed one
    terms = summary.terms(column, question.variants.at(column, heard))
    rows = np.repeat(np.arange(len(counts)), counts)
    sums = [np.bincount(rows, term, len(counts)) for term in terms.T]
    return summary.from_sums(np.column_stack(sums).astype(float))


def answers_of_each(
    model: Model,
    evaluator: Evaluator,
    world: World,
    do: Mapping[str, Any],
    rows: Array,
    *,
    of_neighbors: bool = False,
) -> Answers:
    """Each node's output when `do` is applied to it alone, or to its neighbours alone."""
    found = []
    for part in evaluator.batches(rows, world.diagram.hops_reached(list(do)) + of_neighbors):
        focus = focus_keys(evaluator.topology, rows[part])
        keys = neighbors_of(evaluator.topology, focus) if of_neighbors else focus
        found.append(answers_in(Variants.of(world, (do, keys)), model, evaluator, focus))
    return Answers.joined(found)


def neighbors_of(topology: Topology, focus: Array) -> Array:
    """The keys of the observed neighbours of one node in each variant."""
    counts, senders = Rewiring(topology).incoming(focus)
    return senders[senders != np.repeat(focus, counts)]

"""Advice for one person."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...common import Array
from ...counterfactuals.changes import evaluator_for
from ...graph import Graph
from ...scm import SCM
from ...scm.rivals import one_scm
from ...training import Model
from ...training.reach import NotLocalError
from ...training.task import Classification
from ..asking import about_decisions
from ..one_node import row_of, what_if
from .adviser import Adviser
from .answer import Plan, Recourse
from .search import Outcome

_MAX_PLANS = 20
_DRAWS_TO_DESCRIBE = 30
_SEARCHES_PER_PLAN = 8


@about_decisions
def recourse(
    model: Model,
    graph: Graph,
    scm: SCM | None,
    *,
    node: Any,
    actions: Mapping[str, Any],
    plans: int = 1,
    **options: Any,
) -> Recourse:
    """The cheapest thing that one person can do to get the favourable decision.

    Args:
        actions: For each column that can be acted on: "free", "increase", "decrease", a tuple
            (low, high), a list of values, or an `Action`. For `EDGES`, an `EdgeChange` of
            candidate ties. Whatever an action causes in the SCM follows.
        plans: How many plans to look for. None changes all that a cheaper one changes.
        costs: By column, a factor on the percentile shift, or a function of the old and new value.
        exclusive: Groups of columns of which at most one may be on, such as [("owns", "rents")].
        learn_exclusive: Also rule out pairs of binary values that clearly never occur together.
        probability: How sure success must be, over the noise that the data leave open. By default
            it must be likelier than not.
        threshold: The score to reach. A model of a number needs it.
        draws, seed, hops: As for `what_if`.

    Examples:
        >>> advice = cgf.recourse(model, graph, scm, node=2, actions={"schooling": "increase"})
        >>> advice.found, list(advice.do)
        (True, ['schooling'])
        >>> cgf.what_if(model, graph, scm, node=2, do=advice.do).decision_after
        'yes'
    """
    if not 1 <= plans <= _MAX_PLANS:
        raise ValueError(f"plans must be from 1 to {_MAX_PLANS}, not {plans}.")
    scm, row = one_scm(scm, graph), row_of(graph, node, "recourse_each")
    adviser = Adviser(model, graph, scm, row, actions, {}, **options)
    outputs = adviser.evaluator.observed.outputs[row]

    def explained(outcome: Outcome) -> Plan:
        do, seed = adviser.menu.do(outcome.slots), adviser.seed
        if outcome.found and do:
            whole = model.outputs(scm.counterfactual(graph, do, nodes=[node], seed=seed), row)
            if not adviser.goal.is_met(whole)[0]:
                raise NotLocalError(
                    f"The plan {do} works near the node, but not on the whole graph. The model "
                    "reads further than was found, so pass a larger hops=."
                )
        draws, hops = min(adviser.draws, _DRAWS_TO_DESCRIBE), adviser.hops
        follows = what_if(model, graph, scm, node=node, do=do, seed=seed, draws=draws, hops=hops)
        after, chance = adviser.judge.prospects(row, outcome.slots[None])
        return Plan(
            do, outcome.cost, float(after[0]), float(chance[0]), follows, graph.topology.directed
        )

    before = float(model.task.score(outputs)[0])
    if adviser.goal.is_met(outputs)[0]:
        nothing = Outcome(np.full(adviser.menu.width, np.nan), 0.0, True, True)
        return Recourse(node, adviser.goal, before, [explained(nothing)], None, True)
    best = adviser.search(row, thorough=True)[0]
    if not best.found:
        has_options = bool(adviser.menu.space(row[0], adviser.judge.starts(row)[0]).levers)
        nearest = explained(best) if has_options else None
        return Recourse(node, adviser.goal, before, [], nearest, best.exhaustive)
    found = [explained(outcome) for outcome in _distinct(adviser, row, best, plans)]
    return Recourse(node, adviser.goal, before, found, None, best.exhaustive)


@about_decisions
def counterfactual_explanation(
    model: Model,
    graph: Graph,
    *,
    node: Any,
    actions: Mapping[str, Any] | None = None,
    **options: Any,
) -> Recourse:
    """The nearest change of a node's columns that the model would decide otherwise.

    Nothing follows from a change, so this explains the model and is no advice. It takes the
    keywords of `recourse`, and by default every column but the sensitive ones is free.
    """
    if actions is None:
        actions = {name: "free" for name in graph.features if name not in graph.sensitive}
    task, row = model.task, row_of(graph, node, "recourse_each")
    if isinstance(task, Classification) and options.get("threshold") is None:
        outputs = evaluator_for(model, graph, options.get("hops")).observed.outputs[row]
        wanted = task.favorable
        if task.decide(outputs)[0] == task.favorable_code:  # so aim for the runner-up
            chances = task.probabilities(outputs)[0]
            chances[task.favorable_code] = -1
            wanted = task.column.levels[chances.argmax()]
        model, graph = replace(model, task=task.favoring(wanted)), replace(graph, favorable=None)
    answer = recourse(model, graph, SCM({}).fit(graph), node=node, actions=actions, **options)
    return replace(answer, is_causal=False)


def _distinct(adviser: Adviser, row: Array, best: Outcome, count: int) -> list[Outcome]:
    """Best first: a plan that holds an earlier one is sought again without each of its parts."""
    taken: dict[frozenset[int], Outcome] = {}
    waiting, searched = [(best, frozenset[int]())], {frozenset[int]()}
    while waiting:
        outcome, banned = waiting.pop(min(range(len(waiting)), key=lambda i: waiting[i][0].cost))
        used = frozenset(np.flatnonzero(~np.isnan(outcome.slots)).tolist())
        held = next((earlier for earlier in taken if earlier <= used), used)
        taken.setdefault(held, outcome)
        if len(taken) == count:
            break
        bans = list(_new_bans(banned, held, searched, _SEARCHES_PER_PLAN * count))
        outcomes = adviser.search(np.repeat(row, len(bans)), thorough=True, bans=bans)
        waiting += [pair for pair in zip(outcomes, bans, strict=True) if pair[0].found]
    return sorted(taken.values(), key=lambda outcome: outcome.cost)


def _new_bans(
    banned: frozenset[int], slots: frozenset[int], searched: set[frozenset[int]], most: int
) -> Iterator[frozenset[int]]:
    for ban in (banned | {slot} for slot in sorted(slots)):
        if ban not in searched and len(searched) < most:
            searched.add(ban)
            yield ban

"""The methods of a benchmark, and the settings that each may try."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...graph import Graph
from ...methods import names
from ...methods.recipe import Recipe
from ...methods.registry import MethodSpec, resolve, task_for
from ...training import Task
from ...training.links.problem import NoLabel
from ...training.network import EncoderSpec
from .baselines import RESERVED
from .tasks import RULES

_STEP = 3

type Methods = str | Recipe | Sequence[MethodSpec] | Mapping[str, MethodSpec] | None


class Entrant(NamedTuple):
    name: str
    method: Recipe
    encoder: EncoderSpec
    shortfall: str | None = None  # why it does not apply


def entrants(methods: Methods, encoder: EncoderSpec, graph: Any, task: str) -> list[Entrant]:
    """Those that are asked for, and then the task's baselines."""
    if not isinstance(methods, Mapping):
        listed = names(task) if methods is None else methods
        listed = [listed] if isinstance(listed, str | Recipe) else listed
        chosen = [resolve(method) for method in listed if method not in RESERVED]
        methods = {method.name: method for method in chosen}
        if len(methods) < len(chosen):
            raise ValueError("Two methods have one name. List each once, or name them in a dict.")
    if taken := [name for name in methods if name in RESERVED]:
        raise ValueError(f"{taken[0]!r} is the name of a baseline. Give your method another.")
    found = {str(name): (resolve(method), encoder) for name, method in methods.items()}
    for name, (method, own) in RULES[task].baselines.items():
        found.setdefault(name, (method, own or encoder))
    return [_entered(Entrant(name, *given), graph, task) for name, given in found.items()]


def _entered(entrant: Entrant, graph: Any, task: str) -> Entrant:
    try:  # before any tuning, which would otherwise scale the schedule that is meant for nodes
        method = entrant.method.for_task(task_for(graph, entrant.method, task))
    except ValueError as error:
        return entrant._replace(shortfall=str(error))
    label = Task.of(graph) if isinstance(graph, Graph) and graph.target is not None else NoLabel()
    lacking = (part.needs.shortfall(graph, label) for part in method.parts)
    shortfall = next((f"needs {words}" for words in lacking if words), None)
    return entrant._replace(method=method, shortfall=shortfall)


def factors(trials: int) -> list[float]:
    """1, 3, 1/3, 9, 1/9 and so on. More trials keep the earlier ones, whose runs are reused."""
    powers = ((trial + 1) // 2 * (1 if trial % 2 else -1) for trial in range(trials))
    return [float(_STEP) ** power for power in powers]

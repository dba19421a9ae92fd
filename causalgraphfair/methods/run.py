"""Run a method."""

import warnings
from numbers import Integral

from ..graph import Graph
from ..scm.rivals import Rivals, named_scms
from ..training import Model, Network, Problem, Task, fit
from ..training.model import Training
from ..training.network import EncoderSpec, build_encoder, resolve_device, seeded
from .base import Method
from .registry import resolve


def train(
    graph: Graph,
    scm: Rivals = None,
    *,
    method: str | Method = "counterfactual",
    encoder: EncoderSpec = "sage",
    epochs: int | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: bool | None = None,
) -> Model:
    """Train a model of the graph's target.

    Args:
        scm: A fitted SCM, or a list or dict of rivals to be fair under at once. Without one, the
            sensitive columns are assumed to drive every other column and the edges.
        method: One of `methods.names()`, or a `Method`.
        encoder: "sage", "gcn", "gin", "gat", "jk" or "mlp"; an encoder from `nn`; a PyG module,
            which is copied; or a function from the number of features to such a module.
        epochs: How many to run; by default training stops by itself. Either way, the checkpoint
            that did best on the validation nodes is kept.
        device: "cpu", "cuda", or "auto" for a GPU if there is one.
        progress: Whether to show a bar; by default only on a terminal or in a notebook.
    """
    if not isinstance(graph, Graph):
        raise TypeError(f"train needs a Graph, not {type(graph).__name__}. See Graph.from_pandas.")
    if epochs is not None and (not isinstance(epochs, Integral) or epochs < 1):
        raise ValueError(f"epochs must be a whole number from 1, or None, not {epochs!r}.")
    chosen, where = resolve(method), resolve_device(device)
    task = Task.of(graph)
    scms = list(named_scms(scm, graph).values()) if chosen.uses_scm else []
    reader = chosen.reader(graph, scms)
    problem = Problem(graph, scms, task, reader, where, seed)
    with seeded(seed, where):
        built = build_encoder(encoder, reader.features.width)
        network = Network(*built, task.width, reader.own_width).to(where)
        objective = chosen.objective(problem, network).to(where)
        with chosen.constraints(network):
            kept, history = fit(network, objective, chosen.schedule, epochs, progress)
    if shortfall := objective.shortfall(kept):
        warnings.warn(shortfall, stacklevel=2)
    diagrams = [scm.diagram for scm in scms]
    budget = getattr(chosen, "flip_budget", None)
    training = Training(chosen.name, seed, kept.figures, history, diagrams, budget)
    return Model(network, reader, task, training)

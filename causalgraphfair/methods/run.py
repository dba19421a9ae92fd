"""Run a method."""

from dataclasses import replace
from numbers import Integral
from typing import Any

from ..devices import edges_on, resolve_device, seeded
from ..graph import Features, Graph, KnowledgeGraph
from ..scm import SCM
from ..scm.rivals import Rivals, named_scms
from ..storage import FilePath
from ..training import Feed, Model, Network, Problem, Reader, Task
from ..training.feeds import feed_for
from ..training.network import EncoderSpec
from ..training.team import Team
from .base import Method
from .call import Call
from .knowledge.base import KnowledgeMethod
from .knowledge.run import train_knowledge
from .links.base import LinkMethod
from .links.run import train_links
from .registry import MethodSpec, resolve, task_for


def train(
    graph: Graph | KnowledgeGraph,
    scm: Rivals = None,
    *,
    method: MethodSpec = "counterfactual",
    task: str | None = None,
    encoder: EncoderSpec = "sage",
    threshold: float | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str = "auto",
    batch_size: int | str | None = "auto",
    fanout: int | None = None,
    checkpoint: FilePath | None = None,
    progress: bool | None = None,
) -> Any:
    """Train a `Model` of the graph's target, a `LinkModel` of its edges, or a `KnowledgeModel`.

    After Ctrl-C, it gives the best model so far.

    Under `torchrun`, all processes must make the same call, and each gets the same model.

    Args:
        scm: A fitted SCM, or a list or dict of rivals to be fair under at once. Without one, the
            sensitive columns are assumed to drive every other column and the edges.
        method: One of `methods.names()`, or a `Method`; or several, as a list or as
            "counterfactual+inform".
        task: "nodes", "links", "embedding" or "recommendation". By default it is the last for a
            `UserItemGraph`, and otherwise the first that the method is for. That of a
            `KnowledgeGraph` is "knowledge".
        encoder: "sage", "gcn", "gin", "gat", "jk" or "mlp"; an encoder from `nn`; a PyG module,
            which is copied; or a function from the number of features to such a module. For a
            `KnowledgeGraph`: "distmult" (the default), "complex", "transe" or "rotate".
        threshold: The probability above which the decision is the favourable one, if that is not
            0.5. For a numeric target, the prediction above which it is. The model keeps it.
        epochs: How many steps to take; by default training stops by itself. Either way, the
            checkpoint that did best on the validation nodes is kept.
        device: "cpu", "cuda", or "auto" for a GPU if there is one.
        batch_size: Labelled nodes in a step. None is the whole graph, as is "auto" unless that is
            large.
        fanout: The most neighbours that a node hears from in a mini-batch.
        checkpoint: A file that keeps the run's state. The same call goes on from there.
        progress: Whether to show a bar; by default only on a terminal or in a notebook.

    Examples:
        >>> fair = cgf.train(graph, scm)
        >>> flips = cgf.what_if_each(fair, graph, scm, do={"gender": "male"})["flips"]
        >>> print(flips.mean() < 0.02)
        True
    """
    if not isinstance(graph, Graph | KnowledgeGraph):
        raise TypeError(f"train needs a Graph, not {type(graph).__name__}. See Graph.from_pandas.")
    if epochs is not None and (not isinstance(epochs, Integral) or epochs < 1):
        raise ValueError(f"epochs must be a whole number from 1, or None, not {epochs!r}.")
    chosen = resolve(method)
    task = task_for(graph, chosen, task)
    chosen, (team, where) = chosen.for_task(task), Team.joined(resolve_device(device))
    call = Call(epochs, int(seed), where, team, checkpoint, progress)
    with seeded(seed, where), edges_on(where):
        if isinstance(chosen, Method):
            assert isinstance(graph, Graph)
            return _train_nodes(graph, scm, chosen, encoder, call, batch_size, fanout, threshold)
        if threshold is not None:
            raise ValueError(f"The task {task!r} takes no threshold.")
        if batch_size not in ("auto", None) or fanout is not None or team.size > 1:
            raise ValueError(f"The task {task!r} takes no batch_size or fanout, and one process.")
        if isinstance(graph, KnowledgeGraph):
            if scm is not None:
                raise ValueError("A knowledge graph takes no SCM.")
            assert isinstance(chosen, KnowledgeMethod)
            return train_knowledge(graph, chosen, encoder, call)
        assert isinstance(chosen, LinkMethod)
        return train_links(graph, scm, chosen, task, encoder, call)


def _train_nodes(
    graph: Graph,
    scm: Rivals,
    method: Method,
    encoder: EncoderSpec,
    call: Call,
    batch_size: int | str | None,
    fanout: int | None,
    threshold: float | None,
) -> Model:
    task = Task.of(graph).as_asked(graph, threshold)
    for part in method.parts:
        part.needs.require(part.name, graph, task)
        if threshold is not None and type(part).finish is not Method.finish:
            raise ValueError(f"The method {part.name!r} sets its own thresholds, so it takes none.")
    if not method.takes_batches and batch_size not in ("auto", None):
        raise ValueError(f"The method {method.name!r} does not train on the batches of batch_size.")
    scms = list(named_scms(scm, graph).values()) if method.uses_scm else []
    problem = problem_for(method, graph, scms, Feed(call.device), call.seed)
    reader, weights = problem.reader, method.label_weights(problem)
    network = Network.build(encoder, reader, task.width, method.design(problem)).to(call.device)
    batch_size = batch_size if method.takes_batches else None
    feed = feed_for(graph, reader, network, batch_size, fanout, call.team, len(scms))
    checkpoint = call.checkpoint(graph, scms, (method, network, task, feed.size, fanout))
    problem = replace(problem, task=task, feed=feed, weights=weights)
    objective = method.objective(problem, network)
    objective.penalties.extend(method.penalties(problem, network))
    with method.constraints(network):
        training = call.fit(method, network, objective, scms, checkpoint)
    return method.finish(Model(network, reader, task, training), problem)


def problem_for(method: Method, graph: Graph, scms: list[SCM], feed: Feed, seed: int) -> Problem:
    """With the reader that the method chooses."""
    names = [n for n in graph.features if method.reads_sensitive or n not in graph.sensitive]
    if not names:
        raise ValueError("Without its sensitive columns, this graph has no features.")
    problem = Problem(graph, scms, Task.of(graph), Reader(Features.fit(graph, names)), feed, seed)
    return replace(problem, reader=method.reader(problem))

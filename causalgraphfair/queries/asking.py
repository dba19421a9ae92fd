"""What every question about a model's decisions begins with."""

import functools
import inspect
from collections.abc import Callable

from ..devices import edges_on
from ..graph import Graph
from ..training import Model
from ..training.knowledge import KnowledgeModel
from ..training.links import LinkModel


def about_decisions[**Asked, Answer](query: Callable[Asked, Answer]) -> Callable[Asked, Answer]:
    """Checks a query's `model` and `graph`, and draws its ties on the model's device."""
    signature, name = inspect.signature(query), query.__name__

    @functools.wraps(query)
    def checked(*args: Asked.args, **keywords: Asked.kwargs) -> Answer:
        given = signature.bind(*args, **keywords)
        model, graph = given.arguments.get("model"), given.arguments["graph"]
        if isinstance(model, LinkModel | KnowledgeModel):
            raise TypeError(
                f"{name} is about decisions on nodes, which a {type(model).__name__} does not "
                "make. Use audit for such a model."
            )
        if not isinstance(graph, Graph):
            raise TypeError(f"{name} needs a Graph as its graph, not {type(graph).__name__}.")
        if model is None and signature.parameters["model"].default is None:
            return query(*args, **keywords)
        if not isinstance(model, Model):
            raise TypeError(
                f"{name} needs a model from train or load, not {type(model).__name__}. "
                "For one from elsewhere, pass wrap(model, graph)."
            )
        given.arguments["model"] = model.as_asked(graph)
        with edges_on(model.network.device):
            return query(*given.args, **given.kwargs)

    return checked

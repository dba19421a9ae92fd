"""The baselines, which have no fairness term."""

from ..graph import Features, Graph
from ..scm import SCM
from ..training import Reader
from .base import Method


class Plain(Method):
    """Fits the labels from every column."""

    name = "plain"


class Unaware(Method):
    """Fits the labels without the sensitive columns, whose effects remain in the others."""

    name = "unaware"

    def reader(self, graph: Graph, scms: list[SCM]) -> Reader:
        names = [name for name in graph.features if name not in graph.sensitive]
        if not names:
            raise ValueError("Without its sensitive columns, this graph has no features.")
        return Reader(Features.fit(graph, names))

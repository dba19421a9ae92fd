"""A diagram as a networkx graph whose nodes are names."""

import networkx as nx

from ..diagram import Diagram
from ..text import parse_variable
from ..variables import Variable


def to_networkx(diagram: Diagram) -> nx.DiGraph:
    result = nx.DiGraph()
    result.add_nodes_from(map(str, diagram.order))
    result.add_edges_from(
        (str(p), str(child)) for child in diagram.order for p in diagram.arrows_to(child)
    )
    return result


def spec_of(network: nx.DiGraph) -> dict[str, list[Variable]]:
    if not network.is_directed():
        raise ValueError("A causal diagram needs arrows. Pass a networkx DiGraph.")
    spec = {}
    for node in network:
        child = parse_variable(node)
        if isinstance(child, str) and network.in_degree(node):
            spec[child] = [parse_variable(parent) for parent in network.predecessors(node)]
    return spec

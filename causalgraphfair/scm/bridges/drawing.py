"""Draw a diagram from left to right, causes first."""

import itertools
from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from ...picture import Picture
from ..diagram import Diagram
from ..variables import EDGES, Latent, Neighbors, Variable
from .networks import to_networkx

_SENSITIVE, _REACHED, _NETWORK, _OTHER = "#f6b26b", "#fde9d3", "#d3e6f8", "#f1f3f5"
_ARROW, _ACCEPTABLE = "#566170", "#1a7048"
_ROW, _LETTER, _GAP = 0.62, 0.085, 0.9  # inches
_BENDS = (0.22, 0.3, 0.38, -0.22, -0.3)  # in order of preference; positive is away from the middle
_Place = tuple[float, float]


def draw(diagram: Diagram, sensitive: Sequence[str], axes: Any = None) -> Figure:
    network = to_networkx(diagram)
    loops = [(str(Neighbors(name)), name) for name in diagram.parents if diagram.has_peers(name)]
    layers = _layers(nx.restricted_view(network, [], loops))
    widths = [_LETTER * max(map(len, layer)) + _GAP for layer in layers]
    depth = {name: index for index, layer in enumerate(layers) for name in layer}
    place = {
        name: (sum(widths[:index]) + widths[index] / 2, _ROW * ((len(layer) - 1) / 2 - row))
        for index, layer in enumerate(layers)
        for row, name in enumerate(layer)
    }
    height = _ROW * max(map(len, layers), default=1) + 0.08 * sum(widths) + 0.5
    if axes is None:
        axes = Picture((max(sum(widths), 1), height)).add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, max(sum(widths), 1)), ylim=(-height / 2, height / 2))
    axes.set_axis_off()
    reached, boxes = diagram.descendants_of(sensitive), {}
    for variable in diagram.order:
        name, style = str(variable), "--" if isinstance(variable, Latent) else "-"
        colour = _colour(variable, sensitive, reached)
        box = {"boxstyle": "round,pad=0.35", "fc": colour, "ec": _ARROW, "ls": style}
        # Arrows stop at a box, which has its size once it is drawn. So one lies under the arrows.
        look = {"ha": "center", "va": "center", "bbox": box, "parse_math": False}
        boxes[name] = axes.text(*place[name], name, alpha=0, zorder=0, **look)
        axes.text(*place[name], name, zorder=3, **look)
    marked = {pair for path in diagram.acceptable for pair in itertools.pairwise(map(str, path))}
    for parent, child in network.edges:
        between = {
            name: place[name] for name in place if depth[parent] < depth[name] < depth[child]
        }
        bend = _bend(place[parent], place[child], between, height) if between else 0
        if (parent, child) in loops:  # clear of the arrow that runs the other way
            bend = -_BENDS[0]
        arrow = FancyArrowPatch(
            place[parent],
            place[child],
            patchA=boxes[parent].get_bbox_patch(),
            patchB=boxes[child].get_bbox_patch(),
            arrowstyle="-|>",
            mutation_scale=12,
            connectionstyle=f"arc3,rad={bend}",
            color=_ACCEPTABLE if (parent, child) in marked else _ARROW,
            linewidth=2 if (parent, child) in marked else 0.9,
        )
        axes.add_patch(arrow)
    return axes.figure


def _bend(start: _Place, end: _Place, between: dict[str, _Place], height: float) -> float:
    """The bend at which an arrow stays in the picture and best clears the boxes that it passes."""
    side = -1 if start[1] + end[1] > 0 else 1
    along, (dx, dy) = np.linspace(0, 1, 60)[:, None], np.subtract(end, start)
    centres = np.array(list(between.values()))[:, None]
    reach = np.array([(_LETTER * len(name) / 2 + 0.15, _ROW / 3) for name in between])[:, None]

    def clashes(bend: float) -> tuple[bool, int]:
        points = start + along * (dx, dy) + 2 * along * (1 - along) * bend * np.array([dy, -dx])
        is_inside = (np.abs(points - centres) < reach).all(axis=2)
        return np.abs(points[:, 1]).max() > height / 2, is_inside.sum()

    return min((side * bend for bend in _BENDS), key=clashes)


def _layers(network: nx.DiGraph) -> list[list[str]]:
    """Within a layer, each variable stands near its parents."""
    layers, row = [], dict[str, float]()
    for layer in nx.topological_generations(network):
        layer.sort(key=lambda name: np.mean([row[p] for p in network.predecessors(name)] or [0]))
        row |= {name: index - len(layer) / 2 for index, name in enumerate(layer)}
        layers.append(layer)
    return layers


def _colour(variable: Variable, sensitive: Sequence[str], reached: list[Variable]) -> str:
    if variable in sensitive:
        return _SENSITIVE
    if variable == EDGES or isinstance(variable, Neighbors):
        return _NETWORK
    return _REACHED if variable in reached else _OTHER

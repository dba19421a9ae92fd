"""The rule that built the German, Bail and Credit graphs."""

import itertools

import numpy as np
from scipy.spatial import KDTree

from ..common import Array

_MAX_PAIRS = 100_000_000
_SAMPLED_NODES = 200


def similarity_pairs(points: Array, threshold: float) -> tuple[Array, Array]:
    """Each i with every j more than `threshold` times as similar to it as its nearest other node.

    Similarity is 1 / (1 + Euclidean distance).
    """
    tree = KDTree(points, leafsize=32, balanced_tree=False)
    nearest = tree.query(points, k=[2], workers=-1)[0][:, 0]
    radius = (1 + nearest) / threshold - 1
    # Many identical rows tie everyone to everyone; find that out before building the lists.
    step = max(1, len(points) // _SAMPLED_NODES)
    expected = (
        step * tree.query_ball_point(points[::step], radius[::step], return_length=True).sum()
    )
    if expected > _MAX_PAIRS:
        raise ValueError(
            f"The similarity rule would make about {expected:,} edges, and the limit is "
            f"{_MAX_PAIRS:,}. Raise the threshold, or use more columns."
        )
    found = tree.query_ball_point(points, radius, workers=-1, return_sorted=False)
    counts = np.fromiter(map(len, found), np.int64, len(found))
    source = np.repeat(np.arange(len(points)), counts)
    target = np.fromiter(itertools.chain.from_iterable(found), np.int64, counts.sum())
    # The tree includes the boundary, where whole-number data often lies; the rule does not.
    distance = np.sqrt(sum((axis[source] - axis[target]) ** 2 for axis in points.T.copy()))
    keep = is_similar(distance, nearest[source], threshold) & (source != target)
    return source[keep], target[keep]


def is_similar(distance: Array, nearest: Array, threshold: float) -> Array:
    return 1 / (1 + distance) > threshold * (1 / (1 + nearest))


def nearest_others(points: Array) -> tuple[Array, Array]:
    """The distance to each point's nearest other point, and which that is."""
    distance, found = KDTree(points).query(points, k=2, workers=-1)
    is_self = found[:, 1] == np.arange(len(points))  # a twin can come first
    return distance[:, 1], np.where(is_self, found[:, 0], found[:, 1])

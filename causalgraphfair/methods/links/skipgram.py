"""Random walks, and the embedding of the nodes that they visit together."""

import numpy as np
import scipy.sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ...common import Array
from ...compiled import compiled

CONTEXTS = 256  # kept for each node; without a limit, long walks fill the whole matrix
_POWER_STEPS = 2
_NORM = 2.0  # of a row, so that products of rows are about as large as the logits of edges


def random_walks(
    steps: scipy.sparse.csr_array, count: int, length: int, generator: np.random.Generator
) -> Array:
    """`count` rows from each node in turn, of `length` nodes. After a dead end comes -1."""
    walks = np.full((steps.shape[0] * count, length), -1, np.int32)
    walks[:, 0] = np.repeat(np.arange(steps.shape[0]), count)
    _walk(steps.indptr, steps.indices, steps.data, walks, generator)
    return walks


def shifted_pmi(walks: Array, size: int, window: int, negatives: int) -> scipy.sparse.csr_array:
    """The positive part of PMI - log(`negatives`), for nodes up to `window` steps apart.

    As in word2vec, whose window has a random size, a pair counts less the further apart it is.
    A row keeps its `CONTEXTS` most frequent entries.
    """
    return scipy.sparse.csr_array(_pmi(walks, size, window, negatives, CONTEXTS), (size, size))


def factorised(pmi: scipy.sparse.csr_array, width: int, generator: np.random.Generator) -> Array:
    """Rows of one length. A node without contexts is zero, as are columns beyond the nodes'."""
    rank, seed = min(width, pmi.shape[0]), int(generator.integers(2**32))
    left, values, _ = randomized_svd(pmi, rank, n_iter=_POWER_STEPS, random_state=seed)
    # Scaling up would turn the rounding errors in an empty row into a direction.
    rows = left * np.sqrt(values) * (np.diff(pmi.indptr) > 0)[:, None]
    return np.pad(_NORM * normalize(rows), ((0, 0), (0, width - rank)))


@compiled
def _walk(
    starts: Array, targets: Array, chances: Array, walks: Array, generator: np.random.Generator
) -> None:
    running = chances.copy()
    for node in range(len(starts) - 1):
        for tie in range(starts[node] + 1, starts[node + 1]):
            running[tie] += running[tie - 1]
    for walk in walks:
        for place in range(1, len(walk)):
            first, end = starts[walk[place - 1]], starts[walk[place - 1] + 1]
            if first == end:
                break
            drawn = generator.random() * running[end - 1]
            walk[place] = targets[first + np.searchsorted(running[first : end - 1], drawn, "right")]


@compiled
def _visits(walks: Array, size: int) -> tuple[Array, Array]:
    """Each node's places in the flattened walks, and where its run of them starts."""
    flat, starts = walks.ravel(), np.zeros(size + 1, np.int64)
    for node in flat:
        starts[node + 1] += node >= 0
    starts = starts.cumsum()
    places, free = np.empty(starts[-1], np.int64), starts.copy()
    for place, node in enumerate(flat):
        if node >= 0:
            places[free[node]] = place
            free[node] += 1
    return places, starts


@compiled
def _totals(walks: Array, size: int, window: int) -> Array:
    """The row sums of the co-occurrences."""
    totals = np.zeros(size)
    for walk in walks:
        length = (walk >= 0).sum()
        for place in range(length):
            for room in (place, length - 1 - place):
                reach = min(room, window)
                totals[walk[place]] += reach * (2 * window + 1 - reach) / 2
    return totals


@compiled
def _pmi(
    walks: Array, size: int, window: int, negatives: int, most: int
) -> tuple[Array, Array, Array]:
    """A row at a time, so that the counts of all pairs never exist at once."""
    (places, visits), totals = _visits(walks, size), _totals(walks, size, window)
    flat, length, scale = walks.ravel(), walks.shape[1], totals.sum() / negatives
    room, starts = size * min(most, size), np.zeros(size + 1, np.int64)
    values, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    counts, ranks = np.zeros(size, np.int64), np.empty(size, np.int64)
    met = np.empty(size + 1, np.int32)  # one spare, for it is written before the check
    for node in range(size):
        found = 0
        for place in places[visits[node] : visits[node + 1]]:
            first = place - place % length
            for near in range(max(first, place - window), min(first + length, place + window + 1)):
                other = flat[near]
                if other >= 0 and near != place:
                    met[found] = other
                    found += counts[other] == 0
                    counts[other] += window + 1 - abs(near - place)
        kept = 0
        for other in met[:found]:
            if counts[other] * scale > totals[node] * totals[other]:
                met[kept], ranks[kept] = other, -counts[other]
                kept += 1
            else:
                counts[other] = 0
        order = np.argsort(ranks[:kept]) if kept > most else np.arange(kept)
        for rank, position in enumerate(order):
            other, entry = met[position], starts[node] + rank
            if rank < most:
                ratio = counts[other] * scale / (totals[node] * totals[other])
                values[entry], columns[entry] = np.log(ratio), other
            counts[other] = 0
        starts[node + 1] = starts[node] + min(kept, most)
    return values[: starts[-1]], columns[: starts[-1]], starts

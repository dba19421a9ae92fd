"""The inner loop of independent cascades."""

import numpy as np

from ...common import Array
from ...compiled import compiled

_HEAD_START = 0.05  # of the budget, so that a few large cascades at first do not end the run


@compiled
def spread(
    starts: Array,
    neighbors: Array,
    sources: Array,
    probability: float,
    budget: int,
    generator: np.random.Generator,
) -> tuple[Array, Array]:
    """Whom each row of `sources` reaches, as CSR. Stops short once set to overrun the budget."""
    size, count = len(starts) - 1, len(sources)
    last_seen, ends = np.full(size, -1, np.int32), np.zeros(count + 1, np.int64)
    reached, end = np.empty(2 * size, np.int32), 0
    for run in range(count):
        if end > budget * min(1, run / count + _HEAD_START):
            return reached[:end], ends[: run + 1]
        if end + size > len(reached):
            reached = np.concatenate((reached, np.empty_like(reached)))
        turn = end
        for node in sources[run]:
            last_seen[node], reached[end] = run, node
            end += 1
        while turn < end:
            node = reached[turn]
            turn += 1
            for other in neighbors[starts[node] : starts[node + 1]]:
                if generator.random() < probability and last_seen[other] != run:
                    last_seen[other], reached[end] = run, other
                    end += 1
        ends[run + 1] = end
    return reached[:end], ends

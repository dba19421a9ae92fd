"""The columns of a regression, made uncorrelated."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse

from ..common import Array


@dataclass(frozen=True, eq=False)
class Whitened:
    """A design as uncorrelated columns of mean square 1, less those that repeat others."""

    matrix: Array
    back: Array  # turns its weights into the design's
    reach: Array  # how far a unit weight of each moves the design's weights, squared

    @classmethod
    def of(cls, matrix: Array) -> "Whitened":
        spread, axes = np.linalg.eigh(matrix.T @ matrix / len(matrix))
        kept = spread > 1e-11 * spread[-1]
        back = axes[:, kept] / np.sqrt(spread[kept])
        return cls(matrix @ back, back, 1 / spread[kept, None])

    def unexplained(self, values: Array) -> Array:
        """The residuals of a least-squares fit."""
        return values - self.matrix @ (self.matrix.T @ values / len(values))

    @cached_property
    def pooled(self) -> tuple["Whitened", scipy.sparse.csr_array]:
        """The distinct rows, and the matrix that sums over the nodes that share each."""
        mixed = self.matrix @ np.random.default_rng(0).random(self.matrix.shape[1])
        _, first, pool = np.unique(mixed, return_index=True, return_inverse=True)
        members = scipy.sparse.csr_array((np.ones(len(pool)), (pool, np.arange(len(pool)))))
        return replace(self, matrix=self.matrix[first]), members

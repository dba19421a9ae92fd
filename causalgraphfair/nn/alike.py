"""A sparse graph of the pairs of nodes that are alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse
import torch
from torch import Tensor, nn

from ..common import Array
from ..graph.forest import nearest_in_forest
from .messages import Messages
from .sparse import SparseOperator


@dataclass(eq=False)
class Alike:
    """A symmetric matrix of similarities, in which each node is also like itself."""

    operator: SparseOperator
    weights: Tensor

    @classmethod
    def of_pairs(
        cls, source: Array, target: Array, weights: Array, size: int, device: torch.device
    ) -> "Alike":
        proper = source != target
        entries = (weights[proper].astype(np.float32), (source[proper], target[proper]))
        matrix = scipy.sparse.csr_array(entries, shape=(size, size))
        matrix = matrix.maximum(matrix.T) + scipy.sparse.eye_array(size, dtype=np.float32)
        matrix.sort_indices()  # SciPy promises no order, and rounding would follow it
        return cls(SparseOperator(matrix, device, True), torch.from_numpy(matrix.data).to(device))

    @classmethod
    def of_features(cls, messages: Messages, columns: list[int], count: int) -> "Alike":
        """Each node with the `count` whose features have the largest cosine with its own."""

        def make() -> Alike:
            assert messages.constant is not None
            points = nn.functional.normalize(messages.constant[:, columns]).cpu().numpy()
            others, nodes = nearest_in_forest(points, count), np.arange(len(points))
            cosines = [np.einsum("nd,nd->n", points, points[some]) for some in others.T]
            pairs = np.tile(nodes, others.shape[1]), others.T.ravel()
            return cls.of_pairs(*pairs, np.ravel(cosines).clip(0), len(nodes), messages.device)

        return messages.once(f"alike {columns} {count}", make)

    @cached_property
    def partners(self) -> Tensor:
        """How many others each node is like."""
        return self.operator.starts.diff() - 1

    def bias(self, outputs: Tensor) -> Tensor:
        """For each node, the sum over its pairs of similarity times squared distance."""
        own, other = (
            outputs.index_select(0, ends) for ends in (self.operator.rows, self.operator.columns)
        )
        return self.operator.totals(self.weights * (own - other).square().sum(dim=1))[:, 0]

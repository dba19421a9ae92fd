"""A sparse matrix that is built once and multiplied many times, forwards and backwards."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class SparseOperator:
    """The pattern of a CSR matrix on a device. `operator @ x` sums the rows of x in each row."""

    def __init__(
        self, pattern: scipy.sparse.csr_array, device: torch.device, symmetric: bool = False
    ) -> None:
        self.pattern, self.device, self.symmetric = pattern, device, symmetric
        self.starts = torch.from_numpy(pattern.indptr).to(device)
        self.columns = torch.from_numpy(pattern.indices).to(device)

    def __matmul__(self, x: Tensor) -> Tensor:
        return _Product.apply(x, None, self)

    def weighted(self, weights: Tensor, x: Tensor) -> Tensor:
        """The product with one weight for each entry, differentiable in both."""
        return _Product.apply(x, weights, self)

    @torch.enable_grad()
    def dots(self, receivers: Tensor, senders: Tensor) -> Tensor:
        """For each entry, the product of its two rows. This kernel makes no copy of them."""
        weights = senders.new_zeros(len(self.columns), requires_grad=True)
        return torch.autograd.grad(self.multiply(senders, weights), weights, receivers)[0]

    def totals(self, weights: Tensor) -> Tensor:
        """Of each row's weights, as a column."""
        return weights.new_zeros(len(self.starts) - 1).index_add(0, self.rows, weights)[:, None]

    def multiply(self, x: Tensor, weights: Tensor | None) -> Tensor:
        # The same sum as torch.sparse.mm, but this kernel is two to three times as quick on a CPU.
        return embedding_bag(
            self.columns,
            x.detach().contiguous(),
            self.starts,
            mode="sum",
            per_sample_weights=None if weights is None else weights.contiguous(),
            include_last_offset=True,
        )

    @cached_property
    def rows(self) -> Tensor:
        """The row of each entry."""
        return torch.repeat_interleave(self.starts.diff().long())

    @property
    def transposed(self) -> "SparseOperator":
        return self if self.symmetric else self._transpose[0]

    def multiply_transposed(self, x: Tensor, weights: Tensor) -> Tensor:
        """A symmetric pattern cannot stand in here: its entries may be in any order."""
        transposed, order = self._transpose
        return transposed.multiply(x, weights[order])

    @cached_property
    def _transpose(self) -> tuple["SparseOperator", Tensor]:
        """With the place in this matrix of each of its entries."""
        pattern = self.pattern
        entries = (np.arange(pattern.nnz), pattern.indices, pattern.indptr)
        flipped = scipy.sparse.csr_array(entries, shape=pattern.shape).T.tocsr()
        return SparseOperator(flipped, self.device), torch.from_numpy(flipped.data).to(self.device)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, x: Tensor, weights: Tensor | None, operator: SparseOperator
    ) -> Tensor:
        context.operator = operator
        context.save_for_backward(None if weights is None else x, weights)
        return operator.multiply(x, weights)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, None]:
        operator, (x, weights) = context.operator, context.saved_tensors
        if weights is None:
            return operator.transposed.multiply(gradient, None), None, None
        by_x = operator.multiply_transposed(gradient, weights)
        return by_x, operator.dots(gradient, x) if context.needs_input_grad[1] else None, None

"""A fixed sparse matrix that multiplies tensors: a gather and a sum over the votes in one pass."""

import copy
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor


class Sparse:
    """`Sparse(...) @ tensor` is differentiable to every order. Entries in the same place add up."""

    def __init__(
        self, row: Tensor, column: Tensor, shape: tuple[int, int], entry: Tensor | None = None
    ) -> None:
        entry = torch.ones(len(row), dtype=torch.float64) if entry is None else entry
        if row.is_cpu:  # where SciPy's product is the faster
            from scipy.sparse import csr_array

            index = np.int32 if max(*shape, len(row)) < 2**31 else np.int64
            place = row.numpy().astype(index, copy=False), column.numpy().astype(index, copy=False)
            self.matrix = csr_array((entry.numpy(), place), shape)
            self.transpose = self.matrix.T
        else:
            matrix = torch.sparse_coo_tensor(
                torch.stack([row.long(), column.long()]), entry, shape, check_invariants=False
            )
            self.matrix, self.transpose = matrix.coalesce(), matrix.t().coalesce()

    @property
    def T(self) -> Self:
        turned = copy.copy(self)
        turned.matrix, turned.transpose = self.transpose, self.matrix
        return turned

    def __matmul__(self, dense: Tensor) -> Tensor:
        product: Tensor = _Product.apply(self.matrix, self.transpose, dense)  # type: ignore[no-untyped-call]
        return product


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: Any, transpose: Any, dense: Tensor) -> Tensor:
        context.reversed = transpose, matrix
        return torch.from_numpy(matrix @ dense.detach().numpy()).to(dense) if dense.is_cpu else matrix @ dense

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _Product.apply(*context.reversed, gradient)  # type: ignore[no-untyped-call]

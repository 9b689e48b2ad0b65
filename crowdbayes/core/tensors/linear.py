"""Fixed linear maps that autograd need not look inside, and so can differentiate cheaply to every order."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

Map = Callable[[Tensor], Tensor]


def linear(forward: Map, transpose: Map, value: Tensor) -> Tensor:
    """`forward(value)`, for a linear function and its transpose."""
    image: Tensor = _Linear.apply(forward, transpose, value)  # type: ignore[no-untyped-call]
    return image


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, forward: Map, transpose: Map, value: Tensor) -> Tensor:
        context.reversed = transpose, forward
        return forward(value.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        transpose, forward = context.reversed
        return None, None, linear(transpose, forward, gradient)


class Sparse:
    """`Sparse(...) @ tensor` gathers and sums over the votes in one pass. Entries in one place add up."""

    def __init__(
        self, row: Tensor, column: Tensor, shape: tuple[int, int], entry: Tensor | None = None
    ) -> None:
        entry = torch.ones(len(row)) if entry is None else entry
        if row.is_cpu:  # where SciPy's product is the faster
            from scipy.sparse import csr_array

            index = np.int32 if max(*shape, len(row)) < 2**31 else np.int64
            place = row.numpy().astype(index, copy=False), column.numpy().astype(index, copy=False)
            matrix = csr_array((entry.numpy(), place), shape)
            self.maps: list[Map] = [partial(_scipy_product, side) for side in (matrix, matrix.T)]
        else:
            places = torch.stack([row.long(), column.long()])
            matrix = torch.sparse_coo_tensor(places, entry, shape, check_invariants=False)
            self.maps = [partial(torch.matmul, side.coalesce()) for side in (matrix, matrix.t())]

    @property
    def T(self) -> Self:
        turned = copy.copy(self)
        turned.maps = self.maps[::-1]
        return turned

    def __matmul__(self, dense: Tensor) -> Tensor:
        forward, transpose = self.maps
        return linear(forward, transpose, dense)

    def along(self, dense: Tensor, axis: int = -1) -> Tensor:
        """The product over one axis, counted from the last, under any batch shape."""
        if dense.dim() == -axis <= 2:
            return self @ dense
        first = dense.movedim(axis, 0)
        return (self @ first.flatten(1)).unflatten(1, first.shape[1:]).movedim(0, axis)  # type: ignore[no-any-return]


def _scipy_product(matrix: Any, dense: Tensor) -> Tensor:
    return torch.from_numpy(matrix @ dense.numpy()).to(dense)

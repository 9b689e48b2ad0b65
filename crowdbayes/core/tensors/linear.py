"""Fixed linear maps that autograd need not look inside, and so can differentiate cheaply to every order."""

import copy
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from crowdbayes.core.tensors.tape import in_numpy

Map = Callable[[Tensor], Tensor]


def linear(forward: Map, transpose: Map, value: Tensor) -> Tensor:
    """`forward(value)`, for a linear function and its transpose, which both work under any batch shape."""
    image: Tensor = _Linear.apply(forward, transpose, value)  # type: ignore[no-untyped-call]
    return image


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(forward: Map, transpose: Map, value: Tensor) -> Tensor:
        return forward(value.detach())

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        context.reversed = inputs[1], inputs[0]

    @staticmethod
    def vmap(
        _: Any, axes: tuple[Any, ...], forward: Map, transpose: Map, value: Tensor
    ) -> tuple[Tensor, int]:
        return linear(forward, transpose, value.movedim(axes[2], 0)), 0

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
        if row.is_cpu:
            from scipy.sparse import csr_array

            index = np.int32 if max(*shape, len(row)) < 2**31 else np.int64
            place = row.numpy().astype(index, copy=False), column.numpy().astype(index, copy=False)
            matrix = csr_array((entry.numpy(), place), shape)
            self.maps: list[Map] = [_Product(side) for side in (matrix, matrix.T)]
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
        return self.along(dense, -dense.dim())

    def along(self, dense: Tensor, axis: int = -1) -> Tensor:
        """The product over one axis, counted from the last, under any batch shape."""
        forward, transpose = (partial(_along, product, axis) for product in self.maps)
        return linear(forward, transpose, dense)


def _along(product: Map, axis: int, dense: Tensor) -> Tensor:
    if dense.dim() == -axis <= 2:
        return product(dense)
    first = dense.movedim(axis, 0)
    return product(first.flatten(1)).view(-1, *first.shape[1:]).movedim(0, axis)


class _Product:
    """SciPy's is the faster for one column. For more, MKL's is by about three times."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix

    def __call__(self, dense: Tensor) -> Tensor:
        if dense.numel() == len(dense):
            return in_numpy(self.matrix.__matmul__, dense.flatten()).view(-1, *dense.shape[1:])
        if torch.backends.mkl.is_available() and self.matrix.nnz and dense.dtype == self._compressed.dtype:
            return self._compressed @ dense.contiguous()
        return in_numpy(self.matrix.__matmul__, dense)

    @cached_property
    def _compressed(self) -> Tensor:
        rows = self.matrix.tocsr()
        starts, columns, entries = map(torch.from_numpy, (rows.indptr, rows.indices, rows.data))
        with warnings.catch_warnings(action="ignore"):  # that the layout is in beta
            return torch.sparse_csr_tensor(starts, columns, entries, rows.shape, check_invariants=False)

"""Listing the operations that torch runs, those of the backward pass included."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes, _get_current_dispatch_mode


class Step(NamedTuple):
    operation: Any
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    result: Any


class Recorder(TorchDispatchMode):
    """`steps` holds on to every tensor, and becomes None once they take more than `room` bytes."""

    def __init__(self, room: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.steps: list[Step] | None = []
        self.room = room
        #: Whether it met an operation that raises on some values, which the program may catch to branch.
        self.fallible = False

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise torch imports its compiler, which takes longer than most fits."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        options = kwargs or {}
        if func is torch.ops.aten._linalg_check_errors.default:
            self.fallible, self.steps = True, None
        if func.is_view or self.steps is None:  # a view of a kept tensor stays true by itself
            return func(*args, **options)
        if func in _RESHAPING:
            return self._reshape(func, args, options)
        result = func._op(*args, **options)
        self.add(Step(func, args, options, result))
        return result

    def add(self, step: Step) -> None:
        self.room -= (
            step.result.nbytes
            if isinstance(step.result, Tensor) and step.result.layout == torch.strided
            else 0
        )
        if self.room < 0:
            self.steps = None
        if self.steps is not None:
            self.steps.append(step)

    def _reshape(self, func: Any, args: Any, options: dict[str, Any]) -> Any:
        """The step that made the tensor keeps it in the shape that it had."""
        if self.steps and self.steps[-1].result is args[0]:
            self.steps[-1] = self.steps[-1]._replace(result=args[0].detach())
        else:
            self.steps = None
        return func(*args, **options)


_RESHAPING = {
    getattr(packet, overload)
    for name in ("squeeze_", "unsqueeze_", "t_", "transpose_", "as_strided_", "resize_")
    for packet in [getattr(torch.ops.aten, name)]
    for overload in packet.overloads()
}


def in_numpy(function: Callable[[np.ndarray], np.ndarray], value: Tensor) -> Tensor:
    """`function` of the tensor's array, as one step of any tape."""
    if not isinstance(recorder := _get_current_dispatch_mode(), Recorder):
        return torch.from_numpy(function(value.numpy())).to(value)
    with _disable_current_modes():  # on copies, since a tape takes a tensor that NumPy has seen for an escape
        result = in_numpy(function, value.clone()).clone()
    recorder.add(Step(function, (value,), {}, result))
    return result

"""A run of a program as the list of its tensor operations, to repeat without Pyro, autograd or allocation."""

from collections.abc import Callable, Hashable, Sequence

import torch
from torch import Tensor

from crowdbayes.core.tensors.tape.recorder import Recorder, in_numpy
from crowdbayes.core.tensors.tape.replay import Tape

__all__ = ["Tapes", "in_numpy"]

#: A tape keeps every intermediate tensor. Past this many bytes in all, arithmetic outweighs the overhead.
MOST_BYTES = 400_000_000

Function = Callable[..., Sequence[Tensor]]


class Tapes:
    """Records a function at its first call, checks the tape against its second, and replays it from then on.

    A function that branches on its inputs, draws random numbers or fails the check is called as usual.
    """

    def __init__(self) -> None:
        self.close()

    def close(self) -> None:
        """Free the memory. Later calls record afresh."""
        self._unchecked: dict[Hashable, Tape] = {}
        self._checked: dict[Hashable, Tape | None] = {}
        self._room = MOST_BYTES

    def __reduce__(self) -> tuple[type["Tapes"], tuple[()]]:
        return Tapes, ()

    def replays(self, key: Hashable) -> bool:
        return self._checked.get(key) is not None

    def call(self, key: Hashable, function: Function, *inputs: Tensor) -> Sequence[Tensor]:
        """`function(*inputs)`. Calls with one `key` must differ in nothing but the inputs' values."""
        if (tape := self._checked.get(key)) is not None:
            return tape(inputs)
        if key in self._checked:
            return function(*inputs)
        if (tape := self._unchecked.pop(key, None)) is not None:
            outputs = function(*inputs)
            self._checked[key] = tape if all(map(_alike, tape(inputs), outputs)) else None
            return outputs
        own = [value.detach().clone() for value in inputs]
        with Recorder(self._room) as recorder:
            outputs = function(*own)
        if recorder.steps is None or (tape := Tape.of(recorder.steps, own, outputs)) is None:
            self._checked[key] = None
            return outputs
        self._unchecked[key], self._room = tape, recorder.room
        return [value.clone() for value in outputs]


def _alike(replayed: Tensor, true: Tensor) -> bool:
    return replayed.shape == true.shape and torch.allclose(replayed, true, rtol=1e-7, atol=1e-7)

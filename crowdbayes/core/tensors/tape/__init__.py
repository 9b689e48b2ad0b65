"""A run of a program as the list of its tensor operations, to repeat without Pyro, autograd or allocation."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress

import torch
from torch import Tensor

from crowdbayes.core.tensors.tape.recorder import Recorder, in_numpy
from crowdbayes.core.tensors.tape.replay import Tape

__all__ = ["Tapes", "in_numpy"]

#: A tape keeps every intermediate tensor. Past this many bytes in all, arithmetic outweighs the overhead.
MOST_BYTES = 400_000_000

#: From this many bytes, a tape is the faster in float32.
LARGE = 2_000_000
#: The most that float32 may add to an output, as a share of the change in it between two calls.
ROUNDING = 0.003

Function = Callable[..., Sequence[Tensor]]


class Tapes:
    """Records a function at its first call, checks the tape against its second, and replays it from then on.

    A function that branches on its inputs, draws random numbers or fails the check is called as usual.
    """

    def __init__(self) -> None:
        self.close()

    def close(self) -> None:
        """Free the memory. Later calls record afresh."""
        self._unchecked: dict[Hashable, tuple[Tape, int]] = {}
        self._checked: dict[Hashable, Tape | None] = {}
        self._narrowed: set[Hashable] = set()
        self.fallible: set[Hashable] = set()
        self._room = MOST_BYTES

    def __reduce__(self) -> tuple[type["Tapes"], tuple[()]]:
        return Tapes, ()

    def replays(self, key: Hashable) -> bool:
        return self._checked.get(key) is not None

    def call(
        self, key: Hashable, function: Function, *inputs: Tensor, drawn: bool = False
    ) -> Sequence[Tensor]:
        """`function(*inputs)`. Calls with one `key` must differ in nothing but the inputs' values.

        Where those are `drawn` at random, a large tape runs in float32 if their noise dwarfs its rounding.
        """
        if key not in self._checked:
            if key in self._unchecked:
                return self._check(key, function, inputs, drawn)
            return self._record(key, function, inputs)
        if (tape := self._checked[key]) is None:
            return function(*inputs)
        outputs = tape(inputs)
        if key in self._narrowed and not all(x.sum().isfinite() for x in outputs):
            return function(*inputs)
        return outputs

    def _record(self, key: Hashable, function: Function, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
        own = [value.detach().clone() for value in inputs]
        with Recorder(self._room) as recorder:
            outputs = function(*own)
        if recorder.fallible:
            self.fallible.add(key)
        if recorder.steps is None or (tape := Tape.of(recorder.steps, own, outputs)) is None:
            self._checked[key] = None
            return outputs
        self._unchecked[key], self._room = (tape, self._room - recorder.room), recorder.room
        return [value.clone() for value in outputs]

    def _check(
        self, key: Hashable, function: Function, inputs: Sequence[Tensor], drawn: bool
    ) -> Sequence[Tensor]:
        (tape, size), outputs = self._unchecked.pop(key), function(*inputs)
        self._checked[key] = None
        with suppress(RuntimeError):  # an operation that cannot be repeated so
            if drawn and size > LARGE:
                narrow = tape.narrowed()
                if all(map(_near, narrow(inputs), outputs, tape.outputs)):
                    self._checked[key] = narrow
                    self._narrowed.add(key)
                    return outputs
            if all(map(_alike, tape(inputs), outputs)):
                self._checked[key] = tape
        return outputs


def _alike(replayed: Tensor, true: Tensor) -> bool:
    return replayed.shape == true.shape and torch.allclose(replayed, true, rtol=1e-7, atol=1e-7)


def _near(replayed: Tensor, true: Tensor, earlier: Tensor) -> bool:
    if not true.is_floating_point():
        return torch.equal(replayed, true)
    return bool((replayed - true).norm() <= ROUNDING * (earlier - true).norm())

"""Repeating the recorded steps that lead from inputs to outputs, in the memory that they first used."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tag, Tensor

from crowdbayes.core.tensors.tape.kernels import Kernels
from crowdbayes.core.tensors.tape.narrowing import Narrowing
from crowdbayes.core.tensors.tape.recorder import Step


class Tape:
    def __init__(self, steps: Sequence[Step], inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
        self.steps, self.inputs, self.outputs = (
            steps,
            [x.detach() for x in inputs],
            [x.detach() for x in outputs],
        )
        self.types = [x.dtype for x in outputs]
        with torch.no_grad():
            self.calls = list(map(Kernels().call, steps))

    @torch.no_grad()
    def narrowed(self) -> "Tape":
        """The same in float32, but for the types of its outputs."""
        tape = Tape(*Narrowing()([self.steps, self.inputs, self.outputs]))
        tape.types = self.types
        return tape

    @classmethod
    def of(cls, steps: list[Step], inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Self | None:
        """None if other inputs might have led to other steps.

        Tensors are known by their memory, so that a view counts as the tensor that it shows.
        """
        varying = set(_memory(inputs))
        flows = []
        for step in steps:
            traits = _traits(step.operation)
            reads = [] if traits.fills else _memory((*step.arguments, *step.options.values()))
            writes = _memory(step.arguments[:1] if traits.in_place else [step.result])
            if not varying.isdisjoint(reads):
                if _steers(step, traits, varying):
                    return None
                varying.update(writes)
            if traits.random:
                return None
            if traits.in_place or not set(writes) <= set(reads):  # or else it is a view in all but name
                flows.append((step, reads, writes))

        needed, kept = set(_memory(outputs)) & varying, []
        for step, reads, writes in reversed(flows):
            if not needed.isdisjoint(writes):
                needed.update(varying.intersection(reads))
                kept.append(step)
        # NumPy has seen a tensor whose memory can no longer be resized, and what it did there is not on tape.
        made = (step.result for step, _, writes in flows if not varying.isdisjoint(writes))
        if not all(x.untyped_storage().resizable() for x in (*inputs, *made) if isinstance(x, Tensor)):
            return None
        return cls(kept[::-1], inputs, outputs)

    def __call__(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        with torch.no_grad(), np.errstate(all="ignore"):
            torch._foreach_copy_(list(self.inputs), list(inputs))
            for kernel, arguments in self.calls:
                kernel(*arguments)
            return [value.to(dtype, copy=True) for value, dtype in zip(self.outputs, self.types, strict=True)]


class _Traits(NamedTuple):
    fills: bool = False  # reads only the shape of its argument
    in_place: bool = False
    random: bool = False
    shaped_by_values: bool = False


@cache
def _native_traits(operation: Any) -> _Traits:
    name = operation.overloadpacket.__name__
    return _Traits(
        fills=name.endswith("_like") or name.startswith("new_"),
        in_place=name.endswith("_"),
        random=Tag.nondeterministic_seeded in operation.tags,
        shaped_by_values=Tag.dynamic_output_shape in operation.tags,
    )


def _traits(operation: Any) -> _Traits:
    return _native_traits(operation) if isinstance(operation, torch._ops.OpOverload) else _Traits()


def _steers(step: Step, traits: _Traits, varying: set[int]) -> bool:
    """Whether a value reaches Python, or decides a shape."""
    if step.operation is torch.ops.aten.index.Tensor:
        masks = [index for index in step.arguments[1] if index is not None and index.dtype == torch.bool]
        return not varying.isdisjoint(_memory(masks))
    return traits.shaped_by_values or isinstance(step.result, bool | int | float)


def _memory(values: Iterable[Any]) -> list[int]:
    places = []
    for value in values:
        if isinstance(value, Tensor):
            if value.layout == torch.strided:
                places.append(value.untyped_storage()._cdata)
        elif isinstance(value, list | tuple):
            places += _memory(value)
    return places

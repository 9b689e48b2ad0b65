"""A tape's tensors in float32, which halves the memory that a large one goes through."""

from typing import Any

import torch
from torch import Tensor

from crowdbayes.core.tensors.tape.recorder import Step


class Narrowing:
    """Tensors that shared memory still do, in the same way."""

    def __init__(self) -> None:
        self._memory: dict[int, Tensor] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Step):
            return Step(*map(self, value))
        if isinstance(value, list | tuple):
            return type(value)(map(self, value))
        if isinstance(value, dict):
            return {name: self(x) for name, x in value.items()}
        if not isinstance(value, Tensor) or value.dtype != torch.float64:
            return torch.float32 if value is torch.float64 else value
        if value.layout != torch.strided:
            return value.float()
        storage = value.untyped_storage()
        if storage._cdata not in self._memory:
            self._memory[storage._cdata] = value.new_empty(0).set_(storage).float()
        return self._memory[storage._cdata].as_strided(value.shape, value.stride(), value.storage_offset())

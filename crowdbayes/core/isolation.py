"""The one module that touches the global state of Pyro and torch."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyro
import torch
from pyro.poutine.runtime import _DIM_ALLOCATOR

from crowdbayes.errors import InputError

_LOCK = threading.RLock()


@contextmanager
def isolated(seed: int = 0, device: str = "cpu") -> Iterator[None]:
    """Run Pyro code as if alone: seeded, in float64, and leaving the caller's state as it was."""
    target = _available(device)
    with _LOCK, ExitStack() as stack:
        stack.enter_context(pyro.poutine.block())
        stack.enter_context(pyro.get_param_store().scope())
        stack.enter_context(pyro.validation_enabled(False))
        stack.enter_context(torch.enable_grad())
        stack.enter_context(torch.random.fork_rng(devices=[target] if target.type == "cuda" else []))
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        # Threads that share an operation spin while they wait, which stalls a fit if any core is busy.
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        # A caller's open plates would otherwise push ours to other dimensions.
        stack.callback(setattr, _DIM_ALLOCATOR, "_stack", _DIM_ALLOCATOR._stack)
        _DIM_ALLOCATOR._stack = []
        torch.set_default_dtype(torch.float64)
        torch.default_generator.manual_seed(seed)
        if target != torch.get_default_device():
            stack.enter_context(target)
        if target.type == "cuda":
            with torch.cuda.device(target):
                torch.cuda.manual_seed(seed)
        yield


def _available(device: str) -> torch.device:
    if device.partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f"unknown device {device!r}: use 'cpu', or 'cuda' for a GPU")
    if device != "cpu" and not torch.cuda.is_available():
        raise InputError(f"device {device!r} was asked for, but torch finds no GPU: use device='cpu'")
    return torch.device(device)

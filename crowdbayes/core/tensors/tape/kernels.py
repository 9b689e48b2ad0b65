"""The quickest call that writes a step's result again. On short arrays that is NumPy's, by several times."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from crowdbayes.core.tensors.tape.recorder import Step

Call = tuple[Callable[..., Any], tuple[Any, ...]]

SHORT = 4096
UFUNCS: dict[str, Any] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "neg": np.negative,
    "exp": np.exp,
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "tanh": np.tanh,
    "reciprocal": np.reciprocal,
    "clone": np.positive,
}


class Kernels:
    def __init__(self) -> None:
        self._arrays: dict[int, np.ndarray] = {}

    def call(self, step: Step) -> Call:
        operation, arguments, options, result = step
        if not isinstance(operation, torch._ops.OpOverload):
            return _copy_array, (operation, self._array(arguments[0]), self._array(result))
        name = _name(operation)
        if call := self._in_numpy(name.removesuffix("_"), step):
            return call
        if name.endswith("_"):
            return partial(operation._op, **options), arguments
        if isinstance(result, Tensor) and (writing := _writing_form(operation)):
            return partial(writing[0], **options, **{writing[1]: result}), arguments
        return _copy, (partial(operation._op, **options), arguments, result)

    def _in_numpy(self, name: str, step: Step) -> Call | None:
        _, arguments, options, result = step
        if options or (name not in UFUNCS and name not in ("sum", "rsub")):
            return None
        if result.dtype not in (torch.float32, torch.float64):
            return None
        for x in (*arguments, result):
            if isinstance(x, Tensor) and not (x.dtype == result.dtype and x.is_cpu and x.numel() <= SHORT):
                return None
        if name == "sum":
            axes = tuple(arguments[1]) if arguments[1:] and arguments[1] and arguments[0].dim() else None
            kept = arguments[2:] == (True,)
            return np.add.reduce, (self._array(arguments[0]), axes, None, self._array(result), kept)
        if name == "rsub":
            name, arguments = "sub", (*arguments[1::-1], *arguments[2:])
        if len(arguments) != UFUNCS[name].nin:
            return None
        out = self._array(result)
        given = [self._array(x) if isinstance(x, Tensor) else np.array(x, out.dtype) for x in arguments]
        return UFUNCS[name], (*given, out)

    def _array(self, value: Tensor) -> np.ndarray:
        if (array := self._arrays.get(id(value))) is None:
            array = self._arrays[id(value)] = value.numpy()
        return array


@cache
def _name(operation: Any) -> str:
    return str(operation.overloadpacket.__name__)


@cache
def _writing_form(operation: Any) -> tuple[Callable[..., Any], str] | None:
    """The overload that takes the same arguments and a tensor to write to, and its name for that tensor."""
    wanted = [(argument.name, str(argument.type)) for argument in operation._schema.arguments]
    for overload in (getattr(operation.overloadpacket, x) for x in operation.overloadpacket.overloads()):
        *given, last = overload._schema.arguments or [None]
        if last and last.is_out and [(argument.name, str(argument.type)) for argument in given] == wanted:
            return overload._op, last.name
    return None


def _copy_array(function: Callable[[np.ndarray], np.ndarray], value: np.ndarray, result: np.ndarray) -> None:
    result[...] = function(value)


def _copy(operation: Callable[..., Any], arguments: tuple[Any, ...], result: Any) -> None:
    fresh = operation(*arguments)
    if isinstance(result, Tensor):
        result.copy_(fresh)
        return
    for kept, new in zip(result, fresh, strict=True):
        if kept is not None:
            kept.copy_(new)

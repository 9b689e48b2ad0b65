"""`pyro.param` and `pyro.module`, answered with values of our own and without changing the user's modules."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import pyro
import torch
from pyro.distributions import TorchDistribution, constraints
from pyro.poutine.messenger import Messenger
from torch import Tensor
from torch.overrides import TorchFunctionMode


class Parameter(NamedTuple):
    """As the program declares it."""

    initial: Tensor
    constraint: constraints.Constraint

    @classmethod
    def of(cls, message: Mapping[str, Any]) -> Self:
        name, *initial = message["args"]
        if initial:
            value = initial[0]() if callable(initial[0]) else initial[0]
            constraint = message["kwargs"].get("constraint", constraints.real)
        else:  # a PyroModule puts it in the store first
            store = pyro.get_param_store()
            value, constraint = store[name], store.get_state()["constraints"][name]
        return cls(torch.as_tensor(value).detach().to(torch.zeros(()), copy=True), constraint)


def site_name(message: Mapping[str, Any]) -> str:
    """A module's weights go by "module.weight"."""
    return str(message["name"]).replace("$$$", ".")


class _Swapping(Messenger):  # type: ignore[misc]
    #: An engine that follows exact gradients needs the same density at each run.
    drops_out = False

    def __enter__(self) -> Self:
        self.swap = _Swap(self.drops_out)
        super().__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        if self.swap.values:
            self.swap.__exit__(*exception)  # type: ignore[no-untyped-call]
        super().__exit__(*exception)


class InPrecision(_Swapping):
    """Lets a module that Pyro trains work in the default precision, whatever its own."""

    drops_out = True

    def _pyro_post_param(self, message: dict[str, Any]) -> None:
        own = message["args"][-1]
        if isinstance(own, torch.nn.Parameter) and own.dtype != torch.get_default_dtype():
            self.swap.add(own, own.to(torch.get_default_dtype()))


class Supplied(_Swapping):
    """Gives each parameter the value that `supply` returns for its message, past Pyro's store."""

    def __init__(self, supply: Callable[[Mapping[str, Any]], Tensor | None]) -> None:
        super().__init__()
        self.supply = supply

    def _pyro_param(self, message: dict[str, Any]) -> None:
        value, own = self.supply(message), message["args"][-1]
        if value is None:  # it belongs to a guide that runs among the program's sites
            return
        if isinstance(own, torch.nn.Parameter):  # a module goes on using its own tensor
            self.swap.add(own, value)
            value = own
        message.update(value=value, done=True, stop=True)


class _Swap(TorchFunctionMode):
    """Replaces some tensors in every torch call, and brings the call's other fractions to their precision."""

    def __init__(self, drops_out: bool) -> None:
        super().__init__()
        self.drops_out = drops_out
        self.values: dict[int, tuple[Tensor, Tensor]] = {}

    def add(self, own: Tensor, value: Tensor) -> None:
        """The first one turns the mode on, as it slows every call."""
        if not self.values:
            self.__enter__()  # type: ignore[no-untyped-call]
        self.values[id(own)] = own, value

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if args and not self.drops_out and "dropout" in getattr(function, "__name__", ""):
            return args[0]
        given = [list(args), list((kwargs or {}).values())]
        # A module leaves out the weights that need no gradient, and ours may not.
        if self._holds(given) and getattr(function, "__self__", None) is not Tensor.requires_grad:
            args, named = self._swapped(given)
            kwargs = dict(zip(kwargs or {}, named, strict=True))
        return function(*args, **kwargs or {})

    def _holds(self, value: Any) -> bool:
        return any(map(self._holds, value)) if type(value) in (list, tuple) else id(value) in self.values

    def _swapped(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self._swapped, value))
        if id(value) in self.values:
            return self.values[id(value)][1]
        floating = isinstance(value, Tensor) and value.is_floating_point()
        return value.to(torch.get_default_dtype()) if floating else value


class Flat(TorchDistribution):  # type: ignore[misc]
    """No prior at all. Its `mean` is only a place to start from."""

    arg_constraints: ClassVar[dict[str, Any]] = {}

    def __init__(self, start: Tensor, support: constraints.Constraint, event_dim: int) -> None:
        self._start, self._support, split = start, support, start.dim() - event_dim
        super().__init__(start.shape[:split], start.shape[split:])

    @property
    def support(self) -> constraints.Constraint:
        return self._support

    @property
    def mean(self) -> Tensor:
        return self._start

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        return self._start.expand(self.shape(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return torch.zeros(self.batch_shape)

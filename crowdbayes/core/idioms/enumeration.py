"""Running a program with every state of its discrete sites at once, each along an axis of its own."""

from collections.abc import Mapping
from typing import Any

import torch
from pyro.distributions import Distribution
from pyro.distributions.util import scale_and_mask
from pyro.poutine.enum_messenger import EnumMessenger
from pyro.poutine.util import site_is_subsample
from torch import Tensor

from crowdbayes.errors import InputError

Message = dict[str, Any]
#: A log probability goes no lower, so that an impossible state has a gradient of 0 and not NaN.
IMPOSSIBLE = -1e30


def is_discrete(message: Message) -> bool:
    return not (message["is_observed"] or site_is_subsample(message)) and message["fn"].support.is_discrete


def states_of(name: str, prior: Distribution) -> Tensor:
    """The values that one element of a discrete site may take, along the first axis."""
    if not prior.has_enumerate_support:
        raise InputError(
            f"the states of the discrete site {name!r} cannot be listed: give it a few, as Categorical and "
            "Bernoulli do, and declare its axes with pyro.plate in place of to_event"
        )
    states: Tensor = prior.enumerate_support(expand=False)
    return states.reshape(len(states), *prior.event_shape)


def log_terms(message: Message) -> Tensor:
    """A site's log probability, element by element."""
    terms: Tensor = scale_and_mask(
        message["fn"].log_prob(message["value"]), message["scale"], message["mask"]
    )
    return terms.expand(torch.broadcast_shapes(terms.shape, message["fn"].batch_shape)).clamp(min=IMPOSSIBLE)


class Enumerated(EnumMessenger):  # type: ignore[misc]
    """Pyro's parallel enumeration, of every discrete latent site, to the left of `depth` axes of plates.

    With `expand` a value has its plates' full size, so that it can be indexed by the votes.
    """

    def __init__(self, depth: int, expand: bool, priors: Mapping[str, Distribution]) -> None:
        super().__init__(-1 - depth)
        self.depth, self.expand, self.priors = depth, expand, priors
        self.names: dict[int, str] = {}

    def _pyro_sample(self, message: Message) -> None:
        name, notes = message["name"], message["infer"]
        if is_discrete(message):
            self._enumerate(message)
        else:
            super()._pyro_sample(message)
        # Outer handlers may change the name and replace the notes.
        message.update(own_name=name, axes=self._param_dims.get(name, {}) | notes.get("_dim_to_id", {}))

    def _pyro_post_sample(self, message: Message) -> None:
        # Pyro wants only the shape, but reads it in a way that torch.vmap forbids.
        shaped = torch.empty(()).expand(torch.as_tensor(message["value"]).shape)
        super()._pyro_post_sample(message | {"name": message["own_name"], "value": shaped})

    def _enumerate(self, message: Message) -> None:
        name, notes, shape = message["name"], message["infer"], self.plate_shape(message["fn"].batch_shape)
        if name in self.priors:
            message["fn"] = self.priors[name].expand(shape)
        notes.update(enumerate="parallel", expand=False, num_samples=None)
        super()._pyro_sample(message)
        self.names[notes["_dim_to_id"][notes["_enumerate_dim"]]] = name
        if self.expand:
            value, event = message["value"], message["fn"].event_shape
            value = value.expand(torch.broadcast_shapes(value.shape, (*shape, *event)))
            message["value"] = value.as_subclass(_States)
            message["value"].states = (
                value.dim()
                - len(event)
                - max((len(shape) - k for k, size in enumerate(shape) if size > 1), default=0)
            )

    def plate_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return ((1,) * self.depth + tuple(shape))[len(shape) :]

    def factor(self, message: Message) -> tuple[list[str], Tensor]:
        """The discrete sites that a site's terms depend on, and those terms as states x ... x plates."""
        terms, notes = log_terms(message), message["infer"]
        dims = [
            dim
            for dim in range(-terms.dim(), -self.depth)
            if terms.shape[dim] > 1 or dim == notes.get("_enumerate_dim")
        ]
        table = terms.reshape([terms.shape[dim] for dim in dims] + [*self.plate_shape(terms.shape)])
        return [self.names[message["axes"][dim]] for dim in dims], table


class _States(Tensor):
    """An enumerated value that `value[votes.task]` indexes as it would a drawn one, past the states' axes."""

    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]
    states: int

    def __getitem__(self, index: Any) -> Tensor:
        parts = index if isinstance(index, tuple) else (index,)
        axes = sum(part is not None for part in parts)
        if axes <= self.dim() - self.states and not any(part is Ellipsis for part in parts):
            parts = (slice(None),) * self.states + parts
        return super().__getitem__(parts)

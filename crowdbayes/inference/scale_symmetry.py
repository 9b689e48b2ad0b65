"""The ridge along which abilities shrink as a task's level grows.

Where votes depend on ability * exp(level), doubling one and halving the other changes nothing. A plain mode
slides along that ridge until a large crowd has abilities of 0. It misses that a higher level pins abilities
down more tightly, at a cost in Occam factor. Averaging finds that cost too, but takes two runs for this one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

Values = Mapping[str, Tensor]

#: A vote's curvature grows with its margin squared, less this power of it, as the sigmoid flattens.
SATURATION = 0.4


@dataclass(frozen=True)
class Ridge:
    """A task's abilities, and the sites whose exponential multiplies them."""

    entries: slice
    levels: tuple[str, ...]
    weights: Tensor | None = None
    level: Tensor | float = 0.0

    def measured(self, values: Values, curvature: Tensor) -> Self:
        """With weights under which the abilities have a size of 1 at `values`."""
        own = curvature[self.entries]
        size = (own * values["ability"][self.entries] ** 2).sum().clamp(min=1e-12)
        return replace(self, weights=own / size, level=self._level(values))

    def growth(self, values: Values) -> Tensor | float:
        """How much the curvature of the abilities has grown since it was measured."""
        if self.weights is None:
            return 1.0
        ability = self.weights @ values["ability"][self.entries] ** 2 + 1e-9
        scale = (2 * (self._level(values) - self.level)).exp()
        growth: Tensor = scale * (ability * scale) ** -SATURATION
        return growth

    def _level(self, values: Values) -> Tensor:
        return torch.stack([values[name].mean() for name in self.levels]).sum()


def ridge_of(log_likelihood: Tensor, ability: Tensor, entries: slice, latents: Values) -> Ridge | None:
    """A task's ridge, found at any point: scaling ability acts on the votes like a shift of other sites."""
    if not latents or not log_likelihood.requires_grad:
        return None
    inputs = [ability, *latents.values()]
    by_ability, *slopes = torch.autograd.grad(
        log_likelihood, inputs, retain_graph=True, materialize_grads=True
    )
    effect = (by_ability * ability)[entries].sum()
    same = (torch.isclose(slope.sum(), effect, rtol=1e-8, atol=0) for slope in slopes)
    levels = tuple(name for name, alike in zip(latents, same, strict=True) if alike)
    return Ridge(entries, levels) if levels and effect != 0 else None

"""The ridge along which abilities grow as a task's own scale shrinks.

Where votes depend on ability * score, doubling one and halving the other changes nothing. A plain mode
slides along that ridge until a few judges have abilities of 100, or a large crowd has abilities of 0. It
misses that larger scores pin abilities down more tightly, and the reverse, at a cost in Occam factor.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from crowdbayes.inference.whitening import Evidence

Values = Mapping[str, Tensor]


#: A vote's curvature grows with its margin squared, less this power of it, as the sigmoid flattens.
SATURATION = 0.4


@dataclass(frozen=True)
class Ridge:
    """A task's abilities, and what multiplies them: a `partner` site, or the exponential of `levels`."""

    seats: slice
    partner: str | None = None
    centred: bool = False  # only differences within the partner matter
    levels: tuple[str, ...] = ()
    weights: tuple[Tensor, ...] = ()

    def measured(self, values: Values, evidence: Mapping[str, Evidence]) -> Self:
        """With weights under which each side has a size of 1 at `values`."""
        by_worker = evidence["ability"].curvature[self.seats] if "ability" in evidence else 1.0
        by_element = evidence[self.partner].curvature if self.partner and self.partner in evidence else 1.0
        sides = zip((by_worker, by_element), self._squares(values), strict=True)
        return replace(
            self, weights=tuple(weight / (weight * side).sum().clamp(min=1e-12) for weight, side in sides)
        )

    def growth(self, values: Values) -> tuple[Tensor, Tensor]:
        """How much the curvature of the abilities, and of the partner, has grown since it was measured."""
        sides = zip(self.weights, self._squares(values), strict=True)
        ability, partner = ((weight * side).sum() + 1e-9 for weight, side in sides)
        flattening = (ability * partner) ** -SATURATION
        return partner * flattening, ability * flattening

    def _squares(self, values: Values) -> tuple[Tensor, Tensor]:
        if self.partner is None:
            other = torch.stack([values[name].mean() for name in self.levels]).sum().exp()
        else:
            other = (
                values[self.partner] - values[self.partner].mean() if self.centred else values[self.partner]
            )
        return values["ability"][self.seats] ** 2, other**2


def growth(ridges: Sequence[Ridge], values: Values) -> dict[str, Tensor]:
    """By site, the factor on its measured curvature."""
    factors: dict[str, Tensor] = {}
    for ridge in ridges:
        if ridge.weights:
            by_seat = factors.setdefault("ability", torch.ones_like(values["ability"]))
            by_seat[ridge.seats], on_partner = ridge.growth(values)
            if ridge.partner:
                factors[ridge.partner] = on_partner
    return factors


def ridge_of(log_likelihood: Tensor, ability: Tensor, seats: slice, latents: Values) -> Ridge | None:
    """A task's ridge, found at any point: scaling ability acts on the votes as a move of other sites does."""
    if not latents or not log_likelihood.requires_grad:
        return None
    inputs = [ability, *latents.values()]
    by_ability, *slopes = torch.autograd.grad(
        log_likelihood, inputs, retain_graph=True, materialize_grads=True
    )
    effect = (by_ability * ability)[seats].sum()
    if effect == 0:
        return None
    levels = []
    for (name, value), slope in zip(latents.items(), slopes, strict=True):
        if torch.isclose((slope * value).sum(), effect, rtol=1e-8, atol=0):
            return Ridge(seats, name, centred=bool(slope.sum().abs() < 1e-8 * slope.abs().sum()))
        if torch.isclose(slope.sum(), effect, rtol=1e-8, atol=0):
            levels.append(name)
    return Ridge(seats, levels=tuple(levels)) if levels else None

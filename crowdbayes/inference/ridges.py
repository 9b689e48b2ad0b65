"""The ridge along which abilities grow as a task's own scale shrinks.

Where votes depend on ability * score, doubling one and halving the other changes nothing. A plain mode
slides along that ridge until a few judges have abilities of 100, or a large crowd has abilities of 0. It
misses that larger scores pin abilities down more tightly, and the reverse, at a cost in Occam factor.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from crowdbayes.inference.whitening import Evidence


@dataclass(frozen=True)
class Ridge:
    """A task's abilities, the `partner` site that trades scale with them, and how to measure each's size."""

    seats: slice
    partner: str
    by_worker: Tensor | None = None
    by_element: Tensor | None = None

    def measured(self, values: Mapping[str, Tensor], evidence: Mapping[str, Evidence]) -> "Ridge":
        """With weights under which each side has a mean square of 1 at `values`."""

        def weights(site: str, part: slice | tuple[()]) -> Tensor:
            value = values[site][part]
            weight = evidence[site].curvature[part] if site in evidence else torch.ones_like(value)
            return weight / (weight * value**2).sum().clamp(min=1e-12)

        return replace(self, by_worker=weights("ability", self.seats), by_element=weights(self.partner, ()))


def growth(ridges: Sequence[Ridge], values: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """By site, the growth of its curvature since it was measured: the other side's size, squared."""
    factors: dict[str, Tensor] = {}
    for ridge in ridges:
        if ridge.by_worker is not None:
            factors[ridge.partner] = (ridge.by_worker * values["ability"][ridge.seats] ** 2).sum()
            by_seat = factors.setdefault("ability", torch.ones_like(values["ability"]))
            by_seat[ridge.seats] = (ridge.by_element * values[ridge.partner] ** 2).sum()
    return factors


def ridge_of(
    log_likelihood: Tensor, ability: Tensor, seats: slice, latents: dict[str, Tensor]
) -> Ridge | None:
    """A task's ridge, found at any point: scaling ability acts on the votes as scaling its partner does."""
    if not latents or not log_likelihood.requires_grad:
        return None
    inputs = [ability, *latents.values()]
    by_ability, *slopes = torch.autograd.grad(
        log_likelihood, inputs, retain_graph=True, materialize_grads=True
    )
    effect = (by_ability * ability)[seats].sum()
    for (name, value), slope in zip(latents.items(), slopes, strict=True) if effect != 0 else ():
        if torch.isclose((slope * value).sum(), effect, rtol=1e-8, atol=0):
            return Ridge(seats, name)
    return None

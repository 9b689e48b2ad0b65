"""The flat vector over which engines work, and how it maps to a program's sites."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.core.sites import Site
from crowdbayes.inference.scale_symmetry import Ridge
from crowdbayes.inference.whitening import LocalLikelihood
from crowdbayes.tables.places import places


@dataclass(frozen=True)
class Coordinates:
    """How a composite's latent sites lie in one vector.

    A point z maps to the sites in three steps: `unit` scales it so that each coordinate has a posterior
    standard deviation near 1; `evidence` whitens the pooled sites; each site's support constrains the rest.
    Without `jacobian`, only hyperparameters and pooled sites count their change of variables.
    The potential is a mean over two points in the `averaged` sites, which are whitened.
    That and `ridges` correct a mode, and are no part of the density that a sampler sees.
    """

    model: Composite
    batches: list[Composite]
    sites: dict[str, Site]
    prior_precision: Tensor
    unit: Tensor
    place: Tensor  # each coordinate's, in an order that no name affects
    evidence: Mapping[str, LocalLikelihood] = field(default_factory=dict)
    jacobian: bool = True
    ridges: tuple[Ridge, ...] = ()
    averaged: tuple[str, ...] = ()
    crossed: bool = False  # over four points, with the abilities' side chosen apart from the other sites'

    @cached_property
    def latents(self) -> list[Site]:
        return [site for site in self.sites.values() if site.latent]

    @cached_property
    def signs(self) -> Tensor:
        """Random, with a seed of their own: a fit depends on the user's seed only through its start."""
        bits = torch.randint(2, self.place.shape, generator=torch.Generator().manual_seed(0), device="cpu")
        return (2.0 * bits - 1).to(self.unit)[self.place]

    @property
    def unwhitened(self) -> list[Site]:
        return [site for site in self.latents if site.name not in self.evidence]

    def by_site(self, flat: Tensor) -> dict[str, Tensor]:
        """Each latent site's view of a flat vector."""
        pieces = flat.split([math.prod(site.shape) for site in self.latents]) if self.latents else ()
        return {site.name: piece.view(site.shape) for site, piece in zip(self.latents, pieces, strict=True)}

    def prior_curvature(self) -> Tensor:
        """The precision of each coordinate of z under the priors as they were last measured."""
        curvature = self.prior_precision.clone()
        for name, evidence in self.evidence.items():
            prior = curvature[self.sites[name].span]
            prior /= prior + evidence.curvature.flatten()
        return curvature * self.unit**2


def coordinate_places(model: Composite, sites: Mapping[str, Site]) -> Tensor:
    """The order in which coordinates get pseudo-random signs and noise, whatever the ids are called.

    With no learned scale, the mode is the same in any order, and the tables are not looked at.
    """
    latents = [site for site in sites.values() if site.latent]
    flat = np.arange(latents[-1].span.stop if latents else 0)
    if not any(site.hyper for site in latents):
        return torch.as_tensor(flat)
    by_task = {name: places(task.table) for name, task in model.tasks.items()}
    entries = [by_task[task]["workers"] + span.start for task, span in model.worker_index.spans.items()]
    for site in latents:
        known = by_task[site.task] if site.task is not None else {"abilities": np.concatenate(entries)}
        # An axis outside any plate is known by its length.
        by_length = {len(place): place for place in known.values()}
        axes = [
            known.get(site.plates.get(axis, ""), by_length.get(length, np.arange(length)))
            for axis, length in enumerate(site.shape)
        ]
        flat[site.span] = flat[site.span].reshape(site.shape)[np.ix_(*axes)].ravel()
    return torch.as_tensor(flat)

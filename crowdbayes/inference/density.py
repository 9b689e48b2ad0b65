"""A composite's log density over one flat vector: the boundary between models and engines."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from pyro.distributions import Distribution, Unit
from pyro.distributions.util import scale_and_mask
from pyro.poutine.messenger import Messenger
from torch import Tensor
from torch.distributions import biject_to

from crowdbayes.errors import InputError
from crowdbayes.inference.ridges import Ridge, growth
from crowdbayes.inference.sites import Site, find_sites
from crowdbayes.inference.whitening import Evidence, log_volume, whitened
from crowdbayes.models.batch import Batch
from crowdbayes.models.composite import Composite

#: Larger tables are summed batch by batch, which bounds the memory of autograd's graph.
BATCH_VOTES = 1_000_000


@dataclass(frozen=True)
class Density:
    """The potential, minus the log density, as a sum of one term for each batch of votes.

    A point z maps to the sites in three steps: `unit` scales it so that each coordinate has a posterior
    standard deviation near 1; `evidence` whitens the pooled sites; each site's support constrains the rest.
    Without `jacobian`, only hyperparameters and pooled sites count their change of variables.
    `ridges` correct a mode, and are no part of the density that a sampler sees.
    """

    model: Composite
    batches: list[Composite]
    sites: dict[str, Site]
    prior_precision: Tensor
    unit: Tensor
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    jacobian: bool = True
    ridges: tuple[Ridge, ...] = ()

    @classmethod
    def of(cls, model: Composite, batch_votes: int | None = None) -> tuple["Density", Tensor]:
        """The model's density, and the point at which a fit starts."""
        largest = max(len(task.table) for task in model.tasks.values())
        count = math.ceil(largest / (batch_votes or BATCH_VOTES))
        splits = {name: Batch.split(task.table, count) for name, task in model.tasks.items() if count > 1}
        batches = [
            model.on({name: split[k] for name, split in splits.items() if split}) for k in range(count)
        ]
        sites, start, precision = find_sites(model, 1000 if count > 1 else None)
        return cls(model, batches, sites, precision, torch.ones_like(start)), start

    @property
    def latents(self) -> list[Site]:
        return [site for site in self.sites.values() if site.latent]

    def run(self, z: Tensor, batch: int, until: str | None = None) -> "Run":
        """Run the program on one batch at z, to its end or `until` it reaches a site."""
        pieces = (z * self.unit).split([math.prod(site.shape) for site in self.latents]) if len(z) else ()
        free = {site.name: piece.view(site.shape) for site, piece in zip(self.latents, pieces, strict=True)}
        run = Run(self, self.batches[batch], free, until)
        with run, suppress(_Reached):
            self.batches[batch].program(only=until and self.sites[until].task)
        return run

    def potential(self, z: Tensor, batch: int) -> Tensor:
        return -self.run(z, batch).log_density()

    def potential_and_gradient(self, z: Tensor) -> tuple[float, Tensor]:
        z = z.detach().requires_grad_()
        total = 0.0
        for batch in range(len(self.batches)):
            term = self.potential(z, batch)
            if term.requires_grad:
                term.backward()
            total += term.item()
        return total, torch.zeros_like(z) if z.grad is None else z.grad

    def hessian_product(self, z: Tensor) -> Callable[[Tensor], Tensor]:
        """v -> H v. The graph of a single batch is kept between calls."""
        z = z.detach().requires_grad_()

        def gradients() -> Iterator[Tensor]:
            for batch in range(len(self.batches)):
                yield torch.autograd.grad(self.potential(z, batch), z, create_graph=True)[0]

        kept = list(gradients()) if len(self.batches) == 1 else None
        return lambda v: sum(
            (
                torch.autograd.grad(gradient.dot(v), z, retain_graph=True)[0]
                for gradient in kept or gradients()
            ),
            torch.zeros_like(z),
        )

    @torch.no_grad()
    def values(self, z: Tensor, until: str | None = None) -> dict[str, Tensor]:
        """The latent and deterministic sites at z. With `until`, only that one is sure to be there."""
        whole = len(self.batches) == 1 or (until is not None and self.sites[until].task_axis is None)
        runs = [self.run(z, batch, until) for batch in range(1 if whole else len(self.batches))]
        values = dict(runs[0].values)
        for name in values if not whole else ():
            if runs[0].is_cut(self.sites[name]):
                values[name] = torch.cat([run.values[name] for run in runs], self.sites[name].task_axis or 0)
        return values

    @torch.no_grad()
    def locate(self, values: Mapping[str, Tensor]) -> Tensor:
        """The point at which the latent sites have these values."""
        z = torch.zeros_like(self.unit)
        last = self.latents[-1].name if self.latents else None
        cut = any(site.task_axis is not None for site in self.latents)
        for batch in self.batches if cut else self.batches[:1]:
            free = {site.name: z[site.span].view(site.shape) for site in self.latents}
            with Run(self, batch, free, last, locating=values), suppress(_Reached):
                batch.program()
        return z / self.unit


class _Reached(Exception):
    """Ends a run once it has the site that was wanted."""


class Run(Messenger):  # type: ignore[misc]
    """One run of the program, with its latent sites set from `free`, or `free` filled from `locating`."""

    def __init__(
        self,
        density: Density,
        batch: Composite,
        free: Mapping[str, Tensor],
        until: str | None,
        locating: Mapping[str, Tensor] | None = None,
    ) -> None:
        super().__init__()
        self.density, self.batch, self.free, self.until, self.locating = density, batch, free, until, locating
        self.values: dict[str, Tensor] = {}
        self.messages: dict[str, dict[str, Any]] = {}
        self.log_jacobians: dict[str, Tensor] = {}
        self.curvatures: dict[str, Tensor] = {}

    @cached_property
    def growth(self) -> dict[str, Tensor]:
        return growth(self.density.ridges, self.values)

    def log_prob(self, name: str) -> Tensor:
        """One site's part of this batch's term. What every batch repeats is shared out among them."""
        message = self.messages[name]
        total: Tensor = scale_and_mask(
            message["fn"].log_prob(message["value"]), message["scale"], message["mask"]
        ).sum()
        if name in self.curvatures:
            curvature = (
                self.curvatures[name] * self.growth[name] if name in self.growth else self.curvatures[name]
            )
            total = total + log_volume(message["fn"], curvature).sum()
        elif name in self.log_jacobians:
            total = total + self.log_jacobians[name].sum()
        share = self.share(name)
        return total if share == 1 else total * share

    def share(self, name: str) -> float:
        message, count = self.messages[name], len(self.density.batches)
        task = message["infer"]["task"]
        if count == 1 or task is None or self.batch.tasks[task].votes.rows == slice(None):
            return 1 / count
        if message["is_observed"] and not isinstance(message["fn"], Unit):
            return 1
        return (
            1 if any(frame.name in ("tasks", "votes") for frame in message["infer"]["plates"]) else 1 / count
        )

    def log_density(self) -> Tensor:
        return torch.stack([self.log_prob(name) for name in self.messages] or [torch.zeros(())]).sum()

    def tasks_of(self, site: Site) -> slice | None:
        return None if site.task is None else self.batch.tasks[site.task].votes.task_range

    def is_cut(self, site: Site) -> bool:
        return site.task_axis is not None and self.tasks_of(site) is not None

    def _pyro_sample(self, message: dict[str, Any]) -> None:
        message["stop"] = True
        name = message["name"]
        if not message["is_observed"]:
            message["value"] = self._latent(self.density.sites[name], message["fn"])
        if not message["infer"].get("_deterministic"):
            self.messages[name] = message
        if name in self.density.sites:
            self.values[name] = message["value"]
        if name == self.until:
            raise _Reached

    def _latent(self, site: Site, prior: Distribution) -> Tensor:
        tasks = self.tasks_of(site)
        free = site.part(self.free[site.name], tasks)
        known = None if self.locating is None else site.part(self.locating[site.name], tasks)
        if site.name in self.density.evidence:
            evidence = Evidence(*(site.part(x, tasks) for x in self.density.evidence[site.name]))
            frame = whitened(prior, evidence)
            value = frame.value(free if known is None else free.copy_(frame.locate(known)))
            self.curvatures[site.name] = evidence.curvature
        else:
            transform = biject_to(prior.support)
            value = transform(free if known is None else free.copy_(transform.inv(known)))
            if value is not free and (site.hyper or self.density.jacobian):
                self.log_jacobians[site.name] = transform.log_abs_det_jacobian(free, value)
        if value.shape != prior.shape():
            raise InputError(
                f"the size of {site.name!r} changes from batch to batch: "
                "declare a latent of each task in pyro.plate('tasks', ...), and none for each vote"
            )
        return value

"""A composite's log density over one flat vector: the boundary between models and engines."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

import torch
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.core.sites import find_sites
from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.batch import BATCH_VOTES, Batch
from crowdbayes.inference.coordinates import Coordinates, coordinate_places
from crowdbayes.inference.run import Reached, Run

Value = TypeVar("Value")


@dataclass(frozen=True)
class Density(Coordinates):
    """The potential, minus the log density, as a sum of one term for each batch of votes."""

    @classmethod
    def of(cls, model: Composite) -> tuple["Density", Tensor]:
        """The model's density, and the point at which a fit starts."""
        batches = _batches(model, lambda task: BATCH_VOTES / task.bulk, dealt=False)
        sites, start, precision = find_sites(model.on({}), 1000) if batches[1:] else find_sites(batches[0])
        return cls(
            model, batches, sites, precision, torch.ones_like(start), coordinate_places(model, sites)
        ), start

    def in_minibatches(self, votes: int) -> "Density":
        """The same sum, over batches that each resemble the whole."""
        return replace(self, batches=_batches(self.model, lambda _: votes, dealt=True))

    def run(self, z: Tensor, batch: int) -> Run:
        return self._run(self.by_site(z * self.unit), self.batches[batch], None)

    def each_run(self, z: Tensor, read: Callable[[Run], Value], until: str | None = None) -> Iterator[Value]:
        """What `read` makes of each batch's run at z, to its end or `until` it reaches a site.

        A run, with all that autograd keeps of it, is gone before the next begins.
        """
        free = self.by_site(z * self.unit)
        return (read(self._run(free, batch, until)) for batch in self.batches)

    def _run(self, free: Mapping[str, Tensor], batch: Composite, until: str | None) -> Run:
        run = Run(self, batch, free, until)
        with run, suppress(Reached):
            batch.run(only=until and self.sites[until].task)
        return run

    def potential(self, z: Tensor, batch: int) -> Tensor:
        return -torch.stack([self.run(point, batch).log_density() for point in self._points(z)]).mean()

    def _points(self, z: Tensor) -> list[Tensor]:
        """Where the program is run for the potential at z."""
        if not self.averaged:
            return [z]
        step = torch.zeros_like(self.unit)
        for span in (self.sites[name].span for name in self.averaged):
            step[span] = self.signs[span]
        return [z + step / self.unit, z - step / self.unit]

    def potential_and_gradient(self, z: Tensor) -> tuple[float, Tensor]:
        gradient = torch.zeros_like(z)
        slopes = self.by_site(gradient)

        def term(run: Run) -> float:
            log_density = run.log_density()
            if log_density.requires_grad:
                # By site, so that a batch's work does not grow with the other batches' tasks.
                own = torch.autograd.grad(log_density, list(run.free.values()), materialize_grads=True)
                for site, slope in zip(self.latents, own, strict=True):
                    site.part(slopes[site.name], run.batch).sub_(slope)
            return -log_density.item()

        points = self._points(z.detach())
        total = sum(sum(self.each_run(point.requires_grad_(), term)) for point in points)
        return total / len(points), gradient.mul_(self.unit).div_(len(points))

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
        return self.joined(islice(self.each_run(z, lambda run: run.values, until), 1 if whole else None))

    def joined(self, by_batch: Iterator[Mapping[str, Tensor]]) -> dict[str, Tensor]:
        """The whole sites, from the part that each batch sees."""
        values = dict(next(by_batch))
        axes = {
            name: self.sites[name].task_axis for name in values if self.sites[name].tasks_in(self.batches[0])
        }
        parts = {name: [values[name]] for name, axis in axes.items() if axis is not None}
        for later in by_batch:
            for name in parts:
                parts[name].append(later[name])
        return values | {name: torch.cat(parts[name], axes[name] or 0) for name in parts}

    @torch.no_grad()
    def locate(self, values: Mapping[str, Tensor]) -> Tensor:
        """The point at which the latent sites have these values."""
        z = torch.zeros_like(self.unit)
        last = self.latents[-1].name if self.latents else None
        cut = any(site.task_axis is not None for site in self.latents)
        free = self.by_site(z)
        for batch in self.batches if cut else self.batches[:1]:
            with Run(self, batch, free, last, locating=values), suppress(Reached):
                batch.run()
        return z / self.unit


def _batches(model: Composite, votes: Callable[[TaskModel], float], dealt: bool) -> list[Composite]:
    """As few as hold each table to its `votes` a batch, short of parting the votes on a task."""
    count = max(
        min(math.ceil(len(task.table) / votes(task)), getattr(task.table, "n_tasks", len(task.table)))
        for task in model.tasks.values()
    )
    splits = {name: Batch.split(task.table, count, dealt) for name, task in model.tasks.items() if count > 1}
    return [model.on({name: split[k] for name, split in splits.items() if split}) for k in range(count)]

"""A composite's log density over one flat vector: the boundary between models and engines."""

import math
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.utils._pytree import tree_map

from crowdbayes.core.composite import Composite
from crowdbayes.core.sites import find_sites
from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.batch import BATCH_VOTES, Batch
from crowdbayes.core.tensors.tape import Tapes
from crowdbayes.inference.coordinates import Coordinates, coordinate_places
from crowdbayes.inference.run import Reached, Run
from crowdbayes.inference.whitening import LocalLikelihood

Value = TypeVar("Value")

#: One run takes as many points as have about this many votes and coordinates a task between them.
NUMBERS_A_RUN = 100_000
#: In posterior standard deviations: too short for curvature to change, and long enough for float32 to see.
SHORT_STEP = 1e-4


@dataclass(frozen=True)
class Density(Coordinates):
    """The potential, minus the log density, as a sum of one term for each batch of votes.

    Several points share a run of the program under `torch.vmap`, and each kind of run is replayed from a
    tape. A program that allows neither gives the same numbers, more slowly.
    """

    tapes: Tapes = field(default_factory=Tapes)
    #: Those of the runs that `torch.vmap` has refused.
    one_at_a_time: set[Hashable] = field(default_factory=set)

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
        return replace(self, batches=_batches(self.model, lambda _: votes, dealt=True), tapes=Tapes())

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

    def potential_and_gradient(self, z: Tensor) -> tuple[float, Tensor]:
        points = [z + sign * step for step in self._asides for sign in (1, -1)] if self.averaged else [z]
        potentials, gradients = zip(
            *(self.potentials(point[None], drawn=False) for point in points), strict=True
        )
        return sum(x.item() for x in potentials) / len(points), torch.cat(gradients).mean(0)

    @cached_property
    def _asides(self) -> list[Tensor]:
        """How far to either side of z the program is run for the averaged potential."""
        steps = torch.zeros(1 + self.crossed, len(self.unit))
        for site in (self.sites[name] for name in self.averaged):
            steps[:, site.span] = self.signs[site.span]
            if site.task is None:
                steps[1:, site.span] *= -1
        return list(steps / self.unit)

    def potentials(
        self, points: Tensor, batch: int | None = None, drawn: bool = True
    ) -> tuple[Tensor, Tensor]:
        """The potential and its gradient at each row, with no averaging: one `batch`'s term, or the sum.

        Rows that were `drawn` at random need fewer digits than a search does.
        """
        free = points * self.unit
        potentials, gradients = free.new_zeros(len(free)), torch.zeros_like(free)
        for k in range(len(self.batches)) if batch is None else [batch]:
            for rows, (log_density, *slopes) in self._in_runs(
                ("slopes", k), partial(_slopes, k), free, drawn
            ):
                potentials[rows] -= log_density
                for part, slope in zip(self._parts(gradients[rows], k), slopes, strict=True):
                    part.sub_(slope)
        return potentials, gradients.mul_(self.unit)

    def _parts(self, rows: Tensor, batch: int) -> list[Tensor]:
        """What a batch sees of the rows: by site, so that its work does not grow with the others' tasks."""
        if not self.is_cut:
            return [rows]
        return [
            site.part(self.by_site(rows[0])[site.name], self.batches[batch])[None] for site in self.latents
        ]

    @property
    def is_cut(self) -> bool:
        return len(self.batches) > 1 and any(site.task_axis is not None for site in self.latents)

    @cached_property
    def points_a_run(self) -> int:
        if len(self.batches) > 1:
            return 1
        sizes = [len(task.table) * task.bulk for task in self.model.tasks.values()]
        return max(int(NUMBERS_A_RUN * min(len(sizes), 20) / (sum(sizes) + len(self.unit))), 1)

    def _in_runs(
        self,
        kind: Hashable,
        work: Callable[["Density", Tensor], Sequence[Tensor]],
        free: Tensor,
        drawn: bool,
    ) -> Iterator[tuple[slice, Sequence[Tensor]]]:
        """`work` on a few rows at a time. The last run is filled up, so that one tape serves for all."""
        most = 1 if kind in self.one_at_a_time else self.points_a_run
        width = math.ceil(len(free) / math.ceil(len(free) / most))
        for first in range(0, len(free), width):
            rows = free[first : first + width]
            filled = rows if len(rows) == width else torch.cat([rows, free[: width - len(rows)]])
            key, results = (kind, width, drawn, self.form), None
            with suppress(Exception) if width > 1 and not first else nullcontext():
                results = self.tapes.call(
                    key, partial(self._with, work), filled, *self._settings, drawn=drawn
                )
            # Under vmap, a program that catches one row's error would take that branch for all of them.
            if results is None or (width > 1 and key in self.tapes.fallible):
                self.one_at_a_time.add(kind)
                yield from self._in_runs(kind, work, free, drawn)
                return
            yield (
                slice(first, first + width),
                results if filled is rows else [x[: len(rows)] for x in results],
            )

    @cached_property
    def _settings(self) -> list[Tensor]:
        """The tensors that change between the rounds of a search: inputs, so that one tape serves all."""
        ridges = [(ridge.weights, ridge.level) for ridge in self.ridges if ridge.weights is not None]
        return [torch.as_tensor(x) for pair in (*self.evidence.values(), *ridges) for x in pair]

    @cached_property
    def form(self) -> str:
        """What decides the operations of a run, beside the program."""
        ridges = [(ridge.entries, ridge.levels, ridge.weights is None) for ridge in self.ridges]
        return repr((self.jacobian, list(self.evidence), ridges))

    def _with(self, work: Callable[["Density", Tensor], Value], free: Tensor, *settings: Tensor) -> Value:
        given = iter(settings)
        evidence = {name: LocalLikelihood(next(given), next(given)) for name in self.evidence}
        ridges = tuple(
            ridge if ridge.weights is None else replace(ridge, weights=next(given), level=next(given))
            for ridge in self.ridges
        )
        return work(replace(self, evidence=evidence, ridges=ridges), free)

    def hessian_product(self, z: Tensor) -> Callable[[Tensor], Tensor]:
        """v -> H v, by the change in the gradient over a short step, which a tape makes cheap."""
        gradient = self.potential_and_gradient(z)[1]

        def product(v: Tensor) -> Tensor:
            step = SHORT_STEP / v.abs().max()
            return (self.potential_and_gradient(z + step * v)[1] - gradient) / step

        return product

    @torch.no_grad()
    def values(self, z: Tensor) -> dict[str, Tensor]:
        """The latent and deterministic sites at z."""
        return self.joined(self.each_run(z, lambda run: run.values))

    def values_at(self, points: Tensor, site: str | None = None) -> dict[str, Tensor]:
        """One site or all, at each row: rows x the site's shape."""
        names, free = list(self.sites) if site is None else [site], points * self.unit
        large = self.points_a_run < 10  # or else the runs are too few to repay a tape in float32

        def of_batch(batch: int) -> dict[str, Tensor]:
            runs = self._in_runs(("values", batch, site), partial(_values, batch, names, site), free, large)
            by_site = zip(*(values for _, values in runs), strict=True)
            return {name: torch.cat(x) if x[1:] else x[0] for name, x in zip(names, by_site, strict=True)}

        whole = site is not None and self.sites[site].task_axis is None
        return self.joined(map(of_batch, range(1 if whole else len(self.batches))), leading=1)

    def joined(self, by_batch: Iterator[Mapping[str, Tensor]], leading: int = 0) -> dict[str, Tensor]:
        """The whole sites, from the part that each batch sees, behind any `leading` axes."""
        values = dict(next(by_batch))
        axes = {
            name: self.sites[name].task_axis for name in values if self.sites[name].tasks_in(self.batches[0])
        }
        parts = {name: [values[name]] for name, axis in axes.items() if axis is not None}
        for later in by_batch:
            for name in parts:
                parts[name].append(later[name])
        return values | {name: torch.cat(parts[name], leading + (axes[name] or 0)) for name in parts}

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


def _slopes(batch: int, density: Density, free: Tensor) -> list[Tensor]:
    """The log density at each row, then its slopes as `Density._parts` has them."""
    free = free.detach().requires_grad_()
    inputs, seen = [free], density.batches[batch]

    def log_density(row: Tensor) -> Tensor:
        run = density._run(density.by_site(row), seen, None)
        if density.is_cut:
            inputs[:] = run.free.values()
        return run.log_density()

    total = _each_row(log_density, free)
    if not total.requires_grad:
        return [total, *(torch.zeros_like(x) for x in inputs)]
    return [total.detach(), *torch.autograd.grad(total.sum(), inputs, materialize_grads=True)]


@torch.no_grad()
def _values(batch: int, names: list[str], until: str | None, density: Density, free: Tensor) -> list[Tensor]:
    def values(row: Tensor) -> list[Tensor]:
        run = density._run(density.by_site(row), density.batches[batch], until)
        return [run.values[name] for name in names]

    return list(_each_row(values, free))


def _each_row(function: Callable[[Tensor], Any], rows: Tensor) -> Any:
    if len(rows) == 1:
        return tree_map(lambda x: x[None], function(rows.view(-1)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "There is a performance drop")  # vmap loops over a rare operation
        return torch.vmap(function)(rows)


def _batches(model: Composite, votes: Callable[[TaskModel], float], dealt: bool) -> list[Composite]:
    """As few as hold each table to its `votes` a batch, short of parting the votes on a task."""
    count = max(
        min(math.ceil(len(task.table) / votes(task)), getattr(task.table, "n_tasks", len(task.table)))
        for task in model.tasks.values()
    )
    splits = {name: Batch.split(task.table, count, dealt) for name, task in model.tasks.items() if count > 1}
    return [model.on({name: split[k] for name, split in splits.items() if split}) for k in range(count)]

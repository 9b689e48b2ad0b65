"""The latent sites of a program, found by running it once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from pyro.distributions import Distribution, Independent, Normal
from pyro.poutine.messenger import Messenger
from pyro.poutine.util import site_is_subsample
from torch import Tensor
from torch.distributions import biject_to, constraints

from crowdbayes.core.composite import Composite
from crowdbayes.core.tensors.batch import Batch
from crowdbayes.errors import InputError
from crowdbayes.tables.votes import Votes

#: Other usual names for a plate over one of a table's indexes.
PLATE_NAMES = {"class": "classes"} | {
    name + ending: "workers" for name in ("worker", "annotator", "rater", "judge") for ending in ("", "s")
}


@dataclass(frozen=True)
class Site:
    """A named quantity of the program. A latent one is a span of the flat, unconstrained vector."""

    name: str
    local_name: str
    task: str | None
    plates: dict[int, str]  # by axis
    latent: bool = False
    shape: tuple[int, ...] = ()
    span: slice = field(default_factory=lambda: slice(0, 0))
    support: constraints.Constraint = constraints.real
    normal: bool = False
    pooled: bool = False  # normal, with a mean or scale that is learned
    hyper: bool = False  # sets the scale of a pooled site
    interior: float = 0.0  # the share of its log Jacobian that keeps its mode off its support's edge
    discrete: bool = False  # summed out, and recorded as its probabilities along one more axis
    parameter: bool = False  # a pyro.param, which has a fitted value and no spread

    @property
    def task_axis(self) -> int | None:
        """The axis along which batches cut this site, if they do."""
        return next((axis for axis, plate in self.plates.items() if plate == "tasks"), None)

    def tasks_in(self, batch: Composite) -> slice | None:
        """The tasks of this site's table that are in the batch, unless all are."""
        return None if self.task is None else batch.tasks[self.task].votes.task_range

    def part(self, whole: Tensor, batch: Composite) -> Tensor:
        """A view of what the batch sees of an array of this site's shape."""
        if (tasks := self.tasks_in(batch)) is None or (axis := self.task_axis) is None:
            return whole
        return whole.narrow(axis, tasks.start, tasks.stop - tasks.start)


def find_sites(model: Composite, sample_votes: int | None = None) -> tuple[dict[str, Site], Tensor, Tensor]:
    """The sites, and the start and the prior precision of each coordinate.

    `sample_votes` keeps the run to that many votes a task, which is enough to see the latent sites.
    Without it, the model keeps the tensors that it prepares for the run.
    """
    few = {name: Batch(task.table, slice(sample_votes)) for name, task in model.tasks.items()}
    starts = {
        model.prefix(name) + site: value
        for name, task in model.tasks.items()
        for site, value in task.start().items()
    }
    with _Finder(
        starts, {name: task.table for name, task in model.tasks.items() if not task.is_built_in()}
    ) as found:
        (model.on(few) if sample_votes else model).run()
    for name in (*model.priors, *starts):
        if name not in found.start and not (name in found.sites and found.sites[name].discrete):
            raise InputError(f"no latent site is called {name!r}: the sites are {', '.join(found.start)}")
    for name, task in model.tasks.items():
        for output in task.outputs or ():
            if model.prefix(name) + output not in found.sites:
                raise InputError(
                    f"{type(task).__name__} lists {output!r} in its outputs, but has no such site"
                )

    scales = sum((variance.sum() for variance in found.variances if variance.requires_grad), torch.zeros(()))
    if scales.requires_grad:
        slopes = torch.autograd.grad(scales, list(found.start.values()), allow_unused=True)
        for name, slope in zip(found.start, slopes, strict=True):
            found.sites[name] = replace(found.sites[name], hyper=slope is not None)
    return found.sites, _flat(found.start), _flat(found.precision)


def unwrapped(prior: Distribution) -> Distribution:
    return unwrapped(prior.base_dist) if isinstance(prior, Independent) else prior


def _flat(by_site: Mapping[str, Tensor]) -> Tensor:
    return torch.cat([torch.zeros(0), *(value.detach().flatten() for value in by_site.values())])


class _Finder(Messenger):  # type: ignore[misc]
    def __init__(self, starts: Mapping[str, Tensor], users_tasks: Mapping[str, Votes]) -> None:
        super().__init__()
        self.starts, self.users_tasks = starts, users_tasks
        self.sites: dict[str, Site] = {}
        self.start: dict[str, Tensor] = {}
        self.precision: dict[str, Tensor] = {}
        self.variances: list[Tensor] = []
        self.size = 0

    def _pyro_param(self, message: dict[str, Any]) -> None:
        raise InputError(
            f"pyro.param({message['name']!r}) is fitted only in a task's program: use pyro.sample here"
        )

    def _pyro_sample(self, message: dict[str, Any]) -> None:
        name, prior, notes = message["name"], message["fn"], message["infer"]
        if site_is_subsample(message) and (prior.subsample_size or prior.size) < prior.size:
            raise InputError(
                f"the plate {name!r} takes a subsample, which would make the fit random: "
                "leave subsample_size out, and for minibatches use cb.engines.SVI(batch_size=...)"
            )
        if site_is_subsample(message) or (message["is_observed"] and not notes.get("_deterministic")):
            return
        if name in self.sites:
            raise InputError(f"the program has two sites called {name!r}")
        table = self.users_tasks.get(notes["task"])
        plates = {
            len(prior.batch_shape) + frame.dim: _plate_name(frame, table)
            for frame in notes["plates"]
            if frame.vectorized
        }
        self.sites[name] = site = Site(
            name, notes["local_name"], notes["task"], plates, **notes.get("role", {})
        )
        if not message["is_observed"]:
            message["value"] = self._add_latent(site, prior)

    def _add_latent(self, site: Site, prior: Distribution) -> Tensor:
        if prior.support.is_discrete:
            raise InputError(
                f"the discrete site {site.name!r} is summed out only in a task's program, by cb.fit"
            )
        transform = biject_to(prior.support)
        mean, variance = (_moment(prior, which) for which in ("mean", "variance"))
        value = self.starts.get(site.name, mean)
        free = transform.inv(value.detach().double().expand(prior.shape())).nan_to_num(0.0, 0.0, 0.0)
        if self._may_be_saddle(site, free):
            free = free + 0.1 * variance.detach().sqrt().nan_to_num(1.0).mean().clamp(
                max=1
            ) * torch.randn_like(free)
        self.start[site.name] = free = free.clone().requires_grad_()

        base = unwrapped(prior)
        gaussian = isinstance(base, Normal) or hasattr(base, "whitened")
        pooled = gaussian and (mean.requires_grad or variance.requires_grad)
        if pooled:
            self.variances.append(variance)
        # A constrained site's variance is not that of its unconstrained coordinate: take a wide guess.
        real = getattr(prior.support, "base_constraint", prior.support) is constraints.real
        precision = (1 / variance.detach()).nan_to_num(0.25) if real else torch.tensor(0.25)
        self.precision[site.name] = precision.double().expand(free.shape)

        span = slice(self.size, self.size + free.numel())
        self.size = span.stop
        self.sites[site.name] = replace(
            site,
            latent=True,
            shape=tuple(free.shape),
            span=span,
            support=prior.support,
            normal=gaussian,
            pooled=pooled,
            interior=_interior(base) if site.task in self.users_tasks else 0.0,
        )
        constrained: Tensor = transform(free)
        return constrained

    def _may_be_saddle(self, site: Site, free: Tensor) -> bool:
        """An embedding, a product or a mixture whose parts start alike has no slope that would part them."""
        if site.task not in self.users_tasks:
            return site.name not in self.starts and site.plates.get(0) == "items" and free.dim() > 1
        return site.name not in self.starts or not free.any() or (free.numel() > 1 and not free.std())


def _plate_name(plate: Any, table: Votes | None) -> str:
    index = PLATE_NAMES.get(plate.name)
    return str(index if index and getattr(table, f"n_{index}", None) == plate.size else plate.name)


def _interior(prior: Distribution) -> float:
    """With a concentration of 1 or less, the mode makes an unseen vote impossible, or there is no mode.

    The log Jacobian adds one to each count. This share of it spreads a flat prior's one imagined vote over
    all the options, where a vote for each would swamp a worker's few among many classes.
    """
    if not isinstance(prior := getattr(prior, "_dirichlet", prior), torch.distributions.Dirichlet):
        return 0.0
    least = prior.concentration.detach().min().item()
    return 1 - least + least / prior.event_shape[0] if least <= 1 else 0.0


def _moment(prior: Distribution, which: str) -> Tensor:
    """NaN for a distribution that does not give the moment."""
    try:
        moment: Tensor = getattr(prior, which)
    except NotImplementedError:
        return torch.full(prior.shape(), math.nan)
    return moment

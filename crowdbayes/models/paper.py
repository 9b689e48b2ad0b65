"""The composite tasks paper's own objective, as a preset."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pyro.distributions import Distribution, Logistic, LogNormal, Normal, TorchDistribution, constraints
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.core.links import KL, L1, Euclidean, Link, Rank, Unlinked
from crowdbayes.core.task import TaskModel
from crowdbayes.core.workers.copying import Rings
from crowdbayes.errors import InputError
from crowdbayes.models.labels.glad import GLAD
from crowdbayes.models.preferences.crowd_bt import CrowdBT
from crowdbayes.models.preferences.hbtl import HBTL
from crowdbayes.models.similarities.kernels import KernelSimilarity

EMBEDDING_PENALTY = 0.01


def paper_preset(tasks: Mapping[str, TaskModel], link: str = "euclidean", rounding: float = 0.1) -> Composite:
    """The composite whose loss is the paper's Eq. 13: mean losses, every weight 1, and no other priors.

    `link` is "euclidean", "kl", "l1", "rank" or "none". That loss often has no finite minimum, so give its
    fit a step limit. It is no posterior, so its intervals mean nothing. `rounding` smooths the corner of L1
    and the step of the rank loss, on which a descent would stall; at 0 they are exactly as printed.

        cb.fit(cb.paper_preset({"a": cb.HBTL(first), "b": cb.CrowdBT(second)}), cb.engines.MAP(max_steps=30))
    """
    worker_index = Composite(tasks).worker_index
    strength = 1 / max(int((np.bincount(worker_index.worker_of) > 1).sum()), 1)
    links: dict[str, Link] = {
        "euclidean": Euclidean(strength),
        "kl": KL(strength),
        "l1": L1(strength, rounding=rounding),
        "rank": Rank(strength, rounding=rounding, rivals=128),
        "none": Unlinked(),
    }
    if link not in links:
        raise InputError(f"the paper has no link {link!r}: choose from {', '.join(links)}")
    priors = {"ability": _flat(1.0, max(len(model.table) for model in tasks.values()))}
    for name, model in tasks.items():
        priors |= {Composite.prefix(name) + site: prior for site, prior in _priors(model).items()}
    weights = {name: 1 / len(model.table) for name, model in tasks.items()}
    composite = Composite(tasks, links[link], weights=weights, priors=priors)
    for model in composite.tasks.values():
        model.rings = Rings.none(model.table.n_workers)
        if isinstance(model, HBTL | CrowdBT):
            model.bends = model.bends[:, :0]
    return composite


def _priors(model: TaskModel) -> dict[str, Distribution]:
    table = model.table
    if isinstance(model, GLAD):
        return {"level": _flat(0.0, len(table)), "log_easiness": _flat(0.0, len(table))}
    if isinstance(model, HBTL):
        return {"score": _flat(0.0, len(table)), "score_spread": Tempered(LogNormal(0.0, 1.0), 0.0)}
    if isinstance(model, CrowdBT):
        return {"score": Tempered(Logistic(0.0, 1.0), 1 / table.n_items)}
    if isinstance(model, KernelSimilarity):
        return {
            "embedding": Normal(0.0, math.sqrt(table.n_items * model.dimensions / (2 * EMBEDDING_PENALTY)))
        }
    raise InputError(f"{type(model).__name__} is not one of the paper's models")


def _flat(centre: float, votes: int) -> Distribution:
    """No prior at all. The moments only tell an optimiser where to start and how far to step."""
    return Tempered(Normal(centre, math.sqrt(votes)), 0.0)


class Tempered(TorchDistribution):  # type: ignore[misc]
    """A density raised to a power, and not normalised."""

    arg_constraints: ClassVar[dict[str, object]] = {}

    def __init__(self, base: Distribution, power: float) -> None:
        self.base, self.power = base, power
        super().__init__(base.batch_shape)

    @property
    def support(self) -> constraints.Constraint:
        return self.base.support

    @property
    def mean(self) -> Tensor:
        mean: Tensor = self.base.mean
        return mean

    @property
    def variance(self) -> Tensor:
        variance: Tensor = self.base.variance / (self.power or 1.0)
        return variance

    def expand(self, batch_shape: tuple[int, ...], _instance: object = None) -> "Tempered":
        return Tempered(self.base.expand(batch_shape), self.power)

    def log_prob(self, value: Tensor) -> Tensor:
        log_prob: Tensor = self.power * self.base.log_prob(value) if self.power else 0 * value
        return log_prob

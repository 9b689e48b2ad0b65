"""Scoring a new batch: one fit's posterior for the crowd becomes the next fit's prior."""

import inspect
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from pyro.distributions import Normal, TransformedDistribution
from torch import Tensor
from torch.distributions import biject_to, constraints

from crowdbayes.errors import InputError
from crowdbayes.inference.results.base import Fit
from crowdbayes.inference.sites import Site, find_sites
from crowdbayes.models.composite import Composite
from crowdbayes.models.isolation import isolated
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.task import TaskModel
from crowdbayes.tables import Labels, Votes
from crowdbayes.tables.ids import locate
from crowdbayes.tables.spelling import fold, listed


def carried(fit: Fit, votes: Any) -> Composite:
    """The fit's model for new votes, with its posterior as the prior of all but the tasks and items."""
    table = votes if isinstance(votes, Votes) else type(fit.table)(votes)
    if table.kind != fit.table.kind:
        raise InputError(f"this fit is of {fit.table.kind}, so it cannot score {table.kind}")
    if isinstance(table, Labels):
        table = _with_classes(table, fit.table.classes)
    model = type(fit.model)(table, **options_of(fit.model))
    vars(model).update({name: getattr(fit.model, name) for name in model.scale})
    known = np.where(table.anonymous, -1, locate(table.workers, fit.table.workers))
    model.total_votes = model.total_votes + np.where(known >= 0, fit.model.total_votes[known], 0)

    composite = Composite.alone(model, link="none")
    with isolated():
        for site in find_sites(composite, 1000)[0].values():
            of_the_crowd = not {"tasks", "items"} & set(site.plates.values())
            if site.latent and of_the_crowd and site.name in fit.sites:
                composite.priors |= _posterior(fit, site, known)
    return composite


def options_of(model: TaskModel) -> dict[str, Any]:
    """The numbers, words and network that a model was made with."""
    names = inspect.signature(type(model)).parameters
    return {
        name: value
        for name in names
        if isinstance(value := vars(model).get(name), int | float | str | NoisyOR)
    }


def _posterior(fit: Fit, site: Site, known: np.ndarray) -> dict[str, "_Carried"]:
    """Normal in the site's unconstrained coordinates. A newcomer is like a random one of the old workers."""
    transform = biject_to(site.support)
    free = transform.inv(torch.as_tensor(fit.draws(site.name), dtype=torch.float64))
    mean, variance = transform.inv(torch.as_tensor(fit.mean(site.name))), free.var(0)
    if site.name == "ability" or site.plates.get(0) == "workers":
        newcomer = mean.mean(0), mean.var(0, correction=0) + variance.mean(0)
        mean, variance = (
            torch.cat([old, new[None]])[known] for old, new in zip((mean, variance), newcomer, strict=True)
        )
    if mean.shape != site.shape or not torch.isfinite(variance).all():
        return {}
    return {site.name: _Carried(mean, variance.sqrt().clamp(min=1e-3), site.support)}


class _Carried(TransformedDistribution):  # type: ignore[misc]
    arg_constraints: ClassVar[dict[str, object]] = {}

    def __init__(self, loc: Tensor, scale: Tensor, support: constraints.Constraint) -> None:
        self.loc, self.scale, self._support = loc, scale, support
        transform = biject_to(support)
        super().__init__(Normal(loc, scale).to_event(transform.domain.event_dim), [transform])

    @property
    def support(self) -> constraints.Constraint:
        return self._support

    @property
    def mean(self) -> Tensor:
        """Only a place to start from."""
        start: Tensor = self.transforms[0](self.loc)
        return start

    def expand(self, batch_shape: tuple[int, ...], _instance: object = None) -> "_Carried":
        return self


def _with_classes(table: Labels, classes: pd.Index) -> Labels:
    """The table over the fit's classes, which a small batch may not all use."""
    position = pd.Index(fold(classes)).get_indexer(fold(table.classes))
    if (position < 0).any():
        raise InputError(
            f"the new votes have classes that the fit lacks ({listed(table.classes[position < 0])}): "
            "fit all the votes together"
        )
    gold = np.where(table.gold >= 0, position[table.gold], -1)
    return table.replace(classes=classes, label=position[table.label], gold=gold)

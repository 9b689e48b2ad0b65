"""Scoring a new batch: one fit's posterior for the crowd becomes the next fit's prior."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from pyro.distributions import Distribution, Normal, TransformedDistribution
from torch import Tensor
from torch.distributions import biject_to, constraints

from crowdbayes.core.composite import Composite
from crowdbayes.core.idioms import adapted
from crowdbayes.core.isolation import isolated
from crowdbayes.core.parameters import Parameter
from crowdbayes.core.results.fit import Fit
from crowdbayes.core.sites import Site, find_sites, unwrapped
from crowdbayes.errors import InputError
from crowdbayes.inference import fitting
from crowdbayes.tables.ids import locate
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.votes import Votes


def score(earlier: Fit, votes: Any, seed: int, arguments: Mapping[str, Any]) -> Any:
    if missing := [own.name for own in earlier.chosen if not own.corrects]:
        raise InputError(
            f"the calibration {listed(missing)} is code: define its class before cb.load to score"
        )
    return fitting.fit(carried(earlier, votes, arguments), seed=seed, calibration=earlier.chosen)


def carried(fit: Fit, votes: Any, arguments: Mapping[str, Any]) -> Composite:
    """The fit's model for new votes, with its posterior as the prior of all but the tasks and items."""
    table = votes if isinstance(votes, Votes) else type(fit.table)(votes)
    if table.kind != fit.table.kind:
        raise InputError(f"this fit is of {fit.table.kind}, so it cannot score {table.kind}")
    prefix = fit.composite.prefix(fit.name)
    lacking = {name.removeprefix(prefix) for name in fit.composite.unsaved if name.startswith(prefix)}
    if lacking := lacking - set(arguments):
        raise InputError(
            f"{listed(sorted(lacking))} could not be saved: pass it to cb.load to score new votes"
        )
    table = table.aligned(fit.table)
    known = {index: _known(table, fit.table, index) for index in table.indexes}
    kept = {
        name: _lined_up(name, value, fit.table, table, known)
        for name, value in fit.model.given_arguments().items()
        if name not in arguments
    }
    model = type(fit.model)(table, **kept | dict(arguments))
    vars(model).update({name: x for name in model.scale if (x := getattr(fit.model, name)) is not None})
    model.rings = model.rings.after(fit.model.rings, known["workers"])

    old_priors, own = fit.composite.priors_of(fit.name), dict(arguments.get("priors") or {})
    model.priors = {}
    with isolated():
        composite, stand_ins = adapted(Composite.alone(model, link="none"))
        parameters = stand_ins[""].survey.parameters if stand_ins else {}
        model.held = _held(fit, parameters, known)
        for site in find_sites(composite, 1000)[0].values():
            particular = {"tasks", "items"} & set(site.plates.values()) or site.name in model.particular
            if site.latent and not particular and site.name in fit.sites and site.name not in parameters:
                model.priors |= _posterior(fit, site, known)
            if site.name in old_priors and site.name not in model.priors | own:
                model.priors[site.name] = _same_prior(old_priors[site.name], site, known)
    model.priors |= own
    return Composite.alone(model, link="none")


def _held(fit: Fit, declared: Mapping[str, Parameter], known: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    """The fitted parameters that are not the table's own. A newcomer gets the mean of the old workers'."""
    held = {}
    for name in (declared.keys() & {*fit.sites}) - {*fit.model.particular}:
        value, shape = torch.tensor(fit.mode(name)), declared[name].initial.shape
        sizes = list(zip(value.shape, shape, strict=False))
        # An axis is an index's if it has that index's length in both tables.
        along = {
            index: sizes.index(both)
            for index in {"workers", "tasks", "items"} & known.keys()
            if (both := (len(getattr(fit.table, index)), len(known[index]))) in sizes
        }
        if (axis := along.get("workers")) is not None:
            rows = value.movedim(axis, 0)
            value = torch.cat([rows, rows.mean(0)[None]])[known["workers"]].movedim(0, axis)
        if value.shape == shape and set(along.values()) <= {axis}:
            held[name] = value
    return held


def _known(new: Votes, old: Votes, index: str) -> np.ndarray:
    """Each id's position in the old table, or -1."""
    ids = getattr(new, index)
    place = (
        locate(ids, getattr(old, index)) if len(ids) and len(getattr(old, index)) else np.full(len(ids), -1)
    )
    return np.where(new.anonymous, -1, place) if index == "workers" else place


def _lined_up(name: str, value: Any, old: Votes, new: Votes, known: Mapping[str, np.ndarray]) -> Any:
    """An argument for the new table. An array as long as one of the old table's indexes follows its ids."""
    if not (isinstance(value, list) or (isinstance(value, np.ndarray | Tensor) and value.ndim)):
        return value
    orders = [known[index] for index in old.indexes if len(getattr(old, index)) == len(value)]
    if len(value) == len(old):
        orders.append(np.arange(len(old)) if new.frame.equals(old.frame) else np.array([-1]))
    if not orders:
        return value
    if any((order < 0).any() or not np.array_equal(order, orders[0]) for order in orders):
        raise InputError(
            f"{name!r} has an entry for each of the old votes or ids, and cannot be matched to the new ones: "
            f"pass score(votes, {name}=...)"
        )
    return [value[k] for k in orders[0]] if isinstance(value, list) else value[orders[0]]


def _same_prior(prior: Distribution, site: Site, known: Mapping[str, np.ndarray]) -> Distribution:
    """A prior of the user's. One that differs by item or task follows their ids, as a normal."""
    shape, rows = prior.shape(), site.plates.get(0, "")
    if len(shape) < max(len(site.shape), 1) or shape[0] == 1:
        return prior
    if rows not in known:
        raise InputError(
            f"the prior of {site.name!r} cannot be matched to the new votes: pass score(votes, priors=...)"
        )
    if isinstance(prior, Carried):
        mean, variance = prior.loc, prior.scale**2
    elif isinstance(unwrapped(prior), Normal):
        mean, variance = prior.mean, prior.variance
    else:
        free = biject_to(site.support).inv(prior.sample((2000,)))
        mean, variance = free.mean(0), free.var(0)
    return Carried(*_by_id(mean.double(), variance.double(), known[rows]), site.support)


def _by_id(mean: Tensor, variance: Tensor, known: np.ndarray) -> tuple[Tensor, Tensor]:
    """Each new row's mean and standard deviation. A newcomer is like a random one of the old rows."""
    spread = torch.cat([variance, (mean.var(0, correction=0) + variance.mean(0))[None]]).sqrt()
    return torch.cat([mean, mean.mean(0)[None]])[known], spread[known]


def _posterior(fit: Fit, site: Site, known: Mapping[str, np.ndarray]) -> dict[str, "Carried"]:
    transform = biject_to(site.support)
    variance = transform.inv(torch.as_tensor(fit.draws(site.name), dtype=torch.float64)).var(0)
    mean, spread = transform.inv(torch.as_tensor(fit.mean(site.name))), variance.sqrt()
    if (rows := "workers" if site.name == "ability" else site.plates.get(0, "")) in known:
        mean, spread = _by_id(mean, variance, known[rows])
    if mean.shape != site.shape or not torch.isfinite(spread).all():
        return {}
    return {site.name: Carried(mean, spread.clamp(min=1e-3), site.support)}


class Carried(TransformedDistribution):  # type: ignore[misc]
    """Normal in a site's unconstrained coordinates."""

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

    def expand(self, batch_shape: tuple[int, ...], _instance: object = None) -> "Carried":
        return self

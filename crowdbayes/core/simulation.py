"""Running a model's program forwards."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from pyro.distributions import Categorical, Distribution, Unit
from pyro.poutine.messenger import Messenger
from pyro.poutine.util import site_is_subsample
from torch import Tensor

from crowdbayes.core.isolation import isolated
from crowdbayes.core.observed import as_observed, reading
from crowdbayes.core.parameters import Parameter, Supplied, site_name
from crowdbayes.core.tensors.batch import Batch
from crowdbayes.errors import InputError
from crowdbayes.seeds import checked_seed
from crowdbayes.tables.votes import Votes


@dataclass(frozen=True)
class Simulation:
    """Simulated votes by task, and the `truth` behind them by site, in the order of the tables' ids."""

    tables: dict[str, Votes]
    truth: dict[str, np.ndarray] = field(repr=False)

    @property
    def table(self) -> Votes:
        """The votes of a model that has one task."""
        (table,) = self.tables.values()
        return table


def simulate(
    program: Callable[[], None], tasks: Mapping[str, Any], seed: int, given: Mapping[str, Any]
) -> Simulation:
    given = dict(given.items())
    sizes = {f"{name}.ability": task.table.n_workers for name, task in tasks.items() if task.has_ability}
    with isolated(checked_seed(seed)), torch.no_grad():
        run = _Forwards(given, sizes).through(program)
        # A fit's draw has these too, for a program that leaves its discrete sites to be summed out.
        derived = {f"{name}.{task.table.outcome[0]}_logits".lstrip(".") for name, task in tasks.items()}
        if unknown := set(given) - {*run.truth, *sizes, *derived}:
            raise InputError(f"no site is called {min(unknown)!r}: the sites are {', '.join(run.truth)}")
        tables = {name: _table(task, name, run) for name, task in tasks.items()}
    return Simulation(tables, {name: value.numpy() for name, value in run.truth.items()})


def _table(task: Any, name: str, run: "_Forwards") -> Votes:
    """An answer of several columns is a site named after each, or one site with the columns last."""
    table, sites = task.table, run.observed[name]
    own_way = task.with_outcome.__qualname__ != "TaskModel.with_outcome"
    named = sites.keys() >= set(table.outcome)
    for site in list(sites)[::-1]:
        columns: list[Any] = []
        for k, column in enumerate(table.outcome):
            part = (..., k) if table.outcome[1:] and not named else ...
            place = _Place(column if named else site, part)
            if part is ... or sites[site]["value"].shape[1:] == (len(table.outcome),):
                drawn = sites[place.site]["drawn"][part].numpy()
                columns.append(drawn if own_way else _on_own_scale(task, column, place, drawn, run, name))
        if columns and all(column is not None for column in columns):
            drawn = np.stack(columns, -1) if columns[1:] else columns[0]
            simulated: Votes = task.with_outcome(torch.as_tensor(drawn))
            return simulated
    raise InputError(
        f"{type(task).__name__} cannot simulate: observe {', '.join(table.outcome)} as the table has it or "
        "shifted and stretched, at one site or at sites named after the columns, or write with_outcome(drawn)"
    )


class _Place(NamedTuple):
    """Where a program observes one column of the answers."""

    site: str
    part: Any


def _on_own_scale(
    task: Any, column: str, place: _Place, drawn: np.ndarray, run: "_Forwards", name: str
) -> np.ndarray | None:
    """The answers for which the program would observe what was `drawn`."""
    own, prefix = getattr(task.table, column), f"{name}." if name else ""
    observed, counted = (array[place.part] for array in as_observed(run.observed[name][place.site]))
    known = {site.removeprefix(prefix): x for site, x in run.truth.items() if site.startswith(prefix)}

    def slopes() -> np.ndarray:
        """By vote, how far the observed number moves with the answer."""
        step = (1 + torch.rand(own.shape)).numpy()
        moved = task.on(Batch(task.table.replace(**{column: own + step})))
        probe = _Forwards(known, {}).through(lambda: moved.program(torch.ones(task.table.n_workers)))
        return np.asarray((probe.observed[None][place.site]["value"][place.part].numpy() - observed) / step)

    # A shift may differ by vote, and a table of placeholders shows none: so watch the program make it.
    if own.dtype.kind == "f" and observed.shape == own.shape and not task.is_built_in():
        with suppress(RuntimeError, ValueError, IndexError):  # the program takes no such answers
            if (slope := slopes()).all() and np.allclose(slope, slopes(), rtol=1e-9, atol=0):
                slope = np.where(np.isclose(slope, slope.round(6), rtol=1e-9, atol=0), slope.round(6), slope)
                return np.asarray(drawn / slope + (own - observed / slope))
    found = reading(observed, counted, task.table, column)
    return found.answers(drawn) if found else None


class _Forwards(Messenger):  # type: ignore[misc]
    """Draws the observed sites too. A distribution that sums a latent out reports it as its `truth`.

    `sizes` has the number of workers under each name that `given` may use for one task's abilities.
    """

    def __init__(self, given: Mapping[str, Any], sizes: Mapping[str, int]) -> None:
        super().__init__()
        self.given, self.sizes = given, sizes
        self.truth: dict[str, Tensor] = {}
        self.observed: dict[str | None, dict[str, dict[str, Any]]] = defaultdict(dict)

    def through(self, program: Callable[[], None]) -> Self:
        with Supplied(self._parameter), self:
            program()
        return self

    def _parameter(self, message: Mapping[str, Any]) -> Tensor:
        if (name := message["infer"].get("prefix", "") + site_name(message)) not in self.truth:
            initial = Parameter.of(message).initial
            self.truth[name] = self._given(name, initial.shape) if name in self.given else initial
        return self.truth[name]

    def _pyro_sample(self, site: dict[str, Any]) -> None:
        if site_is_subsample(site):
            return
        name, prior, notes = site["name"], site["fn"], site["infer"]
        if isinstance(prior, Unit):
            if "task" in notes and notes["task"] is None and not self._has_abilities():
                raise InputError(
                    "this link is a penalty and cannot draw abilities: pass given={'ability': ...}"
                )
        elif site["is_observed"] and not notes.get("_deterministic"):
            self.observed[notes.get("task")][notes.get("local_name", name)] = site | {"drawn": prior()}
            if hasattr(prior, "truth"):
                self.truth[notes.get("prefix", "") + "truth"] = prior.truth
        else:
            value = site["value"] if site["is_observed"] else self._latent(name, prior)
            self.truth[name] = site["value"] = self._with_tasks_own(value) if name == "ability" else value

    def _has_abilities(self) -> bool:
        return "ability" in self.given or self.given.keys() >= self.sizes.keys()

    def _with_tasks_own(self, ability: Tensor) -> Tensor:
        if self.given.keys().isdisjoint(self.sizes):
            return ability
        parts = zip(self.sizes, ability.split([*self.sizes.values()]), strict=True)
        return torch.cat([self._given(name, x.shape) if name in self.given else x for name, x in parts])

    def _latent(self, name: str, prior: Distribution) -> Tensor:
        if name not in self.given:
            drawn: Tensor = prior()
            return (drawn if prior.support.is_discrete else drawn.double()).expand(prior.shape())
        if not prior.support.is_discrete:
            return self._given(name, prior.shape())
        if prior.has_enumerate_support:
            states = prior.enumerate_support(expand=False).reshape(-1, *prior.event_shape)
            value = torch.tensor(np.asarray(self.given[name], dtype=float))
            # A fit gives the states' probabilities.
            if value.numel() == prior.batch_shape.numel() * len(states) and not prior.event_shape:
                chosen: Tensor = states[Categorical(value.view(*prior.batch_shape, -1))()]
                return chosen
        return self._given(name, prior.shape()).to(prior().dtype)

    def _given(self, name: str, shape: torch.Size) -> Tensor:
        try:
            value = torch.tensor(np.asarray(self.given[name], dtype=float))
            unplated = value.shape == tuple(size for size in shape if size > 1)
            return value.view(shape) if unplated else value.expand(shape)
        except (RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"given[{name!r}] must be numbers that fit the shape {tuple(shape)}") from error

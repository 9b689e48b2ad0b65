"""Running a model's program forwards."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from pyro.distributions import Unit
from pyro.poutine.messenger import Messenger
from pyro.poutine.util import site_is_subsample
from torch import Tensor

from crowdbayes.core.isolation import isolated
from crowdbayes.errors import InputError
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
    with isolated(seed), torch.no_grad(), _Forwards(given) as run:
        program()
    if unknown := set(given) - set(run.truth):
        raise InputError(f"no site is called {sorted(unknown)[0]!r}: the sites are {', '.join(run.truth)}")
    tables = {
        name: task._simulated(*(_outcome(sites[name], task.table) for sites in (run.observed, run.outcomes)))
        for name, task in tasks.items()
    }
    return Simulation(tables, {name: value.numpy() for name, value in run.truth.items()})


def _outcome(sites: Mapping[str, Tensor], table: Votes) -> Tensor | None:
    """An answer of several columns is a site named after each, or one site with the columns last."""
    if sites.keys() >= set(table.outcome):
        return (
            torch.stack([sites[column].double() for column in table.outcome], -1)
            if table.outcome[1:]
            else sites[table.outcome[0]]
        )
    last = list(sites.values())[-1] if sites else None
    return last if last is None or not table.outcome[1:] or last.shape[1:] == (len(table.outcome),) else None


class _Forwards(Messenger):  # type: ignore[misc]
    """Draws the observed sites too. A distribution that sums a latent out reports it as its `truth`."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        super().__init__()
        self.given = given
        self.truth: dict[str, Tensor] = {}
        self.outcomes: dict[str, dict[str, Tensor]] = defaultdict(dict)
        self.observed: dict[str, dict[str, Tensor]] = defaultdict(dict)

    def _pyro_sample(self, site: dict[str, Any]) -> None:
        if site_is_subsample(site):
            return
        name, prior, task = site["name"], site["fn"], site["infer"].get("task")
        if isinstance(prior, Unit):
            if task is None and "ability" not in self.given:
                raise InputError(
                    "this link is a penalty and cannot draw abilities: pass given={'ability': ...}"
                )
        elif site["infer"].get("_deterministic"):
            self.truth[name] = site["value"]
        elif site["is_observed"]:
            self.observed[task][site["infer"]["local_name"]] = site["value"]
            self.outcomes[task][site["infer"]["local_name"]] = prior()
            if hasattr(prior, "truth"):
                self.truth[site["infer"]["prefix"] + "truth"] = prior.truth
        else:
            value = torch.tensor(np.asarray(self.given[name], dtype=float)) if name in self.given else prior()
            self.truth[name] = site["value"] = value.double().expand(prior.shape())

"""The log likelihood of each vote or task at each draw, as ArviZ takes it."""

import warnings
from collections.abc import Mapping
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crowdbayes.core.results.checking.checker import Checker
from crowdbayes.core.results.checking.replay import Draw, visit_some
from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed

if TYPE_CHECKING:
    import xarray

MOST_NUMBERS = 500_000_000


def log_likelihood(checkers: Mapping[str, Checker], by: str) -> "xarray.Dataset":
    """The tasks of a composite lie end to end, and the coordinate "table" has their names."""
    if by not in ("vote", "task"):
        raise InputError(f"a log likelihood is by 'vote' or by 'task', not by {by!r}")
    if by == "task" and (bare := [x.table.kind for x in checkers.values() if "task" not in x.table.per_vote]):
        raise InputError(f"{bare[0]} have no tasks: use by='vote', and sum over any of its coordinates")
    for checker in checkers.values():
        checker.replay.require_every_vote()
    _warn_of_parameters(checkers)
    ids = coordinates(checkers, by)
    posterior, size = next(iter(checkers.values())).replay.posterior, len(ids[by][1])
    if posterior.n_draws * size > MOST_NUMBERS:
        raise InputError(
            f"{posterior.n_draws:,} draws of {size:,} {by}s are past the limit of {MOST_NUMBERS:,} numbers: "
            "fit with fewer draws, or use cb.compare_models"
        )
    values, rows = np.empty((posterior.n_draws, size)), count()

    def keep(draw: Draw) -> None:
        replays = (checker.replay for checker in checkers.values())
        np.concatenate(
            [x.by_vote(draw) if by == "vote" else x.by_task(draw) for x in replays], out=values[next(rows)]
        )

    posterior.visit(keep)
    values += np.concatenate(
        [
            x.log_units() if by == "vote" else np.bincount(x.table.task, x.log_units(), x.table.n_tasks)
            for x in checkers.values()
        ]
    )
    return _by_chain(values, posterior.chains, by, ids)


def _warn_of_parameters(checkers: Mapping[str, Checker]) -> None:
    sites = (site for checker in checkers.values() for site in checker.replay.sites.values())
    if names := [site.name for site in sites if site.parameter]:
        warnings.warn(
            f"the parameters {listed(names)} were fitted to every vote and have no posterior, so az.loo and "
            "az.waic flatter this model: use cb.compare_models, or give them priors",
            stacklevel=4,
        )


def coordinates(checkers: Mapping[str, Checker], by: str) -> dict[str, Any]:
    """Along the dimension `by`: the ids of each task, or those of each vote's worker and question."""
    frames = {
        name: pd.DataFrame({"task": checker.table.tasks}) if by == "task" else _ids(checker.table)
        for name, checker in checkers.items()
    }
    if len(frames) == 1:
        (frame,) = frames.values()
    else:
        frame = pd.concat({name: own.astype(str) for name, own in frames.items()}, names=["table"])
        frame = frame.fillna("").reset_index("table")
        if by == "task":
            frame["task"] = frame["table"] + "." + frame["task"]
    return {by: (by, np.arange(len(frame)))} | {name: (by, frame[name].to_numpy()) for name in frame}


def _ids(table: Any) -> pd.DataFrame:
    named = (name for name, column in table.per_vote.items() if column.ids and not column.container)
    return pd.DataFrame(
        {
            name: pd.Series(ids).reindex(getattr(table, name)).to_numpy()
            for name in named
            if name not in (*table.outcome, "vote") and len(ids := getattr(table, table.per_vote[name].ids))
        }
    )


def replicates(checkers: Mapping[str, Checker]) -> dict[str, "xarray.Dataset"]:
    """The answers, and a replicate of them for each draw, as ArviZ names its groups."""
    import xarray

    checker, *others = checkers.values()
    column, *more = checker.table.outcome
    if others or more or checker.table.per_vote[column].container:
        raise InputError(
            "ArviZ's replicates need one table, as in fit[name], whose answer is one number or id"
        )
    posterior, ids, drawn = checker.replay.posterior, coordinates(checkers, "vote"), list[np.ndarray]()
    visit_some(
        posterior,
        posterior.n_draws,
        lambda draw: drawn.append(getattr(checker.replicate(draw, len(drawn)), column)),
    )
    observed = xarray.Dataset({"votes": ("vote", getattr(checker.table, column))}, ids)
    return {
        "observed_data": observed,
        "posterior_predictive": _by_chain(np.stack(drawn), posterior.chains, "vote", ids),
    }


def _by_chain(values: np.ndarray, chains: int, by: str, ids: Mapping[str, Any]) -> "xarray.Dataset":
    import xarray

    places = {"chain": range(chains), "draw": range(len(values) // chains)}
    return xarray.Dataset(
        {"votes": (("chain", "draw", by), values.reshape(chains, -1, values.shape[1]))}, places | dict(ids)
    )

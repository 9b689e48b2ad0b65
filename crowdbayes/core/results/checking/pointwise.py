"""The log likelihood of each vote or task at each draw, as ArviZ takes it."""

from collections.abc import Mapping
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crowdbayes.core.results.checking.checker import Checker
from crowdbayes.core.results.checking.replay import Draw
from crowdbayes.errors import InputError

if TYPE_CHECKING:
    import xarray

MOST_NUMBERS = 500_000_000


def log_likelihood(checkers: Mapping[str, Checker], by: str) -> "xarray.Dataset":
    """The tasks of a composite lie end to end, and the coordinate "table" has their names."""
    import xarray

    if by not in ("vote", "task"):
        raise InputError(f"a log likelihood is by 'vote' or by 'task', not by {by!r}")
    if by == "task" and (bare := [x.table.kind for x in checkers.values() if "task" not in x.table.per_vote]):
        raise InputError(f"{bare[0]} have no tasks: use by='vote', and sum over any of its coordinates")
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
    by_chain = values.reshape(posterior.chains, -1, size)
    places = {"chain": range(len(by_chain)), "draw": range(by_chain.shape[1])}
    return xarray.Dataset({"votes": (("chain", "draw", by), by_chain)}, places | ids)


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

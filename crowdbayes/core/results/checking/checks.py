"""Posterior predictive checks: each statistic of the votes against its values in replicated tables."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.core.results.checking.checker import Checker
from crowdbayes.core.results.checking.replay import Draw, visit_some
from crowdbayes.core.results.checking.statistics import FEWEST, Check, Crowd
from crowdbayes.errors import InputError
from crowdbayes.seeds import checked_seed

ALARM = 0.01
#: Of Anscombe's arcsine transform, for a share of the fewest votes that a check looks at.
REACH = FEWEST / (FEWEST + 3 / 4)
COLUMNS = dict.fromkeys(["observed", "expected", "low", "high", "p"], float) | {"alarm": bool, "where": str}


def check(
    checkers: Sequence[Checker], own: Mapping[str, Callable[[Any], Any]], draws: int, seed: int
) -> list[pd.DataFrame]:
    """A table for each of one posterior's tasks."""
    if not isinstance(draws, int) or (draws + 1) * ALARM < 1:
        raise InputError(
            f"a check needs at least {round(1 / ALARM) - 1} draws to raise an alarm, not {draws!r}"
        )
    if not isinstance(own, Mapping) or not all(map(callable, own.values())):
        raise InputError('statistics are functions of a table, by name, as in {"ties": lambda votes: ...}')
    crowds = [Crowd(checker.table) for checker in checkers]
    checks = [
        [*checker.checks(crowd), *(_users(*named, crowd) for named in own.items())]
        for checker, crowd in zip(checkers, crowds, strict=True)
    ]
    values = [[[x.measure(crowd)] for x in listed] for listed, crowd in zip(checks, crowds, strict=True)]
    seeds = count(np.random.default_rng(checked_seed(seed)).integers(2**31).item())

    def replicate(draw: Draw) -> None:
        for checker, observed, listed, measured in zip(checkers, crowds, checks, values, strict=True):
            crowd = Crowd(checker.replicate(draw, next(seeds)), observed)
            for one, kept in zip(listed, measured, strict=True):
                kept.append(one.measure(crowd))

    visit_some(checkers[0].replay.posterior, draws, replicate)
    return [_table(listed, measured) for listed, measured in zip(checks, values, strict=True)]


def _table(checks: list[Check], measured: list[list[Any]]) -> pd.DataFrame:
    names = pd.Index([one.name for one in checks], name="check")
    return pd.DataFrame(map(_verdict, checks, measured), names, list(COLUMNS)).astype(COLUMNS)


def _users(name: str, statistic: Callable[[Any], Any], observed: Crowd) -> Check:
    first = statistic(observed.table)
    if isinstance(first, pd.Series):
        names = [str(entry) for entry in first.index]
        return Check(name, lambda crowd: statistic(crowd.table).reindex(first.index), names)
    if np.ndim(first) or not isinstance(first, int | float | np.number | np.bool_):
        raise InputError(
            f"the statistic {name!r} must give a number or a Series, not a {type(first).__name__}"
        )
    return Check(name, lambda crowd: statistic(crowd.table))


def _verdict(check: Check, measured: list[Any]) -> list[Any]:
    """The entry that is furthest out, against the furthest out of each replicate.

    The observed table comes first, and is treated as one more replicate, which makes `p` a fair rank.
    """
    values = np.ma.masked_invalid(np.array(measured, float).reshape(len(measured), -1))
    # On this scale a share scatters alike, near an end or not.
    is_share = bool((abs(values.compressed() - 0.5) <= 0.5).all())
    even = np.ma.arcsin(REACH * (2 * values - 1)) if is_share else values
    centre, spread = even.mean(0).filled(np.nan), even.std(0).filled(0)
    distance = ((even - centre) / (spread + 1e-12)).filled(0).round(6) * (spread > 1e-9)
    distance = distance if check.only_high else abs(distance)
    entry, furthest = distance[0].argmax(), distance.max(1)
    p = float(np.mean(furthest >= furthest[0]))
    # To the end of what rounds to it, so that a value on the edge is inside.
    reach = (np.sort(furthest)[-1 - int(ALARM * len(furthest))] + 5e-7) * spread[entry]
    ends = centre[entry] + np.array([-np.inf if check.only_high else -reach, reach])
    low, high = ((np.sin(ends.clip(-np.pi / 2, np.pi / 2)) / REACH + 1) / 2).clip(0, 1) if is_share else ends
    observed, expected = (x.filled(np.nan)[entry] for x in (values[0], values[1:].mean(0)))
    return [observed, expected, low, high, p, p <= ALARM, check.entries[entry]]

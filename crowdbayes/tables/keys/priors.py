"""A key's `prior` column: how common each candidate is."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.ids import Floats, Mask
from crowdbayes.tables.keys.cells import Cells, Form, first
from crowdbayes.tables.spelling import brief, listed
from crowdbayes.tables.synonyms import plain

_PRIOR = re.compile("priors?(prob|probability|weight|count|percent|percentage)?s?")
_COMMONNESS = re.compile("freq|share|abundan|prevalen|proportion|common|baserate")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")


def is_prior(name: Hashable) -> bool:
    return bool(_PRIOR.fullmatch(plain(name)))


def split_prior(frame: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, Floats | None]:
    """The other columns, and the priors. Probabilities are kept, and counts or weights become shares."""
    named = np.array([is_prior(name) for name in frame.columns.tolist()], bool)
    if not named.any():
        return frame, None
    if named.sum() > 1:
        raise InputError(f"the key has several columns of priors: {listed(frame.columns[named])}")
    cells = Cells.of(frame.loc[:, named])
    name, value = cells.frame.columns[0], cells.value
    given = ~np.isin(cells.form, (Form.BLANK, Form.UNKNOWN))
    percent = cells.frame.map(lambda cell: str(cell).endswith("%")).to_numpy(bool)
    if np.isin(value[given], (0, 1)).all() and given.any() and not percent.any():
        notes.append(f"Read {brief(name)} as a question, since it holds only yes and no.")
        return frame, None
    _check(cells, given, percent)
    if not given.any():
        notes.append(f"Left out {brief(name)}, which gives no priors.")
        return frame.loc[:, ~named], None

    prior = np.where(given, value, np.median(value[given]))[:, 0]
    if re.search("%|percent", str(name), re.IGNORECASE) and not percent.any():
        prior = prior / 100
    scaled = prior.max() > 1
    notes.append(f"Took the priors from {brief(name)}{', as shares of their total' * bool(scaled)}.")
    if not given.all():
        notes.append(f"Gave the median prior to {listed(frame.index[~given[:, 0]], 5)}, for want of one.")
    if not prior.all():
        notes.append(f"A prior of 0 rules out {listed(frame.index[prior == 0], 5)}, whatever the answers.")
    return frame.loc[:, ~named], prior / prior.sum() if scaled else prior


def suggest_prior(cells: Cells, asked: Mask, notes: list[str]) -> None:
    """Point out a question whose cells sum to 1. Among several such, only its name can set one apart."""
    whole = asked & np.isclose(cells.value.sum(axis=0), 1, atol=0.05)
    shares = cells.columns(whole)
    numbers = (shares.form == Form.VALUE) & (shares.value > 0) & (shares.value < 1)
    names = shares.frame.columns[numbers.all(axis=0)].tolist()
    for name in names:
        if len(names) == 1 or _COMMONNESS.search(plain(name)):
            notes.append(
                f"Read {brief(name)} as a question, though it sums to about 1. If it says how common each "
                "candidate is, name it `prior`."
            )


def _check(cells: Cells, given: Mask, percent: Mask) -> None:
    value = cells.value
    grouped = cells.frame.map(
        lambda cell: bool(isinstance(cell, str) and _THOUSANDS.fullmatch(cell))
    ).to_numpy(bool)
    others = value[np.isfinite(value) & ~grouped]
    # Beside whole numbers, 1.200 may be over a thousand.
    if grouped.any() and (np.isnan(value[grouped]).any() or (others.any() and not (others % 1).any())):
        raise cells.complaint(*first(grouped), "may have a thousands separator: write it as 1234 or 1.23")
    if (bad := given & ~((cells.form == Form.VALUE) & (value >= 0) & np.isfinite(value))).any():
        raise cells.complaint(*first(bad), "is not a count, a weight or a percentage")
    if percent.any() and (bare := given & ~percent & (value > 0)).any():
        raise cells.complaint(*first(bare), "has no % sign, and other priors do")

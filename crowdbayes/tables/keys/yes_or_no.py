"""Columns of yes and no: what their empty and unknown cells mean."""

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.ids import Mask
from crowdbayes.tables.keys.cells import LEAST_GUESS, Cells, Form, first
from crowdbayes.tables.keys.crosses import read_crosses
from crowdbayes.tables.spelling import count, listed, some

NO_VALUE = "is not a probability from 0 to 1, a percentage, yes, no, ? or a word such as sometimes"
IF_CATEGORIES = "; if the column holds categories, mark it in a `one of` row"


def chances_of_yes(cells: Cells, notes: list[str]) -> pd.DataFrame:
    """P(yes) for each cell. An unknown one gets the share of its column's known cells."""
    cells = read_crosses(cells, notes)
    value, blank, unknown = cells.value, cells.form == Form.BLANK, cells.form == Form.UNKNOWN
    if (bad := ~(((value >= 0) & (value <= 1)) | blank | unknown)).any():
        raise cells.complaint(*first(bad), NO_VALUE + IF_CATEGORIES)
    if (worded := cells.form == Form.FREQUENCY).any():
        _note_frequencies(cells, worded, notes)
    if blank.any():
        no = blank & _blank_is_no(cells, blank)
        value, unknown = np.where(no, 0.0, value), unknown | (blank & ~no)
        if no.any():
            notes.append(f"Read {count(int(no.sum()), 'empty cell')} as no; write ? for what is not known.")
    if unknown.any():
        known = (~unknown).sum(axis=0)
        share = np.divide(np.nansum(value, axis=0), known, out=np.full(len(known), 0.5), where=known > 0)
        value = np.where(unknown, share.clip(LEAST_GUESS, 1 - LEAST_GUESS), value)
        note_unknown(cells, unknown, notes)
    return pd.DataFrame(value, cells.frame.index, cells.frame.columns, copy=False)


def check_rows(cells: Cells, notes: list[str]) -> None:
    """A name with nothing beside it is more often a heading or a footnote than a candidate."""
    empty = (cells.form == Form.BLANK).all(axis=1)
    if cells.form.shape[1] < 2 or not empty.any():
        return
    names = listed(cells.frame.index[empty], 5)
    if ((cells.value == 0) | (cells.form == Form.TEXT)).any():
        raise InputError(
            f"no cell is filled in for {names}: delete a heading, or write ? for what is not known"
        )
    notes.append(f"No cell is filled in for {names}: delete the row if it is no candidate.")


def note_unknown(cells: Cells, unknown: Mask, notes: list[str]) -> None:
    empty = int((unknown & (cells.form == Form.BLANK)).sum())
    notes.append(
        f"Read {count(int(unknown.sum()), 'cell')} as unknown{f' ({empty:,} empty)' * bool(empty)}, first at"
        f" {cells.name(*first(unknown))}. Each is filled in from the known cells of its column."
    )


def _blank_is_no(cells: Cells, blank: Mask) -> Mask:
    """By column. Someone who never writes a no, or who ticks a column, leaves a blank for it."""
    no = cells.value == 0
    silent = ~no.any(axis=0)
    if silent.all():
        return np.asarray(silent)
    ticked = silent & (cells.form == Form.TICK).any(axis=0)
    doubtful = blank & silent & ~ticked & ~blank.all(axis=0)
    if doubtful.sum() > no.sum():  # more likely a stray no, in a key whose blanks are noes
        reason = f"could mean no or unknown, since no is written at {cells.name(*first(no))}"
        raise cells.complaint(*first(doubtful), f"{reason}: fill the empty cells with no or ?")
    return np.asarray(ticked)


def _note_frequencies(cells: Cells, worded: Mask, notes: list[str]) -> None:
    places = np.flatnonzero(worded.any(axis=0))
    typed = cells.frame.iloc[:, places].to_numpy()[worded[:, places]]
    shares = {str(word).casefold(): share for word, share in zip(typed, cells.value[worded], strict=True)}
    read = some([f"{word!r} as {share:g}" for word, share in shares.items()])
    notes.append(f"Read {read}: the share of a candidate's items that have the trait.")

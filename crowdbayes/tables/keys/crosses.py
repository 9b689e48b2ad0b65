"""What a cross means: some people tick with one, and others write it for no."""

import numpy as np

from crowdbayes.tables.keys.cells import NO_MARKS, Cells, Form, first
from crowdbayes.tables.spelling import count

EITHER = "could mean yes or no"
ADVICE = "write yes or no in place of the crosses"


def read_crosses(cells: Cells, notes: list[str]) -> Cells:
    """An x has one meaning in a key: no where it stands beside yeses, a tick beside noes or blanks alone."""
    cross = cells.form == Form.CROSS
    if not cross.any():
        _check_some_yes(cells)
        return cells
    yes, no, blank = (
        mask.any(axis=0) for mask in ((cells.value == 1) & ~cross, cells.value == 0, cells.form == Form.BLANK)
    )
    as_no, as_tick = cross & yes, cross & (no | (blank & ~yes))
    if (both := as_no & as_tick).any():
        raise cells.complaint(*first(both), f"{EITHER}, since its column has both: {ADVICE}")
    if as_no.any() and as_tick.any():
        reason = f"{EITHER}, since it stands beside a yes at {cells.name(*first(as_no))}"
        raise cells.complaint(*first(as_tick), f"{reason}: {ADVICE}")
    if as_tick.any() or not (as_no.any() or (cells.form == Form.TICK).any()):
        return Cells(cells.frame, cells.value, np.where(cross, np.int8(Form.TICK), cells.form))
    marked = f"{count(int(cross.sum()), 'cell')} marked {cells.typed(*first(cross))}"
    notes.append(f"Read {marked} as no, since the key has ticks or yeses for yes.")
    return Cells(
        cells.frame, np.where(cross, 0, cells.value), np.where(cross, np.int8(Form.VALUE), cells.form)
    )


def _check_some_yes(cells: Cells) -> None:
    """A heavy cross is a no, but in a key with no yes it may be the mark."""
    if not (cells.value > 0).any() and (cross := cells.frame.isin(list(NO_MARKS)).to_numpy(bool)).any():
        raise cells.complaint(*first(cross), f"{EITHER}, since no cell says yes: {ADVICE}")

"""Spreadsheets with a row an item and a column a worker, or the other way round."""

import numpy as np
import pandas as pd

from crowdbayes.reading.drafts import Draft
from crowdbayes.tables.columns import Columns, find
from crowdbayes.tables.ids import Coded, Mask, distinct, encode
from crowdbayes.tables.spelling import NOT_AVAILABLE, as_numbers, count, fold, listed
from crowdbayes.tables.synonyms import SYNONYMS, TRUTH_NAMES, plain, words

# Columns that share the workers' values, but are worked out from them or known beforehand.
_NOT_WORKERS = {
    *words(
        "majority majorityvote consensus final finallabel mean average median mode total sum count agreement"
    ),
    *words("label notes note comment comments"),
    *TRUTH_NAMES,
    *SYNONYMS["task"],
}


def melt(frame: pd.DataFrame, columns: Columns) -> Draft | None:
    """The votes in a wide table, or None if this is not one."""
    found = find(frame.columns, ["task", "worker", "label", "gold"], columns)
    if (
        not found.keys() & {"task", "worker"}
        and frame.index.dtype.kind not in "iu"
        and frame.index.nlevels == 1
    ):
        return melt(frame.reset_index(names="task"), columns)
    if (
        frame.shape[1] < 3
        or frame.empty
        or "label" in columns
        or ("worker" in found and found.keys() & {"task", "label"})
    ):
        return None
    down, across = ("worker", "task") if "worker" in found else ("task", "worker")
    names = list(frame.columns)
    key = names.index(found[down]) if down in found else 0
    rows = encode(frame.iloc[:, key])
    if len(rows.ids) < 0.9 * (rows.codes >= 0).sum() or (
        down not in found and np.nansum(as_numbers(rows.ids) % 1)
    ):
        return None
    others = [j for j, name in enumerate(names) if j != key and name != found.get("gold")]
    places = [j for j in others if plain(names[j]) not in _NOT_WORKERS and names[j] != ""]
    if len(places) < 2:
        return None
    cells = distinct(pd.concat([frame.iloc[:, j] for j in places], ignore_index=True).rename("votes"))
    spelled = pd.Index(fold(cells.ids), dtype=object)
    filled = np.flatnonzero(cells.mapped(~spelled.isin(["", *NOT_AVAILABLE]), False))
    column, row = np.divmod(filled, len(frame))
    voting = _voting(
        Coded(pd.factorize(spelled)[0][cells.codes[filled]], spelled.unique()), column, len(places)
    )
    if voting.sum() < 2:
        return None
    notes = [f"Read a wide table: a row for each {down}, and columns for {count(voting.sum(), across)}."]
    if absent := int(cells.mapped(spelled.isin(NOT_AVAILABLE), False).sum()):
        notes.append(f"Took {count(absent, 'cell')} marked NA as no vote.")
    if unused := sorted(set(others) - set(np.array(places)[voting])):
        notes.append(f"Left out columns that are not votes: {listed([names[j] for j in unused])}.")
    keep = voting[column]
    long = {
        down: frame.iloc[:, key].array.take(row[keep]),
        across: pd.Index([names[j] for j in places])[column[keep]],
        "label": cells.ids[cells.codes[filled[keep]]],
    }
    if "gold" in found and down == "task":
        long["gold"] = frame[found["gold"]].array.take(row[keep])
    return Draft(pd.DataFrame(long, frame.index[row[keep]]), notes=notes)


def _voting(cells: Coded, column: np.ndarray, n_columns: int) -> Mask:
    """The columns that draw on the same values as others do, as a column of text or times does not."""
    pairs = pd.DataFrame({"column": column, "value": cells.codes}).drop_duplicates()
    voting = np.zeros(n_columns, bool)
    voting[pairs.column[pairs.value.duplicated(keep=False)]] = True
    number = pd.Series(as_numbers(cells.ids)[cells.codes])
    span = number.groupby(column).agg(["min", "median", "max", "count", "size"]).query("count == size")
    if len(span) > 1:
        low, high = span["min"].median(), span["max"].median()
        slack = max(high - low, 1) if len(number) >= 5 * n_columns else np.inf
        voting[span.index] = span["median"].between(low - slack, high + slack)
    return voting

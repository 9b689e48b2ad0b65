"""A round as it comes back from a spreadsheet or a platform: its columns, and what each row says."""

import hashlib
import re
from collections import Counter
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from crowdbayes.collection.intake import ROUND_COLUMNS
from crowdbayes.collection.record.names import ANONYMOUS, Id, as_id, as_ticket
from crowdbayes.collection.record.record import Record
from crowdbayes.errors import InputError
from crowdbayes.reading import exports
from crowdbayes.reading.exports import label_studio, label_studio_flat
from crowdbayes.reading.selectors import bare
from crowdbayes.tables.columns import Columns, find, select
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.synonyms import plain
from crowdbayes.tables.writing import unescape

_PLATFORM_PREFIX = re.compile(r"^(input|answer|output|assignment)[.:]", re.IGNORECASE)
_LOST = "A CSV export loses a control that is named like a column of the round: export as JSON"
_ROLES = ["task", "question", "answer", "worker", "ticket"]


class Row(NamedTuple):
    """Its question and answer are as the record stores them."""

    number: Any
    item: int
    question: str
    answer: str | None
    worker: Id | None
    ticket: Id | None
    alias: str
    """A name for a row with no worker, which a second reading of the same table repeats."""
    blank: bool
    rejected: bool


def rows_of(record: Record, frame: pd.DataFrame, columns: Columns | None) -> list[Row]:
    """Every row that is not empty. One that makes no sense is an error that names it."""
    table = _tidy(record, frame, dict(columns or {}))
    spelled = {question: str(known.name).strip().casefold() for question, known in record.questions.items()}
    uses = Counter(spelled.values())
    any_case = {word: question for question, word in spelled.items() if uses[word] == 1}
    digest = hashlib.sha256(table[_ROLES].to_csv(index=False).encode()).hexdigest()[:8]
    rows, seen = [], Counter[Id]()
    for number, task, name, said, worker, stub, rejected in table.itertuples():
        if not task and not said:
            continue
        ticket = as_ticket(stub)
        try:
            item, question = record.item(task), any_case.get(name.casefold()) or record.question(name)
            answer = record.answer(question, said) if said else None
            _check_ticket(record, ticket, item, question)
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
        seen[origin := digest if ticket is None else ticket] += 1
        alias, worker = (
            f"{ANONYMOUS}{origin}-{seen[origin]}",
            None if worker == "" else as_id(worker, "worker"),
        )
        rows.append(Row(number, item, question, answer, worker, ticket, alias, not said, rejected))
    return rows


def _check_ticket(record: Record, ticket: Id | None, item: int, question: str) -> None:
    issued = record.store.run("SELECT item, question FROM tickets WHERE ticket = ?", (ticket,)).fetchone()
    if issued not in (None, (item, question)):
        if issued[0] not in range(len(record.items)) or issued[1] not in record.questions:
            raise record.store.damaged(f"ticket {ticket} does not fit its items and network")
        raise InputError(
            f"ticket {ticket} was for {record.questions[issued[1]].name!r} on item "
            f"{record.items[issued[0]][0]!r}. Put the row right, or drop the ticket column if the table "
            "is from another campaign."
        )


def _tidy(record: Record, frame: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """The roles as text, and whether each row was rejected, which makes its answer blank."""
    from_studio = label_studio.matches(frame) or label_studio_flat.matches(frame)
    frame = _from_label_studio(frame) if from_studio else _without_prefixes(frame, columns)
    named = {plain(name): name for name in frame.columns}
    if (
        "worker" in named
        and (other := find(frame.columns.drop(named["worker"]), ["worker"]))
        and not _text(frame[named["worker"]]).any()
    ):
        columns = other | columns
    if not {"answer", "label"} & columns.keys():
        columns |= _answers_elsewhere(record, frame, columns, from_studio)
    given = select(frame, "question task answer", columns, optional="worker")
    if "ticket" in named:
        given["ticket"] = frame[named["ticket"]]
    table = pd.DataFrame({role: _text(given[role]) if role in given else "" for role in _ROLES}, dtype=object)
    if "worker" in given:  # A frame's numbers stay numbers.
        table["worker"] = given["worker"].astype(object).where(table["worker"] != "", "")
    table["rejected"] = False
    for status in {"status", "assignmentstatus"} & named.keys():
        rejected = (_text(frame[named[status]]).str.casefold() == "rejected").to_numpy()
        table.loc[rejected, ["answer", "rejected"]] = "", True
    return table


def _without_prefixes(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    bare = {
        name: _PLATFORM_PREFIX.sub("", str(name)) for name in frame.columns if name not in columns.values()
    }
    # A platform returns our own empty columns beside the ones that it has filled.
    hollow = [
        n for n in bare if re.match("input[.:]", str(n), re.I) and plain(bare[n]) in ("worker", "answer")
    ]
    return frame.drop(columns=hollow).rename(columns=bare)


def _from_label_studio(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each annotation: the round's own columns, the annotator, and a column for each control."""
    try:
        export = exports.recognise(frame, [])
    except InputError as error:
        raise InputError(f"{error}. {_LOST}" if label_studio_flat.matches(frame) else str(error)) from None
    assert export
    names = [*export.layout["details"], *export.layout["task"][1:], *export.layout["label"]]
    cells = {bare(name): export.frame[name] for name in names if bare(name) != "id"}
    cells["annotator"] = export.frame[export.layout["worker"][0]]
    # The apostrophes that guarded the round's CSV file come back in JSON too.
    columns = {name: unescape(pa.array(map(_chosen, column), pa.string())) for name, column in cells.items()}
    return pd.DataFrame(
        {name: cells.to_pylist() for name, cells in columns.items()}, list(export.frame.index)
    )


def _chosen(cell: Any) -> str:
    return " | ".join(cell) if isinstance(cell, tuple) else str(cell)


def _answers_elsewhere(record: Record, frame: pd.DataFrame, columns: Columns, from_studio: bool) -> Columns:
    """Where the answer column is empty, another may hold the answers. They are never passed over."""
    found = find(frame.columns, ["question", "task", "answer", "worker"], columns)
    if _text(frame[found["answer"]]).any() if "answer" in found else not from_studio:
        return {}
    details = {name for item in range(len(record.items)) for name in record.details(item)}
    ours = {plain(name) for name in (*ROUND_COLUMNS, *found.values(), *details, "annotator", "status")}
    others = [name for name, cells in frame.items() if plain(name) not in ours and _text(cells).any()]
    if from_studio and len(others) == 1:
        return {"answer": others[0]}
    if others:
        raise InputError(
            f"the answer column is empty, and these are filled: {listed(others)}. Say which holds the "
            "answers, with columns={'answer': NAME} or --column answer=NAME"
        )
    if from_studio:
        raise InputError(f"this export from Label Studio holds no answers. {_LOST}")
    return {}


def _text(column: pd.Series) -> pd.Series:
    blank = column.isna() | (column.astype(str).str.strip() == "")
    cells = ["" if empty else str(as_id(cell, "cell")) for cell, empty in zip(column, blank, strict=True)]
    return pd.Series(cells, column.index, dtype=object)

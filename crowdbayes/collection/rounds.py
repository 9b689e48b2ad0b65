"""Rounds: a table of questions goes to a crowd platform, and comes back with answers."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from crowdbayes.collection.intake import ROUND_COLUMNS
from crowdbayes.collection.store import Store, as_id
from crowdbayes.errors import InputError
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.tables.columns import Columns, find, select
from crowdbayes.tables.spelling import count
from crowdbayes.tables.synonyms import plain

SKIPS = ("skip", "skipped", "?")
_PLATFORM_PREFIX = re.compile(r"^(input|answer|output|assignment)[.:]", re.IGNORECASE)


@dataclass
class Receipt:
    """What became of the rows of a round."""

    recorded: int = 0
    repeated: int = 0
    unanswered: int = 0

    def __str__(self) -> str:
        return (
            f"Recorded {count(self.recorded, 'response')}; {self.repeated:,} already on record; "
            f"{self.unanswered:,} blank or rejected."
        )


def sheet(store: Store, net: NoisyOR, offers: list[tuple[int, int, int, Any]]) -> pd.DataFrame:
    """One row for each (ticket, item, question, worker), with the item's details."""
    rows, questions = [], net.questions.tolist()
    for ticket, item, question, worker in offers:
        name = store.one("SELECT name FROM items WHERE id = ?", item)
        cells = (
            ticket,
            name,
            questions[question],
            " | ".join(option_words(net, questions[question])),
            worker,
            None,
        )
        rows.append(dict(zip(ROUND_COLUMNS, cells, strict=True)) | store.details(item))
    return pd.DataFrame(rows, columns=None if rows else ROUND_COLUMNS)


def option_words(net: NoisyOR, question: Any) -> list[str]:
    options = net.options(question)
    return ["yes", "no"] if options == (False, True) else [str(option) for option in options]


def parse_answer(net: NoisyOR, question: Any, answer: Any) -> int | None:
    """The option's index, or None for a skip."""
    if pd.api.types.is_scalar(answer) and pd.isna(answer):
        return None
    try:
        return net.answer_index(question, answer)
    except InputError:
        if str(answer).strip().casefold() in SKIPS:
            return None
        raise


def take_in(store: Store, net: NoisyOR, frame: pd.DataFrame, columns: Columns | None) -> Receipt:
    """Record a table of answers, inside the caller's transaction. Reading it again changes nothing."""
    receipt, seen = Receipt(), Counter[Any]()
    table, spelled = _tidy(frame, columns), Counter(str(name).strip().casefold() for name in net.questions)
    any_case = {word: name for name in net.questions if spelled[word := str(name).strip().casefold()] == 1}
    digest = hashlib.sha256(table.to_csv(index=False).encode()).hexdigest()[:8]
    for row, task, name, answer, worker, ticket in table.itertuples():
        if not task and not answer:
            continue
        question_name = any_case.get(name.casefold(), name)
        try:
            item, question = store.item(task), net.question_index(question_name)
            option = parse_answer(net, question_name, answer) if answer else None
        except InputError as error:
            raise InputError(f"row {row}: {error}") from None
        # With no worker, the ticket or else the file's contents make a name that a second reading repeats.
        seen[origin := ticket or digest] += 1
        nobody = f"anonymous-{origin}-{seen[origin]}"
        cell = "item = ? AND question = ?"
        own = bool(
            store.run(f"DELETE FROM offers WHERE {cell} AND ticket = ?", (item, question, ticket)).rowcount
        )
        if not answer:
            receipt.unanswered += 1
        elif store.record(item, question, as_id(nobody if worker == "" else worker, "worker"), option):
            receipt.recorded += 1
            if not ticket:
                oldest = f"SELECT min(ticket) FROM offers WHERE {cell} AND worker IS NULL"
                store.run(f"DELETE FROM offers WHERE ticket = ({oldest})", (item, question))
        else:
            receipt.repeated += 1
            if own:  # Paid for and of no use. As a skip, it keeps a small crowd from getting it forever.
                store.record(item, question, f"repeat-{ticket}", None)
    return receipt


def _tidy(frame: pd.DataFrame, columns: Columns | None) -> pd.DataFrame:
    """Task, question, answer, worker and ticket as text. Rejected work becomes a blank answer."""
    bare = {
        name: _PLATFORM_PREFIX.sub("", str(name))
        for name in frame.columns
        if name not in (columns or {}).values()
    }
    # A platform returns our own empty columns beside the ones that it has filled.
    hollow = [
        n for n in bare if re.match("input[.:]", str(n), re.I) and plain(bare[n]) in ("worker", "answer")
    ]
    frame = frame.drop(columns=hollow).rename(columns=bare)
    named = {plain(name): name for name in frame.columns}
    if (
        "worker" in named
        and (other := find(frame.columns.drop(named["worker"]), ["worker"]))
        and not _text(frame[named["worker"]]).any()
    ):
        columns = {**other, **(columns or {})}
    given = select(frame, "question task answer", columns, optional="worker")
    given["ticket"] = frame[named["ticket"]] if "ticket" in named else given["task"].map(lambda _: "")
    roles = ["task", "question", "answer", "worker", "ticket"]
    table = pd.DataFrame({role: _text(given[role]) if role in given else "" for role in roles}, dtype=object)
    if "worker" in given:  # A frame's numbers stay numbers.
        table["worker"] = given["worker"].astype(object).where(table["worker"] != "", "")
    for status in {"status", "assignmentstatus"} & named.keys():
        table.loc[(_text(frame[named[status]]).str.casefold() == "rejected").to_numpy(), "answer"] = ""
    return table


def _text(column: pd.Series) -> pd.Series:
    blank = column.isna() | (column.astype(str).str.strip() == "")
    cells = ["" if empty else str(as_id(cell, "cell")) for cell, empty in zip(column, blank, strict=True)]
    return pd.Series(cells, column.index, dtype=object)

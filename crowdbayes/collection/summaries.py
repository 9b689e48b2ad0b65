"""A campaign's state as tables under the user's ids."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from crowdbayes.collection.desk import Desk
from crowdbayes.collection.names import decode
from crowdbayes.collection.record import Amendment, Record, Response
from crowdbayes.tables.spelling import count


class Done(int):
    """True or false as a bool is, with the `reason`, which is what prints."""

    reason: str

    def __new__(cls, done: bool, reason: str = "") -> Self:
        self = super().__new__(cls, done)
        self.reason = reason
        return self

    def __repr__(self) -> str:
        return f"{'Done' if self else 'Not done'}: {self.reason}."


@dataclass(frozen=True)
class Status:
    items: int
    started: int
    decided: int
    responses: int
    workers: int
    out: int
    """Questions that await an answer."""
    spent: float
    budget: float | None
    departure: float
    unlisted: float
    done: Done
    findings: tuple[str, ...]

    def __str__(self) -> str:
        budget = "" if self.budget is None else f" of {self.budget:,.10g}"
        counts = (
            f"{self.decided:,} of {count(self.items, 'item')} decided, "
            f"{self.started - self.decided:,} undecided, {self.items - self.started:,} not started\n"
            f"{count(self.responses, 'response')} from {count(self.workers, 'worker')}, "
            f"{self.out:,} awaited; spent {self.spent:,.10g}{budget}\n"
            f"Estimated: {self.departure:.1%} of traits depart from the key, {self.unlisted:.1%} unlisted"
        )
        ending = [f"Nothing is left to ask: {self.done.reason}."] if self.done else []
        return "\n".join([counts, *self.findings, *ending])


def done(desk: Desk) -> Done:
    left = len(desk.record.items) - len(desk.progress.decided)
    undecided = f"{count(left, 'item')} undecided"
    if not left:
        return Done(True, "every item is decided" if desk.record.items else "there are no items")
    if desk.budget_spent:
        return Done(True, f"the budget is spent, with {undecided}")
    if (wanted := desk.anything_to_ask()) and not desk.circling:
        return Done(False, undecided)
    if useless := desk.agenda.set_aside(-1):  # which stands for any new item
        return Done(True, f"{useless}, with {undecided}")
    if wanted:
        return Done(True, f"these workers have no more to give, and it takes others for the {undecided}")
    if desk.funds(after_offers=False) < desk.record.prices.max():
        return Done(True, f"the budget buys no useful question, with {undecided}")
    return Done(True, f"{count(left, 'item')} set aside, and all others decided")


def status(desk: Desk) -> Status:
    progress, store, finished = desk.progress, desk.store, done(desk)
    return Status(
        items=len(desk.record.items),
        started=len({*progress.rows, *progress.decided}),
        decided=len(progress.decided),
        responses=progress.count,
        workers=len(np.unique(progress.log[:, 2])),
        out=store.one("SELECT count(*) FROM offers WHERE expires > ?", time.time()),
        spent=desk.record.spent,
        budget=store.get("budget"),
        departure=progress.rates.departure,
        unlisted=float(progress.rates.model.prior[-1]),
        done=finished,
        findings=tuple(map(str, desk.findings(recent=not finished))),  # A loop may look after each answer.
    )


def belief(desk: Desk, item: int) -> pd.Series:
    names = pd.Index(
        desk.progress.posterior(-1).hypotheses[: len(desk.progress.groups)],
        name="candidate",
        tupleize_cols=False,
    )
    return pd.Series(
        desk.progress.beliefs.get(item, desk.progress.rates.model.prior).copy(), names, name="belief"
    )


def results(desk: Desk) -> pd.DataFrame:
    progress, record = desk.progress, desk.record
    awaited = {
        item for (item,) in desk.store.run("SELECT item FROM offers WHERE expires > ?", (time.time(),))
    }
    still_open = "budget spent" if desk.budget_spent else "needs more answers"

    def state(item: int) -> str:
        if item in progress.decided:
            return "settled by an expert" if item in record.settled else "decided"
        if item in awaited:
            return "awaiting answers"
        if item in progress.rows or item in desk.agenda.stopped:
            return desk.agenda.set_aside(item) or still_open
        return "not started"

    rows, unseen = [], desk.lead(-1)
    for item in range(len(record.items)):
        group, confidence = desk.lead(item) if item in progress.beliefs else unseen
        leader, responses = desk.names[group], len(progress.rows.get(item, ()))
        rows.append(
            (leader if item in progress.decided else None, leader, confidence, responses, state(item))
        )
    columns = ["answer", "leader", "confidence", "responses", "status"]
    frame = pd.DataFrame(rows, _tasks(record), columns, dtype=object)
    return frame.astype({"confidence": float, "responses": int})


def items(record: Record) -> pd.DataFrame:
    return pd.DataFrame([record.details(item) for item in range(len(record.items))], _tasks(record))


def _tasks(record: Record) -> pd.Index:
    return pd.Index([name for name, _ in record.items], name="task")


def workers(desk: Desk) -> pd.DataFrame:
    progress, record = desk.progress, desk.record
    first_spelled, votes = dict[str, Any](), Counter[str]()
    for number, response in enumerate(record.responses):
        if (name := str(response.worker)) in record.excluded or record.counts(number):
            first_spelled.setdefault(name, response.worker)
            votes[name] += response.answer is not None and number not in record.withdrawn
    errors = np.vstack([progress.errors, progress.rates.crowd.newcomer])
    rows = [
        (votes[name], np.nan, np.nan, "excluded")
        if name in record.excluded
        else (votes[name], *errors[min(progress.workers[name], len(errors) - 1)], progress.flag(name))
        for name in first_spelled
    ]
    index = pd.Index(list(first_spelled.values()), name="worker")
    frame = pd.DataFrame(rows, index, ["votes", "false_yes", "false_no", "flag"])
    return frame.astype({"votes": int, "false_yes": float, "false_no": float})


def responses(record: Record, rows: list[Response]) -> pd.DataFrame:
    meaning = {text: decode(text) for text in {text for row in rows for text in (row.question, row.answer)}}
    named = [(record.items[item][0], worker, meaning[q], meaning[a]) for item, q, worker, a, *_ in rows]
    return pd.DataFrame(named, columns=["task", "worker", "question", "answer"], dtype=object)


def received(record: Record) -> pd.DataFrame:
    rows = record.received
    return responses(record, rows).assign(
        ticket=pd.Series([row.ticket for row in rows], dtype=object), time=_times([row.time for row in rows])
    )


def history(record: Record) -> pd.DataFrame:
    frame = pd.DataFrame(record.amendments, columns=Amendment._fields).drop(columns="details")
    return frame.assign(time=_times(frame.time))


def decisions(record: Record) -> pd.DataFrame:
    stored = record.store.read("decisions", 0, record.store.lengths()["decisions"])
    rows = [(when, record.items[item][0], decode(answer), *rest) for when, item, answer, *rest in stored]
    frame = pd.DataFrame(rows, columns=["time", "task", "answer", "confidence", "responses"], dtype=object)
    return frame.astype({"confidence": float, "responses": int}).assign(time=_times(frame.time))


def _times(seconds: Any) -> pd.Series:
    return pd.to_datetime(pd.Series(seconds, dtype=float), unit="s", utc=True).dt.floor("ms")

"""A campaign's state as tables under the user's ids."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.collection.desk import Desk
from crowdbayes.collection.transcript import SKIP
from crowdbayes.tables.spelling import count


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

    def __str__(self) -> str:
        budget = "" if self.budget is None else f" of {self.budget:,.10g}"
        return (
            f"{self.decided:,} of {count(self.items, 'item')} decided, "
            f"{self.started - self.decided:,} undecided, {self.items - self.started:,} not started\n"
            f"{count(self.responses, 'response')} from {count(self.workers, 'worker')}, "
            f"{self.out:,} awaited; spent {self.spent:,.10g}{budget}\n"
            f"Estimated: {self.departure:.1%} of traits depart from the key, {self.unlisted:.1%} unlisted"
        )


def status(desk: Desk) -> Status:
    progress, store = desk.progress, desk.store
    return Status(
        items=store.count_items(),
        started=len(progress.rows),
        decided=len(progress.decided),
        responses=progress.count,
        workers=len(np.unique(progress.log[:, 2])),
        out=store.one("SELECT count(*) FROM offers WHERE expires > ?", time.time()),
        spent=desk.spent,
        budget=store.get("budget"),
        departure=progress.rates.departure,
        unlisted=float(progress.rates.model.prior[-1]),
    )


def belief(desk: Desk, item: int) -> pd.Series:
    names = pd.Index(desk.progress.posterior(-1).hypotheses, name="candidate", tupleize_cols=False)
    return pd.Series(
        desk.progress.beliefs.get(item, desk.progress.rates.model.prior).copy(), names, name="belief"
    )


def results(desk: Desk) -> pd.DataFrame:
    progress, names = (
        desk.progress,
        [name for (name,) in desk.store.run("SELECT name FROM items ORDER BY id")],
    )
    name = progress.posterior(-1).name
    groups = {int(group): name(group) for group in np.unique(progress.groups)}

    def verdict(belief: Any) -> tuple[Any, float]:
        support = np.bincount(progress.groups, belief)
        return groups[int(support.argmax())], float(support.max())

    rows, unseen = [], verdict(progress.rates.model.prior)
    for item in range(len(names)):
        leader, confidence = verdict(progress.beliefs[item]) if item in progress.beliefs else unseen
        rows.append(
            (
                leader if item in progress.decided else None,
                leader,
                confidence,
                len(progress.rows.get(item, ())),
            )
        )
    frame = pd.DataFrame(
        rows, pd.Index(names, name="task"), ["answer", "leader", "confidence", "responses"], dtype=object
    )
    return frame.astype({"confidence": float, "responses": int})


def workers(desk: Desk) -> pd.DataFrame:
    first_seen = "SELECT worker, min(id) FROM responses GROUP BY CAST(worker AS TEXT) ORDER BY 2"
    progress, names = desk.progress, [name for name, _ in desk.store.run(first_seen)]
    codes = np.array([progress.workers[str(name)] for name in names], dtype=int)
    errors = np.vstack([progress.errors, progress.rates.crowd.newcomer])[
        np.minimum(codes, len(progress.errors))
    ]
    answered = progress.log[progress.log[:, 3] != SKIP, 2]
    columns = {
        "votes": np.bincount(answered, minlength=len(progress.workers))[codes],
        "false_yes": errors[:, 0],
        "false_no": errors[:, 1],
        "flag": [progress.flag(str(name)) for name in names],
    }
    return pd.DataFrame(columns, pd.Index(names, name="worker"))


def responses(desk: Desk) -> pd.DataFrame:
    questions = desk.net.questions.tolist()
    options = [desk.net.options(question) for question in questions]
    rows = desk.store.run(
        "SELECT name, worker, question, answer FROM responses r JOIN items i ON i.id = item ORDER BY r.id"
    )
    named = [
        (item, worker, questions[q], None if a is None else options[q][a]) for item, worker, q, a in rows
    ]
    return pd.DataFrame(named, columns=["task", "worker", "question", "answer"], dtype=object)

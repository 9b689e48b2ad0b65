"""A campaign's state as tables under the user's ids."""

import time
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from crowdbayes.collection import results
from crowdbayes.collection.census import census
from crowdbayes.collection.record.names import decode
from crowdbayes.collection.record.record import Amendment, Entry
from crowdbayes.collection.replica import Replica
from crowdbayes.inference.learning.findings import Finding
from crowdbayes.models.network.noisy_or import NoisyOR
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


class Summaries(Replica):
    """The part of a `Campaign` that reports on it."""

    @property
    def done(self) -> Done:
        """True when nothing is left to ask, and prints why; `done.reason` has the words."""
        with self._current():
            return self._done()

    def _done(self) -> Done:
        record, leases = self._record, self._leases
        left = len(record.items) - len(self._state.decided)
        undecided = f"{count(left, 'item')} undecided"
        if not left:
            return Done(True, "every item is decided" if record.items else "there are no items")
        if leases.budget_spent:
            return Done(True, f"the budget is spent, with {undecided}")
        if (wanted := leases.anything_to_ask()) and not leases.circling:
            return Done(False, undecided)
        if useless := self._scheduler.set_aside(-1):  # which stands for any new item
            return Done(True, f"{useless}, with {undecided}")
        if wanted:
            return Done(True, f"these workers have no more to give, and it takes others for the {undecided}")
        if leases.funds(after_offers=False) < record.prices.max():
            return Done(True, f"the budget buys no useful question, with {undecided}")
        return Done(True, f"{count(left, 'item')} set aside, and all others decided")

    @property
    def status(self) -> Status:
        """Counts, the learned rates, the findings and `done`."""
        with self._current():
            state, done = self._state, self._done()
            return Status(
                items=len(self._record.items),
                started=len({*state.rows, *state.decided}),
                decided=len(state.decided),
                responses=state.count,
                workers=len(np.unique(state.log[:, 2])),
                out=len(self._awaited()),
                spent=self._record.spent,
                budget=self._store.get("budget"),
                departure=state.rates.departure,
                unlisted=float(state.rates.model.prior[-1]),
                done=done,
                findings=tuple(
                    map(str, state.findings(recent=not done))
                ),  # A loop may look after each answer.
            )

    def _awaited(self) -> list[int]:
        """The item of each question that is out."""
        return [
            item for (item,) in self._store.run("SELECT item FROM offers WHERE expires > ?", (time.time(),))
        ]

    @property
    def answers(self) -> pd.DataFrame:
        """By item: `answer` (None while undecided), `leader`, `confidence`, `responses` and `status`."""
        with self._current():
            state, awaited, rows = self._state, set(self._awaited()), []
            unseen, still_open = (
                state.lead(-1),
                results.BUDGET_SPENT if self._leases.budget_spent else results.OPEN,
            )
            for item in range(len(self._record.items)):
                if item in state.decided:
                    status = results.SETTLED if item in self._record.settled else results.DECIDED
                elif item in awaited:
                    status = "awaiting answers"
                elif item in state.rows or item in self._scheduler.stopped:
                    status = self._scheduler.set_aside(item) or still_open
                else:
                    status = results.NOT_STARTED
                group, confidence = state.lead(item) if item in state.beliefs else unseen
                rows.append((state.names[group], confidence, state.responses(item), status))
            return results.answers_table(rows, self._tasks())

    @property
    def results(self) -> pd.DataFrame:
        """The same as `answers`."""
        return self.answers

    def belief(self, item: Hashable) -> pd.Series:
        """The belief in each candidate, and in "none of these"."""
        with self._current():
            beliefs = self._state.probabilities(self._record.item(item))
            return pd.Series(beliefs.copy(), results.candidate_index(self._state.hypotheses), name="belief")

    @property
    def counts(self) -> pd.DataFrame:
        """By candidate: the items `decided`, and an `estimate` among all, from `low` to `high` (90%)."""
        with self._current():
            return census(self._state, len(self._record.items))

    @property
    def findings(self) -> list[Finding]:
        """What the answers show to be wrong with the key. Each prints as a sentence."""
        with self._current():
            return self._state.findings()

    @property
    def learned_key(self) -> NoisyOR:
        """The key with the cells that the answers show to be wrong mended."""
        with self._current():
            return self._state.learned_key()

    @property
    def workers(self) -> pd.DataFrame:
        """By worker: `votes`, `false_yes`, `false_no`, and a `flag` on those who get no more questions."""
        with self._current():
            state, record, first_spelled, votes = self._state, self._record, dict[str, Any](), Counter[str]()
            for number, response in enumerate(record.responses):
                if (name := str(response.worker)) in record.excluded or record.counts(number):
                    first_spelled.setdefault(name, response.worker)
                    votes[name] += response.answer is not None and number not in record.withdrawn
            rows = [
                (n, np.nan, np.nan, "excluded")
                if name in record.excluded
                else (n, *state.workers.errors_of(name), state.flag(name))
                for name, n in votes.items()
            ]
        index = pd.Index(list(first_spelled.values()), name="worker")
        frame = pd.DataFrame(rows, index, ["votes", "false_yes", "false_no", "flag"])
        return frame.astype({"votes": int, "false_yes": float, "false_no": float})

    @property
    def responses(self) -> pd.DataFrame:
        """Those that count, as corrected, in the order told. `NoisyOR.learn` and `Responses` take them."""
        with self._record.current():
            return self._named(self._record.counted())

    @property
    def received(self) -> pd.DataFrame:
        """Every response as it first came, with its `ticket` and `time`."""
        with self._record.current():
            rows = self._record.received
            tickets = pd.Series([row.ticket for row in rows], dtype=object)
            return self._named(rows).assign(ticket=tickets, time=_times([row.time for row in rows]))

    def _named(self, rows: list[Entry]) -> pd.DataFrame:
        meaning = {
            text: decode(text) for text in {text for row in rows for text in (row.question, row.answer)}
        }
        named = [(self._record.items[item][0], who, meaning[q], meaning[a]) for item, q, who, a, *_ in rows]
        return pd.DataFrame(named, columns=["task", "worker", "question", "answer"], dtype=object)

    @property
    def history(self) -> pd.DataFrame:
        """The repairs in order: `time`, `action`, the `change` in words, and the `note`."""
        with self._record.current():
            frame = pd.DataFrame(self._record.amendments, columns=Amendment._fields).drop(columns="details")
        return frame.assign(time=_times(frame.time))

    @property
    def decisions(self) -> pd.DataFrame:
        """Each `time` that a `task` was decided: its `answer` (None if it reopened) and `confidence`."""
        with self._current():
            stored = self._store.read("decisions", 0, self._store.lengths()["decisions"])
            rows = [(when, self._record.items[item][0], decode(a), *rest) for when, item, a, *rest in stored]
        frame = pd.DataFrame(
            rows, columns=["time", "task", "answer", "confidence", "responses"], dtype=object
        )
        return frame.astype({"confidence": float, "responses": int}).assign(time=_times(frame.time))

    @property
    def items(self) -> pd.DataFrame:
        """By item: the other columns of its table."""
        with self._record.current():
            return pd.DataFrame(
                list(map(self._record.details, range(len(self._record.items)))), self._tasks()
            )

    def details(self, item: Hashable) -> dict[str, str]:
        """The other columns of the item's row in the table of items."""
        with self._record.current():
            return self._record.details(self._record.item(item))

    def _tasks(self) -> pd.Index:
        return pd.Index([name for name, _ in self._record.items], name="task")


def _times(seconds: Any) -> pd.Series:
    return pd.to_datetime(pd.Series(seconds, dtype=float), unit="s", utc=True).dt.floor("ms")

"""Where a campaign's record meets what is learned from it: catching up, and handing out questions."""

import math
import time
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from crowdbayes.collection.agenda import Agenda, Strategy
from crowdbayes.collection.names import encode
from crowdbayes.collection.progress import Progress
from crowdbayes.collection.record import Record
from crowdbayes.inference.learning.findings import Finding
from crowdbayes.models.network.traits import NONE_OF_THESE

STALE = 1.1


class Desk:
    def __init__(self, record: Record, strategy: Strategy) -> None:
        self.record, self.store, self.strategy = record, record.store, strategy
        self._edition: int | None = None  # of the record, as last learned from
        self._taken = 0  # how many of its responses
        self._changed: set[int] = set()  # items whose decisions may not be on file

    @contextmanager
    def current(self, write: bool = False, durable: bool = False) -> Iterator[None]:
        """A transaction in which everything is up to date with the file, whoever wrote to it."""
        with self.record.current():
            self._catch_up()  # the slow part, while other processes can still write
            if not (write or self._new_decisions()):
                yield
                return
        if not write:  # Results can be read where nothing can be written.
            with suppress(OSError), self.current(write=True):
                pass
        with self.record.current(write, durable):
            self._catch_up()
            if write:
                self.store.append("decisions", self._new_decisions())
            yield

    def _catch_up(self) -> None:
        record = self.record
        if self._edition != record.edition:
            self._start()
        self._edition = None  # An interruption below leaves half a state, which the next call throws away.
        rows: list[tuple[int, int, Hashable, int | None]] = [
            (item, record.positions[q], worker, None if a is None else record.questions[q].options[a])
            for item, q, worker, a, *_ in record.counted(self._taken)
        ]
        if rows:
            self.agenda.review(changed := self.progress.extend(rows))
            self._changed |= changed
        self._edition, self._taken = record.edition, len(record.responses)

    def _start(self) -> None:
        """Learn afresh, so that an amended campaign is the one that it would have been from the start."""
        record, net = self.record, self.record.net
        known = {
            item: len(net.candidates) if name == NONE_OF_THESE else net.candidate_index(name)
            for item, name in record.settled.items()
        }
        self.progress = Progress(net, record.confidence, record.head_starts, known, set(record.trusted))
        self.agenda, self._taken = Agenda(self.progress, record.prices, self.strategy), 0
        self._found: tuple[int, list[Finding]] = 0, []
        self._changed = {*known, *record.decisions}
        self._refused: dict[str, tuple[tuple[int, int], int]] = {}  # by worker: when, and how often since
        self._empty_round: tuple[int, int] | None = None  # when one found nothing for its workers
        name = self.progress.posterior(-1).name
        self.names = {group: name(group) for group in np.unique(self.progress.groups).tolist()}
        self._stored_names = {group: encode(name) for group, name in self.names.items()}

    def lead(self, item: int) -> tuple[int, float]:
        """The likeliest group of candidates, and the belief in it."""
        progress = self.progress
        support = np.bincount(progress.groups, progress.beliefs.get(item, progress.rates.model.prior))
        return int(support.argmax()), float(support.max())

    def findings(self, recent: bool = False) -> list[Finding]:
        """They take a fit. With `recent`, the last ones serve until the record has grown by a tenth."""
        count = self.progress.count
        if not recent or count > STALE * self._found[0]:
            self._found = count, self.progress.findings()
        return list(self._found[1])

    def _new_decisions(self) -> list[tuple[Any, ...]]:
        """Rows for the items that were decided, or reopened, since the file last said so."""
        rows, record, decided = [], self.record, self.progress.decided
        for item in sorted(self._changed):
            if (before := record.decisions.get(item)) is not None or item in decided:
                group, confidence = self.lead(item)
                if (answer := self._stored_names[group] if item in decided else None) != before:
                    responses = len(self.progress.rows.get(item, ()))
                    rows.append((record.last_change, item, answer, confidence, responses))
        self._changed = {row[1] for row in rows}
        return rows

    def funds(self, after_offers: bool = True) -> float:
        if (budget := self.store.get("budget")) is None:
            return math.inf
        promised = self.store.one("SELECT total(cost) FROM offers") if after_offers else 0
        return float(budget * (1 + 1e-9) - self.record.spent - promised)  # sums of prices round

    @property
    def budget_spent(self) -> bool:
        return bool(self.funds(after_offers=False) < self.record.prices.min())

    def expire(self, before: float | None = None) -> None:
        if ended := self.record.close_tickets("expires <= ?", time.time() if before is None else before):
            self.agenda.review({item for _, item in ended})

    def ask(self, worker: str, lease: float) -> tuple[int, int] | None:
        """The item and question that this worker holds, if still wanted, or else new ones."""
        self.expire()
        held = self.store.run("SELECT ticket, item, question FROM offers WHERE worker = ?", (worker,))
        for ticket, item, question in held.fetchall():
            if item not in self.progress.decided:
                return item, self.record.positions[question]
            self.record.close_tickets("ticket = ?", ticket)
        if (funds := self.funds()) < self.record.prices.min():
            return None
        # A poor question is better kept for somebody else, until it is plain that nobody else is answering.
        now, (then, refusals) = self._moment(), self._refused.get(worker, (None, 0))
        refusals = refusals if then == now else 0
        offer = self._offer(worker, funds, lease, fussy=not refusals)
        self._refused[worker] = now, 0 if offer else refusals + 1
        return offer[1:] if offer else None

    def _offer(
        self, worker: str | None, funds: float, lease: float, **manner: Any
    ) -> tuple[int, int, int] | None:
        """Put the next question on offer: its ticket, item and question."""
        record = self.record
        unwanted = worker is not None and (
            worker in record.excluded or not self.progress.worth_asking(worker)
        )
        if unwanted or funds < record.prices.min():
            return None
        choice = self.agenda.choose(worker, len(record.items), self._waiting, funds, **manner)
        if choice is None:
            return None
        (item, question), now, self._empty_round = choice, time.time(), None
        row = item, record.asked[question], worker, record.prices[question], now, now + lease
        ticket = self.store.run("INSERT INTO tickets VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)", row).lastrowid
        return ticket or 0, item, question

    def _moment(self) -> tuple[int, int]:
        return self.progress.count, len(self.record.items)

    def round(
        self, size: int | None, workers: list[str], lease: float
    ) -> list[tuple[int, int, int, str | None]]:
        """Up to `size` offers, each with its worker: `workers` in turn, or anybody."""
        self.expire()
        self.agenda.rerank()  # Offers may have ended in ways that leave no response.
        turns, funds = deque[str | None](workers), self.funds()
        size, most_open = (
            (size, math.inf) if size else self.agenda.default_round(len(self.record.items), funds)
        )
        offers: list[tuple[int, int, int, str | None]] = []
        if not workers:
            turns.append(None)
        try:
            while turns and len(offers) < size:
                worker = turns.popleft()
                if offer := self._offer(worker, funds, lease, in_round=True, most_open=most_open):
                    offers.append((*offer, worker))
                    funds -= self.record.prices[offer[2]]
                    turns.append(worker)
        finally:
            self.agenda.rerank()
        if funds >= self.record.prices.max() and not self._anything_out():
            self._empty_round = self._moment()
        return offers

    def _anything_out(self) -> bool:
        return bool(self.store.one("SELECT 1 FROM offers"))

    @property
    def circling(self) -> bool:
        """Only a newcomer could help, and the same people keep coming."""
        now = self._moment()
        turned_away = self._refused and all(then == now and n > 1 for then, n in self._refused.values())
        return bool(turned_away or self._empty_round == now) and not self._anything_out()

    def anything_to_ask(self) -> bool:
        """Whether a newcomer would get a question, if none were out."""
        funds, items = self.funds(after_offers=False), len(self.record.items)
        return self.agenda.choose(None, items, lambda _: [], funds) is not None

    def _waiting(self, item: int) -> list[tuple[int, str | None]]:
        out = self.store.run("SELECT question, worker FROM offers WHERE item = ?", (item,))
        return [(self.record.positions[question], worker) for question, worker in out]

"""Handing out questions: who holds which, until when, and what that leaves of the budget."""

import math
import time
from collections import deque
from typing import Any

from crowdbayes.collection.record.record import Record
from crowdbayes.collection.scheduling.scheduler import Scheduler
from crowdbayes.collection.scheduling.turns import Request
from crowdbayes.collection.terms import funds_left


class Leases:
    def __init__(self, record: Record, scheduler: Scheduler) -> None:
        self.record, self.store, self.scheduler, self.state = record, record.store, scheduler, scheduler.state
        self._refused: dict[str, tuple[tuple[int, int], int]] = {}  # by worker: when, and how often since
        self._empty_round: tuple[int, int] | None = None  # when one found nothing for its workers

    def funds(self, after_offers: bool = True) -> float:
        left = funds_left(self.store.get("budget"), self.record.spent)
        if after_offers and left < math.inf:
            left -= self.store.one("SELECT total(cost) FROM offers")
        return left

    @property
    def budget_spent(self) -> bool:
        return bool(self.funds(after_offers=False) < self.record.prices.min())

    def expire(self, before: float | None = None) -> None:
        if ended := self.record.close_tickets("expires <= ?", time.time() if before is None else before):
            self.scheduler.review({item for _, item in ended})

    def ask(self, worker: str, lease: float) -> tuple[int, int] | None:
        """The item and question that this worker holds, if still wanted, or else new ones."""
        self.expire()
        held = self.store.run("SELECT ticket, item, question FROM offers WHERE worker = ?", (worker,))
        for ticket, item, question in held.fetchall():
            if item not in self.state.decided:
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
        unwanted = worker is not None and (worker in record.excluded or self.state.flag(worker))
        if unwanted or funds < record.prices.min():
            return None
        choice = self.scheduler.choose(Request(worker, len(record.items), funds, self._waiting, **manner))
        if choice is None:
            return None
        (item, question), now, self._empty_round = choice, time.time(), None
        row = item, record.asked[question], worker, record.prices[question], now, now + lease
        ticket = self.store.run("INSERT INTO tickets VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)", row).lastrowid
        return ticket or 0, item, question

    def _moment(self) -> tuple[int, int]:
        return self.state.count, len(self.record.items)

    def round(
        self, size: int | None, workers: list[str], lease: float
    ) -> list[tuple[int, int, int, str | None]]:
        """Up to `size` offers, each with its worker: `workers` in turn, or anybody."""
        self.expire()
        self.scheduler.queue.rerank()  # Offers may have ended in ways that leave no response.
        turns: deque[str | None] = deque(workers) if workers else deque([None])
        funds = self.funds()
        size, most_open = (
            (size, math.inf) if size else self.scheduler.default_round(len(self.record.items), funds)
        )
        offers: list[tuple[int, int, int, str | None]] = []
        try:
            while turns and len(offers) < size:
                worker = turns.popleft()
                if offer := self._offer(worker, funds, lease, in_round=True, most_open=most_open):
                    offers.append((*offer, worker))
                    funds -= self.record.prices[offer[2]]
                    turns.append(worker)
        finally:
            self.scheduler.queue.rerank()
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
        return self.scheduler.choose(Request(None, items, funds, lambda _: [])) is not None

    def _waiting(self, item: int) -> list[tuple[int, str | None]]:
        out = self.store.run("SELECT question, worker FROM offers WHERE item = ?", (item,))
        return [(self.record.positions[question], worker) for question, worker in out]

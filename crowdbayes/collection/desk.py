"""Where a campaign's file meets what is learned from it: catching up, and handing out questions."""

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from crowdbayes.collection.agenda import Agenda, Strategy
from crowdbayes.collection.progress import Progress
from crowdbayes.collection.store import Store
from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.noisy_or import NoisyOR


class Desk:
    def __init__(self, store: Store, net: NoisyOR, prices: Floats, strategy: Strategy) -> None:
        self.store, self.net, self.prices, self.strategy = store, net, prices, strategy
        self._sound = False
        self._refused: dict[str, tuple[tuple[int, int], int]] = {}  # by worker: when, and how often since

    @contextmanager
    def current(self, write: bool = False) -> Iterator[None]:
        """A transaction in which everything is up to date with the file, whoever wrote to it."""
        if write:
            with self.store.transaction():
                self._catch_up()  # the slow part, while other processes can still write
        with self.store.transaction(write):
            self._catch_up()
            yield

    def _catch_up(self) -> None:
        if not self._sound:
            self.progress = Progress(self.net, self.store.get("confidence"), self.store.get("workers"))
            self.agenda, self.spent = Agenda(self.progress, self.prices, self.strategy), 0.0
        self._sound = False  # An interruption below leaves half a state, which the next call throws away.
        query = "SELECT item, question, worker, answer FROM responses WHERE id > ? ORDER BY id"
        if rows := self.store.run(query, (self.progress.count,)).fetchall():
            sizes = self.progress.rates.model.sizes.tolist()
            if not all(q in range(len(sizes)) and (a or 0) in range(sizes[q]) for _, q, _, a in rows):
                raise InputError(f"{self.store.path} is damaged: a response does not fit its network.")
            self.spent += float(self.prices[[row[1] for row in rows]].sum())
            self.agenda.review(self.progress.extend(rows))
        self._sound = True

    def funds(self, after_offers: bool = True) -> float:
        if (budget := self.store.get("budget")) is None:
            return math.inf
        promised = self.store.one("SELECT total(cost) FROM offers") if after_offers else 0
        return float(budget * (1 + 1e-9) - self.spent - promised)  # sums of prices round

    def expire(self, before: float | None = None) -> None:
        now = (time.time() if before is None else before,)
        if items := self.store.run("SELECT item FROM offers WHERE expires <= ?", now).fetchall():
            self.store.run("DELETE FROM offers WHERE expires <= ?", now)
            self.agenda.review({item for (item,) in items})

    def ask(self, worker: str, lease: float) -> tuple[int, int] | None:
        """The item and question that this worker holds, if still wanted, or else new ones."""
        self.expire()
        held = self.store.run("SELECT ticket, item, question FROM offers WHERE worker = ?", (worker,))
        for ticket, item, question in held.fetchall():
            if item not in self.progress.decided:
                return item, question
            self.store.run("DELETE FROM offers WHERE ticket = ?", (ticket,))
        if (funds := self.funds()) < self.prices.min():
            return None
        # A poor question is better kept for somebody else, until it is plain that nobody else is answering.
        now, (then, refusals) = self._moment(), self._refused.get(worker, (None, 0))
        refusals = refusals if then == now else 0
        offer = self._offer(worker, funds, lease, fussy=not refusals)
        self._refused[worker] = now, 0 if offer else refusals + 1
        return offer[1:] if offer else None

    def _offer(
        self, worker: str | None, funds: float, lease: float, **manner: bool
    ) -> tuple[int, int, int] | None:
        """Put the next question on offer: its ticket, item and question."""
        if funds < self.prices.min() or (worker is not None and not self.progress.worth_asking(worker)):
            return None
        affordable = (self.store.get("budget") or math.inf) / min(self.agenda.usual_cost, 1e9)
        choice = self.agenda.choose(
            worker, self.store.count_items(), self._waiting, funds, affordable, **manner
        )
        if choice is None:
            return None
        row = *choice, worker, self.prices[choice[1]], time.time() + lease
        return self.store.run("INSERT INTO offers VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0, *choice

    def _moment(self) -> tuple[int, int]:
        return self.progress.count, self.store.count_items()

    def round(self, size: int, workers: list[str], lease: float) -> list[tuple[int, int, int, str | None]]:
        """Up to `size` offers, each with its worker: `workers` in turn, or anybody."""
        self.expire()
        self.agenda.rerank()  # Offers may have ended in ways that leave no response.
        turns, funds = deque[str | None](workers), self.funds()
        offers: list[tuple[int, int, int, str | None]] = []
        if not workers:
            turns.append(None)
        try:
            while turns and len(offers) < size:
                worker = turns.popleft()
                if offer := self._offer(worker, funds, lease, in_round=True):
                    offers.append((*offer, worker))
                    funds -= self.prices[offer[2]]
                    turns.append(worker)
        finally:
            self.agenda.rerank()
        return offers

    def anything_to_ask(self) -> bool:
        if (funds := self.funds(after_offers=False)) < self.prices.min():
            return False
        now = self._moment()
        circling = self._refused and all(then == now and n > 1 for then, n in self._refused.values())
        if circling and not self.store.one("SELECT 1 FROM offers"):
            return False  # Only a newcomer could help, and the same people keep coming.
        return self.agenda.choose(None, self.store.count_items(), lambda _: [], funds, math.inf) is not None

    def _waiting(self, item: int) -> list[tuple[int, str | None]]:
        return self.store.run("SELECT question, worker FROM offers WHERE item = ?", (item,)).fetchall()

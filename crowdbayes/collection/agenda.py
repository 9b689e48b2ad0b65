"""Which item and question a campaign asks about next."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from crowdbayes.collection.item_queue import ItemQueue, Rank
from crowdbayes.collection.outlook import Outlook, outlook
from crowdbayes.collection.progress import Progress
from crowdbayes.collection.turns import Opening, Turns
from crowdbayes.models.network.checks import Floats
from crowdbayes.planners.information_gain import InformationGain
from crowdbayes.planners.orders import NearestFirst, Order, Standing, check_order
from crowdbayes.planners.turn import STOP, Planner, check_planner

GOOD_ENOUGH, POOR, LOOK_AT = 0.7, 0.25, 24
"""A worker who has answered an item's best question gets one nearly as good, or one of the next items."""
ROUND_SHARE, LEAST_GROWTH = 0.2, 0.01
"""A round asks this share of what is left to ask, and at least this share of what has been asked."""
READY, FULL, HELD = range(3)
"""Items with all the questions out that they need go after the rest, and then those that the order holds."""

Waiting = list[tuple[int, str | None]]


class Strategy(NamedTuple):
    """What chooses a campaign's questions, and what chooses its items."""

    planner: Planner
    order: Order

    @classmethod
    def of(cls, planner: Any, order: Any) -> "Strategy":
        planner = InformationGain() if planner is None else planner
        order = NearestFirst() if order is None else order
        check_planner(planner)
        check_order(order)
        return cls(planner, order)


class Agenda:
    """The order ranks the open items, and the planner is shown the first that suits the worker.

    New items join the queue one at a time, so the cost of a choice does not depend on the number of items.
    """

    def __init__(self, progress: Progress, prices: Floats, strategy: Strategy) -> None:
        self.progress, self.prices, self.order = progress, prices, strategy.order
        self._queue, self._turns = ItemQueue(), Turns(progress, strategy.planner)
        self._new: list[tuple[Rank, int]] = []  # a heap of the items not yet begun
        self._listed, self._begun, self._stopped = 0, set[int](), set[int]()
        self._doubts: dict[int, float] = {}  # of the items that are begun and still open
        self._all_doubt = 0.0
        self._outlooks: dict[int, Outlook] = {}
        self._refresh()

    def review(self, items: Iterable[int]) -> None:
        """These items' beliefs or offers have changed."""
        items = list(items)
        if len(items) >= len(self.progress.rows):  # as after each fit, which changes new items too
            self._refresh()
        for item in items:
            self._outlooks.pop(item, None)
            self._stopped.discard(item)
            self._close(item)
            if item in self.progress.decided:
                self._turns.memories.pop(item, None)
            else:
                self._open(item)

    def rerank(self) -> None:
        """Forget how many questions each item has out."""
        for item in self._doubts:
            self._queue.put(item, self._guess(item))

    def choose(
        self,
        worker: str | None,
        items: int,
        out: Callable[[int], Waiting],
        funds: float,
        affordable: float = math.inf,
        in_round: bool = False,
        fussy: bool = False,
    ) -> tuple[int, int] | None:
        """An item and a question for this worker, or in a round for anybody.

        With neither a worker nor a round nothing will be asked, so the planner is not consulted: the result
        only shows that something is left.

        Args:
            items: How many there are.
            out: The questions about an item that await an answer, and who holds each.
            funds: What is left of the budget.
            affordable: Unused.
            in_round: Put no more questions out on an item than it needs.
            fussy: Give None rather than a poor question.
        """
        if self._fresh.set_aside:  # The crowd's answers tell nothing.
            return None
        with closing(self._openings(worker, items, out, funds, in_round, fussy)) as openings:
            for opening in openings:
                if worker is None and not in_round:
                    return opening.item, int(opening.allowed.argmax())
                choice = self._turns.choose(worker, opening)
                if isinstance(choice, int):
                    if opening.item not in self._begun:
                        self._open(opening.item)
                    return opening.item, choice
                # Short of funds the planner saw only some questions, and the budget may yet be raised.
                if choice is STOP and funds >= self.prices.max():
                    self._stopped.add(opening.item)
                    self._close(opening.item)
        return None

    def set_aside(self, item: int) -> str:
        """Why nothing more is asked about an undecided item, in words; empty if it is still open."""
        if item in self.progress.decided:
            return ""
        if self._fresh.set_aside:
            return "the crowd's answers tell nothing" if self.progress.count else self._fresh.set_aside
        return self._outlook(item).set_aside or ("the planner stopped" if item in self._stopped else "")

    def round_size(self, items: int, funds: float = math.inf) -> int:
        """The size of a round for which the organiser names none, in a campaign of so many items.

        Questions that are out together cannot learn from each other's answers, so a round asks only a part
        of what is left. The last few items would take many rounds at that rate, and cost little to hurry.
        """
        if self._fresh.set_aside:
            return 1
        left = min(self.usual_cost * (self._all_doubt + items - len(self._begun)), funds)
        size = ROUND_SHARE * left / self.prices[self._fresh.values.argmax()]
        return math.ceil(max(size, LEAST_GROWTH * self.progress.count, 1))

    @property
    def usual_cost(self) -> float:
        """About what a new item costs to decide."""
        return 1.5 * self._fresh.need

    def _openings(
        self,
        worker: str | None,
        items: int,
        out: Callable[[int], Waiting],
        funds: float,
        in_round: bool,
        fussy: bool,
    ) -> Any:
        """Items that suit the worker, in order; after each `2 * LOOK_AT`, those that suit less well."""
        out, poor = cache(out), []

        def rank_of(item: int) -> Rank | None:
            return self._rank(item, len(out(item)), funds)

        def admit() -> int | None:
            if (new := self._next_new(items)) is not None:
                self._queue.put(new, rank_of(new))
            return new

        def fallbacks() -> Iterator[Opening]:
            yield from sorted(poor, key=lambda opening: -opening.fit)
            poor.clear()

        new = admit()
        with closing(self._queue.walk(rank_of)) as walk:
            for looked, ((tier, *_), item) in enumerate(walk, 1):
                if in_round and tier == FULL:
                    break
                for item in (item, new) if looked == LOOK_AT and new is not None else (item,):
                    opening = self._opening(worker, item, out(item), funds)
                    if opening.fit >= GOOD_ENOUGH:
                        yield opening
                    elif opening.fit > (POOR if fussy else 0):
                        poor.append(opening)
                    if new in self._begun:
                        new = admit()
                if looked >= 2 * LOOK_AT:
                    yield from fallbacks()
        yield from fallbacks()

    def _opening(self, worker: str | None, item: int, waiting: Waiting, funds: float) -> Opening:
        askable, costs, values, *_ = self._outlook(item)
        log, pending = self.progress.log[self.progress.rows.get(item, [])], [q for q, _ in waiting]
        allowed, answered = askable & (self.prices <= funds), np.zeros(len(costs), dtype=bool)
        if worker is not None:
            answered[log[log[:, 2] == self.progress.workers.get(worker, -1), 1]] = True
            answered[[question for question, holder in waiting if holder == worker]] = True
        # An answer that is on its way may make a second one needless.
        dearer = 2.0 ** np.bincount(np.array(pending, np.intp), minlength=len(costs))
        values = values * allowed / dearer
        fit = float((values * ~answered).max() / values.max()) if values.any() else 0.0
        return Opening(item, allowed, answered, costs * dearer, pending, fit)

    def _rank(self, item: int, pending: int, funds: float) -> Rank | None:
        _, _, values, need, set_aside = self._outlook(item)
        if set_aside:
            self._close(item)
            return None
        if pending and item not in self._begun:  # by another process, or before the file was opened
            self._open(item)
        standing = Standing(
            item,
            len(self.progress.rows.get(item, ())),
            pending,
            self._doubts.get(item, 1.0),
            need / self._fresh.need,
            item in self._begun or funds >= self.usual_cost * (self._all_doubt + 1),
        )
        return self._place(standing, FULL if pending >= need / self.prices[values.argmax()] else READY)

    def _guess(self, item: int) -> Rank:
        doubt = self._doubts[item]
        return self._place(Standing(item, len(self.progress.rows.get(item, ())), 0, doubt, doubt))

    def _place(self, standing: Standing, tier: int = READY) -> Rank:
        rank = self.order.rank(standing)
        return (HELD,) if rank is None else (tier, rank)

    def _next_new(self, items: int) -> int | None:
        for item in range(self._listed, items):
            heapq.heappush(self._new, (self._place(Standing(item)), item))
        self._listed = max(self._listed, items)
        while self._new and ((item := self._new[0][1]) in self._begun or item in self.progress.decided):
            heapq.heappop(self._new)
        return self._new[0][1] if self._new else None

    def _open(self, item: int) -> None:
        belief = self.progress.beliefs.get(item)
        self._begun.add(item)
        self._doubts[item] = 1.0 if belief is None else self._entropy(belief) / self._first_entropy
        self._all_doubt += self._doubts[item]
        self._queue.put(item, self._guess(item))

    def _close(self, item: int) -> None:
        self._begun.add(item)
        self._all_doubt -= self._doubts.pop(item, 0.0)
        self._queue.put(item, None)

    def _refresh(self) -> None:
        self._outlooks.clear()
        self._fresh = outlook(self.progress, self.prices)
        self._first_entropy = self._entropy(self.progress.rates.model.prior)

    def _entropy(self, belief: Floats) -> float:
        return max(float(entr(np.bincount(self.progress.groups, belief)).sum()), 1e-9)

    def _outlook(self, item: int) -> Outlook:
        if item not in self.progress.rows:
            return self._fresh
        if item not in self._outlooks:
            self._outlooks[item] = outlook(self.progress, self.prices, item, self._fresh.need)
        return self._outlooks[item]

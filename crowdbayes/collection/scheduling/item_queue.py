"""A campaign's open items: the order in which they come, and what they will cost."""

import heapq
import math
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial

import numpy as np
from scipy.special import entr

from crowdbayes.collection.scheduling.lazy_heap import LazyHeap, Rank
from crowdbayes.collection.scheduling.prospects import Prospects
from crowdbayes.collection.scheduling.turns import Request
from crowdbayes.models.network.checks import Floats
from crowdbayes.planners.orders import Order, Standing

READY, FULL, HELD = range(3)
"""Items with as many questions out as they need go after the rest, and last those that the order holds."""


class ItemQueue:
    """New items join the queue one at a time, so that a choice takes no longer for their number."""

    def __init__(self, prospects: Prospects, order: Order) -> None:
        self.state, self.prospects, self.order = prospects.state, prospects, order
        self._queue = LazyHeap()
        self._new: list[tuple[Rank, int]] = []  # a heap
        self._listed, self._begun = 0, set(self.state.decided)
        self._doubts: dict[int, float] = {}  # of the items that are begun and still open
        self._all_doubt = 0.0
        self.take_stock()

    def begin(self, item: int) -> None:
        if item not in self._begun:
            self.open(item)

    def open(self, item: int) -> None:
        self.close(item)
        belief, prior = self.state.beliefs.get(item), self.state.rates.model.prior
        self._doubts[item] = 1.0 if belief is None else self._entropy(belief) / self._entropy(prior)
        self._all_doubt += self._doubts[item]
        self._queue.put(item, self._guess(item))

    def close(self, item: int) -> None:
        self._begun.add(item)
        self._all_doubt -= self._doubts.pop(item, 0.0)
        self._queue.put(item, None)

    def rerank(self) -> None:
        for item in self._doubts:
            self._queue.put(item, self._guess(item))

    def take_stock(self) -> None:
        """Set `usual_cost`, about what a new item costs to decide, to the lower of two high estimates.

        Too low a figure would start more items than a budget can finish.
        """
        state = self.state
        spent = float(self.prospects.prices[state.log[:, 1]].sum())
        decided = len(state.decided & state.rows.keys())
        self.usual_cost = min(1.5 * self.prospects.new.need, spent / decided if decided else math.inf)

    def ahead(self, items: int, funds: float) -> tuple[int, float]:
        """How many items are open, or new and within the funds; and the sum of their doubts."""
        for item in [item for item in self._doubts if self.prospects[item].set_aside]:
            self.close(item)
        new = math.ceil(min(items - len(self._begun), max(funds / self.usual_cost - self._all_doubt, 0)))
        return len(self._doubts) + new, self._all_doubt + new

    def walk(self, request: Request, new_after: int) -> Generator[tuple[int, int]]:
        """Each open item after its tier. One new item stands for all, and comes after `new_after` at most."""
        items, rank_of = request.items, partial(self._rank, request)
        new = self._admit(items, rank_of)
        with closing(self._queue.walk(rank_of)) as entries:
            for passed, ((tier, *_), item) in enumerate(entries):
                if passed == new_after and new is not None and self._queue.entries[new][0][0] == READY:
                    yield READY, new
                if item in self._queue.entries:
                    yield tier, item
                if new in self._begun:
                    new = self._admit(items, rank_of)

    def _admit(self, items: int, rank_of: Callable[[int], Rank | None]) -> int | None:
        """Put the first of the new items in the queue."""
        for item in range(self._listed, items):
            heapq.heappush(self._new, (self._place(Standing(item)), item))
        self._listed = max(self._listed, items)
        while self._new:
            if (item := self._new[0][1]) not in self._begun:
                self._queue.put(item, rank_of(item))
            if item not in self._begun:
                return item
            heapq.heappop(self._new)
        return None

    def _rank(self, request: Request, item: int) -> Rank | None:
        prospect, pending = self.prospects[item], len(request.out(item))
        if prospect.set_aside or item in self.state.decided:
            self.close(item)
            return None
        if pending:  # perhaps from another process, or from before the file was opened
            self.begin(item)
        room = len(self._doubts) < request.most_open and request.funds >= self.usual_cost * (
            self._all_doubt + 1
        )
        doubt, need = self._doubts.get(item, 1.0), prospect.need / self.prospects.new.need
        standing = Standing(
            item, self.state.responses(item), pending, doubt, need, item in self._begun or room
        )
        full = pending * self.prospects.prices[prospect.values.argmax()] >= prospect.need
        return self._place(standing, FULL if full else READY)

    def _guess(self, item: int) -> Rank:
        doubt = self._doubts[item]
        return self._place(Standing(item, self.state.responses(item), 0, doubt, doubt))

    def _place(self, standing: Standing, tier: int = READY) -> Rank:
        rank = self.order.rank(standing)
        return (HELD,) if rank is None else (tier, rank)

    def _entropy(self, belief: Floats) -> float:
        return max(float(entr(np.bincount(self.state.groups, belief)).sum()), 1e-9)

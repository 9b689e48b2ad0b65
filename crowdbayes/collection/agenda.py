"""Which item and question a campaign asks about next."""

import heapq
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from scipy.special import entr

from crowdbayes.collection.outlook import Outlook, outlook
from crowdbayes.collection.progress import Progress
from crowdbayes.inference.beliefs.posterior import PATIENCE
from crowdbayes.models.network.checks import Floats

MOST_RESPONSES = 300
HEAD_START = 2
"""A started item goes before a new one unless it needs this many times as much."""
GOOD_ENOUGH, POOR, LOOK_AT = 0.7, 0.25, 24
"""A worker who has answered an item's best question gets one nearly as good, or one of the next items."""

Waiting = list[tuple[int, str | None]]


class Strategy(NamedTuple):
    """What chooses a campaign's questions, and what chooses its items."""

    planner: Any
    order: Any

    @classmethod
    def of(cls, planner: Any, order: Any) -> "Strategy":
        return cls(planner, order)


class Agenda:
    """A heap of open items: those with the fewest questions out first, and then those that need least.

    An entry holds a guess until it reaches the top, and new items join one at a time, so the cost of a
    choice does not depend on the number of items.
    """

    def __init__(self, progress: Progress, prices: Floats, strategy: Strategy) -> None:
        self.progress, self.prices, self.strategy = progress, prices, strategy
        self._heap: list[tuple[int, float, int]] = []
        self._entries: dict[int, tuple[int, float, int]] = {}
        self._outlooks: dict[int, Outlook] = {}
        self._next_new, self._fresh = 0, outlook(self.progress, self.prices, -1)

    def review(self, items: Iterable[int]) -> None:
        """These items' beliefs or offers have changed."""
        items = list(items)
        if len(items) == len(self.progress.rows):  # as after each fit, which changes new items too
            self._outlooks.clear()
            self._fresh = outlook(self.progress, self.prices, -1)
        for item in items:
            self._outlooks.pop(item, None)
            self._entries.pop(item, None)
            if item not in self.progress.decided:
                share = (
                    entr(self.progress.beliefs.get(item, 0.0)).sum()
                    / entr(self.progress.rates.model.prior).sum()
                )
                self._push((0, float(share) * min(self._fresh.need, 1e9), item))

    def rerank(self) -> None:
        """Forget how many questions each item has out."""
        self._heap = []
        for _, need, item in list(self._entries.values()):
            self._push((0, need, item))

    def choose(
        self,
        worker: str | None,
        items: int,
        out: Callable[[int], Waiting],
        funds: float,
        affordable: float,
        in_round: bool = False,
        fussy: bool = False,
    ) -> tuple[int, int] | None:
        """An item and a question for this worker, or for anybody.

        Args:
            items: How many there are.
            out: The questions about an item that await an answer, and who holds each.
            funds: The most that this question may cost.
            affordable: How many items the whole budget can decide. Others wait until those are done.
            in_round: Put no more questions out on an item than it needs. Call `rerank` after the round.
            fussy: Give None rather than a poor question.
        """
        aside: list[tuple[int, float, int]] = []
        if self._fresh.need == math.inf:  # The crowd's answers tell nothing.
            return None
        if not (self._fresh.values * (self.prices <= funds)).any():
            items = 0
        fallback, fallback_share = None, POOR if fussy else 0.0
        try:
            while fallback is None or len(aside) <= 2 * LOOK_AT:
                self._admit(items, eager=self._next_new < affordable, forced=len(aside) >= LOOK_AT)
                if not self._heap:
                    break
                entry = heapq.heappop(self._heap)
                if self._entries.get(item := entry[2]) is not entry:
                    continue
                aside.append(entry)  # so that an error below loses no item
                waiting, (values, need) = out(item), self._outlook(item)
                if need == math.inf or ((actual := (len(waiting), need, item)) != entry and entry[0] >= 0):
                    del self._entries[aside.pop()[2]]
                    if need < math.inf:
                        self._push(actual)
                    continue
                aside[-1] = self._entries[item] = actual
                if in_round and len(waiting) >= need / self.prices[values.argmax()]:
                    aside.pop()
                    continue
                question, share = self._best_for(worker, item, values * (self.prices <= funds), waiting)
                if share > fallback_share:
                    fallback, fallback_share = (item, question), share
                    if share >= GOOD_ENOUGH:
                        break
            return fallback
        finally:
            for entry in aside:
                heapq.heappush(self._heap, entry)

    def _best_for(self, worker: str | None, item: int, values: Floats, waiting: Waiting) -> tuple[int, float]:
        """The best question that this worker has not had, and its value as a share of the best of all."""
        for question, holder in waiting:
            values[question] *= 0 if worker is not None and holder == worker else 0.5
        best, log = values.max(), self.progress.log[self.progress.rows.get(item, [])]
        values[log[log[:, 2] == self.progress.workers.get(worker or "", -1), 1]] = 0
        return int(values.argmax()), float(values.max() / best) if best else 0.0

    def _admit(self, items: int, eager: bool, forced: bool) -> None:
        """Bring in the next new item if it is the best thing to work on."""
        while self._next_new in self.progress.rows:
            self._next_new += 1
        rank = (0, HEAD_START * self._fresh.need, 0)
        if self._next_new < items and (forced or not self._heap or (eager and self._heap[0] > rank)):
            self._push((-1 if forced else 0, 0.0, self._next_new))  # -1 keeps its turn whatever it needs
            self._next_new += 1

    def _push(self, entry: tuple[int, float, int]) -> None:
        self._entries[entry[2]] = entry
        heapq.heappush(self._heap, entry)

    def _outlook(self, item: int) -> Outlook:
        if item not in self.progress.rows:
            return self._fresh
        if item not in self._outlooks:
            values, need = outlook(self.progress, self.prices, item)
            stuck = need > PATIENCE * self._fresh.need or len(self.progress.rows[item]) >= MOST_RESPONSES
            self._outlooks[item] = Outlook(values, math.inf if stuck else need)
        return self._outlooks[item]

    def set_aside(self, item: int) -> str:
        """Why nothing more is asked about an undecided item, in words; empty if it is still open."""
        return "no question would settle it" if self._outlook(item).need == math.inf else ""

    def round_size(self, items: int) -> int:
        """The size of a round for which the organiser names none, in a campaign of so many items."""
        return 100

    @property
    def usual_cost(self) -> float:
        """About what a new item costs to decide."""
        return 1.5 * self._fresh.need

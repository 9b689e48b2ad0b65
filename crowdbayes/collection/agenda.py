"""Which item and question a campaign asks about next."""

import math
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any, NamedTuple

from crowdbayes.collection.backlog import FULL, READY, Backlog
from crowdbayes.collection.outlook import Outlooks
from crowdbayes.collection.progress import Progress
from crowdbayes.collection.turns import Opening, Turns, Waiting
from crowdbayes.models.network.checks import Floats
from crowdbayes.planners.information_gain import InformationGain
from crowdbayes.planners.orders import NearestFirst, Order, check_order
from crowdbayes.planners.turn import STOP, Planner, check_planner

GOOD_ENOUGH, POOR, LOOK_AT = 0.7, 0.25, 24
"""A worker who has answered an item's best question gets one nearly as good, or one of the next items."""
EXTRA, LEAST_GROWTH = 0.5, 0.02
"""A round's further questions for each new item's worth of doubt; its least share of the record so far."""
PILOT_DEPTH, PILOT_ROUNDS = 4, 3
"""A pilot round's questions for each of its items; and how many such rounds it takes to learn enough."""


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
    """The order ranks the open items, and the planner is shown the first that suits the worker."""

    def __init__(self, progress: Progress, prices: Floats, strategy: Strategy) -> None:
        self.progress, self.prices = progress, prices
        self._outlooks = Outlooks(progress, prices)
        self._backlog = Backlog(self._outlooks, strategy.order)
        self._turns = Turns(self._outlooks, strategy.planner)
        self.stopped: set[int] = set()

    def review(self, items: Iterable[int]) -> None:
        """These items' beliefs or offers have changed."""
        items = list(items)
        if refitted := len(items) >= len(self.progress.rows):  # A fit changes new items too.
            self._outlooks.refresh()
        for item in items:
            self._outlooks.forget(item)
            self.stopped.discard(item)
            if item in self.progress.decided:
                self._backlog.close(item)
                self._turns.forget(item)
            else:
                self._backlog.open(item)
        if refitted:
            self._backlog.take_stock()

    def rerank(self) -> None:
        """Forget how many questions each item has out."""
        self._backlog.rerank()

    def choose(
        self,
        worker: str | None,
        items: int,
        out: Callable[[int], Waiting],
        funds: float,
        in_round: bool = False,
        fussy: bool = False,
        most_open: float = math.inf,
    ) -> tuple[int, int] | None:
        """An item and a question for this worker, or in a round for anybody.

        With neither a worker nor a round nothing will be asked, so the planner is not consulted: the result
        only shows that something is left.

        Args:
            items: How many there are.
            out: The questions about an item that await an answer, and who holds each.
            funds: What is left of the budget.
            in_round: Put no more questions out on an item than it needs.
            fussy: Give None rather than a poor question.
            most_open: With this many items open, the order is told that a new one is not affordable.
        """
        if self._outlooks.new.set_aside:
            return None
        with closing(self._openings(worker, items, out, funds, in_round, fussy, most_open)) as openings:
            for opening in openings:
                if worker is None and not in_round:
                    return opening.item, int(opening.allowed.argmax())
                choice = self._turns.choose(worker, opening)
                if isinstance(choice, int):
                    self._backlog.begin(opening.item)
                    return opening.item, choice
                # Short of funds the planner saw only some questions, and the budget may yet be raised.
                if choice is STOP and funds >= self.prices.max():
                    self.stopped.add(opening.item)
                    self._backlog.close(opening.item)
        return None

    def set_aside(self, item: int) -> str:
        """Why nothing more is asked about an undecided item, in words; empty if it is still open."""
        if item in self.progress.decided:
            return ""
        if self._outlooks.new.set_aside and self.progress.count:
            return "the crowd's answers tell nothing"
        return self._outlooks[item].set_aside or ("the planner stopped" if item in self.stopped else "")

    def default_round(self, items: int, funds: float) -> tuple[int, float]:
        """The size of a round for which the organiser names none, and the most items to have open in it.

        Questions about one item that are out together cannot learn from each other's answers. So a round has
        one for each item that the `funds` can finish, and a few more for those far from a decision. The
        last few items would take many rounds at that rate, and cost little to hurry.

        A pilot comes first. One answer on each item shows neither who errs nor which candidates are common,
        and until those are known every item is asked the wrong questions.
        """
        if self._outlooks.new.set_aside:
            return 1, math.inf
        count, doubt = self._backlog.ahead(items, funds)
        pilot = math.ceil(2 * math.sqrt(count))
        young = self.progress.count < PILOT_ROUNDS * PILOT_DEPTH * pilot and not self.progress.net.learned
        if young and 3 * pilot <= count:  # It pays only if most items are left to gain from it.
            return PILOT_DEPTH * pilot, pilot
        return math.ceil(max(count + EXTRA * doubt, LEAST_GROWTH * self.progress.count, 1)), math.inf

    def _openings(
        self,
        worker: str | None,
        items: int,
        out: Callable[[int], Waiting],
        funds: float,
        in_round: bool,
        fussy: bool,
        most_open: float,
    ) -> Generator[Opening]:
        """Items that suit the worker, in order. Those that suit less well wait until the search is long."""
        poor: list[Opening] = []
        walk = self._backlog.walk(items, lambda item: len(out(item)), funds, LOOK_AT, most_open)
        with closing(walk):
            for looked, (tier, item) in enumerate(walk):
                if in_round and tier == FULL:
                    break
                if looked > LOOK_AT or tier != READY:
                    yield from _best_first(poor)
                    poor = []
                opening = self._turns.opening(worker, item, out(item), funds)
                if opening.fit >= GOOD_ENOUGH:
                    yield opening
                elif opening.fit > (POOR if fussy else 0):
                    poor.append(opening)
        yield from _best_first(poor)


def _best_first(openings: list[Opening]) -> list[Opening]:
    return sorted(openings, key=lambda opening: -opening.fit)

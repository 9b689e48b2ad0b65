"""Which item and question a campaign asks about next."""

import math
from collections.abc import Generator, Iterable
from contextlib import closing

from crowdbayes.collection.results import STOPPED
from crowdbayes.collection.scheduling.item_queue import FULL, READY, ItemQueue
from crowdbayes.collection.scheduling.prospects import Prospects
from crowdbayes.collection.scheduling.turns import Opening, Request, Turns
from crowdbayes.collection.state.campaign_state import CampaignState
from crowdbayes.models.network.checks import Floats
from crowdbayes.planners.orders import Order
from crowdbayes.planners.turn import STOP, Planner

GOOD_ENOUGH, POOR, LOOK_AT = 0.7, 0.25, 24
"""A worker who has answered an item's best question gets one nearly as good, or one of the next items."""
EXTRA, LEAST_GROWTH = 0.5, 0.02
"""A round's further questions for each new item's worth of doubt; its least share of the record so far."""
PILOT_DEPTH, PILOT_ROUNDS = 4, 3
"""A pilot round's questions for each of its items; and how many such rounds it takes to learn enough."""


class Scheduler:
    """The order ranks the open items, and the planner is shown the first that suits the worker."""

    def __init__(self, state: CampaignState, prices: Floats, planner: Planner, order: Order) -> None:
        self.state, self.prices = state, prices
        self._prospects = Prospects(state, prices)
        self.queue = ItemQueue(self._prospects, order)
        self._turns = Turns(self._prospects, planner)
        self.stopped: set[int] = set()

    def review(self, items: Iterable[int]) -> None:
        """These items' beliefs or offers have changed."""
        items = list(items)
        if refitted := len(items) >= len(self.state.rows):  # A fit changes new items too.
            self._prospects.refresh()
        for item in items:
            self._prospects.forget(item)
            self.stopped.discard(item)
            if item in self.state.decided:
                self.queue.close(item)
                self.state.ledgers[item].memory.clear()
            else:
                self.queue.open(item)
        if refitted:
            self.queue.take_stock()

    def choose(self, request: Request) -> tuple[int, int] | None:
        """An item and a question for the worker, or in a round for anybody.

        With neither a worker nor a round nothing will be asked, so the planner is not consulted: the result
        only shows that something is left.
        """
        if self._prospects.new.set_aside:
            return None
        with closing(self._openings(request)) as openings:
            for opening in openings:
                if request.worker is None and not request.in_round:
                    return opening.item, int(opening.allowed.argmax())
                choice = self._turns.choose(request.worker, opening)
                if isinstance(choice, int):
                    self.queue.begin(opening.item)
                    return opening.item, choice
                # Short of funds the planner saw only some questions, and the budget may yet be raised.
                if choice is STOP and request.funds >= self.prices.max():
                    self.stopped.add(opening.item)
                    self.queue.close(opening.item)
        return None

    def set_aside(self, item: int) -> str:
        """Why nothing more is asked about an undecided item, in words; empty if it is still open."""
        if item in self.state.decided:
            return ""
        if self._prospects.new.set_aside and self.state.count:
            return "the crowd's answers tell nothing"
        return self._prospects[item].set_aside or (STOPPED if item in self.stopped else "")

    def default_round(self, items: int, funds: float) -> tuple[int, float]:
        """The size of a round for which the organiser names none, and the most items to have open in it.

        Questions about one item that are out together cannot learn from each other's answers. So a round has
        one for each item that the `funds` can finish, and a few more for those far from a decision. The
        last few items would take many rounds at that rate, and cost little to hurry.

        A pilot comes first. One answer on each item shows neither who errs nor which candidates are common,
        and until those are known every item is asked the wrong questions.
        """
        if self._prospects.new.set_aside:
            return 1, math.inf
        count, doubt = self.queue.ahead(items, funds)
        pilot = math.ceil(2 * math.sqrt(count))
        young = self.state.count < PILOT_ROUNDS * PILOT_DEPTH * pilot and not self.state.net.learned
        if young and 3 * pilot <= count:  # It pays only if most items are left to gain from it.
            return PILOT_DEPTH * pilot, pilot
        return math.ceil(max(count + EXTRA * doubt, LEAST_GROWTH * self.state.count, 1)), math.inf

    def _openings(self, request: Request) -> Generator[Opening]:
        """Items that suit the worker, in order. Those that suit less well wait until the search is long."""
        poor: list[Opening] = []
        with closing(self.queue.walk(request, LOOK_AT)) as walk:
            for looked, (tier, item) in enumerate(walk):
                if request.in_round and tier == FULL:
                    break
                if looked > LOOK_AT or tier != READY:
                    yield from _best_first(poor)
                    poor = []
                opening = self._turns.opening(request, item)
                if opening.fit >= GOOD_ENOUGH:
                    yield opening
                elif opening.fit > (POOR if request.fussy else 0):
                    poor.append(opening)
        yield from _best_first(poor)


def _best_first(openings: list[Opening]) -> list[Opening]:
    return sorted(openings, key=lambda opening: -opening.fit)

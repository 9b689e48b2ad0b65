"""A campaign's items as its planner sees them: each is an inquiry of its own."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crowdbayes.collection.scheduling.prospects import Prospects
from crowdbayes.models.network.checks import Floats, Mask
from crowdbayes.planners.turn import Move, Planner, Turn, consult

VARIETY, PATHS = 0.25, 64
"""Costs seem to differ by up to this share between items. Were like items all asked the same few questions,
a kind that the key lacks could pass as a candidate every time, and most wrong cells would go unseen."""


class Request(NamedTuple):
    """A call for one question."""

    worker: str | None
    items: int
    """How many the campaign has."""
    funds: float
    out: Callable[[int], list[tuple[int, str | None]]]
    """The questions about an item that await an answer, and who holds each."""
    in_round: bool = False
    """Put no more questions out on an item than it needs."""
    fussy: bool = False
    """Give nothing rather than a poor question."""
    most_open: float = np.inf
    """With this many items open, the order is told that a new one is not affordable."""


class Opening(NamedTuple):
    """What one worker could be asked about one item."""

    item: int
    allowed: Mask
    answered: Mask
    costs: Floats
    pending: list[int]
    fit: float
    """The value of the best question left for this worker, as a share of the best of all."""


class Turns:
    def __init__(self, prospects: Prospects, planner: Planner) -> None:
        self.state, self.prospects, self.planner = prospects.state, prospects, planner
        net = self.state.net
        variety = 0 if net.departure == 0 == net.unlisted else VARIETY
        self._variety = 1 + variety * np.random.default_rng(0).random((PATHS, len(net.questions)))

    @cached_property
    def _rng(self) -> np.random.Generator:
        """Seeded by how far the campaign has come, so that one opened again does not repeat its draws."""
        return np.random.default_rng(self.state.count)

    def opening(self, request: Request, item: int) -> Opening:
        worker, funds, waiting = request.worker, request.funds, request.out(item)
        askable, costs, values, *_ = self.prospects[item]
        allowed, answered = (
            askable & (self.prospects.prices <= funds),
            self.state.ledgers[item].answered(worker),
        )
        costs, values = costs.copy(), values * allowed
        for question, holder in waiting:
            # An answer that is on its way may make a second one needless.
            costs[question] *= 2
            values[question] /= 2
            answered[question] |= worker is not None and holder == worker
        fit = float((values * ~answered).max() / best) if (best := values.max()) else 0.0
        return Opening(item, allowed, answered, costs, [question for question, _ in waiting], fit)

    def choose(self, worker: str | None, opening: Opening) -> Move:
        item, allowed, answered, costs, pending, _ = opening
        state, ledger = self.state, self.state.ledgers[item]
        shown = allowed & ~answered, answered, costs * self._variety[item % PATHS], ledger.responses
        turn = Turn(
            state.posterior(item), worker, *shown, state.confidence, self._rng, ledger.memory, pending
        )
        return consult(self.planner, turn, allowed)

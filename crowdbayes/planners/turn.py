"""The contract of a question planner: it is shown a `Turn` and returns a choice."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from enum import Enum
from typing import Any, NamedTuple, Protocol

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Belief
from crowdbayes.models.network.checks import Floats, Mask


class Stop(Enum):
    """A planner's own verdict that no further response is worth its cost."""

    STOP = "stop"


STOP = Stop.STOP
Move = int | Stop | None


class Response(NamedTuple):
    """One response, by index. The answer is None for a skip."""

    worker: Hashable
    question: int
    answer: int | None


@dataclass(frozen=True, slots=True)
class Turn:
    """All that a planner may read when a worker wants a question. Arrays have one entry a question."""

    belief: Belief
    worker: Hashable
    open: Mask
    """The questions that may be chosen. There is at least one."""
    answered: Mask
    """The questions that this worker has answered or skipped. Choosing one keeps it for the next worker."""
    costs: Floats
    """The expected cost of getting one answer: the question's price, raised where workers skip it."""
    responses: Sequence[Response]
    confidence: float
    rng: np.random.Generator
    memory: dict[str, Any]
    """The planner's own notes for this inquiry, so that one planner object can serve many."""
    pending: Sequence[int] = ()
    """In a campaign, the questions about this item that are out and await an answer."""

    @property
    def fresh(self) -> Mask:
        """The open questions that this worker has not answered."""
        return self.open & ~self.answered

    @property
    def due(self) -> Mask:
        """The fresh questions that have been put least often. Choosing among these goes round them all."""
        put = np.array([*(response.question for response in self.responses), *self.pending], np.intp)
        times, fresh = np.bincount(put, minlength=len(self.open)), self.fresh
        return np.asarray(fresh & (times == times[fresh].min(initial=len(put))))

    def best(self, values: Floats, among: Mask | None = None) -> int | None:
        """The open question of highest value; among equals, the first that this worker can answer."""
        places = (self.open if among is None else among).nonzero()[0]
        if not len(places):
            return None
        values = np.asarray(values)[places]
        top = float(values[values.argmax()])
        if math.isnan(top):
            raise InputError("A planner gave a question the value NaN.")
        tied = places[values >= (top - 1e-9 * abs(top) if math.isfinite(top) else top)]
        return int(tied[self.answered[tied].argmin()])


class Planner(Protocol):
    """A class with one method, which never changes the belief.

    Example:
        >>> class Cheapest:
        ...     def choose(self, turn):
        ...         return turn.best(-turn.costs, among=turn.fresh)
    """

    def choose(self, turn: Turn) -> Move:
        """A question's index; None to bring the next worker; or `STOP` to ask no more about the item."""
        ...


def consult(planner: Planner, turn: Turn, allowed: Mask) -> Move:
    """The planner's choice, which must be `allowed`. None where this worker has answered it."""
    choice = planner.choose(turn)
    if choice is STOP or choice is None:
        return choice
    if not isinstance(choice, int | np.integer) or not 0 <= choice < len(allowed) or not allowed[choice]:
        raise InputError(f"{type(planner).__name__} chose {choice!r}: not an open question's index")
    return None if turn.answered[choice] else int(choice)


@dataclass(frozen=True)
class Searching:
    """A planner whose whole-number fields size a search."""

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if field.type is int):
            if not isinstance(count := getattr(self, name), int | np.integer) or count < 1:
                raise InputError(f"{name} must be a whole number above 0; got {count!r}.")

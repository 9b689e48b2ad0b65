"""Which item a campaign asks about next: an order ranks each one by its `Standing`."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol


class Standing(NamedTuple):
    """All that an order may read about an open item. The defaults are those of a new one."""

    position: int
    """Its place in the campaign's list of items, from 0."""
    responses: int = 0
    pending: int = 0
    """How many questions about it are out and await an answer."""
    doubt: float = 1.0
    """The entropy of its belief, as a share of a new item's."""
    need: float = 1.0
    """Its entropy over the most information for each unit of cost on offer, as a share of a new item's."""
    affordable: bool = True
    """False for a new item, when the budget will not finish both it and those started, or a pilot is full."""


class Order(Protocol):
    """A class with one method. Items of equal rank go in the order listed.

    Example:
        >>> class LastFirst:
        ...     def rank(self, item):
        ...         return -item.position
    """

    def rank(self, item: Standing) -> Any:
        """A number or a tuple, of which the lowest goes first; or None to wait until the others are done."""
        ...


@dataclass(frozen=True)
class NearestFirst:
    """Finish items: those nearest a decision go first, and none is started that the budget cannot finish.

    Questions that are out at once are shared among the items in proportion to their doubt.

    Args:
        head_start: A started item goes before a new one unless it needs this many times as much.
    """

    head_start: float = 2.0

    def rank(self, item: Standing) -> tuple[float, float] | None:
        if not item.affordable:
            return None
        return item.pending / item.doubt, item.need if item.responses else self.head_start


@dataclass(frozen=True)
class AsListed:
    """Each item in turn, until it is decided or set aside."""

    def rank(self, item: Standing) -> int:
        return item.position


@dataclass(frozen=True)
class Evenly:
    """The item that has had the fewest questions. A budget is shared equally among the open items."""

    def rank(self, item: Standing) -> int:
        return item.responses + item.pending


@dataclass(frozen=True)
class LeastCertain:
    """The item of most doubt. A budget buys a best guess for every item, rather than a decision for some."""

    def rank(self, item: Standing) -> float:
        return -item.doubt / (1 + item.pending)

"""A queue of items whose ranks are dear to work out."""

import heapq
from collections.abc import Callable, Generator
from typing import Any

Rank = tuple[Any, ...]


class LazyHeap:
    """Lowest rank first. An entry may hold a guess, which is put right when it reaches the front."""

    def __init__(self) -> None:
        self.entries: dict[int, tuple[Rank, int]] = {}
        self._heap: list[tuple[Rank, int]] = []  # those, and the entries that they replaced

    def put(self, item: int, rank: Rank | None) -> None:
        """None takes the item out."""
        if rank is None:
            self.entries.pop(item, None)
        elif (entry := (rank, item)) != self.entries.get(item):
            self.entries[item] = entry
            heapq.heappush(self._heap, entry)

    def walk(self, rank_of: Callable[[int], Rank | None]) -> Generator[tuple[Rank, int]]:
        """The entries in order. They stay in the queue, once the walk is closed."""
        if len(self._heap) > 4 * len(self.entries):
            self._heap = sorted(self.entries.values())
        passed, checked = [], set()
        try:
            while self._heap:
                entry = _, item = self._heap[0]
                if self.entries.get(item) is not entry:
                    heapq.heappop(self._heap)
                elif item not in checked:
                    self.put(item, rank_of(item))
                    checked.add(item)
                else:
                    passed.append(heapq.heappop(self._heap))
                    yield entry
        finally:
            for entry in passed:
                heapq.heappush(self._heap, entry)

"""A campaign in one process, kept up with its file, to which other processes may write."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from crowdbayes.collection.record.migration import make_current
from crowdbayes.collection.record.record import Record
from crowdbayes.collection.record.store import Store
from crowdbayes.collection.scheduling.leases import Leases
from crowdbayes.collection.scheduling.scheduler import Scheduler
from crowdbayes.collection.state.campaign_state import CampaignState
from crowdbayes.models.network.formats.text import encode
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import NONE_OF_THESE


class Replica:
    """`_state`, `_scheduler` and `_leases` are to be used inside `_current()`."""

    _strategy: tuple[Any, Any]
    """The planner and the order."""

    def _attach(self, store: Store, net: NoisyOR | None = None) -> None:
        make_current(store)
        self._store, self._record = store, Record(store, net)
        self._edition: int | None = None  # of the record, as last learned from
        self._taken = 0  # how many of its responses

    @contextmanager
    def _current(self, write: bool = False, durable: bool = False) -> Iterator[None]:
        """A transaction in which everything is up to date with the file, whoever wrote to it."""
        with self._record.current():
            self._catch_up()  # the slow part, while other processes can still write
            if not (write or self._new_decisions()):
                yield
                return
        if not write:  # Results can be read where nothing can be written.
            with suppress(OSError), self._current(write=True):
                pass
        with self._record.current(write, durable):
            self._catch_up()
            if write:
                self._store.append("decisions", self._new_decisions())
            yield

    def _catch_up(self) -> None:
        record = self._record
        if self._edition != record.edition:
            self._start()
        self._edition = None  # An interruption below leaves half a state, which the next call throws away.
        rows: list[tuple[int, int, Hashable, int | None]] = [
            (item, record.positions[q], worker, None if a is None else record.questions[q].options[a])
            for item, q, worker, a, *_ in record.counted(self._taken)
        ]
        if rows:
            self._scheduler.review(changed := self._state.extend(rows))
            self._changed |= changed
        self._edition, self._taken = record.edition, len(record.responses)

    def _start(self) -> None:
        """Learn afresh, so that an amended campaign is the one that it would have been from the start."""
        record, net = self._record, self._record.net
        known = {
            item: len(net.candidates) if name == NONE_OF_THESE else net.candidate_index(name)
            for item, name in record.settled.items()
        }
        self._state = CampaignState(net, record.confidence, record.head_starts, known, set(record.trusted))
        self._scheduler = Scheduler(self._state, record.prices, *self._strategy)
        self._leases = Leases(record, self._scheduler)
        self._taken = 0
        self._changed: set[int] = {*known, *record.decisions}  # items whose decisions may not be on file

    def _new_decisions(self) -> list[tuple[Any, ...]]:
        """Rows for the items that were decided, or reopened, since the file last said so."""
        rows, record, state = [], self._record, self._state
        for item in sorted(self._changed):
            if (before := record.decisions.get(item)) is not None or item in state.decided:
                group, confidence = state.lead(item)
                if (answer := encode(state.names[group]) if item in state.decided else None) != before:
                    rows.append((record.last_change, item, answer, confidence, state.responses(item)))
        self._changed = {row[1] for row in rows}
        return rows

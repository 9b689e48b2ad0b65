"""Many items, one network and one crowd."""

import math
import os
import warnings
from collections.abc import Hashable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

from crowdbayes.collection import intake, terms
from crowdbayes.collection.record.names import as_id
from crowdbayes.collection.record.record import KIND
from crowdbayes.collection.record.store import Store
from crowdbayes.collection.repairs.repairs import Repairs
from crowdbayes.collection.rounds import matching, returns, sheets
from crowdbayes.collection.summaries import Summaries
from crowdbayes.errors import InputError
from crowdbayes.models.network.from_table import as_key
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.planners.information_gain import InformationGain
from crowdbayes.planners.orders import NearestFirst
from crowdbayes.tables.columns import Columns
from crowdbayes.tables.files import blame, read_frame

HOUR, WEEK = 3600.0, 7 * 24 * 3600.0


class Ask(NamedTuple):
    item: Any
    question: Any


class Campaign(Summaries, Repairs):
    """Identify many items, learning the workers and the key's faults on the way.

    Args:
        net: A `NoisyOR`, a pgmpy network, a key table or a file of one.
        items: Their ids; or a table or file, whose other columns go out with each round.
        path: The SQLite file. If it holds this campaign already, that goes on. None keeps it in memory.
        confidence: An item is decided when the belief in one answer reaches this; 0.98 for a new campaign.
        budget: The most to spend; by default, no limit.
        costs: The price of a response, by question; 1 where not given.
        workers: `fit.workers` of an aggregation, as a start for each worker's skill.
        planner: Chooses each question, as in an `Inquiry`; by default `InformationGain()`.
        order: Chooses which item to ask about.

    Example:
        >>> key = pd.DataFrame({"spots": [1, 0], "mane": [0, 1]}, ["leopard", "lion"])
        >>> campaign = Campaign(key, ["photo 1", "photo 2"])
        >>> item, question = campaign.ask("ann")
        >>> campaign.tell("ann", item, question, True)
        True
    """

    def __init__(
        self,
        net: Any,
        items: Any = (),
        path: str | os.PathLike[str] | None = None,
        *,
        confidence: float | None = None,
        budget: float | None = None,
        costs: Mapping[Any, float] | None = None,
        workers: Any = None,
        planner: Any = None,
        order: Any = None,
    ) -> None:
        net, rows, budget = as_key(net), intake.item_rows(items), terms.as_budget(budget)
        if confidence is not None and not 0 < confidence < 1:
            raise InputError(f"confidence is a probability between 0 and 1, such as 0.98; got {confidence}")
        settings = {
            "kind": KIND,
            "network": net.to_text(),
            "confidence": float(confidence or 0.98),
            "costs": terms.price_list(net, costs).tolist(),
            "workers": intake.head_starts(net, workers),
            "budget": None,
        }
        self._strategy = _strategy(planner, order)
        with ExitStack() as undo:
            store = undo.enter_context(closing(Store(path, create=True)))
            store.start(settings)
            self._attach(store, net)
            with (record := self._record).current(write=True, durable=True):
                # A script resumes with the key that it began with, or with the key as it is now.
                amended = bool(record.amendments) and record.net.to_text() == settings["network"]
                differs = {
                    "network": not (amended or record.began_with(net)),
                    "confidence": confidence is not None and confidence != record.confidence,
                    "costs": costs is not None
                    and settings["costs"] != (record.prices.tolist() if amended else record.first_prices),
                    "workers": workers is not None and settings["workers"] != record.head_starts,
                }
                if name := next(filter(differs.get, differs), None):
                    raise InputError(
                        f"{path} holds a campaign with other {name} settings: use Campaign.open or a new path"
                    )
                if budget is not None:
                    store.set("budget", budget)
                record.add_items(rows)
            if net.independent:
                warnings.warn(intake.ONE_CAUSE, intake.ExclusiveCauses, stacklevel=2)
            undo.pop_all()

    @classmethod
    def open(cls, path: str | os.PathLike[str], *, planner: Any = None, order: Any = None) -> Self:
        """Go on with a stored campaign. Other processes may have it open too."""
        campaign = cls.__new__(cls)
        campaign._strategy = _strategy(planner, order)
        with ExitStack() as undo:
            campaign._attach(undo.enter_context(closing(Store(path))))
            undo.pop_all()
        return campaign

    def add(self, items: Any) -> None:
        """Add items. Those already there stay as they are."""
        rows = intake.item_rows(items)
        with self._record.current(write=True, durable=True):
            self._record.add_items(rows)

    def ask(self, worker: Hashable, lease: float = HOUR) -> Ask | None:
        """An item and a question, or None: nothing for this worker now.

        It is theirs until they answer or `lease` seconds pass; asking again before that gives the same one.
        """
        with self._current(write=True):
            if (offer := self._leases.ask(str(as_id(worker, "worker")), lease)) is None:
                return None
            record = self._record
            return Ask(record.items[offer[0]][0], record.questions[record.asked[offer[1]]].name)

    def tell(self, worker: Hashable, item: Hashable, question: Hashable, answer: Any) -> bool:
        """Record an answer, asked for or not: True or False, an option's name, or None for a skip.

        It is on the disk when this returns. False means that this worker's earlier answer stands.
        """
        record = self._record
        with record.current(write=True, durable=True):
            option = record.answer(asked := record.question(question), answer)
            return record.add(record.item(item), asked, as_id(worker, "worker"), option)

    def write_round(
        self,
        path: str | os.PathLike[str] | None,
        size: int | None = None,
        workers: Sequence[Hashable] | None = None,
        lease: float = WEEK,
        *,
        per_worker: bool = False,
    ) -> pd.DataFrame:
        """The next `size` questions, or as many as are wanted, for anybody or shared among `workers`.

        They are returned, and written to the new CSV file `path` if there is one and there are any.
        With `per_worker`, round.csv stands for round-ann.csv, round-bob.csv and so on.
        """
        if size is not None and size < 1:
            raise InputError(f"A round has 1 or more questions; got {size}.")
        names = [str(as_id(worker, "worker")) for worker in (() if workers is None else workers)]
        files = sheets.files_for(path, names, per_worker)
        with ExitStack() as undo:
            with self._current(write=True, durable=True):
                frame = sheets.sheet(self._record, self._leases.round(size, names, lease))
                sheets.write(frame, files, undo)
            undo.pop_all()
        return frame

    def read_round(
        self, source: Any, columns: Columns | None = None, *, overwrite: bool = False, new: bool = False
    ) -> matching.Receipt:
        """Record a file or frame of task, question, answer and worker: all of it, or on a bad row none.

        A changed answer on a ticket is a correction. Other rows that differ from the record are listed in the
        receipt, with a warning, and with `overwrite` are applied too. `new` says that the answers are other
        people's than those on record, whatever their tickets.
        """
        label = Path(source).name if isinstance(source, str | os.PathLike) else "a table"
        with blame(source):
            frame = read_frame(source)
            with self._record.current(write=True, durable=True):
                rows = returns.rows_of(self._record, frame, columns)
                receipt = matching.take_in(self._record, rows, f"read from {label}", overwrite, new)
        if receipt.unapplied:
            warnings.warn(str(receipt), matching.UnappliedRows, stacklevel=2)
        return receipt

    def release(self) -> None:
        """Stop waiting for the questions that are out. Answers that come later still count."""
        with self._current(write=True):
            self._leases.expire(math.inf)

    @property
    def net(self) -> NoisyOR:
        """The key, with its repairs."""
        if self._store.closed:
            return self._record.net
        with self._record.current():
            return self._record.net

    @property
    def budget(self) -> float | None:
        """The most to spend. Set it to raise or lift the limit."""
        with self._store.transaction():
            budget: float | None = self._store.get("budget")
        return budget

    @budget.setter
    def budget(self, budget: float | None) -> None:
        with self._store.transaction(write=True, durable=True):
            self._store.set("budget", terms.as_budget(budget))

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Campaign: {self.status}"


def _strategy(planner: Any, order: Any) -> tuple[Any, Any]:
    planner = terms.as_strategy(planner, InformationGain, "a planner", "choose")
    return planner, terms.as_strategy(order, NearestFirst, "an order", "rank")

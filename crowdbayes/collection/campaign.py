"""Many items, one network and one crowd."""

import math
import os
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from crowdbayes.collection import intake, rounds, summaries
from crowdbayes.collection.agenda import Strategy
from crowdbayes.collection.desk import Desk
from crowdbayes.collection.ledger import Ledger
from crowdbayes.collection.store import Store, as_id
from crowdbayes.errors import InputError
from crowdbayes.models.network.from_table import as_key
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.tables.columns import Columns
from crowdbayes.tables.files import blame, read_frame
from crowdbayes.tables.writing import write_csv

HOUR, WEEK = 3600.0, 7 * 24 * 3600.0


class Ask(NamedTuple):
    item: Any
    question: Any


class Campaign:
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
        net, rows = as_key(net), intake.item_rows(items)
        if confidence is not None and not 0 < confidence < 1:
            raise InputError(f"confidence is a probability between 0 and 1, such as 0.98; got {confidence}")
        settings = {
            "network": net.to_text(),
            "confidence": float(confidence or 0.98),
            "costs": Ledger(net, costs, budget, None).prices.tolist(),
            "workers": intake.head_starts(net, workers),
        }
        store = Store(path, settings)
        with store.transaction(write=True, durable=True):
            for name, given in zip(settings, (net, confidence, costs, workers), strict=True):
                if given is not None and store.get(name) != settings[name]:
                    raise InputError(
                        f"{path} holds a campaign with other {name} settings: use Campaign.open or a new path"
                    )
            if budget is not None:
                store.set("budget", float(budget))
            store.add_items(rows)
        self._attach(store, net, planner, order)

    @classmethod
    def open(cls, path: str | os.PathLike[str], *, planner: Any = None, order: Any = None) -> Self:
        """Go on with a stored campaign. Other processes may have it open too."""
        campaign, store = cls.__new__(cls), Store(path)
        with store.transaction(), blame(path):
            net = NoisyOR.from_text(store.get("network") or "")
        campaign._attach(store, net, planner, order)
        return campaign

    def _attach(self, store: Store, net: NoisyOR, planner: Any, order: Any) -> None:
        self.net, self._store, self._questions = net, store, net.questions.tolist()
        with store.transaction():
            self._desk = Desk(store, net, np.array(store.get("costs")), Strategy.of(planner, order))

    def add(self, items: Any) -> None:
        """Add items. Those already there stay as they are."""
        with self._store.transaction(write=True, durable=True):
            self._store.add_items(intake.item_rows(items))

    def ask(self, worker: Hashable, lease: float = HOUR) -> Ask | None:
        """An item and a question, or None: nothing for this worker now.

        It is theirs until they answer or `lease` seconds pass; asking again before that gives the same one.
        """
        with self._desk.current(write=True):
            if (offer := self._desk.ask(str(as_id(worker, "worker")), lease)) is None:
                return None
            return Ask(
                self._store.one("SELECT name FROM items WHERE id = ?", offer[0]), self._questions[offer[1]]
            )

    def tell(self, worker: Hashable, item: Hashable, question: Hashable, answer: Any) -> bool:
        """Record an answer, asked for or not: True or False, an option's name, or None for a skip.

        It is on the disk when this returns. False means that this worker's earlier answer stands.
        """
        index, option = self.net.question_index(question), rounds.parse_answer(self.net, question, answer)
        with self._store.transaction(write=True, durable=True):
            return self._store.record(self._store.item(item), index, as_id(worker, "worker"), option)

    def write_round(
        self,
        path: str | os.PathLike[str] | None,
        size: int,
        workers: Sequence[Hashable] = (),
        lease: float = WEEK,
    ) -> pd.DataFrame:
        """The next `size` questions, or as many as are wanted, for anybody or shared among `workers`.

        They are returned, and written to the new CSV file `path` if there is one and there are any.
        """
        if path is not None and Path(path).exists():
            raise InputError(f"{path} exists, and may hold answers: write the round to a new file.")
        if size < 1:
            raise InputError(f"A round has 1 or more questions; got {size}.")
        with self._desk.current(write=True):
            offers = self._desk.round(size, [str(as_id(worker, "worker")) for worker in workers], lease)
            frame = rounds.sheet(self._store, self.net, offers)
            if path is not None and offers:
                write_csv(frame, path)
        return frame

    def read_round(self, source: Any, columns: Columns | None = None) -> rounds.Receipt:
        """Record a file or frame of task, question, answer and worker: all of it, or on a bad row none."""
        with blame(source):
            frame = read_frame(source)
            with self._store.transaction(write=True, durable=True):
                return rounds.take_in(self._store, self.net, frame, columns)

    def release(self) -> None:
        """Stop waiting for the questions that are out. Answers that come later still count."""
        with self._desk.current(write=True):
            self._desk.expire(math.inf)

    @property
    def budget(self) -> float | None:
        """The most to spend. Set it to raise or lift the limit."""
        with self._store.transaction():
            budget: float | None = self._store.get("budget")
        return budget

    @budget.setter
    def budget(self, budget: float | None) -> None:
        Ledger(self.net, None, budget, None)
        with self._store.transaction(write=True, durable=True):
            self._store.set("budget", None if budget is None else float(budget))

    @property
    def done(self) -> bool:
        """Every item is decided or set aside, the budget is spent, or these workers have no more to give."""
        with self._desk.current():
            return not self._desk.anything_to_ask()

    @property
    def status(self) -> summaries.Status:
        with self._desk.current():
            return summaries.status(self._desk)

    @property
    def results(self) -> pd.DataFrame:
        """By item: `answer` (None while undecided), `leader`, `confidence` and `responses`."""
        with self._desk.current():
            return summaries.results(self._desk)

    @property
    def workers(self) -> pd.DataFrame:
        """By worker: `votes`, `false_yes`, `false_no`, and a `flag` on those who get no more questions."""
        with self._desk.current():
            return summaries.workers(self._desk)

    @property
    def responses(self) -> pd.DataFrame:
        """The record, in the order told. `NoisyOR.learn` and `Responses` take it as it is."""
        with self._store.transaction():
            return summaries.responses(self._desk)

    def belief(self, item: Hashable) -> pd.Series:
        """The belief in each candidate, and in "none of these"."""
        with self._desk.current():
            return summaries.belief(self._desk, self._store.item(item))

    def details(self, item: Hashable) -> dict[str, str]:
        """The other columns of the item's row in the table of items."""
        with self._store.transaction():
            return self._store.details(self._store.item(item))

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Campaign: {self.status}"

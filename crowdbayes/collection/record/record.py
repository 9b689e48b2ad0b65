"""A campaign's record as amended: its key, its items and its responses."""

import time
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from crowdbayes.collection.record import key_edits
from crowdbayes.collection.record.names import Id, as_id, decode, spoken
from crowdbayes.collection.record.store import LOGS, Store
from crowdbayes.collection.terms import read_answer
from crowdbayes.errors import InputError
from crowdbayes.models.network.formats.text import encode
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import NONE_OF_THESE
from crowdbayes.tables.files import blame

KIND = "responses"


class Entry(NamedTuple):
    """A row of the file. The question and the answer are JSON, and no answer is a skip."""

    item: int
    question: str
    worker: Id
    answer: str | None
    ticket: Id | None
    cost: float
    time: float | None


class Amendment(NamedTuple):
    time: float
    action: str
    details: str
    change: str
    note: str


class Question(NamedTuple):
    """A question that the key has, or once had."""

    name: Hashable
    net: NoisyOR
    """The last key to have it."""
    options: dict[str, int]
    """Each option's position, by its JSON."""
    price: float


class Record:
    """Read it inside `current()`, where it is up to date with the file, whoever wrote to that."""

    def __init__(self, store: Store, net: NoisyOR | None = None) -> None:
        """`net` saves reading the stored key again, if it is that key."""
        self.store, self.edition, self._sound = store, 0, False
        with store.transaction():
            if (kind := store.get("kind")) != KIND:
                raise InputError(f"{store.path} collects {kind}, which needs a later release of crowdbayes.")
            text, self.first_prices = store.get("network"), store.get("costs")
            self.confidence, self.head_starts = store.get("confidence"), store.get("workers")
            store.get("budget")
        with blame(store.path):
            self.first_net = net if net is not None and net.to_text() == text else NoisyOR.from_text(text)
        with self.current():
            for item, question, *sums in store.run("SELECT item, question, cost, expires FROM offers"):
                known = item in range(len(self.items)) and question in self.positions
                if not (known and all(isinstance(number, float) and number >= 0 for number in sums)):
                    raise store.damaged("a ticket does not fit its items and network")

    def began_with(self, net: NoisyOR) -> bool:
        """Whether this is the first key, as far as the release that stored it could tell."""
        if net is self.first_net:
            return True
        if decode(self.store.get("network"))["version"] == 1:
            net = net.replace(
                departure=net.departure or None, unlisted=net.unlisted or None, independent=False
            )
        return net.to_text() == self.first_net.to_text()

    def _reset(self) -> None:
        self.edition += 1  # It goes up whenever what was learned from the record no longer holds.
        self._read = dict.fromkeys(LOGS, 0)
        self.items: list[tuple[Id, str | None]] = []  # name, and details as JSON
        self._places: dict[str, int] = {}
        self.received: list[Entry] = []
        self.responses: list[Entry] = []  # the same ones, corrected
        self.cells: dict[tuple[int, str], list[int]] = defaultdict(list)  # responses by item and question
        self.former: dict[int, set[str | None]] = defaultdict(set)  # by response, its answers before
        self.withdrawn: set[int] = set()
        self.excluded: set[str] = set()
        self.trusted: set[str] = set()
        self.settled: dict[int, Hashable] = {}
        self.amendments: list[Amendment] = []
        self.decisions: dict[int, str | None] = {}  # by item, the last on file
        self.spent = 0.0
        self.questions: dict[str, Question] = {}
        self._use(self.first_net, dict(zip(self.first_net.questions, self.first_prices, strict=True)))

    @contextmanager
    def current(self, write: bool = False, durable: bool = False) -> Iterator[None]:
        with self.store.lock:
            with self.store.transaction(write, durable):
                if not self._sound:
                    self._reset()
                self._sound = False  # An interruption leaves half a state, which the next call throws away.
                self._catch_up()
                self._sound = True
                yield
            self._sound = True

    def _append(self, log: str, rows: list[Any]) -> None:
        self._sound = False  # until the transaction is committed
        self.store.append(log, rows)
        self._catch_up()

    def _catch_up(self) -> None:
        if (lengths := self.store.lengths()) == self._read:
            return
        items, responses, amendments, decisions = (
            [] if 0 < self._read[log] == lengths[log] else self.store.read(log, self._read[log], lengths[log])
            for log in LOGS
        )
        self._places |= {str(name): place for place, (name, _) in enumerate(items, len(self.items))}
        self.items += items
        for number, response in enumerate(map(Entry._make, responses), len(self.received)):
            self.received.append(response)
            self.responses.append(response)
            self.cells[response.item, response.question].append(number)
            self.spent += response.cost
        for amendment in map(Amendment._make, amendments):
            self._apply(amendment.action, decode(amendment.details))
            self.amendments.append(amendment)
            self.edition += 1
        self.decisions |= {item: answer for _, item, answer, *_ in decisions}
        self._read = lengths

    def _apply(self, action: str, details: dict[str, Any]) -> None:
        match action:
            case "correct_answer" | "name_worker":
                number = details.pop("response")
                self.former[number].add(self.responses[number].answer)
                self.responses[number] = self.responses[number]._replace(**details)
                if action == "correct_answer":
                    self.withdrawn.discard(number)
            case "withdraw_answer":
                self.withdrawn.add(details["response"])
            case "exclude_worker":
                self.excluded.add(details["worker"])
                self.trusted.discard(details["worker"])
            case "restore_worker":
                self.excluded.discard(details["worker"])
                self.trusted.add(details["worker"])
            case "settle":
                self.settled[details["item"]] = details["candidate"]
            case "unsettle":
                del self.settled[details["item"]]
            case _ if action in key_edits.EDITS:
                prices = {details["question"]: details.pop("cost")} if "cost" in details else {}
                net = self.net
                for question, option in details.pop("new_options", ()):
                    net = key_edits.add_option(net, question, option)
                self._use(key_edits.EDITS[action](net, **details), prices)
            case _:
                raise InputError(
                    f"{self.store.path} holds a repair from a later release: upgrade crowdbayes."
                )

    def _use(self, net: NoisyOR, prices: dict[Hashable, float]) -> None:
        """Take a new key, which must have a place for every answer and every expert's word."""
        names = net.questions.tolist()
        self.net, self.asked = net, [encode(name) for name in names]
        self.positions = {question: position for position, question in enumerate(self.asked)}
        for question, name in zip(self.asked, names, strict=True):
            options = {encode(option): position for position, option in enumerate(net.options(name))}
            old = self.questions.get(question, Question(name, net, {}, 1.0))
            if not old.options.keys() <= options.keys():
                raise InputError(f"The question {name!r} had other options before: give it another name.")
            self.questions[question] = Question(name, net, options, prices.get(name, old.price))
        self.prices = np.array([self.questions[question].price for question in self.asked])
        for item, candidate in self.settled.items():
            if candidate != NONE_OF_THESE and candidate not in net.candidates:
                raise InputError(
                    f"Item {self.items[item][0]!r} is settled as {candidate!r}: unsettle it first."
                )

    def item(self, name: Any) -> int:
        if (place := self._places.get(str(as_id(name, "item")))) is None:
            raise InputError(f"The campaign has no item {name!r}.")
        return place

    def details(self, item: int) -> dict[str, str]:
        return dict(decode(self.items[item][1]) or {})

    def question(self, name: Any) -> str:
        """A question as it is stored. One that was removed is known still, as its answers may come late."""
        try:
            return self.asked[self.net.question_index(name)]
        except InputError:
            for question, known in self.questions.items():
                if str(known.name) == str(name):
                    return question
            raise

    def answer(self, question: str, answer: Any) -> str | None:
        """An answer as it is stored."""
        name, net, options, _ = self.questions[question]
        return None if (option := read_answer(net, name, answer)) is None else list(options)[option]

    def counts(self, number: int) -> bool:
        response = self.responses[number]
        return (
            response.question in self.positions
            and number not in self.withdrawn
            and str(response.worker) not in self.excluded
        )

    def counted(self, start: int = 0) -> list[Entry]:
        """The responses that results rest on, in the order told."""
        return [self.responses[number] for number in range(start, len(self.responses)) if self.counts(number)]

    def given(self, item: int, question: str, worker: Id) -> list[int]:
        """A worker's responses, withdrawn or not."""
        name = str(worker)
        return [n for n in self.cells.get((item, question), ()) if str(self.responses[n].worker) == name]

    def standing(self, item: int, question: str, worker: Id, answer: str | None) -> int | None:
        """The response that keeps this one off the record: a worker's first answer stands."""
        for number in self.given(item, question, worker):
            if number not in self.withdrawn and (answer is None or self.responses[number].answer is not None):
                return number
        return None

    def add_items(self, rows: Iterable[tuple[Id, str | None]]) -> None:
        new: dict[str, tuple[Id, str | None]] = {}
        for row in rows:
            if (name := str(row[0])) not in self._places:
                new.setdefault(name, row)
        self._append("items", list(new.values()))

    def add(self, item: int, question: str, worker: Id, answer: str | None, ticket: Id | None = None) -> bool:
        """Add a response, and close its worker's ticket. False if an earlier one stands."""
        held = self.close_tickets("item = ? AND question = ? AND worker = ?", item, question, str(worker))
        if self.standing(item, question, worker, answer) is not None:
            return False
        ticket, price = held[0][0] if ticket is None and held else ticket, self.questions[question].price
        self._append("responses", [(item, question, worker, answer, ticket, price, time.time())])
        return True

    def amend(self, action: str, change: str, note: str = "", **details: Any) -> str:
        """Add an amendment, and return `change`, which says it in words."""
        self._append("amendments", [(time.time(), action, encode(details), change, str(note))])
        return change

    def correct(self, number: int, answer: str | None, note: str) -> str:
        before = "withdrawn" if number in self.withdrawn else spoken(decode(self.responses[number].answer))
        change = f"Corrected {self.about(number)} from {before} to {spoken(decode(answer))}"
        return self.amend("correct_answer", change, note, response=number, answer=answer)

    def withdraw(self, number: int, note: str) -> str:
        return self.amend("withdraw_answer", f"Withdrew {self.about(number)}", note, response=number)

    def close_tickets(self, which: str, *values: Any) -> list[tuple[int, int]]:
        """Stop waiting for the open tickets that meet this SQL condition. Gives each with its item."""
        found = self.store.run(f"SELECT ticket, item FROM offers WHERE {which}", values).fetchall()
        for ticket, _ in found:
            self.store.run("UPDATE tickets SET closed = ? WHERE ticket = ?", (time.time(), ticket))
        return found

    def about(self, number: int) -> str:
        """A response in words."""
        item, question, worker, *_ = self.responses[number]
        return f"{worker}'s answer to {self.questions[question].name!r} on item {self.items[item][0]!r}"

    @property
    def last_change(self) -> float | None:
        """When the latest response or amendment came, if that is known."""
        times = [row.time for row in (*self.received[-1:], *self.amendments[-1:])]  # type: ignore[attr-defined]
        return max(filter(None, times), default=None)

"""A campaign's repairs. Each adds an amendment to the record, and returns the change in words."""

from collections.abc import Hashable
from contextlib import AbstractContextManager
from itertools import repeat
from typing import Any

import numpy as np

from crowdbayes.collection.record.names import as_id
from crowdbayes.collection.repairs import typed_cells, typed_options
from crowdbayes.collection.replica import Replica
from crowdbayes.collection.terms import as_price
from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Positions
from crowdbayes.models.network.traits import NONE_OF_THESE
from crowdbayes.tables.spelling import count, some

UNCHANGED = "Nothing changed: that is so already"


class Repairs(Replica):
    """The part of a `Campaign` that mends it. A `note` goes into the history."""

    def _amending(self) -> AbstractContextManager[None]:
        return self._record.current(write=True, durable=True)

    def change_cell(self, candidate: Hashable, question: Hashable, value: Any, *, note: str = "") -> str:
        """Set a cell of the key: yes or no, a probability, an option, a list of them, or shares by option.

        An option that the question lacks is added to it.
        """
        with self._amending():
            candidate, question = self._record.net.candidate(candidate), self._record.net.question(question)
            net, added, more = typed_options.widen(self._record.net, {question: value})
            column, cell = net.choice(question), typed_cells.chances(net, candidate, question, value)
            if np.array_equal(old := column.link[net.candidate_index(candidate)], cell):
                return UNCHANGED if added else UNCHANGED + more
            change = f"Changed {typed_cells.change(candidate, question, column.options, old, cell)}{more}"
            details = {"candidate": candidate, "question": question, "cell": cell, "new_options": added}
            return self._record.amend("change_cell", change, note, **details)

    def add_candidate(
        self,
        candidate: Hashable,
        cells: Any,
        *,
        like: Hashable | None = None,
        prior: float | None = None,
        note: str = "",
    ) -> str:
        """Add a row to the key, with `cells` by question. The others are as for `like`, or else no.

        `prior` is on the scale of `net.prior`, whose mean is the default. New options are added.
        """
        with self._amending():
            net = self._record.net
            _require_new(candidate, [*net.candidates, NONE_OF_THESE], "candidate")
            questions, given = net.questions.tolist(), typed_cells.by_position(cells, net.question_index)
            net, added, more = typed_options.widen(net, {questions[m]: cell for m, cell in given.items()})
            row = typed_cells.row(net, candidate, cells, like)
            shown = typed_cells.other_than_no(zip(net.questions, net.all_options, row, strict=True))
            change = f"Added the candidate {candidate!r} ({shown or 'no to every question'}){more}"
            prior = float(net.prior.mean()) if prior is None else prior
            return self._record.amend(
                "add_candidate", change, note, candidate=candidate, cells=row, prior=prior, new_options=added
            )

    def remove_candidate(self, candidate: Hashable, *, note: str = "") -> str:
        """Take a row out of the key."""
        with self._amending():
            candidate = self._record.net.candidate(candidate)
            change = f"Removed the candidate {candidate!r}"
            return self._record.amend("remove_candidate", change, note, candidate=candidate)

    def add_question(self, question: Hashable, cells: Any, *, cost: float = 1.0, note: str = "") -> str:
        """Add a column to the key, with `cells` by candidate. Words make it multiple-choice."""
        cost = as_price(question, cost)
        with self._amending():
            net = self._record.net
            _require_new(question, net.questions, "question")
            column = typed_cells.column(net, question, cells)
            shown = typed_cells.other_than_no(zip(net.candidates, repeat(column.options), column.link))
            change = f"Added the question {question!r} ({shown or 'no for every candidate'})"
            details = {"options": column.options, "cells": column.link, "leak": column.leak, "cost": cost}
            return self._record.amend("add_question", change, note, question=question, **details)

    def remove_question(self, question: Hashable, *, note: str = "") -> str:
        """Take a column out of the key. Its responses stay on file, and do not count."""
        with self._amending():
            record, question = self._record, self._record.net.question(question)
            record.close_tickets("question = ?", record.question(question))
            return record.amend(
                "remove_question", f"Removed the question {question!r}", note, question=question
            )

    def accept_learned_key(self, *, note: str = "") -> str:
        """Make `learned_key` the campaign's key."""
        with self._current(write=True, durable=True):
            old, new = self._record.net, self._state.learned_key()
            if (text := new.to_text()) == old.to_text():
                return UNCHANGED
            cells = typed_cells.changes(old, new)
            change = f"Accepted the learned key, which changes {count(len(cells), 'cell')}: {some(cells)}"
            return self._record.amend("accept_learned_key", change, note, network=text)

    def correct_answer(
        self, worker: Hashable, item: Hashable, question: Hashable, answer: Any, *, note: str = ""
    ) -> str:
        """Replace a worker's answer, or bring back a withdrawn one. It keeps its place in the record."""
        with self._amending():
            record, number = self._record, self._response(worker, item, question)
            answer = record.answer(record.responses[number].question, answer)
            if answer == record.responses[number].answer and number not in record.withdrawn:
                return UNCHANGED
            return record.correct(number, answer, note)

    def withdraw_answer(self, worker: Hashable, item: Hashable, question: Hashable, *, note: str = "") -> str:
        """Stop counting a worker's answer. It stays paid for, and they may answer again."""
        with self._amending():
            number = self._response(worker, item, question)
            return UNCHANGED if number in self._record.withdrawn else self._record.withdraw(number, note)

    def exclude_worker(self, worker: Hashable, *, note: str = "") -> str:
        """Stop counting a worker's answers, past and future, and give them no more questions."""
        with self._amending():
            record, name = self._record, self._worker(worker)
            if name in record.excluded:
                return UNCHANGED
            record.close_tickets("worker = ?", name)
            responses = count(sum(str(response.worker) == name for response in record.counted()), "response")
            return record.amend("exclude_worker", f"Excluded {name}, with {responses}", note, worker=name)

    def restore_worker(self, worker: Hashable, *, note: str = "") -> str:
        """Take back a worker who was excluded or flagged. They are never flagged again."""
        with self._amending():
            if (name := self._worker(worker)) in self._record.trusted:
                return UNCHANGED
            return self._record.amend("restore_worker", f"Restored {name}", note, worker=name)

    def settle(self, item: Hashable, candidate: Hashable, *, note: str = "") -> str:
        """Decide an item by an expert's word: a candidate, or "none of these"."""
        with self._amending():
            record, place = self._record, self._record.item(item)
            unlisted = str(candidate).strip().casefold() == NONE_OF_THESE
            candidate = NONE_OF_THESE if unlisted else self._record.net.candidate(candidate)
            if place in record.settled and record.settled[place] == candidate:
                return UNCHANGED
            record.close_tickets("item = ?", place)
            change = f"Settled item {record.items[place][0]!r} as {candidate!r}"
            return record.amend("settle", change, note, item=place, candidate=candidate)

    def unsettle(self, item: Hashable, *, note: str = "") -> str:
        """Take back an expert's word, and leave the item to the crowd."""
        with self._amending():
            record, place = self._record, self._record.item(item)
            if place not in record.settled:
                raise InputError(f"No expert has settled item {item!r}.")
            change = f"Unsettled item {record.items[place][0]!r}, which was {record.settled[place]!r}"
            return record.amend("unsettle", change, note, item=place)

    def _worker(self, worker: Hashable) -> str:
        """The name of one who has answered or been asked, so that a slip is an error."""
        asked = self._record.store.run("SELECT DISTINCT worker FROM tickets WHERE worker IS NOT NULL")
        known = {str(response.worker) for response in self._record.responses} | {name for (name,) in asked}
        if (name := str(as_id(worker, "worker"))) not in known:
            if not known:
                raise InputError(f"Unknown worker {name!r}: nobody has been asked yet.")
            Positions(sorted(known), "worker")(name)  # raises, with the nearest names
        return name

    def _response(self, worker: Hashable, item: Hashable, question: Hashable) -> int:
        """The one to mend: one that stands before one withdrawn, and an answer before a skip."""
        record = self._record
        if not (given := record.given(record.item(item), record.question(question), as_id(worker, "worker"))):
            raise InputError(f"{worker} has not answered {question!r} on item {item!r}.")
        return max(
            given, key=lambda n: (n not in record.withdrawn, record.responses[n].answer is not None, n)
        )


def _require_new(name: Hashable, names: Any, kind: str) -> None:
    if name is None or not str(name).strip():
        raise InputError(f"A new {kind} needs a name.")
    if str(name).strip().casefold() in {str(other).casefold() for other in names}:
        raise InputError(f"The key has the {kind} {name!r} already.")

"""Taking a round's rows into the record, so that no response counts twice and no correction is missed."""

from collections.abc import Callable
from dataclasses import dataclass, field

from crowdbayes.collection.record.names import ANONYMOUS, REPEAT, Id, decode, spoken
from crowdbayes.collection.record.record import Entry, Record
from crowdbayes.collection.rounds.returns import Row
from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import count

MOST_SHOWN = 10


class UnappliedRows(UserWarning):
    """Some rows of a round differ from the record, which stands."""


@dataclass
class Receipt:
    """What became of the rows of a round."""

    recorded: int = 0
    repeated: int = 0
    unanswered: int = 0
    corrected: int = 0
    named: int = 0
    """Responses that had no worker, and now have."""
    unapplied: list[str] = field(default_factory=list)
    """The rows that differ from the record and did not change it, each with the reason."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        changes = {
            "corrected": self.corrected,
            "given a worker": self.named,
            "not applied": len(self.unapplied),
        }
        summary = (
            f"Recorded {count(self.recorded, 'response')}; {self.repeated:,} already on record; "
            f"{self.unanswered:,} blank or rejected"
        ) + "".join(f"; {n:,} {what}" for what, n in changes.items() if n)
        advice = ["To let the table overrule the record, read it with overwrite=True or --overwrite."]
        return "\n".join(
            [f"{summary}.", *self.notes, *self.unapplied[:MOST_SHOWN], *(advice if self.unapplied else [])]
        )


def take_in(record: Record, rows: list[Row], source: str, overwrite: bool, new: bool) -> Receipt:
    """Record the rows, inside the caller's transaction. Reading them again changes nothing."""
    return _Reading(record, source, overwrite, new).take(rows)


def _nameless(response: Entry) -> bool:
    return str(response.worker).startswith((ANONYMOUS, REPEAT))


def _repeat(response: Entry) -> bool:
    return str(response.worker).startswith(REPEAT)


def _same_ticket(row: Row, response: Entry) -> bool:
    return row.ticket is not None and row.ticket == response.ticket


def _renames(row: Row, response: Entry) -> bool:
    return row.worker is not None and str(row.worker) != str(response.worker) and not _nameless(response)


class _Reading:
    def __init__(self, record: Record, source: str, overwrite: bool, new: bool) -> None:
        self.record, self.source, self.overwrite, self.new = record, source, overwrite, new
        self.receipt = Receipt()
        out = record.store.run("SELECT ticket, item, question FROM offers").fetchall()
        self.open_tickets, self.open_cells = {row[0] for row in out}, {row[1:] for row in out}

    def take(self, rows: list[Row]) -> Receipt:
        matches, start = self._match(rows), len(self.record.responses)
        held = {} if self.overwrite else self._held(rows, matches)
        fresh = [
            row for place, row in enumerate(rows) if not (place in matches or place in held or row.blank)
        ]
        if not self.new:
            self._guard(fresh, sum(not row.blank for row in rows))
        for place, row in enumerate(rows):
            awaited = bool(self.record.close_tickets("ticket = ?", row.ticket))
            if place in held:
                self._leave_renamed(row, held[place])
            elif place in matches:
                (self._compare_blank if row.blank else self._compare)(row, matches[place])
            elif row.blank:
                self.receipt.unanswered += 1
            else:
                self._add(row, awaited)
        idle = sum(not self.record.counts(number) for number in range(start, len(self.record.responses)))
        self._note(idle, "from an excluded worker or to a removed question: kept, and not counted")
        return self.receipt

    def _match(self, rows: list[Row]) -> dict[int, int]:
        """For each row that was read before, its response. The surest signs go first."""
        record, matches, taken = self.record, dict[int, int](), set[int]()

        def by_both(row: Row, old: Entry) -> bool:
            return _same_ticket(row, old) and by_name(row, old)

        def by_name(row: Row, old: Entry) -> bool:
            name = row.alias if row.worker is None and row.ticket is None else row.worker
            return name is not None and str(name) == str(old.worker)

        def by_worker(row: Row, old: Entry) -> bool:
            return (
                None in (row.ticket, old.ticket) and row.ticket not in self.open_tickets and by_name(row, old)
            )

        def by_any_case(row: Row, old: Entry) -> bool:
            alike = row.worker is not None and str(row.worker).casefold() == str(old.worker).casefold()
            unticketed = None in (row.ticket, old.ticket) and row.ticket not in self.open_tickets
            return alike and not self.new and (unticketed or _same_ticket(row, old))

        def by_ticket(row: Row, old: Entry) -> bool:
            unnamed = row.worker is None or (_nameless(old) and not self.new)
            return _same_ticket(row, old) and unnamed

        def pair(blank: bool, sign: Callable[[Row, Entry], bool], agreeing: bool) -> None:
            for place, row in enumerate(rows):
                if row.blank != blank or place in matches:
                    continue
                for number in record.cells.get((row.item, row.question), ()):
                    if number in taken or not sign(row, old := record.responses[number]):
                        continue
                    # With no ticket to go by, an answer after a skip or a withdrawal is a new one.
                    replaceable = old.answer is not None and number not in record.withdrawn
                    agrees = row.answer == old.answer or row.answer in record.former.get(number, ())
                    if agrees if agreeing else (replaceable or _same_ticket(row, old)):
                        matches[place] = number
                        taken.add(number)
                        break

        for blank in (False, True):
            for sign in (by_both, by_worker, by_any_case, by_ticket):
                pair(blank, sign, agreeing=True)
                pair(blank, sign, agreeing=False)
        if not self.new:  # Another name on a ticket may be the same person's.
            pair(False, _same_ticket, agreeing=True)
            pair(False, _same_ticket, agreeing=False)
        return matches

    def _held(self, rows: list[Row], matches: dict[int, int]) -> dict[int, int]:
        """The rows that may be a response under another name, each with that response.

        Where one row of a ticket is renamed, nothing tells which of its other strangers are new people.
        """
        renamed: dict[tuple[int, str, str, Id | None], int] = {}
        responses = self.record.responses

        def signs(row: Row) -> list[tuple[int, str, str, Id | None]]:
            both = {"ticket": row.ticket, "worker": row.worker}
            return [(row.item, row.question, *sign) for sign in both.items() if sign[1] is not None]

        for place, number in matches.items():
            if _renames(rows[place], responses[number]):
                renamed |= dict.fromkeys(signs(rows[place]), number)
        return {
            place: renamed[sign]
            for place, row in enumerate(rows)
            if not row.blank and (place not in matches or _repeat(responses[matches[place]]))
            for sign in signs(row)
            if sign in renamed
        }

    def _guard(self, fresh: list[Row], answered: int) -> None:
        """With neither a ticket nor a name on both sides, an edited copy looks just like more people."""

        def doubtful(row: Row) -> bool:
            cell = row.item, row.question
            if cell in self.open_cells if row.ticket is None else self._issued(row.ticket):
                return False
            return any(
                None in (row.ticket, old.ticket) and (row.worker is None or _nameless(old))
                for old in self._responses(row)
            )

        if 2 * (doubts := sum(map(doubtful, fresh))) > answered:
            raise InputError(
                f"{count(doubts, 'row')} may be on record already, and no ticket or worker tells. If "
                "these are other people's answers, read them with new=True or --new. If they are "
                "corrections, read the table with its tickets, or use correct_answer."
            )
        self._note(doubts, "may have been on record already, and no ticket or worker tells: counted as new")
        shared = sum(
            row.ticket is not None and row.ticket in [r.ticket for r in self._responses(row)] for row in fresh
        )
        self._note(shared, "on a ticket that somebody else has answered: counted as well")

    def _issued(self, ticket: Id) -> bool:
        return bool(self.record.store.one("SELECT 1 FROM tickets WHERE ticket = ?", ticket))

    def _responses(self, row: Row) -> list[Entry]:
        return [self.record.responses[n] for n in self.record.cells.get((row.item, row.question), ())]

    def _add(self, row: Row, awaited: bool) -> None:
        record, cell = self.record, (row.item, row.question)
        worker = row.alias if row.worker is None else row.worker
        while row.worker is None and record.given(*cell, worker):  # The ticket's rows came in another order.
            worker = f"{worker}+"
        if record.add(*cell, worker, row.answer, row.ticket):
            self.receipt.recorded += 1
            if row.ticket is None:
                anybodys = "item = ? AND question = ? AND worker IS NULL ORDER BY ticket LIMIT 1"
                record.close_tickets(anybodys, *cell)
            return
        self._second_answer(row, worker)
        if awaited:  # Paid for and of no use. As a skip, it keeps a small crowd from getting it forever.
            record.add(*cell, f"{REPEAT}{row.ticket}", None, row.ticket)

    def _second_answer(self, row: Row, worker: Id) -> None:
        first = self.record.standing(row.item, row.question, worker, row.answer)
        if first is None or row.answer in (None, self.record.responses[first].answer):
            self.receipt.repeated += 1
        else:
            self._leave(row, first, "and a worker's first answer stands")

    def _compare(self, row: Row, number: int) -> None:
        """Bring a response that was read before in line with its row, or say why not."""
        record, old = self.record, self.record.responses[number]
        naming = row.worker is not None and str(row.worker) != str(old.worker)
        if _renames(row, old) and not self.overwrite:
            self._leave_renamed(row, number)
            return
        worker = row.worker if naming and row.worker is not None else old.worker
        second = record.standing(row.item, row.question, worker, row.answer) not in (None, number)
        if _repeat(old) and naming and not second:  # The answer that stood in its way has gone.
            self._name(number, worker, worker=worker, answer=row.answer)
        elif _repeat(old):
            self._second_answer(row, worker)
        elif naming and second:  # as it would have been, had the name come with it
            self._name(number, f"{worker}'s repeat", worker=f"{REPEAT}{row.ticket}", answer=None)
        elif row.answer == old.answer and number not in record.withdrawn and not naming:
            self.receipt.repeated += 1
        elif second:
            self._second_answer(row, worker)
        else:
            if naming:
                self._name(number, worker, worker=worker)
            self._correct(row, number)

    def _name(self, number: int, whose: Id, **changes: Id | None) -> None:
        change = f"Assigned {self.record.about(number)} to {whose}"
        self.record.amend("name_worker", change, self.source, response=number, **changes)
        self.receipt.named += 1

    def _correct(self, row: Row, number: int) -> None:
        record, old = self.record, self.record.responses[number]
        if row.answer == old.answer and number not in record.withdrawn:
            return
        if number in record.withdrawn:
            obstacle = "and was withdrawn"
        elif row.answer in record.former.get(number, ()):
            obstacle = "by a correction"  # A stale copy must not undo it.
        else:
            obstacle = "" if _same_ticket(row, old) else "and no ticket marks a correction"
        if obstacle and not self.overwrite:
            self._leave(row, number, obstacle)
        else:
            record.correct(number, row.answer, self.source)
            self.receipt.corrected += 1

    def _compare_blank(self, row: Row, number: int) -> None:
        old = self.record.responses[number]
        if number in self.record.withdrawn or old.answer is None:
            self.receipt.unanswered += 1
        elif self.overwrite or (row.rejected and _same_ticket(row, old)):
            self.record.withdraw(number, self.source)
            self.receipt.corrected += 1
        else:
            self._leave(row, number, f"and the row is {'rejected' if row.rejected else 'blank'}")

    def _leave_renamed(self, row: Row, number: int) -> None:
        self._leave(row, number, f"and its row now names {row.worker}; new=True or --new counts both")

    def _leave(self, row: Row, number: int, why: str) -> None:
        stored = spoken(decode(self.record.responses[number].answer))
        self.receipt.unapplied.append(f"row {row.number}: {self.record.about(number)} is {stored}, {why}.")

    def _note(self, rows: int, what: str) -> None:
        if rows:
            self.receipt.notes.append(f"{count(rows, 'row')} {what}.")

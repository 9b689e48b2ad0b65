"""Votes that say which of two items is better."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from crowdbayes.models.preferences import winners
from crowdbayes.tables import pairs
from crowdbayes.tables.anonymous import POOLED, name_anonymous
from crowdbayes.tables.choices import ALWAYS, Choices, joint
from crowdbayes.tables.columns import Columns, as_frame, find, select
from crowdbayes.tables.ids import Coded, Floats, Integers, distinct_each, encode, shared, tidy
from crowdbayes.tables.places import places
from crowdbayes.tables.rows import draws, first_votes, once_each, sort_rows, usable
from crowdbayes.tables.spelling import count


class Preferences(pairs.Pairs):
    """Columns `worker`, `left`, `right` and `label`, the winner's id, empty for a tie.

    Rows are sorted by left item, right item and worker. `left_won` is 1, 0, or 0.5 for a tie. A column
    of that name may stand for `label`, and may hold the left item's share of a vote, such as a judge's 0.7.

    A judge who meets two models on many prompts casts many real votes, so a repeated pair counts each time.
    If a `task` column names the prompt, a worker counts once for each task, pair and order. `prompt` is
    then each vote's position in `prompts`, and otherwise -1.
    With no worker column, the votes are those of one pooled worker.

    >>> Preferences(pd.DataFrame({"worker": ["ann"], "left": ["x"], "right": ["y"], "label": ["y"]}))
    Preferences(1 vote, 2 items, 1 worker)
    """

    schema: ClassVar = {
        "left": "items",
        "right": "items",
        "worker": "workers",
        "prompt": "prompts",
        "left_won": float,
    }
    roles = ("left", "right", "left_won", "winner", "loser", "worker", "task", "turn")
    has_classes = False

    prompts: pd.Index
    prompt: Integers
    left_won: Floats

    def __init__(self, frame: Any, *, columns: Columns | None = None) -> None:
        self.notes = []
        given = _select(as_frame(frame), columns)
        raw = distinct_each(given)
        left, right = shared(raw["left"], raw["right"])
        keep = usable(self.notes, pairs.faults(left, right))
        shares = winners.SHARES
        if "left_won" in given:
            outcome, shares = winners.from_left_won(given["left_won"])
        else:
            outcome = winners.outcomes(given, raw["winner"], left, right, keep)
        left, right = pairs.sides_where(keep, left, right)
        worker = tidy(raw["worker"]).where(keep) if "worker" in given else None
        outcome = outcome if keep.all() else outcome[keep]
        voter = np.full_like(left.codes, -1) if worker is None else worker.codes
        if "task" in given:
            prompt = _occasion(raw).where(keep)
            rows = self._once_a_task(prompt, left.codes, right.codes, voter, outcome)
            self.left, self.right, voter, self.prompt, outcome = sort_rows(*rows)
            self.prompts = prompt.ids
        else:
            self.left, self.right, voter, outcome = sort_rows(left.codes, right.codes, voter, outcome)
            self.prompt, self.prompts = np.full(len(voter), -1, np.int8), pd.Index([])
            self._note_repeats(voter)
        if worker is None or not len(worker.ids):
            self.notes.append("There are no worker ids, so the votes are pooled as one anonymous worker's.")
            self.worker, self.workers = np.zeros_like(voter), pd.Index([POOLED])
        else:
            self.worker, self.workers = name_anonymous(self.notes, voter, worker.ids)
        self.items, self.left_won = left.ids, shares[outcome]
        if "loser" in given:
            self._shuffle_sides()
        if outcome[0] == winners.TIE and (outcome == winners.TIE).all():
            self.notes.append("Every vote is a tie: an empty winner counts as one.")

    @property
    def has_sides(self) -> bool:
        """Where one side never wins, the winner was written there afterwards."""
        return bool(self.left_won.min() < 0.5 < self.left_won.max())

    @property
    def lead(self) -> Floats:
        """For each item, half of its wins less its losses."""
        won = self.left_won - 0.5
        on_left, on_right = (np.bincount(side, won, self.n_items) for side in (self.left, self.right))
        return np.subtract(on_left, on_right, dtype=np.float64)

    def choices(self) -> Choices:
        """A vote is for the item that wins more often, or for the other, on whichever side they stood."""
        left, right, lead = self.left, self.right, self.lead
        swap = (lead[left] < lead[right]) | ((lead[left] == lead[right]) & (left > right))
        answer = 1 + np.sign(self.left_won - 0.5).astype(np.int64) * np.where(swap, -1, 1)
        question = joint(np.minimum(left, right), np.maximum(left, right), self.prompt + 1)
        # Where one worker sees a pair twice, its two orders are two questions.
        asked = joint(question, self.worker)
        twice = np.bincount(question, np.bincount(asked)[asked] > 1) > 0
        question = joint(question, 1 * (twice[question] & (left > right)))
        return Choices.among_few(self.worker, question, answer)._replace(turned=swap)

    def comparable(self, choices: Choices) -> Choices:
        """Not repeats of a pair, which match no one else's, nor the votes of those who keep to one side."""
        asked = joint(choices.question, self.worker)
        lean = abs(np.bincount(self.worker, self.left_won - 0.5)) / np.bincount(self.worker).clip(min=1)
        varies = (lean < ALWAYS - 0.5)[self.worker] | (not self.has_sides)
        return choices.take((np.bincount(asked)[asked] == 1) & varies)

    def signature(self) -> tuple[dict[str, Any], Any]:
        return {"worker": 1.0, "left": 1 + self.left_won, "right": 2 - self.left_won}, 0

    def _once_a_task(self, task: Coded, *rows: Integers) -> list[Integers]:
        """One vote for each worker, task and ordered pair. A row with no task is a vote of its own."""
        left, right, worker, outcome = rows
        occasion = np.where(task.codes < 0, len(task.ids) + np.cumsum(task.codes < 0), task.codes)
        left, right, occasion, worker, outcome = once_each(
            self.notes, [left, right, occasion], worker, outcome
        )
        return [left, right, worker, np.where(occasion < len(task.ids), occasion, -1), outcome]

    def _shuffle_sides(self) -> None:
        """A table of winners and losers has no sides. Winners all on the left would look like a bias."""
        self.notes.append("The table lists winners and losers, so left and right were assigned arbitrarily.")
        place = places(self)
        swap = (
            draws(place["items"][self.left], place["items"][self.right], place["workers"][self.worker]) % 2
            == 1
        )
        sides = np.where(swap, self.right, self.left), np.where(swap, self.left, self.right)
        self.left, self.right, self.worker, self.prompt, won = sort_rows(
            *sides, self.worker, self.prompt, 1 * ~swap
        )
        self.left_won = won.astype(np.float64)

    def _note_repeats(self, worker: Integers) -> None:
        if repeats := len(worker) - int(np.count_nonzero(first_votes(worker, self.left, self.right))):
            self.notes.append(
                f"Kept {count(repeats, 'vote')} on a pair that the worker had already seen, as new occasions;"
                " with a task column, a worker counts once for each task, pair and order."
            )

    def _columns(self) -> dict[str, Any]:
        winner, tie = self.items[np.where(self.left_won > 0.5, self.left, self.right)], self.left_won == 0.5
        if tie.any():
            winner = pd.Series(winner, dtype=object if winner.dtype.kind in "biu" else None).mask(tie, None)
        columns = {**super()._columns(), "label": winner}
        if not np.isin(self.left_won, winners.SHARES).all():
            columns["left_won"] = self.left_won
        if len(self.prompts):
            columns["task"] = pd.Series(self.prompts[self.prompt]).where(self.prompt >= 0)
        return columns


def _occasion(raw: dict[str, Coded]) -> Coded:
    """The task, or with a `turn` column each turn of it."""
    task = tidy(raw["task"])
    if "turn" not in raw:
        return task
    turn = tidy(raw["turn"])
    both = task.codes.astype(np.int64) * (len(turn.ids) + 1) + turn.codes + 1
    return encode(pd.Series(both).where(task.codes >= 0))


def _select(frame: pd.DataFrame, columns: Columns | None) -> dict[str, pd.Series]:
    frame = winners.from_ticks(frame)
    found = find(frame.columns, ["left", "right", "left_won", "winner", "loser"], columns)
    if "loser" in found and "left" not in found:
        given = select(frame, "winner loser", columns, optional="worker task turn")
        return {**given, "left": given["winner"], "right": given["loser"]}
    outcome = "left_won" if "left_won" in found and "label" not in (columns or {}) else "winner"
    given = select(frame, f"left right {outcome}", columns, optional="worker task turn")
    if "task" in given and isinstance(given["task"].iloc[0], list | dict):  # a prompt given as its messages
        given["task"] = given["task"].map(str)
    return given

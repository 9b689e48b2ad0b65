"""A campaign's responses in order, and which of them count."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from crowdbayes.inference.learning.e_step import CodedResponses
from crowdbayes.models.network.checks import Floats, Ints

SKIP = -1
ITEM, QUESTION, WORKER, ANSWER, RUN = range(5)
LONG_SKIPPING = 20


class Transcript:
    """A *run* is a worker's stretch of one answer, or of skips. It goes by the row at which it began."""

    def __init__(self) -> None:
        self.count, self.log = 0, np.empty((0, 5), dtype=np.int64)
        self.rows: dict[int, list[int]] = defaultdict(list)
        self.tallies, self._wrong = np.empty((0, 2, 2)), np.empty(0)
        self.wrong_in: dict[int, float] = defaultdict(float)
        """By run: how many of its answers the other responses contradict."""
        self.left_out: set[int] = set()
        self._latest: dict[int, tuple[int, list[int]]] = {}  # by worker: the answer and the rows of a run

    def extend(self, responses: list[tuple[int, int, int, int]]) -> None:
        begin, self.count = self.count, self.count + len(responses)
        if self.count > len(self.log):
            self.log, self.tallies = _longer(self.log, self.count), _longer(self.tallies, self.count)
            self._wrong = _longer(self._wrong, self.count)
        for row, (item, question, worker, answer) in enumerate(responses, begin):
            if worker not in self._latest or self._latest[worker][0] != answer:
                self._latest[worker] = answer, []
            (run := self._latest[worker][1]).append(row)
            self.log[row] = item, question, worker, answer, run[0]
            self.rows[item].append(row)

    def about(self, items: Iterable[int], end: int) -> Ints:
        return np.array([row for item in items for row in self.rows.get(item, ()) if row < end], np.int64)

    def heard(self, rows: Ints) -> tuple[Ints, CodedResponses]:
        """Those of the rows that count, in the order of their evidence."""
        log = self.log[rows]
        rows = rows[(log[:, ANSWER] != SKIP) & ~np.isin(log[:, RUN], list(self.left_out))]
        rows = rows[np.lexsort((rows, self.log[rows, QUESTION], self.log[rows, ITEM]))]
        return rows, CodedResponses(*np.ascontiguousarray(self.log[rows, :RUN].T))

    def skipped(self, end: int) -> Ints:
        """The item and the question of each skip."""
        return np.asarray(self.log[:end][self.log[:end, ANSWER] == SKIP, :WORKER])

    def tries(self, end: int, questions: int) -> Floats:
        """By question: about how many askings get one answer."""
        asked, skipped = (
            np.bincount(log[:, QUESTION], minlength=questions) for log in (self.log[:end], self.skipped(end))
        )
        return np.asarray((asked + 2) / (asked - skipped + 2))

    def note(self, rows: Ints, tallies: Floats, careful: Floats) -> None:
        """Keep the latest judgement of these responses."""
        wrong = (1 - careful) * (careful < 0.5)
        more = wrong - self._wrong[rows]
        for run, amount in zip(
            self.log[rows[more != 0], RUN].tolist(), more[more != 0].tolist(), strict=True
        ):
            self.wrong_in[run] += amount
        self.tallies[rows], self._wrong[rows] = tallies, wrong

    def forget_judgements(self) -> None:
        self.tallies[:], self._wrong[:] = 0, 0
        self.wrong_in.clear()

    def is_constant(self, worker: int) -> bool:
        return worker in self._latest and self._latest[worker][1][0] in self.left_out

    def skips_everything(self, worker: int) -> bool:
        """Whether their latest responses are all skips, about items on which others do answer."""
        answer, run = self._latest.get(worker, (0, []))
        if answer != SKIP or len(run) < LONG_SKIPPING:
            return False
        others = self.log[self.about(set(self.log[run[-LONG_SKIPPING:], ITEM].tolist()), self.count)]
        answered = others[others[:, WORKER] != worker, ANSWER] != SKIP
        return bool(answered.sum() >= max(LONG_SKIPPING, len(answered) / 3))


def _longer(array: np.ndarray, rows: int) -> np.ndarray:
    return np.concatenate([array, np.zeros((rows, *array.shape[1:]), array.dtype)])

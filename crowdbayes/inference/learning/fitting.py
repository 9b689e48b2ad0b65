"""The order of a lesson's steps."""

import numpy as np

from crowdbayes.inference.learning.e_step import CodedResponses
from crowdbayes.inference.learning.kinds import sort_the_unlisted
from crowdbayes.inference.learning.learner import Learner
from crowdbayes.inference.learning.lesson import Lesson
from crowdbayes.models.network.checks import Floats, Ints


def fit(
    learner: Learner, evidence: CodedResponses, head_starts: Floats, known: Ints, first: Ints | None = None
) -> Lesson:
    """By item, `known` is its hypothesis or -1, and `first` a guess. Workers begin at `head_starts`."""
    lesson = Lesson(learner, evidence, head_starts, known)
    if first is not None:
        lesson.belief[first >= 0] = first[first >= 0, None] == np.arange(lesson.belief.shape[1])

    def steps(count: int, teach: bool = True) -> None:
        for _ in range(count):
            lesson.step(teach)

    # A key is held as it is at first, or it would take the blame for wrong guesses at workers and shares.
    steps(2, teach=not learner.keyed)
    if learner.keyed:
        lesson.overlap = lesson.overlap_on_the_key()
    steps(2, teach=not learner.keyed)
    sort_the_unlisted(lesson)
    steps(3)
    if learner.keyed and lesson.overlap:
        lesson.overlap = lesson.overlap_held_out()
    steps(3)
    lesson.step(teach=True, last=True)
    return lesson

"""The order of a lesson's steps."""

from collections.abc import Callable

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

    # A key is held as it is at first, or it would take the blame for wrong guesses at workers and shares.
    first_step = lesson.step_holding_the_key if learner.keyed else lesson.step
    _repeat(first_step, 2)
    if learner.keyed:
        lesson.overlap = lesson.overlap_on_the_key()
    _repeat(first_step, 2)
    sort_the_unlisted(lesson)
    _repeat(lesson.step, 3)
    if learner.keyed and lesson.overlap:
        lesson.overlap = lesson.overlap_held_out()
    _repeat(lesson.step, 3)
    lesson.step(last=True)
    return lesson


def _repeat(step: Callable[[], None], count: int) -> None:
    for _ in range(count):
        step()

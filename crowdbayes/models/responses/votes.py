"""Answers to questions about an item."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from crowdbayes.tables.anonymous import name_anonymous
from crowdbayes.tables.choices import Choices, joint
from crowdbayes.tables.columns import Columns, select
from crowdbayes.tables.ids import Coded, Integers, encode
from crowdbayes.tables.rows import once_each, usable
from crowdbayes.tables.spelling import NO, YES, encode_classes, fold
from crowdbayes.tables.votes import Votes


class Responses(Votes):
    """Columns `task`, `worker`, `question` and `answer`: true or false, or an option.

    `answers` begins with False and True, and any options follow. On a question whose answers are all
    yes or no, in any usual spelling, they become True and False; on any other they stay as written.
    Rows are sorted by task, question and worker.

    >>> Responses(pd.DataFrame({"task": [1], "worker": ["ann"], "question": ["spiral"], "answer": ["yes"]}))
    Responses(1 vote, 1 task, 1 worker, 1 question, 2 answers)
    """

    schema: ClassVar = {"task": "tasks", "worker": "workers", "question": "questions", "answer": "answers"}
    roles = ("question", "task", "worker", "answer")

    tasks: pd.Index
    questions: pd.Index
    answers: pd.Index
    task: Integers
    question: Integers
    answer: Integers
    n_tasks: int
    n_questions: int

    def __init__(self, frame: Any, *, columns: Columns | None = None) -> None:
        self.notes = []
        given = select(frame, "question task worker answer", columns)
        task, worker, question = encode(given["task"]), encode(given["worker"]), encode(given["question"])
        answer = encode_classes(given["answer"], self.notes)
        faults = {
            "with an empty answer": answer.codes < 0,
            "with no task": task.codes < 0,
            "with no question": question.codes < 0,
        }
        keep = usable(self.notes, faults)
        task, worker, question = task.where(keep), worker.where(keep), question.where(keep)
        answer = _yes_no_first(answer.where(keep), question)
        self.tasks, self.questions, self.answers = task.ids, question.ids, answer.ids
        subject = [task.codes, question.codes]
        self.task, self.question, voter, self.answer = once_each(
            self.notes, subject, worker.codes, answer.codes
        )
        self.worker, self.workers = name_anonymous(self.notes, voter, worker.ids)

    def aligned(self, earlier: Self) -> Self:
        """As it is: the network knows each question's options."""
        return self

    def choices(self) -> Choices:
        return Choices.among_few(self.worker, joint(self.task, self.question), self.answer)


def _yes_no_first(answer: Coded, question: Coded) -> Coded:
    truth = answer.mapped(
        np.array([1 if word in YES else 0 if word in NO else -1 for word in fold(answer.ids)], np.int32)
    )
    has_options = np.bincount(question.codes[truth < 0], minlength=len(question.ids)) > 0
    is_option = has_options[question.codes] & ~answer.mapped(
        np.array([isinstance(a, bool) for a in answer.ids])
    )
    if not is_option.any():
        return Coded(truth, pd.Index([False, True]))
    options = answer.where(is_option)
    truth[is_option] = options.codes + 2
    return Coded(truth, pd.Index([False, True, *options.ids], dtype=object))

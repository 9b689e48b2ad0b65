"""The names that columns go by."""

import re
from collections.abc import Hashable, Iterable
from functools import lru_cache


def words(names: str) -> list[str]:
    """A list written as one string."""
    return names.split()


def _with_ids(names: str) -> list[str]:
    return [name + suffix for name in words(names) for suffix in ("id", "", "name")]


def _sides(letter: str, digit: str, side: str) -> list[str]:
    nouns = words("model item option system candidate player team image object document text response id")
    ends = (letter, digit, side, f"{letter}id", f"{digit}id")
    return [
        *_with_ids(side),
        *(noun + end for noun in nouns for end in ends),
        *(side + noun for noun in nouns),
    ]


RATING_NAMES = words("rating score stars")
SIMILARITY_NAMES = words("similar same match issimilar issame ismatch duplicate isduplicate similarity")
WINNER_NAMES = words("winner winnerid preferred preference chosen selected better")
TRUTH_NAMES = words("truth groundtruth truelabel trueclass correctanswer correctlabel expected")
ANSWER_NAMES = words(
    "answer annotation class classification category vote choice response judgment judgement"
)
TASK_NOUNS = words("task item subject unit example instance sample image object document doc photo video")
TASK_NOUNS += words("question prompt file sentence tweet candidate")
WORKER_NOUNS = words("worker annotator rater judge labeler labeller coder performer contributor volunteer")
WORKER_NOUNS += words("reviewer grader voter participant respondent assessor evaluator observer user turker")

# For each role, its names, likeliest first, in the form that `plain` gives.
SYNONYMS: dict[str, list[str]] = {
    "task": ["task", *_with_ids(" ".join(TASK_NOUNS)), *words("id text url imageurl")],
    "worker": ["worker", *_with_ids(" ".join(WORKER_NOUNS))],
    "label": ["label", *ANSWER_NAMES, *RATING_NAMES, *words("value tag decision result")],
    "question": ["question", *_with_ids("question attribute feature")],
    "answer": ["answer", "label", *ANSWER_NAMES, "value"],
    "left": ["left", *_sides("a", "1", "left"), "a", "first"],
    "right": ["right", *_sides("b", "2", "right"), "b", "second"],
    "winner": [*WINNER_NAMES[:2], "label", *WINNER_NAMES[2:], *ANSWER_NAMES, "result", "outcome"],
    "loser": words("loser loserid rejected worse"),
    "similar": [*SIMILARITY_NAMES, "label", *ANSWER_NAMES, "value"],
    "left_won": words("leftwon leftwins"),
    "turn": ["turn"],
    "gold": words("gold goldlabel goldanswer"),
}


@lru_cache(maxsize=4096, typed=True)
def plain(name: Hashable) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def names_votes(row: Iterable[Hashable]) -> bool:
    """Whether these cells name the columns of a table of votes."""
    cells = {plain(cell) for cell in set(row) if len(str(cell)) < 40} - {"a", "b"}
    has = {role for role, names in SYNONYMS.items() if not cells.isdisjoint(names)}
    return has >= {"task", "worker", "label"} or has >= {"left", "right", "winner"}

"""The Galaxy Zoo 2 decision tree (Willett et al. 2013), and its volunteers' recorded votes.

Without the questions on odd features and on the bulge's prominence, the tree has 45 paths: the candidates.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.datasets.crowds import Crowd
from crowdbayes.errors import InputError
from crowdbayes.models.network.choice import Choice
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.tables.files import read_frame

# question -> answer -> (its number in the published catalogue, the next question)
TREE: dict[str, dict[str, tuple[int, str | None]]] = {
    "shape": {"smooth": (1, "roundness"), "disk": (2, "view"), "star or artifact": (3, None)},
    "roundness": {"round": (16, None), "in between": (17, None), "cigar": (18, None)},
    "view": {"edge-on": (4, "bulge"), "face-on": (5, "bar")},
    "bulge": {"rounded bulge": (25, None), "boxy bulge": (26, None), "no bulge": (27, None)},
    "bar": {"barred": (6, "pattern"), "unbarred": (7, "pattern")},
    "pattern": {"spiral": (8, "winding"), "no spiral": (9, None)},
    "winding": {"tight": (28, "arms"), "medium": (29, "arms"), "loose": (30, "arms")},
    "arms": {
        "1 arm": (31, None),
        "2 arms": (32, None),
        "3 arms": (33, None),
        "4 arms": (34, None),
        "over 4 arms": (36, None),
        "arms unclear": (37, None),
    },
}
ANSWERS = [answer for answers in TREE.values() for answer in answers]


def _paths(question: str | None = "shape") -> Iterator[tuple[str, ...]]:
    if question is None:
        yield ()
        return
    for answer, (_, following) in TREE[question].items():
        yield from ((answer, *rest) for rest in _paths(following))


def galaxy_zoo(choices: bool = False) -> NoisyOR:
    """The tree as a network of 45 equally likely candidates, each named by its path.

    By default each of the tree's 24 answers is a yes-or-no question, as in the BiO-HMC paper. With
    `choices=True` there are the 8 multiple-choice questions, each asked only after the answer before it.
    The key is exact: a candidate is nothing but its path, and every path is listed.

    >>> galaxy_zoo().link.shape
    (45, 24)
    """
    rows = {", ".join(path): [answer in path for answer in ANSWERS] for path in _paths()}
    key = pd.DataFrame.from_dict(rows, orient="index", columns=ANSWERS, dtype=float)
    if not choices:
        return NoisyOR.from_table(key, prior=1 / len(key), departure=0, unlisted=0)
    gates, requires = {}, {question: list[tuple[str, str]]() for question in TREE}
    for question, answers in TREE.items():
        table = key[list(answers)]
        # A candidate off this branch says nothing about the answer of a worker who got here by mistake.
        gates[question] = Choice.from_table(table.add((1 - table.sum(axis=1)) / len(answers), axis=0))
        for answer, (_, following) in answers.items():
            if following:
                requires[following].append((question, answer))
    blank = pd.DataFrame(0.0, key.index, list(TREE))
    return NoisyOR.from_table(
        blank, prior=1 / len(key), choices=gates, requires=requires, departure=0, unlisted=0
    )


def galaxy_votes(source: Any) -> pd.DataFrame:
    """Votes by galaxy (rows) and answer (columns), from a Galaxy Zoo 2 catalogue file or frame.

    Counts are in columns such as `t02_edgeon_a04_yes_count`. The galaxy is in `task`, `objid` or the first
    column. Galaxies with no votes are left out.
    """
    frame = read_frame(source)
    headers = ["_".join(str(column).casefold().split()) for column in frame.columns]
    numbered = (re.search(r"_a(\d\d)_.*count$", header) for header in headers)
    places = {int(found[1]): place for place, found in enumerate(numbered) if found}
    counts = {}
    for answers in TREE.values():
        for answer, (number, _) in answers.items():
            if number not in places:
                raise InputError(
                    f"Not a Galaxy Zoo 2 table: no column like *_a{number:02}_*_count ({answer})."
                )
            column = frame.iloc[:, places[number]]
            count = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float)
            if (bad := ~((count >= 0) & (count == count.round()) & (count < 1e9))).any():
                raise InputError(f"{column.name} holds {column.iloc[bad.argmax()]!r}, which is not a count.")
            counts[answer] = count.astype(int)
    names = next((place for place, header in enumerate(headers) if header.endswith(("task", "objid"))), 0)
    votes = pd.DataFrame(counts, index=pd.Index(frame.iloc[:, names], name="task"))
    votes = votes[votes[list(TREE["shape"])].any(axis=1)]
    if votes.empty:
        raise InputError("The Galaxy Zoo table holds no votes.")
    return votes


def full_vote(votes: pd.DataFrame) -> pd.Series:
    """Each galaxy's candidate by all of its votes: at each question, the most chosen answer, or the first."""
    winners = pd.DataFrame(
        {question: votes[list(answers)].idxmax(axis=1) for question, answers in TREE.items()}
    )

    def walk(winner: dict[str, str], question: str | None = "shape") -> list[str]:
        return [winner[question], *walk(winner, TREE[question][winner[question]][1])] if question else []

    return pd.Series([", ".join(walk(row)) for row in winners.to_dict("records")], votes.index, name="label")


def galaxy_crowds(
    votes: pd.DataFrame, choices: bool = False, replace: bool = True, seed: int = 0
) -> list[Crowd]:
    """For each galaxy, a crowd that answers `galaxy_zoo(choices)` from its votes; the truth is the full vote.

    To a yes-or-no question, every volunteer whose path missed that answer says no. With `replace=False`
    each recorded vote is given at most once for a question.
    """
    net = galaxy_zoo(choices)
    if choices:
        urns = np.zeros((len(votes), len(TREE), len(TREE["arms"])))
        for place, answers in enumerate(TREE.values()):
            urns[:, place, : len(answers)] = votes[list(answers)]
    else:
        yes = votes[ANSWERS].to_numpy()
        volunteers = votes[list(TREE["shape"])].to_numpy().sum(axis=1, keepdims=True)
        urns = np.stack([np.maximum(volunteers - yes, 0), yes], axis=2)
    truths = enumerate(full_vote(votes))
    return [Crowd(net, truth, urns[item], replace, (seed, item)) for item, truth in truths]

"""Cells of a key as an organiser gives them in a repair, and as the history says them."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.collection.record.names import spoken
from crowdbayes.collection.repairs import typed_options
from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats, Positions
from crowdbayes.models.network.choice import YES_OR_NO, Choice
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.tables.keys import parse_key
from crowdbayes.tables.keys.cells import Cells, Form
from crowdbayes.tables.spelling import some


def chances(net: NoisyOR, candidate: Hashable, question: Hashable, value: Any) -> Floats:
    """By option. A value is what a key's cell may hold, or several options, or a share for each."""
    if net.options(question) != YES_OR_NO or isinstance(value, Mapping | pd.Series | list | set):
        return typed_options.shares(net, question, value)
    cell = Cells.of(pd.DataFrame([[_typed(value)]], _index(candidate), _index(question)))
    if cell.form[0, 0] == Form.UNKNOWN:
        return np.full(2, 0.5)
    if cell.form[0, 0] == Form.CROSS:
        raise cell.complaint(0, 0, "could mean yes or no: write one of them")
    if not 0 <= (yes := cell.value[0, 0]) <= 1:
        raise cell.complaint(0, 0, "is not yes, no, a probability from 0 to 1 or a percentage")
    return np.array([1 - yes, yes])


def row(net: NoisyOR, candidate: Hashable, cells: Any, like: Hashable | None) -> list[Floats]:
    """A new candidate's cells. Those not given are as for the candidate `like`, or else no."""
    given, found = by_position(cells, net.question_index), []
    for m, question in enumerate(net.questions.tolist()):
        if m in given:
            found.append(chances(net, candidate, question, given[m]))
        elif like is not None:
            found.append(net.choice(question).link[net.candidate_index(like)])
        elif net.options(question) == YES_OR_NO:
            found.append(np.array([1.0, 0.0]))
        else:
            raise InputError(f"{candidate!r} needs one of the options of {question!r}, or a ? for unknown.")
    return found


def column(net: NoisyOR, question: Hashable, cells: Any) -> Choice:
    """A new question, read as a key's column is. It leaks as the key's other questions do."""
    given = by_position(cells, net.candidate_index)
    if not given:
        raise InputError(f"The question {question!r} needs an answer for at least one candidate.")
    typed = [_typed(given.get(k, "")) for k in range(len(net.candidates))]
    key, leak = parse_key(pd.DataFrame({str(question): typed}, _index(*net.candidates))), np.median(net.leak)
    if key.choices:
        (shares,) = key.choices.values()
        return Choice.from_table(shares.reset_index(drop=True), float(leak))
    yes = key.link.to_numpy()[:, 0]
    return Choice(YES_OR_NO, np.column_stack([1 - yes, yes]), np.array([1 - leak, leak]))


def in_words(options: tuple[Hashable, ...], cell: Floats) -> str:
    if cell.max() == 1:
        return spoken(options[cell.argmax()])
    if options == YES_OR_NO:
        return f"{cell[1]:.3g}"
    return " or ".join(
        f"{option} ({share:.2g})" for option, share in zip(options, cell, strict=True) if share
    )


def other_than_no(cells: Iterable[tuple[Hashable, tuple[Hashable, ...], Floats]]) -> str:
    """Some of these cells in words. Each comes after its name and its options."""
    return some(
        [f"{name}: {words}" for name, options, cell in cells if (words := in_words(options, cell)) != "no"]
    )


def changes(old: NoisyOR, new: NoisyOR) -> list[str]:
    """The cells that differ between two keys with the same candidates and questions."""
    found, candidates = [], old.candidates.tolist()
    for question in old.questions.tolist():
        before, after = old.choice(question), new.choice(question)
        for k in np.flatnonzero((before.link != after.link).any(axis=1)):
            found.append(change(candidates[k], question, before.options, before.link[k], after.link[k]))
    return found


def change(candidate: Hashable, question: Hashable, options: tuple[Hashable, ...], *cells: Floats) -> str:
    before, after = (in_words(options, cell) for cell in cells)
    return f"{question!r} for {candidate!r} from {before} to {after}"


def by_position(cells: Any, position: Positions) -> dict[int, Any]:
    if not isinstance(cells, Mapping | pd.Series):
        raise InputError(f"cells is a dict or a Series, from {position.kind} to answer; got {cells!r}")
    return {position(name): value for name, value in cells.items()}


def _typed(value: Any) -> str:
    return "?" if value is None else str(value)


def _index(*names: Hashable) -> pd.Index:
    return pd.Index(names, dtype=object, tupleize_cols=False)

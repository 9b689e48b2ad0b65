"""The options that a repair names in a multiple-choice cell: which the question has, and which it lacks."""

import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdbayes.collection.record.key_edits import add_option
from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.choice import YES_OR_NO
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.tables.keys.alternatives import NONE, share_out, split
from crowdbayes.tables.keys.categories import slip_for
from crowdbayes.tables.keys.cells import Cells, Form
from crowdbayes.tables.spelling import as_numbers, fold, listed


class Widened(NamedTuple):
    net: NoisyOR
    added: list[tuple[Hashable, str]]
    """Each new option, after its question."""
    words: str
    """What was added or taken for a slip, to follow the words of the repair."""


def widen(net: NoisyOR, cells: Mapping[Hashable, Any]) -> Widened:
    """The key with every option that these cells, by question, name."""
    added, words = [], ""
    for question, value in cells.items():
        for name in _named(net, question, value) if net.options(question) != YES_OR_NO else ():
            if _spelled(net, question, name) is not None:
                continue
            if (place := _misspelt(net, question, name)) is not None:
                meant = net.options(question)[place]
                words += f"; read {name!r} as {meant!r} (in double quotes it would be a new option)"
            else:
                added.append((question, option := _new_option(net, question, name)))
                net = add_option(net, question, option)
                words += f"; added the option {option!r} to {question!r}"
    return Widened(net, added, words)


def shares(net: NoisyOR, question: Hashable, value: Any) -> Floats:
    """By option, for a cell that names none but the question's own."""
    size = len(net.options(question))
    named = [(_position(net, question, name), share) for name, share in _named(net, question, value).items()]
    if not isinstance(value, Mapping | pd.Series | list | set):
        return share_out(dict(named), size) if named else np.full(size, 1 / size)
    given = np.zeros(size)
    for place, share in named:
        given[place] += pd.to_numeric(share, errors="coerce")
    if not ((given >= 0).all() and 0 < given.sum() < np.inf):
        raise InputError(f"The shares for {question!r} must be numbers from 0, and not all 0.")
    return np.asarray(given / given.sum())


def _named(net: NoisyOR, question: Hashable, value: Any) -> dict[Any, Any]:
    """The options in a cell, each with its share or None. An unknown cell has none."""
    if isinstance(value, Mapping | pd.Series):
        return dict(value.items())
    if isinstance(value, list | set):
        return dict.fromkeys(value, 1)
    if value is None:
        return {}
    if _spelled(net, question, value) is not None:
        return {value: 1}
    cell = Cells.of(pd.DataFrame([[str(value)]]))
    return split(str(value).strip(), cell.form[0, 0], cell.value[0, 0] == 0)


def _new_option(net: NoisyOR, question: Hashable, name: Any) -> str:
    """A yes or a probability is more likely a mistake than an option, unless the options are numbers."""
    word = " ".join(str(name).strip('"').split())
    is_word = word == NONE or Cells.of(pd.DataFrame([[word]])).form[0, 0] == Form.TEXT
    quoted = word and str(name).startswith('"')
    numbers = ~np.isnan(as_numbers(pd.Index([word, *map(str, net.options(question))])))
    if not (is_word or quoted or (numbers[0] and numbers[1:].any())):
        raise InputError(
            f"{name!r} is none of the options of {question!r}, which are {listed(net.options(question))}. "
            "To add it, put it in double quotes."
        )
    return word


def _position(net: NoisyOR, question: Hashable, name: Any) -> int:
    for find in (_spelled, _misspelt):
        if (place := find(net, question, name)) is not None:
            return place
    return net.answer_index(question, name)  # raises, with the nearest names


def _spelled(net: NoisyOR, question: Hashable, name: Any) -> int | None:
    with suppress(InputError):
        return net.answer_index(question, name)
    options = [_words(option) for option in net.options(question)]
    return options.index(words) if (words := _words(str(name).strip('"'))) in options else None


def _misspelt(net: NoisyOR, question: Hashable, name: Any) -> int | None:
    """One word may be a letter out, if it is long enough to tell: "type a" is no slip for "type b"."""
    words = _words(name)
    for place, other in enumerate(map(_words, net.options(question))):
        differ = [pair for pair in zip(words, other, strict=False) if pair[0] != pair[1]]
        if len(words) == len(other) and len(differ) == 1:
            typed, meant = differ[0]
            if len(typed) > 3 and slip_for(typed, [meant]):
                return place
    return None


def _words(name: Any) -> list[str]:
    return re.split(r" |(?<=\w)[-_](?=\w)", fold(pd.Index([str(name)]))[0])

"""Checks on the names and numbers that declare a network."""

import difflib
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crowdbayes.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

MAX_CELLS = 100_000_000
MEANINGS = dict.fromkeys(["true", "t", "yes", "y", "present", "1", "1.0"], True)
MEANINGS |= dict.fromkeys(["false", "f", "no", "n", "absent", "0", "0.0"], False)


def truth_value(word: Any) -> bool | None:
    return MEANINGS.get(str(word).strip().casefold())


class Positions:
    """Finds the position of a name, or says which names are nearest. The text "7" also finds the number 7."""

    def __init__(self, names: Iterable[Hashable], kind: str) -> None:
        self.kind = kind
        self.exact = {name: position for position, name in enumerate(names)}
        self.as_text = {str(name): position for name, position in self.exact.items()}

    def __contains__(self, name: Any) -> bool:
        return (isinstance(name, Hashable) and name in self.exact) or str(name) in self.as_text

    def __call__(self, name: Any) -> int:
        if isinstance(name, Hashable) and name in self.exact:
            return self.exact[name]
        if str(name) in self.as_text:
            return self.as_text[str(name)]
        folded = {text.casefold(): text for text in self.as_text}
        nearest = difflib.get_close_matches(str(name).casefold()[:200], folded, cutoff=0)
        listed = ", ".join(repr(folded[text]) for text in nearest)
        raise InputError(f"Unknown {self.kind} {name!r}; the nearest are {listed}.")


def unique_names(names: Iterable[Hashable], kind: str) -> pd.Index:
    index = pd.Index(list(names), name=kind, tupleize_cols=False)
    if index.empty:
        raise InputError(f"The network has no {kind}s.")
    if index.hasnans:
        raise InputError(f"The {kind} at position {index.isna().argmax() + 1} has no name.")
    if index.has_duplicates:
        raise InputError(f"The {kind} {index[index.duplicated()].tolist()[0]!r} is listed twice.")
    return index


def check_size(n_candidates: int, n_questions: int) -> None:
    if n_candidates * n_questions > MAX_CELLS:
        raise InputError(
            f"A key of {n_candidates:,} candidates x {n_questions:,} questions is past the limit "
            f"of {MAX_CELLS:,} cells."
        )


def numbers(values: Any, what: str, *axes: pd.Index) -> Floats:
    """A read-only array along `axes`, each value in [0, 1], from a number, an array or values by name."""
    shape = tuple(len(axis) for axis in axes)
    if len(axes) == 1 and isinstance(values, Mapping | pd.Series):
        values = _in_order(values, what, axes[0])
    if len(axes) == 2 and isinstance(values, pd.DataFrame):
        rows = _in_order(pd.Series(range(len(values)), values.index), what, axes[0])
        columns = _in_order(pd.Series(range(values.shape[1]), values.columns), what, axes[1])
        values = values.to_numpy()[np.ix_(rows, columns)]
    try:
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError):
        given = np.asarray(values, dtype=object)
        array = np.array(pd.to_numeric(given.ravel(), errors="coerce"), dtype=float).reshape(given.shape)
    if array.ndim and array.shape != shape:
        raise InputError(f"The {what} has shape {array.shape}, where {shape} is needed.")
    valid = (array >= 0) & (array <= 1)
    if not valid.all():
        at = tuple(np.argwhere(~valid)[0])
        place = " and ".join(f"{axis.name} {axis.tolist()[i]!r}" for axis, i in zip(axes, at, strict=False))
        found = np.asarray(values, dtype=object)[at]
        found = "empty" if pd.isna(found) is True else repr(found)
        raise InputError(f"The {what}{place and ' of ' + place} is {found}, not a number from 0 to 1.")
    array = array if array.ndim else np.full(shape, array)
    array.flags.writeable = False
    return array


def _in_order(values: Any, what: str, names: pd.Index) -> list[Any]:
    position = Positions(names, f"{names.name} in the {what}:")
    found = {position(name): value for name, value in values.items()}
    for i, name in enumerate(names):
        if i not in found:
            raise InputError(f"The {what} has no value for {names.name} {name!r}.")
    return [found[i] for i in range(len(names))]

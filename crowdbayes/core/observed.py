"""Where a table's answers lie in the array that a program observes, and on what scale."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

Array = np.ndarray
#: The scales on which a program may observe an answer, each with its inverse, before any shift or stretch.
SCALES: tuple[tuple[Callable[[Array], Array], Callable[[Array], Array]], ...] = (
    (np.asarray, np.asarray),
    (np.log, np.exp),
    (np.log1p, np.expm1),
)


class Reading(NamedTuple):
    layout: str
    #: From an array like the observed one to an answer for each vote, as the table has them.
    answers: Callable[[Array], Array]


def cells(shape: tuple[int, ...], votes: Any) -> dict[str, Array]:
    """By layout that fits an array of this shape, each vote's position in the flattened array."""
    found = {"votes": np.arange(len(votes))} if np.prod(shape) == len(votes) else {}
    if len(shape) < 2 or np.prod(shape[:-2]) > 1 or "task" not in votes.per_vote:
        return found
    task, worker = np.asarray(votes.task.tolist()), np.asarray(votes.worker.tolist())
    turn = np.arange(len(task)) - np.searchsorted(task, task)
    for name, column in (("workers", worker), ("turns", turn)):
        if shape[-2] == votes.n_tasks and column.max() < shape[-1]:
            found[f"tasks x {name}"] = task * shape[-1] + column
        if shape[-1] == votes.n_tasks and column.max() < shape[-2]:
            found[f"{name} x tasks"] = column * shape[-1] + task
    return found


def as_observed(message: Mapping[str, Any]) -> tuple[Array, Array]:
    """A site's observed array, and for each of its entries whether it counts or is masked."""
    value, prior = message["value"].cpu().numpy(), message["fn"]
    counted = np.ones(value.shape, bool)
    for mask in (message["mask"], getattr(prior, "_mask", None)):
        if mask is not None:
            own = torch.as_tensor(mask).cpu().numpy()
            counted = counted & own.reshape(own.shape + (1,) * prior.event_dim)
    return np.broadcast_to(value, counted.shape), counted


def reading(observed: Array, counted: Array, table: Any, column: str) -> Reading | None:
    """How to read one of the table's columns off the observed array, if it is there."""
    own = getattr(table, column)
    if observed.shape == own.shape and np.allclose(observed, own, equal_nan=True):
        return Reading("votes", np.asarray)
    if own.ndim > 1:
        return None
    if observed.shape[:-1] == own.shape and np.array_equal(
        observed, own[:, None] == range(observed.shape[-1])
    ):
        return Reading("votes", lambda drawn: np.asarray(drawn.argmax(-1)))
    for layout, places in cells(observed.shape, table).items():
        inverse = _inverse(observed.ravel()[places].astype(float), own)
        if inverse and (layout == "votes" or counted.ravel()[places].all()):
            return Reading(layout, partial(_read, inverse, places))
    return None


def _read(inverse: Callable[[Array], Array], places: Array, drawn: Array) -> Array:
    return inverse(drawn.ravel()[places])


def _inverse(seen: Array, own: Array) -> Callable[[Array], Array] | None:
    """The way back from `seen` to `own`, if it is a shift and a stretch on one of the scales."""
    low, high = own.argmin(), own.argmax()
    if low == high:  # one answer shows no scale
        return np.asarray if np.array_equal(seen, own) else None
    for scale, back in SCALES:
        with np.errstate(all="ignore"):
            scaled = scale(own.astype(float))
            stretch = (scaled[high] - scaled[low]) / (seen[high] - seen[low])
            shift = scaled[low] - stretch * seen[low]
            error = abs(shift + stretch * seen - scaled).max()
        if np.isfinite(error) and error <= 1e-5 * np.ptp(scaled):
            whole = np.rint if own.dtype.kind in "biu" else np.asarray
            return lambda drawn: whole(back(shift + stretch * drawn))
    return None

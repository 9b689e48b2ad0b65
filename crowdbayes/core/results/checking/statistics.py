"""What the checks measure in a table of votes, whatever its kind."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from crowdbayes.tables.choices import distinct_rows, joint

#: A worker, or a pair of them, is looked at with this many votes or questions in common.
FEWEST = 10
#: Of more workers, the busiest are looked at. Of more pairs or habits, those with the most votes.
MOST_WORKERS, MOST_ENTRIES = 500, 2000


class Crowd:
    """A table, observed or replicated, with what several checks need of it."""

    def __init__(self, table: Any, observed: "Crowd | None" = None) -> None:
        self.table, self.observed = table, observed or self
        self.question: np.ndarray = observed.question if observed else table.choices().question
        columns = [getattr(table, name) for name in table.outcome]
        if any(table.per_vote[name].ids is None for name in table.outcome):
            answer = table.choices().rough
        else:
            answer = distinct_rows(*columns) if columns[1:] or columns[0].ndim > 1 else columns[0]
        self.cell = joint(self.question, answer)

    @cached_property
    def others(self) -> np.ndarray:
        """For each vote, the number of other votes on its question."""
        return np.asarray(np.bincount(self.question)[self.question] - 1)

    @cached_property
    def agreement(self) -> np.ndarray:
        """For each vote, the share of those that give its answer."""
        return np.asarray((np.bincount(self.cell)[self.cell] - 1) / self.observed.others.clip(min=1))

    def departures(self, column: str) -> np.ndarray:
        """For each vote, how far its number is from the mean of its question's."""
        value, question = getattr(self.table, column), self.question
        return np.asarray(value - np.bincount(question, value)[question] / (self.observed.others + 1))


class Check(NamedTuple):
    """`measure` gives one number, or one for each of the `entries`."""

    name: str
    measure: Callable[[Crowd], Any]
    entries: Sequence[str] = ("",)
    #: Whether a low value is no misfit of the kind that it looks for.
    only_high: bool = False


def of_agreement(crowd: Crowd) -> Iterator[Check]:
    """Numbers agree if both are high or both low."""
    if not (shared := crowd.others > 0).any():
        return
    yield Check("agreement", lambda votes: votes.agreement[shared].mean())
    once = 1 / (crowd.others[shared] + 1)
    yield Check("unanimous", lambda votes: np.average(votes.agreement[shared] == 1, weights=once))
    yield from by_worker("workers", crowd, shared, lambda votes: votes.agreement)
    yield from _of_pairs(crowd)


def by_worker(name: str, crowd: Crowd, rows: np.ndarray, by_vote: Callable[[Crowd], Any]) -> Iterator[Check]:
    """Each worker's mean, over these rows."""
    table = crowd.table
    counts = np.bincount(table.worker, rows, table.n_workers)
    if len(busy := _most(counts, MOST_WORKERS)) and table.n_workers > 1:
        yield Check(
            name,
            lambda votes: np.bincount(table.worker, rows * by_vote(votes), len(counts))[busy] / counts[busy],
            table.workers[busy].astype(str),
        )


def of_answers(crowd: Crowd, names: pd.Index, given: Callable[[Any], Any]) -> Iterator[Check]:
    """How often the crowd, and each worker, gives each answer. `given` is a table's votes x answers."""
    table = crowd.table
    shares, counts = given(table).mean(0), np.bincount(table.worker, None, table.n_workers)
    if len(usual := _most(shares * len(table), MOST_ENTRIES)):
        yield Check("answers", lambda votes: given(votes.table).mean(0)[usual], names[usual].astype(str))
    busy = _most(counts, MOST_WORKERS)
    # By how often a typical worker would give it, so that no entry is chosen for being unusual.
    worker, answer = np.divmod(_most(2 * np.outer(counts[busy], shares).ravel(), MOST_ENTRIES), len(names))
    if len(worker) and table.n_workers > 1:
        means = _incidence(table.worker, table.n_workers, 1 / counts[table.worker]).T.tocsr()[busy]
        yield Check(
            "habits",
            lambda votes: (means @ given(votes.table))[worker, answer],
            [f"{who}: {what}" for who, what in zip(table.workers[busy[worker]], names[answer], strict=True)],
        )


def of_numbers(crowd: Crowd, column: str, of: str) -> Iterator[Check]:
    """The spread of all the numbers, and the size and the shape of their scatter on one question."""
    yield Check(f"spread{of}", lambda votes: getattr(votes.table, column).std())
    if not (shared := crowd.others > 0).any():
        return

    def kurtosis(votes: Crowd) -> float:
        """Within questions, so that it does not take a hard question for a wild vote."""
        square = votes.departures(column) ** 2
        variance = np.bincount(crowd.question, square)[crowd.question] / (crowd.others + 1)
        return float(square @ square / (variance @ variance or 1))

    yield Check(f"scatter{of}", lambda votes: votes.departures(column)[shared].std())
    if crowd.others.max() > 2:  # the kurtosis of up to three numbers is always the same
        yield Check(f"outliers{of}", kurtosis)
    yield from by_worker(f"worker bias{of}", crowd, shared, lambda votes: votes.departures(column))
    yield from by_worker(f"worker scatter{of}", crowd, shared, lambda votes: abs(votes.departures(column)))


def one_hot(code: np.ndarray, size: int) -> sparse.csr_array:
    """Votes x answers. A code of -1 is none of them."""
    return _incidence(code.clip(min=0), size, 1.0 * (code >= 0))


def _of_pairs(crowd: Crowd) -> Iterator[Check]:
    """How often two workers agree, counted as far as the rest differ: shared skill explains that least."""
    table = crowd.table
    busy = _most(np.bincount(table.worker, crowd.others > 0), MOST_WORKERS)
    by_worker = one_hot(table.worker, table.n_workers).T.tocsr()[busy]

    def matches(code: np.ndarray, weight: np.ndarray) -> np.ndarray:
        counts = by_worker @ _incidence(code, code.max() + 1, np.sqrt(weight))
        return np.asarray((counts @ counts.T).toarray())

    def against_the_rest(votes: Crowd) -> np.ndarray:
        rest = crowd.others - 1
        differ = np.where(rest > 0, (1 - votes.agreement) * crowd.others / rest.clip(min=1), 1).clip(max=1)
        return np.asarray(matches(votes.cell, differ).flat[pairs] / met.flat[pairs])

    met = np.triu(matches(crowd.question, np.ones(len(table))), 1)
    if len(pairs := _most(met.ravel(), MOST_ENTRIES)):
        first, second = (table.workers[busy[own]] for own in np.divmod(pairs, len(busy)))
        yield Check(
            "pairs of workers",
            against_the_rest,
            [f"{one} and {other}" for one, other in zip(first, second, strict=True)],
            only_high=True,
        )


def _incidence(code: np.ndarray, size: int, entry: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((entry, code, np.arange(len(code) + 1)), (len(code), size))


def _most(counts: np.ndarray, limit: int) -> np.ndarray:
    """The positions of the largest counts, of those that are enough."""
    largest = np.argsort(-counts, kind="stable")[:limit]
    return np.sort(largest[counts[largest] >= FEWEST])

"""How items of one candidate differ from each other.

On each question an item has a hidden *trait*: the share of careful workers who would give each option. Every
worker sees the same trait, so asking again tells more about the trait and less and less about the candidate.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from math import comb, prod

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats, Ints

NONE_OF_THESE = "none of these"
MOST_TRAITS = 30
FINEST_STEPS = 6
MOST_ENTRIES = 100_000_000


@dataclass(frozen=True)
class Traits:
    """H hypotheses (the candidates, then "none of these"), M questions, S traits and at most A options."""

    weights: Floats
    """(H, M, S) P(trait | hypothesis)."""
    shows: Floats
    """(H or 1, M, S, A) P(option | trait) for a careful worker. The last A traits each show one option."""

    def means(self) -> Floats:
        """(H, M, A) P(option | hypothesis) for a careful worker."""
        if len(self.shows) == 1:  # One product for each question is several times as fast.
            return np.ascontiguousarray((self.weights.swapaxes(0, 1) @ self.shows[0]).swapaxes(0, 1))
        return np.ascontiguousarray(np.einsum("...s,...sa->...a", self.weights, self.shows))

    def plainly(self, chances: Floats) -> Floats:
        """Weights for items that each show one option to every worker, with these (H, M, A) chances."""
        return np.pad(chances, [(0, 0), (0, 0), (self.weights.shape[2] - chances.shape[2], 0)])


def check_entries(*shape: int) -> None:
    if prod(shape) > MOST_ENTRIES:
        raise InputError(
            f"These candidates, questions and options need a table of {prod(shape):,} entries, past the "
            f"limit of {MOST_ENTRIES:,}: split the question with the most options, or the key."
        )


def contrary(chances: Floats, sizes: Ints) -> Floats:
    """(..., M, A) where a departure from `chances` lands: on any of the other options alike."""
    return np.asarray(
        (1 - chances) * ((np.arange(chances.shape[-1]) < sizes[:, None]) / (sizes[:, None] - 1))
    )


@cache
def lattice(size: int) -> Floats:
    """(S, size) ways to split a few votes among `size` options, ending with the unanimous ones.

    Stored networks weigh these points, so their order is part of the file format.
    """
    fits = [steps for steps in range(1, FINEST_STEPS + 1) if comb(steps + size - 1, steps) <= MOST_TRAITS]
    steps = max(fits, default=1)
    splits = [votes for votes in combinations_with_replacement(range(size), steps) if votes[0] != votes[-1]]
    mixed = [np.bincount(votes, minlength=size) / steps for votes in splits] or [np.full(size, 1 / size)]
    return np.vstack([mixed, np.eye(size)])


def lattice_shows(sizes: Ints) -> Floats:
    """(1, M, S, A) `Traits.shows` for a learned key. Rows of zeros pad the questions with fewer traits."""
    width = int(sizes.max())
    check_entries(len(sizes), width, width)
    most = max(len(lattice(size)) - size for size in set(sizes.tolist()))
    shows = np.zeros((1, len(sizes), most + width, width))
    for size in set(sizes.tolist()):
        points = lattice(size)
        shows[0, sizes == size, : len(points) - size, :size] = points[:-size]
        shows[0, sizes == size, most : most + size, :size] = points[-size:]
    return shows

"""What is believed of a key, its workers and its rates before any response."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crowdbayes.inference.learning.cells import CellPrior
from crowdbayes.inference.learning.workers import WorkerPrior
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.item_model import ItemModel, room_for_faults
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import Traits, check_entries, lattice_shows

FIRST_ERROR = 0.2
#: Before any response: the shares of wrong cells and of departures in a rough key.
USUAL_DOUBT, USUAL_DEPARTURE = 0.01, 0.01
#: Above a lone item's share: a kind that the key lacks comes again and again, and must be caught early.
UNLISTED_WITH_KEY, UNLISTED_WITHOUT_KEY = 0.05, 0.01
#: A key that is declared exact, or was learned, is expected to have this share of those faults.
SLIGHT = 0.05
PRIOR_ITEMS = 20


class Spread(NamedTuple):
    """A prior on the candidates' shares."""

    items: float
    """How many items each candidate's declared share counts as."""
    dominated: bool = False
    """Whether the commonest may have any share at all, as empty photos do."""


EVEN = Spread(1)


@dataclass(frozen=True)
class Rates:
    model: ItemModel
    crowd: WorkerPrior
    departure: float


class Learner:
    """The priors. A `Lesson` leaves them as they are, so one learner serves many."""

    def __init__(self, sizes: Ints, count: int, net: NoisyOR | None = None) -> None:
        """For `count` candidates, and questions of these `sizes`. The first of each are those of `net`."""
        self.sizes, self.shows = sizes, lattice_shows(sizes)
        check_entries(count + 1, *self.shows.shape[1:3])
        key, self.shares = np.zeros((count + 1, *self.shows.shape[1:3])), np.full(count, 1 / count)
        room, self.overlap, self.built_in = 1.0, 0.0, 0.0
        self.crowd = WorkerPrior.around(np.full(2, FIRST_ERROR))
        departure, unlisted = None, None if net else UNLISTED_WITHOUT_KEY
        if net is not None:
            room, departure, unlisted = room_for_faults(net), net.departure, net.unlisted
            given = ItemModel.of(
                net.replace(departure=0.0, unlisted=unlisted or (None if net.independent else 0.5))
            )
            self._copy(given, key, bool(net.learned))
            listed = len(net.candidates)
            self.shares[:listed] = given.prior[:-1] / given.prior[:-1].sum() * listed / count
            if net.independent and unlisted is None:
                unlisted = float(given.prior[-1])
        if net is not None and net.learned:
            self.crowd, self.overlap = WorkerPrior.around(np.array(net.learned.newcomer)), net.learned.overlap
            self.built_in, departure = departure or 0.0, 0.0
        self.keyed = net is not None and len(net.candidates) == count
        self.unlisted = unlisted or UNLISTED_WITH_KEY * room * (1 if unlisted is None else SLIGHT)
        room *= SLIGHT if departure == 0 else 1
        self.cells = CellPrior.of(key, sizes, USUAL_DOUBT * room, departure or USUAL_DEPARTURE * room)

    def _copy(self, given: ItemModel, key: Floats, is_learned: bool) -> None:
        """Write a network's trait weights into the key, which may have more rows, questions and options."""
        count, width = len(given.prior), len(given.sizes)
        rows = np.r_[: count - 1, -1]
        if is_learned and given.traits.shows.shape[2:] == self.shows.shape[2:]:
            key[rows, :width] = given.traits.weights
        else:
            first = key.shape[2] - self.shows.shape[3]
            key[rows, :width, first : first + given.means.shape[2]] = given.means

    @cached_property
    def start(self) -> Rates:
        questions = np.arange(len(self.sizes))
        model = self.model(self.cells.table(questions), self.prior(np.zeros(len(self.shares) + 1)), questions)
        return Rates(replace(model, overlap=self.overlap), self.crowd, self.built_in + self.cells.departure)

    def model(self, weights: Floats, prior: Floats, questions: Ints) -> ItemModel:
        return ItemModel(prior, Traits(weights, self.shows.take(questions, axis=1)), self.sizes[questions])

    def prior(self, items: Floats, spread: Spread = EVEN, without: Floats | float = 0.0) -> Floats:
        """The hypotheses' shares, from their numbers of items; or for each belief, `without` it."""
        others = (items - without).clip(min=0)
        listed = others[..., :-1] + spread.items * len(self.shares) * self.shares + 1e-12
        if spread.dominated:
            top, everyone = items[:-1].argmax(), others[..., :-1].sum(-1, keepdims=True)
            listed[..., top] = 1e-12
            listed *= (everyone - others[..., top, None] + 1) / listed.sum(-1, keepdims=True)
            listed[..., top] = others[..., top] + 1
        unlisted = others[..., -1:] + PRIOR_ITEMS * self.unlisted
        unlisted /= others.sum(-1, keepdims=True) + PRIOR_ITEMS
        return np.concatenate([listed / listed.sum(-1, keepdims=True) * (1 - unlisted), unlisted], axis=-1)

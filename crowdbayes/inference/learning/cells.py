"""The key's cells, from items whose candidates are known or believed.

A cell has a *profile*: how its candidate's items spread over the traits. That is what the key says; or one
trait for them all; or one option for each item, in some shares. The profile is summed out, under a prior that
is learned from the cells like it, so three people's answers leave it uncertain. Items depart from it at one
rate. Where a candidate has many items, the histogram of their traits takes over from that form.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import huber

from crowdbayes.compiled import kernel
from crowdbayes.inference.learning.e_step import Apart, CodedResponses
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.traits import lattice_shows

DEPARTURES = np.geomspace(1e-5, 0.25, 30)
#: The prior over profiles in a group of like cells counts as so many cells; the second where a key is given.
POOLED_CELLS, KEYED_CELLS = 4, 20
#: With this many items, a cell's own histogram has half the weight.
HISTOGRAM_ITEMS = 20
#: The same for the unlisted, whose row must catch a missing kind before its neighbour's row does.
UNLISTED_ITEMS = 3
#: An item teaches the candidates in which the belief is at least this.
LEAST_BELIEF = 0.01
#: Yes-or-no cells are grouped by what the key says: no, sometimes or yes. Others are grouped by question.
SAYS = np.array([0.1, 0.9])


class Profiles:
    """For each number of options, the profiles other than the key's own."""

    def __init__(self, sizes: Ints) -> None:
        distinct, self.kind = np.unique(sizes, return_inverse=True)
        points = lattice_shows(distinct)[0]
        count, width = points.shape[1:]
        real = points.sum(axis=2) > 0
        plain = np.pad(points, [(0, 0), (0, 0), (count - width, 0)])
        self.weights = np.concatenate([real[:, :, None] * np.eye(count), plain[:, :-width]], axis=1)
        """Kinds x profiles x traits."""
        self.real = self.weights.any(axis=2)
        options = real[:, None] & (np.arange(count) >= count - width)
        self.contrary = real[:, :, None] * options * (1 - plain) / (distinct[:, None, None] - 1)
        """Kinds x traits x traits: where a departure lands."""


@dataclass(frozen=True)
class CellPrior:
    """What is believed of the cells as a whole. Methods take `questions` that are positions in the key."""

    profiles: Profiles
    key: Floats
    """H x M x S: the key's trait weights, and 0 where it says nothing. The last row is the unlisted."""
    group: Ints
    """K x M."""
    group_kind: Ints
    parent: Floats
    """Groups x (1 + profiles): the prior's prior. The first column is the key's own profile."""
    prior: Floats
    usual_departure: float
    departure: float

    @classmethod
    def of(cls, key: Floats, sizes: Ints, doubt: float, departure: float) -> "CellPrior":
        """`doubt` is the share of the key's cells that are expected to be wrong."""
        profiles, count = Profiles(sizes), len(sizes)
        keyed, yes = key[:-1].any(axis=2), _yes(key[:-1], sizes)
        group = np.where(
            keyed & (sizes == 2), 2 * count + SAYS.searchsorted(yes), np.arange(count) + count * keyed
        )
        group_kind = np.r_[profiles.kind, profiles.kind, 0, 0, 0]
        even = (profiles.real / profiles.real.sum(axis=1, keepdims=True))[group_kind]
        trust = np.r_[np.zeros(count), np.full(count + 2, 1 - doubt), 1 - doubt][:, None]
        trust[-2] = 0.5  # "sometimes", or a guess at an unknown cell
        parent = np.hstack([trust, (1 - trust) * even])
        return cls(profiles, key, group.astype(np.int32), group_kind, parent, parent, departure, departure)

    def table(self, questions: Ints) -> Floats:
        """H x questions x S: the trait weights, before any item of a candidate is seen."""
        others = np.einsum("gp,gps->gs", self.prior[:, 1:], self.profiles.weights[self.group_kind])
        others, trust = _by_kind(others, self.group_kind, self.strays), self.prior[:, 0].copy()
        table = _table(self.key, questions, self.group, trust, others, self.profiles.kind, self.strays)
        unkeyed = ~table[-1].any(axis=1)
        table[-1, unkeyed] = table[:-1, unkeyed].mean(axis=0)
        return table

    @cached_property
    def strays(self) -> Floats:
        """Kinds x traits x traits: P(an item's trait | its profile's), at the departure rate."""
        stays = (1 - self.departure) * np.eye(self.key.shape[2])
        return np.asarray(stays + self.departure * self.profiles.contrary)


class Taught(NamedTuple):
    cells: CellPrior
    seen: tuple[Ints, Ints]
    """The hypothesis and the question of each cell that the items reach."""
    weights: Floats
    """Their trait weights."""
    apart: Apart
    """The same for each look, as the other items alone would give them."""


class Sightings(NamedTuple):
    """Each look, once for each hypothesis that it teaches."""

    look: Ints
    hypothesis: Ints
    question: Ints
    share: Floats
    """The belief that the look's item is of that hypothesis."""
    fits: Floats
    """By trait: the likelihood of the look's responses."""
    explained: Floats
    """The same under the trait weights that gave the belief."""

    @classmethod
    def of(
        cls, evidence: CodedResponses, fits: Floats, belief: Floats, held: Floats, questions: Ints
    ) -> Self:
        """`belief` is items x H, under the trait weights `held`, which are for these `questions` alone."""
        owners = csr_array(belief * (belief >= LEAST_BELIEF))[evidence.about].tocoo()
        look, owner = owners.row.astype(np.int64), owners.col.astype(np.int64)
        question, fits = evidence.asked[look], fits[look]
        explained = _dot(held[owner, questions.searchsorted(question)], fits) + 1e-100
        return cls(look, owner, question, owners.data, fits, explained)

    def by_cell(self, width: int) -> tuple[tuple[Ints, Ints], Ints]:
        """The hypothesis and the question of each cell seen, and each sighting's place among those."""
        seen, place = np.unique(self.hypothesis * width + self.question, return_inverse=True)
        return np.divmod(seen, width), place

    def log_message(self, likelihoods: Floats) -> Floats:
        """What each says of its cell. An item that does not fit may as well be another candidate's."""
        share = self.share[:, None]
        return np.asarray(np.log(likelihoods * (share / self.explained[:, None]) + (1 + 1e-9 - share)))

    def take(self, rows: Any) -> "Sightings":
        return Sightings(*(np.asarray(column)[rows] for column in self))


def teach(cells: CellPrior, sightings: Sightings, unlisted: Floats, steps: tuple[int, int]) -> Taught:
    """One round of empirical Bayes, with so many `steps` on the prior over profiles and on the histograms.

    `unlisted` has, by sighting, the prior trait weights of an unlisted item on its question.
    """
    count, width = cells.group.shape
    (seen, place), rows = sightings.by_cell(width), sightings.hypothesis < count
    listed, weights, apart = seen[0] < count, np.empty((len(seen[0]), unlisted.shape[1])), unlisted.copy()
    weights[place] = unlisted
    cells, weights[listed], apart[rows] = _profiles(cells, sightings.take(rows), steps[0])
    items = np.where(listed, HISTOGRAM_ITEMS, UNLISTED_ITEMS)[:, None]
    weights, apart = _histograms(items, weights, apart, place, sightings.share, sightings.fits, steps[1])
    return Taught(cells, seen, weights, Apart(sightings.look, sightings.hypothesis, apart))


def learn_trust(cells: CellPrior, sightings: Sightings, steps: int) -> tuple[CellPrior, Floats, Floats]:
    """Learn the prior over profiles, which says how far to trust the key, from sightings of candidates.

    Also gives the log posterior over profiles: by cell, and by sighting without it.
    """
    seen, place = sightings.by_cell(cells.group.shape[1])
    kind, group = cells.profiles.kind[sightings.question], cells.group[seen]
    mixed = _by_kind(sightings.fits, kind, cells.strays.mT)
    as_keyed = _dot(cells.key[seen][place], mixed)
    messages = sightings.log_message(
        np.column_stack([as_keyed, _by_kind(mixed, kind, cells.profiles.weights.mT)])
    )
    logs, prior = _adder(place, len(group)) @ messages, cells.prior
    likelihood, by_group = _softmax(logs) + 1e-200, _adder(group, len(prior))
    for _ in range(steps):
        prior = _pooled(cells, by_group @ _normal(prior[group] * likelihood))
    logs += np.log(prior + 1e-300)[group]
    return replace(cells, prior=prior), logs, logs[place] - messages


def _profiles(cells: CellPrior, sightings: Sightings, steps: int) -> tuple[CellPrior, Floats, Floats]:
    """The new prior and departure rate, and the trait weights: by cell, and by sighting without it."""
    cells, whole, apart = learn_trust(cells, sightings, steps)
    profiles, (seen, place) = cells.profiles, sightings.by_cell(cells.group.shape[1])
    key, kind = cells.key[seen], profiles.kind[seen[1]]

    def traits(posterior: Floats, key: Floats, kind: Ints) -> Floats:
        return posterior[:, :1] * key + _by_kind(posterior[:, 1:], kind, profiles.weights)

    whole, apart = traits(_softmax(whole), key, kind), traits(_softmax(apart), key[place], kind[place])
    step = 1 + len(place) // 20_000
    some, own = sightings.take(slice(None, None, step)), apart[::step]
    stays, leaves = (
        _dot(own, some.fits),
        _dot(_by_kind(own, kind[place[::step]], profiles.contrary), some.fits),
    )
    evidence = step * some.log_message(stays[:, None] + np.outer(leaves - stays, DEPARTURES)).sum(axis=0)
    departure = DEPARTURES[np.argmax(evidence - huber(1, np.log(DEPARTURES / cells.usual_departure)))]
    cells = replace(cells, departure=float(departure))
    return cells, _by_kind(whole, kind, cells.strays), _by_kind(apart, kind[place], cells.strays)


def _pooled(cells: CellPrior, counts: Floats) -> Floats:
    """Each group leans on the others of its sort, and those on `parent`."""
    width, pooled = cells.group.shape[1], counts + KEYED_CELLS * cells.parent
    sort = cells.group_kind[: 2 * width] * 2 + (np.arange(2 * width) >= width)
    sums = (sort == np.arange(sort.max() + 1)[:, None]) @ counts[: 2 * width]
    overall = _normal(sums[sort] + cells.parent[: 2 * width])
    pooled[: 2 * width] = counts[: 2 * width] + POOLED_CELLS * overall
    return _normal(pooled)


def _histograms(
    items: Floats, prior: Floats, apart: Floats, place: Ints, share: Floats, fits: Floats, steps: int
) -> tuple[Floats, Floats]:
    weights, by_cell = prior, _adder(place, len(prior))
    for _ in range(steps):
        own = weights[place] * fits  # each look's part of its cell's expected count of each trait
        own *= (share / (own @ np.ones(own.shape[1]) + 1e-200))[:, None]
        counts = by_cell @ own
        weights = _normal(items * prior + counts)
    return weights, _normal(items[place] * apart + (counts[place] - own).clip(min=0))


def _yes(weights: Floats, sizes: Ints) -> Floats:
    return np.asarray(np.einsum("kms,ms->km", weights, lattice_shows(sizes)[0, :, :, 1]))


def _by_kind(rows: Floats, kind: Ints, matrices: Floats) -> Floats:
    """Each of the rows, along the last axis but one, times the matrix of its kind."""
    if len(matrices) == 1:
        return np.asarray(rows @ matrices[0])
    product = np.empty((*rows.shape[:-1], matrices.shape[2]))
    for k, matrix in enumerate(matrices):
        product[..., kind == k, :] = rows[..., kind == k, :] @ matrix
    return product


@kernel
def _table(
    key: Floats, questions: Ints, group: Ints, trust: Floats, others: Floats, kind: Ints, strays: Floats
) -> Floats:
    """By group, the `trust` in the key and the weights from `others`; by kind, where each trait `strays`."""
    table = np.empty((len(key), len(questions), key.shape[2]))
    table[-1] = key[-1][questions]
    for k in range(len(group)):
        for column, m in enumerate(questions):
            for s in range(key.shape[2]):
                table[k, column, s] = others[group[k, m], s]
            for trait in range(key.shape[2]):
                weight = trust[group[k, m]] * key[k, m, trait]
                if weight != 0:
                    for s in range(key.shape[2]):
                        table[k, column, s] += weight * strays[kind[m], trait, s]
    return table


def _adder(place: Ints, count: int) -> csc_array:
    """`adder @ rows` adds each row to its place among `count`."""
    return csc_array((np.ones(len(place)), place, np.arange(len(place) + 1)), shape=(count, len(place)))


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", one, other))


def _normal(counts: Floats) -> Floats:
    return np.asarray(counts / (counts @ np.ones(counts.shape[1]))[:, None])


def _softmax(logs: Floats) -> Floats:
    return _normal(np.exp(logs - logs.max(axis=1, keepdims=True, initial=-1e9)))

"""The key's cells, from items whose candidates are known or believed.

A cell has a *profile*: how its candidate's items spread over the traits. That is what the key says; or one
trait for them all; or one option for each item, in some shares. The profile is summed out, under a prior that
is learned from the cells like it, so three people's answers leave it uncertain. Items depart from it at one
rate. Where a candidate has many items, the histogram of their traits takes over from that form.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import huber

from crowdbayes.compiled import kernel
from crowdbayes.inference.learning.evidence import Apart, Evidence
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.traits import lattice_shows

DEPARTURES = np.geomspace(1e-5, 0.25, 30)
#: The prior over profiles in a group of like cells counts as so many cells; the second where a key is given.
POOLED_CELLS, KEYED_CELLS = 4, 20
#: With this many items, a cell's own histogram has half the weight.
HISTOGRAM_ITEMS = 20
#: The same for the unlisted, beside a sound key; one with this share of wrong cells is rough.
UNLISTED_ITEMS, ROUGH = 3, 0.2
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
class Cells:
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
    def of(cls, key: Floats, sizes: Ints, doubt: float, departure: float) -> "Cells":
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
        strays = (1 - self.departure) * np.eye(self.key.shape[2]) + self.departure * self.profiles.contrary
        others, kind = self.departed(others, self.group_kind), self.profiles.kind
        table = _table(self.key, questions, self.group, self.prior[:, 0].copy(), others, kind, strays)
        unkeyed = ~table[-1].any(axis=1)
        table[-1, unkeyed] = table[:-1, unkeyed].mean(axis=0)
        return table

    def departed(self, weights: Floats, kind: Ints) -> Floats:
        return (1 - self.departure) * weights + self.departure * _by_kind(
            weights, kind, self.profiles.contrary
        )


class Taught(NamedTuple):
    cells: Cells
    seen: tuple[Ints, Ints]
    """The hypothesis and the question of each cell that the items reach."""
    weights: Floats
    """Their trait weights."""
    apart: Apart
    """The same for each look, as the other items alone would give them."""


def teach(
    cells: Cells,
    evidence: Evidence,
    fits: Floats,
    belief: Floats,
    held: Floats,
    unlisted: Floats,
    questions: Ints,
    steps: tuple[int, int],
) -> Taught:
    """One round of empirical Bayes, with so many `steps` on the prior over profiles and on the histograms.

    `belief` is items x H, under the trait weights `held`. Those and the prior for the `unlisted` are given
    for these `questions` alone.
    """
    owners = csr_array(belief * (belief >= LEAST_BELIEF))[evidence.about].tocoo()
    look, owner, share = owners.row.astype(np.int64), owners.col.astype(np.int64), owners.data
    count, width = cells.group.shape
    seen, place = np.unique(owner * width + evidence.asked[look], return_inverse=True)
    hypothesis, question = np.divmod(seen, width)
    column = questions.searchsorted(question)
    weights, apart, fits = unlisted[column], unlisted[column[place]], fits[look]
    explained = _dot(held[owner, column[place]], fits) + 1e-100
    listed, rows = hypothesis < count, owner < count
    cells, weights[listed], apart[rows] = _profiles(
        cells,
        (hypothesis[listed], question[listed]),
        place[rows],
        share[rows],
        fits[rows],
        explained[rows],
        steps[0],
    )
    # The rougher the key, the likelier that items which fit no row are a candidate's all the same.
    slips = 1 - cells.prior[cells.group[hypothesis[listed], question[listed]], 0]
    rough = min(slips.sum() / max(len(slips), 1) / ROUGH, 1)
    items = np.where(listed, HISTOGRAM_ITEMS, UNLISTED_ITEMS + rough**2 * (HISTOGRAM_ITEMS - UNLISTED_ITEMS))[
        :, None
    ]
    weights, apart = _histograms(items, weights, apart, place, share, fits, steps[1])
    return Taught(cells, (hypothesis, question), weights, Apart(look, owner, apart))


def _profiles(
    cells: Cells,
    seen: tuple[Ints, Ints],
    place: Ints,
    share: Floats,
    fits: Floats,
    explained: Floats,
    steps: int,
) -> tuple[Cells, Floats, Floats]:
    """The new prior and departure rate, and each cell's trait weights: whole, and without each look."""
    profiles, key, group = cells.profiles, cells.key[seen], cells.group[seen].astype(np.int64)
    kind = profiles.kind[seen[1]]
    own_kind, own_key = kind[place], key[place]
    strays = _by_kind(fits, own_kind, profiles.contrary.mT)
    mixed = (1 - cells.departure) * fits + cells.departure * strays
    messages = np.column_stack([_dot(own_key, mixed), _by_kind(mixed, own_kind, profiles.weights.mT)])
    # An item that does not fit a profile may as well be another candidate's.
    weight, elsewhere = (share / explained)[:, None], (1 + 1e-9 - share)[:, None]
    messages = np.log(messages * weight + elsewhere)
    logs = _summed(place, messages, len(key))

    likelihood, prior = np.exp(logs - logs.max(axis=1, keepdims=True, initial=-1e9)) + 1e-200, cells.prior
    for _ in range(steps):
        prior = _pooled(cells, _summed(group, _normal(prior[group] * likelihood), len(prior)))

    def traits(posterior: Floats, key: Floats, kind: Ints) -> Floats:
        return posterior[:, :1] * key + _by_kind(posterior[:, 1:], kind, profiles.weights)

    logs += np.log(prior + 1e-300)[group]
    whole, apart = (
        traits(_softmax(logs), key, kind),
        traits(_softmax(logs[place] - messages), own_key, own_kind),
    )
    step = 1 + len(fits) // 20_000
    stays, leaves = _dot(apart, fits)[::step, None], _dot(apart, strays)[::step, None]
    chances = (stays + DEPARTURES * (leaves - stays)) * weight[::step] + elsewhere[::step]
    evidence = step * np.log(chances).sum(axis=0)
    departure = DEPARTURES[np.argmax(evidence - huber(1, np.log(DEPARTURES / cells.usual_departure)))]
    cells = replace(cells, prior=prior, departure=float(departure))
    return cells, cells.departed(whole, kind), cells.departed(apart, own_kind)


def _pooled(cells: Cells, counts: Floats) -> Floats:
    """Each group leans on the others of its sort, and those on `parent`."""
    width, pooled = cells.group.shape[1], counts + KEYED_CELLS * cells.parent
    sort = cells.group_kind[: 2 * width] * 2 + (np.arange(2 * width) >= width)
    overall = _normal(_summed(sort, counts[: 2 * width], sort.max() + 1)[sort] + cells.parent[: 2 * width])
    pooled[: 2 * width] = counts[: 2 * width] + POOLED_CELLS * overall
    return _normal(pooled)


def _histograms(
    items: Floats, prior: Floats, apart: Floats, place: Ints, share: Floats, fits: Floats, steps: int
) -> tuple[Floats, Floats]:
    weights, own = prior, np.empty_like(fits)
    for _ in range(steps):
        counts = _counted(weights, place, share, fits, own)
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


@kernel
def _counted(weights: Floats, place: Ints, share: Floats, fits: Floats, own: Floats) -> Floats:
    """Each cell's expected count of each trait. `own` gets each look's part of it."""
    counts = np.zeros(weights.shape)
    for r in range(len(place)):
        total = 1e-200
        for s in range(fits.shape[1]):
            own[r, s] = weights[place[r], s] * fits[r, s]
            total += own[r, s]
        for s in range(fits.shape[1]):
            own[r, s] *= share[r] / total
            counts[place[r], s] += own[r, s]
    return counts


@kernel
def _summed(place: Ints, rows: Floats, count: int) -> Floats:
    sums = np.zeros((count, rows.shape[1]))
    for r in range(len(place)):
        for s in range(rows.shape[1]):
            sums[place[r], s] += rows[r, s]
    return sums


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", one, other))


def _normal(counts: Floats) -> Floats:
    return np.asarray(counts / (counts @ np.ones(counts.shape[1]))[:, None])


def _softmax(logs: Floats) -> Floats:
    return _normal(np.exp(logs - logs.max(axis=1, keepdims=True, initial=-1e9)))

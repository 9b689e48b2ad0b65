"""The key itself, from items whose candidates are known or believed.

Each candidate has a usual trait on each question, with a prior that is learned from the other candidates or
centred on a rough key. Its items have that trait unless they depart from it. The usual trait is summed out,
so three people's answers leave it uncertain. Where a candidate has many items, the histogram of their traits
takes over from that form.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, softmax

from crowdbayes.models.network.checks import Floats, Ints, Mask
from crowdbayes.models.network.learning_evidence import Evidence, fit_cells
from crowdbayes.models.network.traits import FINEST_STEPS, Traits, check_size, lattice_shows

DEPARTURES = np.array([0.001, 0.003, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.25])
USUAL_DEPARTURE = 0.01
POOLED_CANDIDATES = 4
"""A question's prior over traits leans on all the other questions as if they were this many candidates."""
HISTOGRAM_ITEMS = 20
"""With this many items, a candidate's own histogram has half the weight."""
FEW_ITEMS, MOST_SHARED = 3, 0.95


class CellLearner:
    def __init__(self, sizes: Ints, count: int, key: Floats | None) -> None:
        """`key` is a rough (K, M, A) answer table, with NaN where it says nothing."""
        self.sizes, self.count, self.shows = sizes, count, lattice_shows(sizes)
        check_size(count + 1, *self.shows.shape[1:3])
        points = self.shows[0]
        self._real = points.sum(axis=2) > 0
        self._plain = slice(points.shape[1] - points.shape[2], None)
        self._contrary = (1 - points) * self._real[:, None, self._plain] / (sizes[:, None, None] - 1)
        self._even = self._real / self._real.sum(axis=1, keepdims=True)
        self._key = np.zeros((count, len(sizes), 1)) if key is None else np.nan_to_num(self._around(key))
        self._keyed = np.asarray(self._key.any(axis=2))
        self._key_totals = self._key.sum(axis=0), self._keyed.sum(axis=0)
        self._step = int(np.searchsorted(DEPARTURES, USUAL_DEPARTURE))

    def _around(self, key: Floats) -> Floats:
        """The chance of each trait when a few people vote with the key's chances: its mean is the key."""
        points = self.shows[0]
        steps = 1 / np.where(points > 0, points, 1).min(axis=(1, 2), keepdims=True)
        votes = np.round(points * np.where(steps > FINEST_STEPS + 0.5, 1, steps))
        logs = (np.log(key + 1e-12).swapaxes(0, 1) @ votes.mT).swapaxes(0, 1) - gammaln(votes + 1).sum(axis=2)
        return np.ascontiguousarray(softmax(np.where(votes.sum(axis=2) > 0, logs, -np.inf), axis=2))

    def fit(self, evidence: Evidence, rates: Floats, belief: Floats, steps: int) -> tuple[Traits, float]:
        """The traits and the departure rate. `belief` is by item code and hypothesis."""
        firsts = evidence.take(evidence.cells[:-1])
        channel = evidence.channel(rates, self.sizes)
        fits = fit_cells(evidence.cells, evidence.question, evidence.answer, *channel, self.shows) + 1e-100
        shape = (self.count + 1, *self._real.shape)
        owners = csr_array(belief * (belief > 0.01))[firsts.item].tocoo()
        # Responses reach few of a large key's cells. The others keep their prior, and need no steps.
        seen, place = np.unique(owners.col * shape[1] + firsts.question[owners.row], return_inverse=True)
        candidate, question = np.divmod(seen[seen < self.count * shape[1]], shape[1])
        members = csr_array((owners.data, (place, owners.row)), shape=(len(seen), len(fits)))[: len(question)]
        departed = np.empty_like(fits)
        for size in set(self.sizes.tolist()):
            rows = self.sizes[firsts.question] == size
            departed[rows] = fits[rows, self._plain] @ self._contrary[np.argmax(self.sizes == size)].T

        def messages(departure: float) -> Floats:
            """By cell seen: the log likelihood of each usual trait, from all the candidate's items."""
            logs = members @ np.log((1 - departure) * fits + departure * departed)
            return np.where(self._real[question], logs, -np.inf)

        table, departure = self._usual(messages, candidate, question)
        strays = (table.swapaxes(0, 1) @ self._contrary).swapaxes(0, 1)
        table *= 1 - departure
        table[:, :, self._plain] += departure * strays
        weights = prior = table.reshape(-1, shape[2])[seen]
        own = fits[owners.row]
        gather = csr_array((owners.data, (place, np.arange(len(place)))), shape=(len(prior), len(place)))
        for _ in range(steps):
            gather.data = (owners.data / np.einsum("cs,cs->c", weights[place], own))[gather.indices]
            weights = HISTOGRAM_ITEMS * prior + weights * (gather @ own)
            weights /= weights.sum(axis=1, keepdims=True)
        table.reshape(-1, shape[2])[seen] = weights
        return Traits(table, self.shows), departure

    def _usual(
        self, messages: Callable[[float], Floats], candidate: Ints, question: Ints
    ) -> tuple[Floats, float]:
        """The usual traits, with their prior by question as a last row, and the departure rate.

        It is empirical Bayes. Each call moves the departure rate by at most one step from the last one's.
        """
        step = self._step
        logs = {near: messages(DEPARTURES[near]) for near in range(len(DEPARTURES)) if abs(near - step) <= 1}
        tops = {near: log.max(axis=1, keepdims=True) for near, log in logs.items()}
        likelihoods = {near: np.exp(logs[near] - tops[near]) + 1e-200 for near in logs}
        key, keyed = self._key[candidate, question], self._keyed[candidate, question]
        cells = np.arange(len(question))
        by_question = csr_array((np.ones(len(cells)), (question, cells)), shape=(len(self.sizes), len(cells)))
        (all_key, all_keyed), fits_key = self._key_totals, (key * likelihoods[step]).sum(axis=1)
        following = self._even, 0.9
        for _ in range(8):
            base, trust = following
            prior = _blend(key, keyed, base[question], trust)
            scale = 1 / np.einsum("cs,cs->c", prior, likelihoods[step])
            usual = prior * likelihoods[step] * scale[:, None]
            # Sums over every cell as if none were seen, mended for those that were.
            counts = trust * all_key + (self.count - trust * all_keyed[:, None]) * base
            trusted = trust * (all_keyed.sum() + fits_key @ scale - keyed.sum())
            following = (
                self._pooled((counts + by_question @ (usual - prior)).clip(0)),
                (trusted + 9) / (all_keyed.sum() + 10),
            )
        self._step = max(
            logs,
            key=lambda near: (
                np.log((prior * likelihoods[near]).sum(axis=1)).sum()
                + tops[near].sum()
                - np.log(DEPARTURES[near] / USUAL_DEPARTURE) ** 2 / 2
            ),
        )
        table = np.empty((self.count + 1, *base.shape))
        for k in range(self.count):  # A row at a time stays in the cache.
            table[k] = _blend(self._key[k], self._keyed[k], base, trust)
        table[candidate, question], table[-1] = usual, following[0]
        return table, float(DEPARTURES[step])

    def _pooled(self, counts: Floats) -> Floats:
        pooled = np.empty_like(counts)
        for size in set(self.sizes.tolist()):
            alike = self.sizes == size
            overall = counts[alike].sum(axis=0) + self._real[alike.argmax()] * 0.1
            pooled[alike] = counts[alike] + POOLED_CANDIDATES * overall / overall.sum()
        return np.asarray(pooled / pooled.sum(axis=1, keepdims=True))


def _blend(key: Floats, keyed: Mask, base: Floats, trust: float) -> Floats:
    """Cells x traits: the prior, from the key as far as it is trusted and says anything."""
    return trust * key + (1 - trust * keyed[:, None]) * base


def cautious(traits: Traits, items: Floats) -> tuple[Traits, float]:
    """The same chances for a first answer, but less to gain from a second where a candidate has few `items`.

    One item cannot show whether its workers' disagreement is their own, or belongs to the next item and will
    be seen by all of them. Assuming the first would make asking again look like fresh evidence.
    Returns the traits and `Learned.repeat_value`.
    """
    shared = (MOST_SHARED * np.minimum(1, FEW_ITEMS / np.maximum(items, 1)))[:, None, None]
    weights = (1 - shared) * traits.weights + shared * traits.plainly(traits.means())
    return Traits(weights, traits.shows), 1 - float(np.average(shared.ravel(), weights=items))

"""What a campaign learns around a key that it keeps: the workers, and how items stray from the key."""

from dataclasses import dataclass, replace

import numpy as np

from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.item_model import ItemModel
from crowdbayes.models.network.learning_crowd import Crowd, by_worker, tally
from crowdbayes.models.network.learning_evidence import Evidence, expect
from crowdbayes.models.network.learning_overlap import overlap
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import Traits, contrary

STEPS = 12
FIRST_ERROR = 0.28  # Worse than most crowds, so that a small campaign errs towards doubt.
USUAL_DEPARTURE, USUAL_UNLISTED = 0.01, 0.05
PRIOR_CELLS, PRIOR_ITEMS = 50, 20


@dataclass(frozen=True)
class Rates:
    model: ItemModel
    crowd: Crowd
    departure: float


class RateLearner:
    """EM. An item's trait on a question is as the key says; or one option drawn from the key, which every
    worker then sees; or a departure from the key. The shares of the three are learned."""

    def __init__(self, net: NoisyOR) -> None:
        room = _room_for_faults(net.answer_table())
        # The key at its word: how items stray from it is in the shares.
        self._key = ItemModel.of(net.replace(unlisted=net.unlisted or USUAL_UNLISTED * room, departure=0.0))
        self._built_in = net.departure if net.learned else 0.0
        departure = 0.001 * room if net.learned else net.departure or USUAL_DEPARTURE * room
        shared = 0.02 if net.learned else 0.5
        self._shares = np.array([(1 - departure) * (1 - shared), (1 - departure) * shared, departure])
        self._crowd = Crowd.around(np.array(net.learned.newcomer if net.learned else [FIRST_ERROR] * 2))
        self.start = self._rates(self._key, self._shares, self._key.prior, self._crowd)

    def fit(self, evidence: Evidence, head_starts: Floats) -> tuple[Rates, Floats]:
        """The rates and the workers' counts, which begin at `head_starts`: what is already known of each."""
        # Most of a large key has not been asked, and has no part in the steps.
        asked, question = np.unique(evidence.question, return_inverse=True)
        key, evidence, shares = self._key.about(asked), replace(evidence, question=question), self._shares
        rates = self._rates(key, shares, key.prior, self._crowd)
        workers = rates.crowd.judge(head_starts)[0]
        plain = key.traits.plainly(key.means[:-1]), key.traits.plainly(contrary(key.means[:-1], key.sizes))
        kinds = np.array([key.traits.weights[:-1], *plain])
        for _ in range(STEPS):
            model, traits = rates.model, np.zeros_like(key.traits.weights)
            expected = expect(evidence, model, workers, traits=traits)
            tallies = tally(evidence, expected.careful, model.sizes)
            counts = head_starts + by_worker(evidence.worker, tallies, len(head_starts))
            crowd = self._crowd.learn(counts)
            workers = crowd.judge(counts)[0]
            surprise = traits[:-1] / np.maximum(model.traits.weights[:-1], 1e-300)
            cells = shares * np.tensordot(kinds, surprise, 3) + PRIOR_CELLS * self._shares
            # EM creeps here, since one response says little about whose error it was: take longer steps.
            shares = _normal(shares * np.clip(_normal(cells) / shares, 0.6, 1.4) ** 3)
            rates = self._rates(key, shares, self._prior(expected.posterior.sum(axis=0)), crowd)
            unlisted = _normal(traits[-1] + PRIOR_ITEMS * key.traits.weights[-1])
            rates.model.traits.weights[-1] = unlisted
        found = overlap([(evidence, rates.model, expected)], workers)
        rates = self._rates(self._key, shares, rates.model.prior, crowd)
        rates.model.traits.weights[-1, asked] = unlisted
        return replace(rates, model=replace(rates.model, overlap=max(found, key.overlap))), counts

    def _prior(self, items: Floats) -> Floats:
        start = self._key.prior
        unlisted = (items[-1] + PRIOR_ITEMS * start[-1]) / (items.sum() + PRIOR_ITEMS)
        return np.append(_normal(items[:-1] + 5 * len(start) * start[:-1]) * (1 - unlisted), unlisted)

    def _rates(self, key: ItemModel, shares: Floats, prior: Floats, crowd: Crowd) -> Rates:
        """The key with its listed candidates' traits mixed by these shares."""
        weights, means = shares[0] * key.traits.weights, key.means[:-1]
        weights[:-1, :, -means.shape[2] :] += shares[1] * means + shares[2] * contrary(means, key.sizes)
        weights[-1] = key.traits.weights[-1]
        model = replace(key, prior=prior, traits=Traits(weights, key.traits.shows))
        return Rates(model, crowd, self._built_in + float(shares[2]))


def _room_for_faults(key: Floats) -> float:
    """Near 1 where most patterns of answers fit no candidate, and near 0 where each fits one, as in a tree.

    There no response could show an item to be unlisted or to depart, so the key is taken at its word.
    """
    covered = np.minimum(key, key.mean(axis=0)).sum(axis=2).prod(axis=1).sum()
    return float(max(1 - covered, 0.05) ** 2)


def _normal(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))

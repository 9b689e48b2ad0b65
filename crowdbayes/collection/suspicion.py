"""The chance that a young campaign's whole crowd is guessing.

Rates learned from a few items also judge those items, so luck passes for skill. This weighs one noise
rate for the whole crowd instead, with nothing fitted, until there are responses enough to trust the rates.
"""

from collections import defaultdict
from functools import partial

from crowdbayes.inference.beliefs.posterior import Posterior
from crowdbayes.models.network.item_model import ItemModel
from crowdbayes.models.network.noisy_or import NoisyOR

#: Past this, a few experts among many guessers, or a crowd of whom half invert, are no longer held back.
ENOUGH_RESPONSES = 1000
NEGLIGIBLE = 0.001


class Suspicion:
    def __init__(self, net: NoisyOR, model: ItemModel) -> None:
        blank = partial(Posterior, net, None, model)
        self.items: dict[int, Posterior] = defaultdict(blank)
        self._by_rate, self._responses = blank().by_noise_rate, 0

    @property
    def chance(self) -> float:
        """Once 0, it stays there."""
        guessing = float(self._by_rate[-1])
        return guessing if guessing > NEGLIGIBLE and self._responses < ENOUGH_RESPONSES else 0.0

    def update(self, item: int, question: int, answer: int) -> None:
        belief = self.items[item]
        before = belief.by_noise_rate
        belief.update(None, question, answer)
        self._by_rate *= belief.by_noise_rate / (before + 1e-300)
        self._by_rate /= self._by_rate.sum()
        self._responses += 1
        if not self.chance:
            self.items.clear()

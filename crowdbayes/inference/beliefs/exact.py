"""The belief of a lone inquiry, which must infer the noise and the key's roughness from its one item."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import entr

from crowdbayes.inference.beliefs.belief import hopeless_gain
from crowdbayes.inference.beliefs.information import mutual_information
from crowdbayes.inference.beliefs.item import Grid, ItemBelief
from crowdbayes.models.network.item_model import ItemModel, room_for_faults
from crowdbayes.models.network.learned import LearnedPart
from crowdbayes.models.network.noisy_or import NoisyOR

# The mass on 0.5 is what keeps a crowd of guessers from ending an inquiry on a run of luck.
NOISE = Grid(
    np.array([0.01, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5]),
    np.array([0.08, 0.1, 0.12, 0.12, 0.12, 0.1, 0.08, 0.05, 0.03, 0.2]),
)
# A learned key knows its crowd's errors, and allows only for a new crowd being worse.
ADDED_NOISE = Grid(np.array([0.0, 0.15, 0.5]), np.array([0.9, 0.099, 0.001]))
# The share of an item's traits that have nothing to do with its row. Half of those still match a yes or no.
ROUGHNESS = Grid(np.array([0.0, 0.04, 0.15, 0.4]), np.array([0.6, 0.25, 0.1, 0.05]))
#: The overlap of a key whose every pair of cells varies within a kind. Set on the CUB and Leuven keys.
VARIED_OVERLAP = 0.5

_models: WeakKeyDictionary[NoisyOR, tuple[ItemModel, Grid]] = WeakKeyDictionary()


class ExactBelief(ItemBelief):
    """With `noise=None` the rate is summed out; on a learned key it is what this crowd adds to the errors of
    the one that the key was learned from. So is the roughness, on a key that declares no departure rate."""

    def __init__(self, net: NoisyOR, noise: float | None = None) -> None:
        model, roughness = _models.get(net) or _models.setdefault(net, _model_of(net))
        self._learned = net.learned if noise is None else None
        rates = Grid.at(noise) if noise is not None else ADDED_NOISE if self._learned else NOISE
        super().__init__(net, model, partial(_errors, self._learned), rates, roughness)
        self._first = self._askable, self._p_on_key, float(self._probabilities @ self._p_not_guessing)

    def least_gain(self) -> float:
        """The first need is what it would have been with workers as noisy as these have proved."""
        if not self._traits:
            return 0.0
        care = (
            1 if self._learned else self._probabilities @ self._p_not_guessing / max(self._first[2], 1e-300)
        )
        return hopeless_gain(float(entr(self.support()).sum() * min(care, 1) ** 2), self._first_need)

    @cached_property
    def _first_need(self) -> float:
        model, (askable, p_on_key, _) = self._model, self._first
        gain = mutual_information(
            model.prior, model.means, model.unusual, model.sizes, p_on_key, self._channel(None)
        )
        return float(max(entr(model.prior).sum(), 1e-9) / max(gain[askable].max(), 1e-300))


def _errors(learned: LearnedPart | None, worker: Hashable) -> tuple[float, float]:
    if learned is None:
        return 0.0, 0.0
    return learned.records.get("" if worker is None else str(worker), learned.newcomer)[:2]


def _model_of(net: NoisyOR) -> tuple[ItemModel, Grid]:
    """The model, and the prior on the roughness of a key that does not say how rough it is."""
    if net.departure is not None or net.learned:
        return ItemModel.of(net), Grid.at(0.0)
    room, key = room_for_faults(net), net.replace(leak=0.0).answer_table()
    # The items of one kind vary on many questions together, as a male has a mane and is large. This is the
    # share of the key's entropy that is left when the candidate is known: 0 for plain yes and no.
    within_kinds = entr(key).sum() / len(key) / max(entr(key.mean(axis=0)).sum(), 1e-300)
    model = replace(ItemModel.of(net), overlap=float(room * VARIED_OVERLAP * within_kinds**2))
    return model, ROUGHNESS._replace(weights=room * ROUGHNESS.weights + (1 - room) * (ROUGHNESS.values == 0))

"""The priors on how often workers give the wrong answer, and on how rough a key is."""

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Floats

RATES = np.array([0.01, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5])
# The mass on 0.5 is what keeps a crowd of guessers from ending an inquiry on a run of luck.
WEIGHTS = np.array([0.08, 0.1, 0.12, 0.12, 0.12, 0.1, 0.08, 0.05, 0.03, 0.2])
# A learned key knows its crowd's errors, and allows only for a new crowd being worse.
ADDED_RATES = np.array([0.0, 0.15, 0.5])
ADDED_WEIGHTS = np.array([0.9, 0.099, 0.001])
# The share of an item's traits that have nothing to do with its row. Half of those still match a yes or no.
ROUGHNESS = np.array([0.0, 0.04, 0.15, 0.4])
ROUGHNESS_WEIGHTS = np.array([0.6, 0.25, 0.1, 0.05])


def roughness_prior(room: float) -> tuple[Floats, Floats]:
    """Roughnesses and their weights, for a key with this room for faults."""
    if not room:
        return ROUGHNESS[:1], np.ones(1)
    return ROUGHNESS, room * ROUGHNESS_WEIGHTS + (1 - room) * (ROUGHNESS == 0)


def noise_prior(noise: float | None, learned: bool = False) -> tuple[Floats, Floats]:
    """Noise rates and their prior weights: a grid when the rate is unknown, else the one rate."""
    if noise is None:
        return (ADDED_RATES, ADDED_WEIGHTS) if learned else (RATES, WEIGHTS)
    if not 0 <= noise <= 0.5:
        raise InputError(
            f"noise is the share of wrong answers, from 0 to 0.5, or None to infer it; got {noise}"
        )
    return np.array([float(noise)]), np.ones(1)

"""The inner loops of taking in a response and of choosing a question."""

import numpy as np

from crowdbayes.compiled import kernel
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.item_model import Unusual

Errors = tuple[float, float, float]
"""A worker's `channel`: its care and floor for a yes, and its care on a multiple choice."""


@kernel
def mutual_information(
    weights: Floats, means: Floats, unusual: Unusual, sizes: Ints, p_not_guessing: Floats, errors: Errors
) -> Floats:
    """(M,) I(hypothesis; answer) in nats, where P(answer | h) is `ItemBelief.answers` of these arrays.

    Each hypothesis adds its usual yes to all the yes-or-no questions at once, then mends the unusual ones.
    """
    (count, questions, width), (usual, start, question) = means.shape, unusual
    care, floor_of_yes, care_of_choice = errors
    chances, gain = np.zeros((questions, width)), np.zeros(questions)
    mass = all_yes = all_doubt = 0.0
    for h in range(count):
        if weights[h] < 1e-12:
            continue
        slope, chosen = p_not_guessing[h] * care, p_not_guessing[h] * care_of_choice
        floor = p_not_guessing[h] * floor_of_yes + (1 - p_not_guessing[h]) / 2
        last = usual_yes = slope * usual[h] + floor
        doubt = usual_doubt = _entropy(last) + _entropy(1 - last)
        mass += weights[h]
        all_yes += weights[h] * usual_yes
        all_doubt += weights[h] * usual_doubt
        for e in range(start[h], start[h + 1]):
            m = question[e]
            if sizes[m] == 2:
                yes = slope * means[h, m, 1] + floor
                if yes != last:  # The marks in a key are mostly alike too, and logarithms are the cost.
                    last, doubt = yes, _entropy(yes) + _entropy(1 - yes)
                chances[m, 1] += weights[h] * (yes - usual_yes)
                gain[m] -= weights[h] * (doubt - usual_doubt)
                continue
            for option in range(sizes[m]):
                chance = chosen * means[h, m, option] + (1 - chosen) / sizes[m]
                chances[m, option] += weights[h] * chance
                gain[m] -= weights[h] * _entropy(chance)
    for m in range(questions):
        if sizes[m] == 2:
            chances[m, 1] += all_yes
            chances[m, 0] = mass - chances[m, 1]
            gain[m] -= all_doubt
        for option in range(sizes[m]):
            gain[m] += _entropy(chances[m, option])
    return gain


@kernel
def every_cell(count: int, questions: int) -> Unusual:
    """For means in which no value is usual."""
    return np.full(count, 0.5), np.arange(count + 1) * questions, np.arange(count * questions) % questions


@kernel
def observe(
    given: Floats,
    p_not_guessing: Floats,
    before: Floats,
    shows: Floats,
    size: int,
    answer: int,
    care: float,
    floor: float,
) -> tuple[Floats, Floats, Floats]:
    """By level and hypothesis: `given` times the answer's chance; and after it, the traits and their means.

    The first axis of the traits `before` is by level, and of `shows` by hypothesis. Either may be 1 long.
    """
    (levels, count), (_, kinds, width) = given.shape, shows.shape
    joint, traits, means = given.copy(), np.empty((levels, count, kinds)), np.zeros((levels, count, width))
    for n in range(levels):
        for h in range(count):
            level, own, total = min(n, len(before) - 1), min(h, len(shows) - 1), 0.0
            blind = (1 - p_not_guessing[n]) / size
            for s in range(kinds):
                chance = p_not_guessing[n] * (care * shows[own, s, answer] + floor) + blind
                traits[n, h, s] = chance * before[level, h, s]
                total += traits[n, h, s]
            joint[n, h] *= total
            for s in range(kinds):
                traits[n, h, s] /= max(total, 1e-300)
                for option in range(width):
                    means[n, h, option] += traits[n, h, s] * shows[own, s, option]
    return joint, traits, means


@kernel
def over_levels(share: Floats, shows: Floats) -> Floats:
    """(H, T, A) the mean of (T, levels, H, A) `shows` under (levels, H) weights."""
    asked, levels, count, width = shows.shape
    means, weights = np.empty((count, asked, width)), share.repeat(width).reshape(levels, -1)
    for t in range(asked):
        total, flat = np.zeros(count * width), shows[t].reshape(levels, -1)
        for n in range(levels):
            for i in range(len(total)):
                total[i] += weights[n, i] * flat[n, i]
        means[:, t] = total.reshape(count, width)
    return means


@kernel
def _entropy(chance: float) -> float:
    return -chance * np.log(chance) if chance > 0 else 0.0

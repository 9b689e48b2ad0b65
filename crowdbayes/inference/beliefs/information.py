"""The inner loop of choosing a question."""

import numpy as np

from crowdbayes.compiled import kernel
from crowdbayes.inference.beliefs.belief import Floats, Ints


@kernel
def mutual_information(
    weights: Floats, means: Floats, sizes: Ints, heed: Floats, false_yes: float, false_no: float
) -> Floats:
    """(M,) I(hypothesis; answer) in nats, where P(answer | h) is `Posterior.answers` of these arrays."""
    count, questions, width = means.shape
    chances, gain = np.zeros((questions, width)), np.zeros(questions)
    for h in range(count):
        if weights[h] < 1e-12:
            continue
        slope, guess = heed[h] * (1 - false_yes - false_no), heed[h] * (false_yes + false_no) + 1 - heed[h]
        floor = heed[h] * false_yes + (1 - heed[h]) / 2
        last, doubt = -1.0, 0.0
        for m in range(questions):
            if sizes[m] == 2:
                yes = slope * means[h, m, 1] + floor
                if yes != last:  # Most cells of a sparse key are alike, and logarithms are the cost.
                    last, doubt = yes, _entropy(yes) + _entropy(1 - yes)
                chances[m, 0] += weights[h] * (1 - yes)
                chances[m, 1] += weights[h] * yes
                gain[m] -= weights[h] * doubt
                continue
            for option in range(sizes[m]):
                chance = max(slope, 0.0) * means[h, m, option] + min(guess, 1.0) / sizes[m]
                chances[m, option] += weights[h] * chance
                gain[m] -= weights[h] * _entropy(chance)
    for m in range(questions):
        for option in range(sizes[m]):
            gain[m] += _entropy(chances[m, option])
    return gain


@kernel
def _entropy(chance: float) -> float:
    return -chance * np.log(chance) if chance > 0 else 0.0

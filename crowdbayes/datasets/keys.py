"""Random identification keys, which stand in for the unpublished synthetic networks of Pan et al. 2026."""

from math import comb

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import check_size
from crowdbayes.models.network.noisy_or import NoisyOR


def random_key(
    n_candidates: int, n_questions: int, per_candidate: tuple[int, int] = (3, 8), seed: int = 0
) -> NoisyOR:
    """A simulated, exact 0/1 key with distinct rows, equal priors and the default leak.

    Each candidate says yes to between `per_candidate[0]` and `per_candidate[1]` questions.

    >>> random_key(45, 60, per_candidate=(5, 7)).link.shape
    (45, 60)
    """
    fewest, most = per_candidate[0], min(per_candidate[1], n_questions)
    check_size(n_candidates, n_questions)
    if fewest < 0 or not 0 < n_candidates <= sum(comb(n_questions, n) for n in range(fewest, most + 1)):
        raise InputError(
            f"{n_questions} questions cannot give {n_candidates} candidates distinct rows "
            f"of {fewest} to {per_candidate[1]} questions each."
        )
    rng = np.random.default_rng(seed)
    rows: set[frozenset[int]] = set()
    link = np.zeros((n_candidates, n_questions))
    while len(rows) < n_candidates:
        row = rng.choice(n_questions, rng.integers(fewest, most + 1), replace=False)
        if frozenset(row) not in rows:
            link[len(rows), row] = 1
            rows.add(frozenset(row))
    candidates = [f"c{k}" for k in range(n_candidates)]
    questions = [f"q{m}" for m in range(n_questions)]
    return NoisyOR.from_table(
        pd.DataFrame(link, candidates, questions), prior=1 / n_candidates, departure=0, unlisted=0
    )

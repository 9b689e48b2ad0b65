import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def duels():
    """Simulated votes. `liking` is a score for each item, or a row of them for each worker."""

    def draw(liking, n_votes, n_workers=20, side=0.0, ability=1.0, seed=0):
        random = np.random.default_rng(seed)
        liking = np.broadcast_to(liking, (n_workers, np.shape(liking)[-1]))
        n_items = liking.shape[1]
        worker, left = random.integers(n_workers, size=n_votes), random.integers(n_items, size=n_votes)
        right = (left + random.integers(1, n_items, size=n_votes)) % n_items
        side, ability = (np.broadcast_to(trait, n_workers)[worker] for trait in (side, ability))
        won = random.random(n_votes) < expit(ability * (liking[worker, left] - liking[worker, right]) + side)
        return pd.DataFrame(
            {"worker": worker, "left": left, "right": right, "label": np.where(won, left, right)}
        )

    return draw

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.datasets import simulated


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def crowd():
    """Simulated votes of each kind with their truth. The worker w00 inverts, and w11 only gives labels."""
    ability = simulated.abilities(12, spread=0.3)[0] + 0.5
    ability["w00"] = -1.5
    return {
        "labels": simulated.labels(ability, 200, votes_per_task=4, seed=1),
        "preferences": simulated.preferences(ability[:11], 20, 600, seed=2),
        "similarities": simulated.similarities(ability[:11], 18, 500, n_clusters=3, seed=3),
    }


@pytest.fixture(scope="session")
def joint(crowd):
    return cb.fit({kind: votes for kind, (votes, _) in crowd.items()})


@pytest.fixture(scope="session")
def ratings():
    rows = [(f"t{t}", f"w{w}", t + (t * w % 5) / 4) for t in range(8) for w in range(4)]
    return cb.fit(cb.Ratings(pd.DataFrame(rows, columns=["task", "worker", "label"])))


@pytest.fixture(scope="session")
def two_groups():
    rows = [("w", a, b, a) for a, b in ("ab", "bc", "ac", "xy")] * 3
    return cb.fit(cb.Preferences(pd.DataFrame(rows, columns=["worker", "left", "right", "label"])))

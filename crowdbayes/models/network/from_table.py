"""From a key, as a table or a file, to a network."""

from typing import Any

import pandas as pd

from crowdbayes.models.network.noisy_or import NoisyOR, as_network


def as_key(key: Any) -> NoisyOR:
    """A network from itself, a pgmpy network, a key table or a file."""
    if isinstance(key, pd.DataFrame):
        return NoisyOR.from_table(key, prior=1 / max(len(key), 1))
    return NoisyOR.load(key) if isinstance(key, str) or hasattr(key, "__fspath__") else as_network(key)

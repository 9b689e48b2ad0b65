"""A network from whatever a user gives as a key."""

import os
from typing import Any

import pandas as pd

from crowdbayes.models.network.formats.table import key_fields, read_table
from crowdbayes.models.network.noisy_or import NoisyOR, as_network


def as_key(key: Any) -> NoisyOR:
    """A network from itself, a pgmpy net, a key table or a file."""
    if isinstance(key, pd.DataFrame):
        read = read_table(key)
        return NoisyOR(**key_fields(read, 1 / max(len(read.link), 1) if read.prior is None else read.prior))
    return NoisyOR.load(key) if isinstance(key, str | os.PathLike) else as_network(key)

"""How much of a worker's ability a task acts on."""

import numpy as np
import pyro
import torch
from torch import Tensor

from crowdbayes.tables import Votes

FULL_RECORD = 10


def records(table: Votes) -> np.ndarray:
    """For each worker, how complete their record is: 1 from the tenth vote on."""
    record: np.ndarray = np.minimum(np.bincount(table.worker, None, table.n_workers) / FULL_RECORD, 1.0)
    return record


def phased(ability: Tensor, record: np.ndarray) -> Tensor:
    """The site "slope": near 1 for a passer-by, and a worker's ability once they have a record.

    Otherwise a mode blames each surprising vote on a passer-by who inverts, and then finds the other votes
    so sure that it stretches every gap between items tenfold.
    """
    slope: Tensor = pyro.deterministic("slope", 1 + torch.as_tensor(record) * (ability - 1))
    return slope


def steady(ability: Tensor, scale: float) -> None:
    """Multiply the link's prior by a Student-t density, which holds most abilities within `scale` of 1.

    Its tails let guessers and inverters go.
    """
    pyro.factor("steadiness", -3.5 * ((ability - 1) ** 2 / (6 * scale**2)).log1p().sum())

"""How much of a worker's ability a task acts on."""

import numpy as np
import pyro
import torch
from torch import Tensor

FULL_RECORD = 10


def phased(ability: Tensor, votes: np.ndarray) -> Tensor:
    """The site "slope": near 1 for a passer-by, and a worker's ability from their tenth vote on.

    Otherwise a mode blames each surprising vote on a passer-by who inverts, and then finds the other votes
    so sure that it stretches every gap between items tenfold.
    """
    record = torch.as_tensor(np.minimum(votes / FULL_RECORD, 1.0))
    slope: Tensor = pyro.deterministic("slope", 1 + record * (ability - 1))
    return slope

"""What one item of a campaign has to gain from each question."""

import math
from typing import NamedTuple

from scipy.special import entr

from crowdbayes.collection.progress import Progress
from crowdbayes.models.network.checks import Floats

LEAST_GAIN = 1e-4
MOST_SKIPS = 3


class Outlook(NamedTuple):
    values: Floats
    """By question: information for each unit of cost; 0 where it cannot be asked."""
    need: float
    """Roughly the cost of deciding the item: its entropy over the best value."""


def outlook(progress: Progress, prices: Floats, item: int) -> Outlook:
    """For a typical worker. An item with no responses, such as -1, stands for all new ones."""
    belief, skips = progress.posterior(item), progress.skips(item)
    gain = belief.information(None) * (belief.askable(None) & (skips < MOST_SKIPS))
    values = gain * (gain >= LEAST_GAIN) / (prices * (1 + skips))
    return Outlook(values, float(entr(belief.support()).sum() / values.max()) if values.any() else math.inf)

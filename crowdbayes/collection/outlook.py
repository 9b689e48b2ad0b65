"""What one item of a campaign has to gain from each question, and whether to go on with it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from crowdbayes.collection.progress import Progress
from crowdbayes.inference.beliefs.belief import Floats, Mask
from crowdbayes.inference.beliefs.posterior import PATIENCE

LEAST_GAIN = 1e-4
MOST_SKIPS, MOST_RESPONSES = 3, 300


class Outlook(NamedTuple):
    askable: Mask
    costs: Floats
    """By question: its price, raised where it was skipped."""
    values: Floats
    """By question: information for each unit of cost; 0 where it cannot be asked."""
    need: float
    """Roughly the cost of deciding the item: its entropy over the best value."""
    set_aside: str
    """Why nothing more should be asked; empty if something should."""


def outlook(progress: Progress, prices: Floats, item: int = -1, usual_need: float = math.inf) -> Outlook:
    """For a typical worker. An item with no responses, such as -1, stands for all new ones."""
    belief, skips = progress.posterior(item), progress.skips(item)
    gain, costs = belief.information(None), prices * (1 + skips)
    entropy, askable = float(entr(belief.support()).sum()), belief.askable(None) & (skips < MOST_SKIPS)
    useful = gain * (gain >= LEAST_GAIN) * belief.askable(None)
    values = useful * askable / costs

    def hopeless(values: Floats) -> bool:
        return not values.any() or entropy / values.max() > PATIENCE * usual_need

    reason = ""
    if len(progress.rows.get(item, ())) >= MOST_RESPONSES:
        reason = f"still unsure after {MOST_RESPONSES} responses"
    elif hopeless(values):
        reason = "no question would settle it" if hopeless(useful / prices) else "workers skip its questions"
    return Outlook(askable, costs, values, entropy / float(values.max()) if values.any() else math.inf, reason)

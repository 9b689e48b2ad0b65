"""What one item of a campaign has to gain from each question, and whether to go on with it."""

import math
from typing import NamedTuple

from scipy.special import entr

from crowdbayes.collection.progress import Progress
from crowdbayes.inference.beliefs.belief import Floats, Mask
from crowdbayes.inference.beliefs.posterior import PATIENCE

LEAST_GAIN = 1e-4
LEAST_NEED = 10
"""Where most items are told at a glance, the rare ones still deserve patience."""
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


class Outlooks:
    """Each item's outlook for a typical worker, worked out when it is first wanted."""

    def __init__(self, progress: Progress, prices: Floats) -> None:
        self.progress, self.prices = progress, prices
        self.refresh()

    def refresh(self) -> None:
        self._known: dict[int, Outlook] = {}
        self.new = self._work_out(-1, math.inf)

    def forget(self, item: int) -> None:
        self._known.pop(item, None)

    def __getitem__(self, item: int) -> Outlook:
        if item not in self.progress.rows:
            return self.new
        if item not in self._known:
            self._known[item] = self._work_out(
                item, PATIENCE * max(self.new.need, LEAST_NEED * self.prices.min())
            )
        return self._known[item]

    def _work_out(self, item: int, most_need: float) -> Outlook:
        belief, skips = self.progress.posterior(item), self.progress.skips(item)
        entropy, gain = float(entr(belief.support()).sum()), belief.information(None)
        gain = gain * ((gain >= LEAST_GAIN) & belief.askable(None))
        askable, costs = (
            belief.askable(None) & (skips < MOST_SKIPS),
            self.prices * self.progress.tries * (1 + skips),
        )

        def need_of(values: Floats) -> float:
            return entropy / best if (best := float(values.max())) else math.inf

        need, reason = need_of(values := gain * askable / costs), ""
        if len(self.progress.rows.get(item, ())) >= MOST_RESPONSES:
            reason = f"still unsure after {MOST_RESPONSES} responses"
        elif need >= most_need:
            skipped = need_of(gain / self.prices) < most_need
            reason = "workers skip its questions" if skipped else "no question would settle it"
        return Outlook(askable, costs, values, need, reason)

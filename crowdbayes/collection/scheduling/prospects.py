"""What one item of a campaign has to gain from each question, and whether to go on with it."""

import math
from typing import NamedTuple

from scipy.special import entr

from crowdbayes.collection.state.campaign_state import CampaignState
from crowdbayes.inference.beliefs.belief import hopeless_gain
from crowdbayes.models.network.checks import Floats, Mask

LEAST_GAIN = 1e-4
LEAST_NEED = 10
"""Where most items are told at a glance, the rare ones still deserve patience."""
MOST_SKIPS, MOST_RESPONSES = 3, 300


class Prospect(NamedTuple):
    askable: Mask
    costs: Floats
    """By question: its price, raised where it was skipped."""
    values: Floats
    """By question: information for each unit of cost; 0 where it cannot be asked."""
    need: float
    """Roughly the cost of deciding the item: its entropy over the best value."""
    set_aside: str
    """Why nothing more should be asked; empty if something should."""


class Prospects:
    """Each item's prospect for a typical worker, worked out when it is first wanted."""

    def __init__(self, state: CampaignState, prices: Floats) -> None:
        self.state, self.prices = state, prices
        self.refresh()

    def refresh(self) -> None:
        self._known: dict[int, Prospect] = {}
        self.new = self._work_out(-1, math.inf)

    def forget(self, item: int) -> None:
        self._known.pop(item, None)

    def __getitem__(self, item: int) -> Prospect:
        if item not in self.state.rows:
            return self.new
        if item not in self._known:
            self._known[item] = self._work_out(item, max(self.new.need, LEAST_NEED * self.prices.min()))
        return self._known[item]

    def _work_out(self, item: int, first_need: float) -> Prospect:
        belief, skips = self.state.posterior(item), self.state.skips(item)
        entropy, gain = float(entr(belief.support()).sum()), belief.information(None)
        gain = gain * ((gain >= LEAST_GAIN) & belief.askable(None))
        askable, costs = (
            belief.askable(None) & (skips < MOST_SKIPS),
            self.prices * self.state.tries * (1 + skips),
        )
        values, hopeless, reason = gain * askable / costs, hopeless_gain(entropy, first_need), ""
        if self.state.responses(item) >= MOST_RESPONSES:
            reason = f"still unsure after {MOST_RESPONSES} responses"
        elif values.max() <= hopeless:
            skipped = (gain / self.prices).max() > hopeless
            reason = "workers skip its questions" if skipped else "no question would settle it"
        return Prospect(
            askable, costs, values, entropy / best if (best := values.max()) else math.inf, reason
        )

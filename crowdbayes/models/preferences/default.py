"""The default model of pairwise preferences."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyro
import torch
from pyro.distributions import Bernoulli, Distribution, Gamma, LogNormal, Normal
from torch import Tensor

from crowdbayes.models.phasing import phased
from crowdbayes.models.preferences.base import PreferenceTask
from crowdbayes.models.preferences.outcomes import Davidson


class PreferenceModel(PreferenceTask):
    """HBTL (Jin et al. 2020) with ties (Davidson 1970), and each worker's leaning to a side and to ties.

        margin = slope[worker] * (score[left] - score[right]) + side[worker]
        left wins : right wins : tie = exp(margin / 2) : exp(-margin / 2) : exp(tie[worker])
        score ~ Normal(exposure_trend * log(votes on the item), score_spread)

    Who gets shown is often no accident: champions defend their title. The trend learns that, and is
    zero in a balanced design. Every spread is learned, so a leaning that the votes don't show costs nothing.

        cb.fit(cb.Preferences(frame)).ranking
    """

    mirror = ("score", "exposure_trend")

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        super().__init__(votes, priors=priors)
        table = self.table
        exposure = np.log(np.maximum(self.shown, 1))
        self.exposure = exposure - exposure.mean()
        self.has_ties = bool((table.left_won == 0.5).any())
        # Where one side never wins, the winner was written there afterwards.
        self.has_sides = bool(table.left_won.min() == 0 and table.left_won.max() == 1)

    def program(self, ability: Tensor) -> None:
        """P(left wins | no tie) = sigmoid(ability * (score[left] - score[right]) + side[worker])"""
        votes = self.votes
        spread = pyro.sample("score_spread", LogNormal(0.0, 0.7))
        trend = pyro.sample("exposure_trend", Normal(0.0, 0.2))
        with pyro.plate("items", votes.n_items):
            score = pyro.sample("score", Normal(trend * torch.as_tensor(self.exposure), spread))
        workers = pyro.plate("workers", votes.n_workers)

        def habit(name: str, crowd: Distribution, spread: Distribution) -> Tensor:
            """For each vote, its worker's own form of a leaning that the whole crowd has."""
            prior = Normal(pyro.sample(f"crowd_{name}", crowd), pyro.sample(f"{name}_spread", spread))
            with workers:
                own: Tensor = pyro.sample(name, prior)
            return own.index_select(0, votes.worker)

        gap = score.index_select(0, votes.left) - score.index_select(0, votes.right)
        margin = phased(ability, self.total_votes).index_select(0, votes.worker) * gap
        if self.has_sides:
            margin = margin + habit("side", Normal(0.0, 0.5), Gamma(2.0, 6.0))
        if self.has_ties:
            outcome = Davidson(margin, habit("tie", Normal(0.0, 2.0), Gamma(2.0, 3.0)))
        else:
            outcome = Bernoulli(logits=margin)
        with pyro.plate("votes", len(votes)):
            pyro.sample("left_won", outcome, obs=votes.left_won)

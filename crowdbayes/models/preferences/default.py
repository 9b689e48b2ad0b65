"""The default model of pairwise preferences."""

from collections.abc import Mapping
from typing import Any

import pyro
from pyro.distributions import Distribution, Gamma, LogNormal, Normal
from torch import Tensor

from crowdbayes.core.tensors.shapes import gather
from crowdbayes.models.preferences.base import PreferenceTask
from crowdbayes.models.preferences.bottlenecks import meetings
from crowdbayes.models.preferences.outcomes import Davidson, Win
from crowdbayes.models.preferences.residuals import CrowdScale
from crowdbayes.models.preferences.sides import can_be_told


class PreferenceModel(PreferenceTask):
    """HBTL (Jin et al. 2020) with ties (Davidson 1970), and each worker's leaning to a side and to ties.

        margin = ability[worker] * (score[left] - score[right]) + side[worker]
        left wins : right wins : tie = exp(margin / 2) : exp(-margin / 2) : exp(tie[worker])

    Every spread is learned, so a leaning that the votes don't show costs nothing.

        cb.fit(cb.Preferences(frame)).ranking
    """

    mirror = ("score", "bend")
    calibrations = (CrowdScale(),)
    scale = ("knows_sides",)

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        super().__init__(votes, priors=priors)
        self.has_ties, self.has_sides = bool((self.table.left_won == 0.5).any()), self.table.has_sides
        self.knows_sides = any("side" in site for site in self.priors) or can_be_told(meetings(self.table))

    @property
    def outputs(self) -> tuple[str, ...]:
        return (*super().outputs, *["side"] * (self.has_sides and self.knows_sides), *["tie"] * self.has_ties)

    def form(self) -> str:
        form = super().form() if "side" in self.outputs else super().form().replace(" + side[worker]", "")
        return form if self.has_ties else form.replace(" | no tie", "")

    def program(self, ability: Tensor) -> None:
        """P(left wins | no tie) = sigmoid(ability * (score[left] - score[right]) + side[worker])"""
        votes = self.votes
        centre, spread = self.score_centre(), pyro.sample("score_spread", LogNormal(0.0, 0.7))
        with pyro.plate("items", votes.n_items):
            score = pyro.sample("score", Normal(centre, spread))
        workers = pyro.plate("workers", votes.n_workers)

        def habit(name: str, crowd: Distribution, spread: Distribution) -> Tensor:
            """For each vote, its worker's own form of a leaning that the whole crowd has."""
            prior = Normal(pyro.sample(f"crowd_{name}", crowd), pyro.sample(f"{name}_spread", spread))
            with workers:
                own: Tensor = pyro.sample(name, prior)
            return gather(own, votes.worker)

        gap = gather(score, votes.left) - gather(score, votes.right)
        margin = gather(ability, votes.worker) * gap
        if "side" in self.outputs:
            margin = margin + habit("side", Normal(0.0, 0.5), Gamma(2.0, 6.0))
        if self.has_ties:
            outcome = Davidson(margin, habit("tie", Normal(0.0, 2.0), Gamma(2.0, 3.0)))
        else:
            outcome = Win(logits=margin)
        with pyro.plate("votes", len(votes)):
            pyro.sample("left_won", outcome, obs=votes.left_won)

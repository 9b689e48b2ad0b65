"""The result of a model for preferences."""

from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, ndtri

from crowdbayes.core.results.fit import Fit
from crowdbayes.core.results.graphs import by_size, members
from crowdbayes.core.results.predictions import asked, like
from crowdbayes.errors import InputError
from crowdbayes.models.preferences import residuals, score_errors
from crowdbayes.models.preferences.base import PreferenceTask
from crowdbayes.models.preferences.checking import PreferenceChecker
from crowdbayes.models.preferences.default import PreferenceModel
from crowdbayes.models.preferences.votes import Preferences
from crowdbayes.tables.pairs import times_shown


class PreferencesFit(Fit[Preferences]):
    """Each item's score, read from the model's output "score"."""

    reads = "score"
    calibrations = (score_errors.RelatedVotes(), *Fit.calibrations)
    traits: ClassVar = {"side": "their leaning to the left item", "tie": "their leaning to ties"}
    correctable = ("abilities", "scale", "errors")
    checker = PreferenceChecker
    shown = ("scale", "scores", "ranking", "workers")

    @property
    def answers(self) -> pd.DataFrame:
        """The same as `ranking`."""
        return self.ranking

    @cached_property
    def scores(self) -> pd.Series:
        """In logits: sigmoid(a - b) is the chance that a vote picks a. Each group's mean is 0."""
        return pd.Series(self.scale * self._centred(self.mean("score")), self.ids("items"), name="score")

    @cached_property
    def groups(self) -> pd.Series:
        """Items that a chain of votes connects, from 0, the largest group. Scores compare only within one."""
        votes = self.table
        graph = sparse.csr_array((np.ones(len(votes), bool), (votes.left, votes.right)), (votes.n_items,) * 2)
        group = connected_components(graph, directed=False)[1]
        return pd.Series(by_size(group), self.ids("items"), name="group")

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """`intervals()` at 90%."""
        return self.intervals()

    def intervals(self, level: float = 0.9) -> pd.DataFrame:
        """Each group's items from best to worst, with an interval for each score and rank.

        The intervals allow for the votes of one worker, and those on one prompt, being related.
        """
        if not 0 < level < 1:
            raise InputError(f"the level of an interval is between 0 and 1, such as 0.9, not {level}")
        score, group = self.scores.to_numpy(), self.groups.to_numpy()
        reach = ndtri((1 + level) / 2) * np.sqrt(
            np.einsum("ij,ij->i", self.errors, self.errors) / self.errors.shape[1]
        )
        rank = self.scores.round(6).groupby(group).rank(method="min", ascending=False).astype(int)
        best, worst = score_errors.rank_bounds(score, self.errors, group, level)
        columns = {
            "rank": rank,
            "score": score,
            "low": score - reach,
            "high": score + reach,
            "best_rank": np.minimum(best, rank),
            "worst_rank": np.maximum(worst, rank),
            "votes": times_shown(self.table),
            "group": group,
        }
        return pd.DataFrame(columns).sort_values(["group", "rank"], kind="stable")

    def win_probability(self, left: Any, right: Any, worker: Any = None) -> Any:
        """The chance that `left` wins, ties aside, for one pair of ids or for lists of them.

        A known `worker` brings their ability and leaning. Across groups the scores count for nothing.
        """
        pairs = asked(self.table, left, right, worker)
        score, group = self.scores.to_numpy(), self.groups.to_numpy()
        connected = group[pairs.left] == group[pairs.right]
        logit = connected * (score[pairs.left] - score[pairs.right])
        chance = expit(logit if worker is None else logit + self.side_advantage)
        if (known := connected & (pairs.worker >= 0)).any():
            wins, losses = residuals.wins_and_losses(self, pairs.take(known))
            chance[known] = wins / (wins + losses)
        return like(chance, left, right, worker)

    @property
    def side_advantage(self) -> float:
        """The logits that an item gains by being shown on the left; 0 in a model without sides."""
        return float(self.mean("side")[self.table.worker].mean()) if "side" in self.outputs else 0.0

    def _verdicts(self) -> pd.DataFrame:
        return residuals.verdicts(self, *self._evidence, self.precision.diagonal() * self.scale**2)

    @cached_property
    def scale(self) -> float:
        """`scores` over the site "score", which is in the logits of a worker of ability 1."""
        return self.corrected("scale", 1.0)

    @cached_property
    def precision(self) -> sparse.csr_array:
        """The inverse covariance of `scores`, were the votes independent and the `bends` known."""
        return score_errors.precision(self.table, self._evidence[1], self._prior_precision) / self.scale**2

    @cached_property
    def bends(self) -> np.ndarray:
        """Items x bends: what the design's bottlenecks add to the covariance is this times its transpose."""
        bends = (
            self.model.bends
            if isinstance(self.model, PreferenceTask) and "bend" in self.outputs and self._own_prior is None
            else np.zeros((self.table.n_items, 0))
        )
        return score_errors.loose_bends(
            self.precision, self._prior_precision / self.scale**2, self.scale * bends
        )

    @cached_property
    def errors(self) -> np.ndarray:
        """Items x draws of how far the truth may be from `scores`."""
        if self.posterior.at_mode:
            errors = score_errors.normal_errors(self.precision, np.lexsort([self.scores, self.groups]))
            loose = self.bends
        else:
            errors = self.scale * (self.draws("score") - self.mean("score")).T
            loose = self.bends[:, :0]
        errors = self._centred(errors)
        errors += self._centred(loose) @ np.random.default_rng(1).standard_normal(
            (loose.shape[1], errors.shape[1])
        )
        return self.corrected("errors", errors)

    def summary(self) -> str:
        lines = [super().summary()]
        if count := self.groups.max():
            lines.append(
                f"The items fall into {count + 1:,} groups that no vote connects: each is ranked by itself"
            )
        if isinstance(self.model, PreferenceModel) and not self.model.knows_sides:
            lines.append("The votes cannot tell a leaning to one side from merit, so the scores assume none")
        if abs(self.side_advantage) >= 0.1:
            lines.append(f"Between equals, the left item wins {expit(self.side_advantage):.0%} of the time")
        return "\n".join(lines)

    @cached_property
    def _evidence(self) -> tuple[np.ndarray, np.ndarray]:
        return residuals.evidence(self)

    @property
    def _own_prior(self) -> Any:
        return self.composite.priors.get(self.composite.prefix(self.name) + "score")

    @cached_property
    def _prior_precision(self) -> np.ndarray:
        """For each item, in the units of the site "score"."""
        variance = (
            self.mode("score_spread") ** 2
            if "score_spread" in self.outputs
            else max(self.mode("score").var(), 1)
        )
        if self._own_prior is not None:
            with suppress(NotImplementedError):
                variance = np.nan_to_num(
                    self._own_prior.variance.cpu().numpy(), nan=variance, posinf=variance
                )
        return np.broadcast_to(1 / variance, self.table.n_items)

    def _centred(self, by_item: np.ndarray) -> np.ndarray:
        group = self.groups.to_numpy()
        means = (members(group).astype(by_item.dtype).T @ by_item).T / np.bincount(group).astype(
            by_item.dtype
        )
        return np.asarray(by_item - means.T[group])

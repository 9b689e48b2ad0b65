"""The default model of numeric and Likert ratings."""

import math
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import pyro
import torch
from pyro.distributions import Cauchy, Distribution, LogNormal, Normal
from torch import Tensor

from crowdbayes.models.linear import Sparse
from crowdbayes.models.phasing import phased
from crowdbayes.models.rating_noise import Clipped, MeasuredNormal
from crowdbayes.models.recording import recording
from crowdbayes.models.task import TaskModel
from crowdbayes.tables import Ratings, Votes

BIAS_SPREAD = 0.3


class RatingModel(TaskModel):
    """Each worker has a bias, a precision and an ability, and each task a level and a difficulty.

        rating = clip(bias[worker] + slope[worker] * level[task] + noise[worker] * difficulty[task] * error)

    Ratings are clipped to the ends of the scale, if they pile up there (Tobin 1958). A task's value is the
    rating to expect of a typical worker; with gold, it is that mapped to the gold's scale. The sites other
    than "value" are in standard deviations of the ratings.

        cb.fit(cb.Ratings(frame, gold=known)).values
    """

    takes = Ratings
    scale = ("origin", "unit", "ends")
    mirror = ("level",)
    # Raters share errors, so a learned spread would trust too much those who agree most.
    ability_spread = 0.2

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        super().__init__(votes, priors=priors)
        value = self.table.value
        usual = value.clip(*np.quantile(value, [0.05, 0.95], method="nearest"))
        self.origin = float(usual.mean())
        self.unit = float(usual.std() if np.ptp(usual) else value.std() if np.ptp(value) else 1.0)
        self.ends = (self._end(value.min(), -math.inf), self._end(value.max(), math.inf))
        self.has_outliers = bool(np.abs(value - self.origin).max() > 10 * self.unit)
        self.has_gold = not np.isnan(self.table.gold).all()

    def program(self, ability: Tensor) -> None:
        """rating = clip(bias[worker] + ability * level[task] + noise[worker] * difficulty[task] * error)"""
        votes = self.votes
        spread = pyro.sample("level_spread", LogNormal(-0.3, 0.7))
        crowd_bias = pyro.sample("crowd_bias", Normal(0.0, 1.0))
        crowd_noise = pyro.sample("crowd_noise", Normal(-0.5, 0.7)).exp() + 1e-3
        tail = pyro.sample("tail", LogNormal(1.0, 0.5)) if self.has_outliers else None
        # Flat near 1 and steep by 0: honest raters count nearly alike, and guessers not at all.
        slope = phased(1 + 0.2 * (ability - 1) + 0.8 * (ability - 1) ** 3, self.total_votes)
        with pyro.plate("workers", votes.n_workers):
            bias = crowd_bias + pyro.sample("bias", Normal(0.0, BIAS_SPREAD))
            own_noise = pyro.sample("own_noise", Normal(0.0, 0.1))
            worker_noise = pyro.deterministic(
                "noise", crowd_noise * (own_noise + (1 - slope**2) / (2 + 2 * slope**2)).exp()
            )
        shift, stretch, gap = self._gold_scale()

        with pyro.plate("tasks", votes.n_tasks):
            log_clarity = -self.redundancy * pyro.sample("difficulty", Normal(0.0, 0.36))
            precision = (self.worth @ (slope / worker_noise) ** 2) * (2 * log_clarity).exp()
            known = ~votes.gold.isnan()
            if self.has_gold:
                precision = precision + known * (stretch / gap) ** 2
            level = pyro.sample("level", MeasuredNormal(spread, pyro.deterministic("precision", precision)))
            if self.has_gold or recording():
                noise = pyro.deterministic("task_noise", crowd_noise * (-log_clarity).exp())
                value = shift + stretch * Clipped(crowd_bias + level, -noise.log(), None, self.ends).mean
                pyro.deterministic("value", self.origin + self.unit * value)
            if self.has_gold:
                gold = ((votes.gold - self.origin) / self.unit).nan_to_num()
                pyro.factor("gold", known * Normal(value, gap).log_prob(gold))
        with pyro.plate("votes", len(votes)):
            of_worker = partial(torch.index_select, dim=0, index=votes.worker)
            of_task = partial(torch.index_select, dim=0, index=votes.task)
            centre = of_worker(bias) + of_worker(slope) * of_task(level)
            log_sharpness = of_worker(-worker_noise.log()) + of_task(log_clarity)
            pyro.sample("rating", Clipped(centre, log_sharpness, tail, self.ends), obs=self.standard)

    def _gold_scale(self) -> tuple[Any, Any, Any]:
        """gold ~ Normal(shift + stretch * the crowd's rating, gap): the whole crowd can be off."""
        if not self.has_gold:
            return 0.0, 1.0, 1.0
        shift = pyro.sample("gold_shift", Cauchy(0.0, 0.3))
        stretch = pyro.sample("gold_stretch", Cauchy(0.0, 0.3)).exp()
        gap = stretch * pyro.sample("crowd_error", LogNormal(-1.2, 0.7))
        return shift, stretch, pyro.deterministic("gold_gap", gap)

    @cached_property
    def standard(self) -> Tensor:
        standard: Tensor = (self.votes.value - self.origin) / self.unit
        return standard

    @cached_property
    def worth(self) -> Sparse:
        """Tasks x workers. A rating at an end of the scale only bounds its task's level, so it tells less."""
        votes, inside = self.votes, (self.standard > self.ends[0]) & (self.standard < self.ends[1])
        return Sparse(
            votes.task, votes.worker, (votes.n_tasks, votes.n_workers), torch.where(inside, 1.0, 0.3)
        )

    @cached_property
    def redundancy(self) -> Tensor:
        """The share of a task's ratings that can show its difficulty: one of them goes to its level."""
        return 1 - 1 / torch.bincount(self.votes.task, minlength=self.votes.n_tasks).clamp(min=1).double()

    def start(self) -> dict[str, Tensor]:
        return {"level": torch.as_tensor(self._medians())}

    def rival_start(self) -> dict[str, Tensor] | None:
        """The mirror image, if gold runs against the crowd."""
        table, level = self.table, self._medians() if self.has_gold else np.zeros(self.table.n_tasks)
        known = ~np.isnan(table.gold)
        if known.sum() < 3 or np.cov(level[known], table.gold[known])[0, 1] >= 0:
            return None
        standard = (table.value - self.origin) / self.unit
        follows = np.bincount(table.worker, standard * level[table.task], table.n_workers)
        return {"level": torch.as_tensor(-level), "ability": torch.as_tensor(-np.sign(follows))}

    def with_outcome(self, drawn: Tensor) -> Votes:
        return super().with_outcome(self.origin + self.unit * drawn)

    def _medians(self) -> np.ndarray:
        medians = pd.Series(self.table.value).groupby(self.table.task).median()
        every = medians.reindex(range(self.table.n_tasks), fill_value=self.origin)
        return np.array((every - self.origin) / self.unit)

    def _end(self, extreme: float, open_end: float) -> float:
        """An extreme rating is an end of the scale if ratings pile up on it."""
        piled = (
            max(1, len(self.table) / 100) < np.count_nonzero(self.table.value == extreme) < len(self.table)
        )
        return (float(extreme) - self.origin) / self.unit if piled else open_end

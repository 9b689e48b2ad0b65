"""The default model of numeric and Likert ratings."""

import math
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyro
import torch
from pyro.distributions import Cauchy, Distribution, LogNormal, Normal, Uniform
from torch import Tensor

from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.linear import Sparse
from crowdbayes.core.tensors.recording import recording
from crowdbayes.core.tensors.shapes import as_tensor, gather
from crowdbayes.models.ratings.intervals import LoneRatings, ShrinkageDoubt
from crowdbayes.models.ratings.noise import Clipped, MeasuredNormal
from crowdbayes.models.ratings.scale import Growth, gold_limits, medians, piled_ends, rounding, without_slips
from crowdbayes.models.ratings.votes import Ratings
from crowdbayes.tables.votes import Votes

#: Raters often work in teams on the same tasks, whose levels a wider prior would take for bias.
WIDEST_BIAS = 0.3
#: Left free, difficulty grows until it explains away the tasks' differences in level.
WIDEST_DIFFICULTY = 0.5
#: In standard deviations of the usual ratings: few levels would lie further out if they were normal.
FAR = 3.0


class RatingModel(TaskModel[Ratings]):
    """Each worker has a bias, a precision and an ability, and each task a level and a difficulty.

        rating = clip(bias[worker] + slope[worker] * level[task] + noise[worker] * difficulty[task] * error)

    Ratings are clipped to the ends of the scale, if they pile up there (Tobin 1958). A task's value is the
    rating to expect of a typical worker; with gold, it is that mapped to the gold's scale. The sites other
    than "value" are in standard deviations of the ratings.

        cb.fit(cb.Ratings(frame, gold=known)).values
    """

    takes = Ratings
    scale = ("origin", "unit", "ends", "piled", "gold_ends", "growth", "rounding", "is_checked", "is_binary")
    outputs = ("value", "bias", "noise", "slope")
    calibrations = (LoneRatings(), ShrinkageDoubt())
    mirror = ("level",)
    # Raters share errors, so a learned spread would trust too much those who agree most.
    ability_spread = 0.2

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        super().__init__(votes, priors=priors)
        table, trusted = self.table, self.rings.ring[self.table.worker] < 0
        value, known = table.value[self.voice > 0], table.gold[~np.isnan(table.gold)]
        usual = value.clip(*np.quantile(value, [0.05, 0.95], method="nearest"))
        self.origin = float(usual.mean())
        self.unit = float(usual.std() if np.ptp(usual) else value.std() if np.ptp(value) else 1.0)
        self.medians = medians(table, trusted)
        sound = without_slips(value, self.medians)
        self.piled = piled_ends(sound)
        # With nothing between the ends, clipping would leave the size of the noise open.
        self.is_binary = bool(np.isin(sound, self.piled).all())
        self.ends = (-math.inf, math.inf) if self.is_binary else self._standard_ends(self.piled)
        self.is_checked = len(table) > table.n_tasks or len(known) > 0
        middle = self.medians[table.task[trusted]]
        miss = table.value[trusted] - middle
        self.growth = Growth.of(middle, miss) if math.isinf(self.piled[1]) else Growth()
        self.rounding = 0.0 if self.is_binary else rounding(miss) / self.unit
        # One rating of each task is its middle, and misses nothing.
        miss = np.sort(np.hypot(miss, self.rounding * self.unit) / np.exp(self.growth(middle)))
        miss = miss[table.n_tasks :]
        typical = float(np.median(miss)) if len(miss) else 0.0
        self.usual_miss = typical / self.unit if typical else 0.4
        farthest = max(np.abs(value - self.origin).max(), miss.max(initial=0) / self.usual_miss / 2)
        self.has_outliers = bool(farthest > 10 * self.unit) and self.is_checked and not self.is_binary
        self.gold_ends = gold_limits(known, sound) if len(known) else None

    @property
    def has_gold(self) -> bool:
        """Whether values are on gold's scale, as those of a new batch stay."""
        return self.gold_ends is not None

    @property
    def limits(self) -> tuple[float, float]:
        return self.gold_ends or self.piled

    def form(self) -> str:
        extras = {
            "clipped to the ends of the scale": any(map(math.isfinite, self.ends)),
            "with heavy tails": self.has_outliers,
            f"with errors that grow as the value to the power {self.growth.power:.2f}": self.growth.power,
            "mapped to the gold's scale": self.has_gold,
        }
        return ", ".join([super().form(), *(extra for extra, has in extras.items() if has)])

    def program(self, ability: Tensor) -> None:
        """rating = bias[worker] + slope[worker] * level[task] + noise[worker] * difficulty[task] * error"""
        votes = self.votes
        spread = pyro.sample("level_spread", LogNormal(-0.3, 0.7))
        # Where errors grow, small tasks are rated so finely that a shift of every level could hardly move.
        crowd_bias = (
            pyro.sample("crowd_bias", Normal(0.0, 1.0))
            if not self.growth.power
            else pyro.deterministic("crowd_bias", torch.zeros(()), event_dim=0)
        )
        bias_spread = pyro.sample("bias_spread", Uniform(0.0, WIDEST_BIAS))
        difficulty_spread = pyro.sample("difficulty_spread", Uniform(0.0, WIDEST_DIFFICULTY))
        crowd_noise = pyro.sample("crowd_noise", Normal(-0.5, 0.7)).exp() + 1e-3
        tail = pyro.sample("tail", LogNormal(1.0, 0.5)) if self.has_outliers else None
        record = partial(pyro.deterministic, event_dim=0)
        with pyro.plate("workers", votes.n_workers):
            # Flat near 1 and steep by 0: honest raters count nearly alike, and guessers not at all.
            slope = record("slope", 1 + (ability - 1) ** 3)
            bias = pyro.sample("bias", Normal(0.0, bias_spread))
            own_noise = pyro.sample("own_noise", Normal(0.0, 0.1))
            worker_noise = record(
                "noise", crowd_noise * (own_noise + (1 - ability**2) / (2 + 2 * ability**2)).exp()
            )
        shift, stretch, gap = self._gold_scale()
        log_size = self.log_size

        with pyro.plate("tasks", votes.n_tasks):
            difficulty = pyro.sample("difficulty", Normal(0.0, difficulty_spread))
            log_clarity = -self.redundancy * difficulty - log_size
            precision = self.weights.along((slope / worker_noise) ** 2) * (2 * log_clarity).exp()
            known = ~votes.gold.isnan()
            if self.has_gold:
                precision = precision + known * (stretch / gap) ** 2
            record("precision", precision)
            level = pyro.sample("level", MeasuredNormal(self.level_scale(spread), precision))
            if self.has_gold or recording():
                noise = record("task_noise", crowd_noise * (-log_clarity).exp())
                value = shift + stretch * Clipped(crowd_bias + level, -noise.log(), None, self.ends).mean
                record("value", self.as_value(value))
            if self.has_gold:
                pyro.factor("gold", known * Normal(value, gap).log_prob(self.standard_gold))
        with pyro.plate("votes", len(votes)):
            of_worker = partial(gather, index=votes.worker)
            of_task = partial(gather, index=votes.task)
            if self.growth.power:
                # A worker's bias, and their departure from the level, are in proportion to the error too.
                size = log_size.exp()
                lean = of_worker(bias) * of_task(size) + of_worker(slope - 1) * of_task(
                    level * size.clamp(max=1)
                )
                centre = of_task(crowd_bias + level) + lean
            else:
                centre = of_worker(crowd_bias + bias) + of_worker(slope) * of_task(level)
            log_sharpness = of_worker(-worker_noise.log()) + of_task(log_clarity)
            rating = Clipped(centre, log_sharpness, tail, self.ends, self.rounding)
            pyro.sample("rating", rating, obs=self.standard)

    def as_value(self, standard: Tensor) -> Tensor:
        """In the ratings' own units, and on their scale or gold's."""
        return (self.origin + self.unit * standard).clamp(*self.limits)

    def level_scale(self, spread: Tensor) -> Tensor:
        """Wider for a task whose middle rating is large or far out, so that agreeing raters are believed."""
        beyond = (self.middle.abs() - FAR).clamp(min=0)
        return torch.hypot(spread * self.log_size.clamp(min=0).exp(), beyond)

    def _gold_scale(self) -> tuple[Any, Any, Any]:
        """gold ~ Normal(shift + stretch * the crowd's rating, gap): the whole crowd can be off."""
        if not self.has_gold:
            return 0.0, 1.0, 1.0
        # A sharp peak and heavy tails: a little gold changes nothing, unless the crowd is clearly off.
        shift = pyro.sample("gold_shift", Cauchy(0.0, 0.1))
        stretch = pyro.sample("gold_stretch", Cauchy(0.0, 0.1)).exp()
        gap = stretch * pyro.sample("crowd_error", LogNormal(-1.2, 0.7))
        return shift, stretch, pyro.deterministic("gold_gap", gap, event_dim=0)

    @cached_property
    def standard(self) -> Tensor:
        return as_tensor(self._standard(self.table.value[self.votes.rows]))

    @cached_property
    def middle(self) -> Tensor:
        return as_tensor(self._standard(self.medians[self.votes.task_range or slice(None)]))

    @cached_property
    def log_size(self) -> Tensor:
        middle = self.medians[self.votes.task_range or slice(None)]
        return as_tensor(self.growth(middle))

    @cached_property
    def standard_gold(self) -> Tensor:
        return as_tensor(self._standard(self.table.gold[self.votes.task_range or slice(None)])).nan_to_num()

    @cached_property
    def weights(self) -> Sparse:
        """Tasks x workers. A rating at an end of the scale only bounds its task's level, so it tells less."""
        votes, inside = self.votes, (self.standard > self.ends[0]) & (self.standard < self.ends[1])
        weight = torch.where(inside, 1.0, 0.3) * (1.0 if votes.voice is None else votes.voice)
        return Sparse(votes.task, votes.worker, (votes.n_tasks, votes.n_workers), weight)

    @cached_property
    def redundancy(self) -> Tensor:
        """The share of a task's ratings that can show its difficulty: one of them goes to its level.

        Ratings of 0 and 1 show none, since their scatter follows from their mean.
        """
        count = torch.bincount(self.votes.task, minlength=self.votes.n_tasks).clamp(min=1)
        return (1 - 1 / count) * (not self.is_binary)

    def start(self) -> dict[str, Tensor]:
        level = as_tensor(self._standard(self.medians))
        return {"level": level, "crowd_noise": torch.tensor(1.5 * self.usual_miss).log()}

    def rival_start(self) -> dict[str, Tensor] | None:
        """The mirror image, if gold runs against the crowd."""
        table, level = self.table, self._standard(self.medians)
        known = ~np.isnan(table.gold)
        if known.sum() < 3 or np.cov(level[known], table.gold[known])[0, 1] >= 0:
            return None
        follows = np.bincount(table.worker, self._standard(table.value) * level[table.task], table.n_workers)
        return {"level": as_tensor(-level), "ability": as_tensor(-np.sign(follows))}

    def with_outcome(self, drawn: Tensor) -> Votes:
        return super().with_outcome(self.origin + self.unit * drawn)

    def _standard(self, value: np.ndarray) -> np.ndarray:
        return np.asarray((value - self.origin) / self.unit)

    def _standard_ends(self, ends: tuple[float, float]) -> tuple[float, float]:
        low, high = self._standard(np.array(ends)).tolist()
        return low, high

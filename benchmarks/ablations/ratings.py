"""The model for ratings."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

import crowdbayes as cb
from benchmarks import real
from benchmarks.ablations.ablation import Ablation, AfterFit, dropped, edited, replaced, simulated
from crowdbayes.models.ratings.intervals import LoneRatings, ShrinkageDoubt


def values(fit, truth):
    found, truth = fit.ratings, pd.Series(truth)
    rmse = np.sqrt(np.mean((found.value - truth) ** 2))
    return {"RMSE": rmse, "coverage": truth.between(found.low, found.high).mean()}


def false_flags(fit, truth):
    return {"honest workers flagged": (fit.verdicts.flag != "").sum()}


def correlation(fit, truth):
    return {"correlation": fit.values.corr(truth)}


def real_sets():
    """8 sets"""
    return ((cb.Ratings(votes), truth) for votes, truth in map(real.snow, real.RATINGS))


def real_gold():
    """8 sets with 10 gold"""
    for votes, truth in map(real.snow, real.RATINGS):
        gold = truth.sample(10, random_state=0)
        yield cb.Ratings(votes, gold=gold), truth.drop(gold.index)


def as_stars(votes):
    return votes.assign(label=votes.label.round().clip(1, 5))


def expected_stars(level, noise):
    return 1 + ndtr((level[:, None] - [1.5, 2.5, 3.5, 4.5]) / noise).sum(1)


@simulated(3)
def counts(crowds):
    """counts with a long tail"""
    size = crowds.random.normal(3, 1.5, 300)
    return cb.Ratings(crowds.ratings(size, 0.1).eval("label = exp(label)").round()), np.exp(size)


@simulated(3)
def small_counts(crowds):
    """small counts, on which raters agree"""
    size = crowds.random.normal(1, 0.8, 300)
    return cb.Ratings(crowds.ratings(size, 0.1).eval("label = exp(label)").round()), np.exp(size)


@simulated(3)
def slips(crowds):
    """one rating in 97 is a slip"""
    votes = crowds.ratings(truth := crowds.random.normal(50, 10, 200), 6)
    return cb.Ratings(votes.assign(label=votes.label.mask(votes.index % 97 == 0, 5000))), truth


@simulated(3)
def far_task(crowds):
    """one task lies far out"""
    truth = np.r_[2000, crowds.random.normal(50, 15, 199)]
    return cb.Ratings(crowds.ratings(truth, 6)), truth


@simulated(3)
def high_stars(crowds):
    """stars that pile up at 5"""
    level = crowds.random.normal(4.6, 0.8, 300)
    return cb.Ratings(as_stars(crowds.ratings(level, 0.6))), expected_stars(level, 0.6)


@simulated(3)
def slip_in_stars(crowds):
    """stars that pile up at 5, and one 55"""
    votes = as_stars(crowds.ratings(level := crowds.random.normal(4.6, 0.8, 300), 0.6))
    return cb.Ratings(votes.assign(label=votes.label.mask(votes.index == 5, 55))), expected_stars(level, 0.6)


@simulated(3)
def zeros_and_ones(crowds):
    """ratings of 0 and 1"""
    share, votes = crowds.random.random(400), crowds.shifts(400, 5, 20)
    return cb.Ratings(votes.assign(label=1.0 * (crowds.random.random(len(votes)) < share[votes.task]))), share


@simulated(3)
def prices(crowds):
    """prices, one rating each"""
    size = crowds.random.normal(4, 1.5, 200)
    return cb.Ratings(crowds.ratings(size, 0.2, each=1).eval("label = exp(label)")), np.exp(size)


@simulated(3)
def one_rating(crowds):
    """one rating a task"""
    return cb.Ratings(crowds.ratings(truth := crowds.random.normal(50, 10, 200), 6, each=1)), truth


@simulated(3)
def shared_errors(crowds):
    """4 of 10 share their errors"""
    truth, shared = crowds.random.normal(size=(2, 200))
    votes = crowds.ratings(truth, 0.8, each=6, workers=10)
    alike = crowds.random.normal((truth + 0.7 * shared)[votes.task], 0.4)
    return cb.Ratings(votes.assign(label=votes.label.mask(votes.worker < 4, alike))), truth


@simulated(3)
def guessers(crowds):
    """5 of 20 guess"""
    votes = crowds.ratings(truth := crowds.random.normal(size=300), 0.5)
    guesses = crowds.random.normal(size=len(votes))
    return cb.Ratings(votes.assign(label=votes.label.mask(votes.worker < 5, guesses))), truth


@simulated(3)
def noisy_crowd(crowds):
    """300 honest raters, each three times as noisy as the tasks differ"""
    truth, task = crowds.random.normal(size=1200), np.repeat(np.arange(1200), 5)
    worker, label = crowds.random.integers(300, size=len(task)), crowds.random.normal(truth[task], 3)
    return cb.Ratings(pd.DataFrame({"task": task, "worker": worker, "label": label})), truth


@simulated(3)
def most_invert(crowds):
    """3 of 5 invert, 15 gold"""
    votes = crowds.ratings(truth := crowds.random.normal(size=150), 0.5, workers=5)
    votes["label"] *= np.where(votes.worker < 3, -1, 1)
    return cb.Ratings(votes, gold=pd.Series(truth[:15])), truth


@simulated(3)
def harsh_stars(crowds):
    """a harsh crowd's stars, 80 gold"""
    level = crowds.random.normal(4.6, 0.8, 400)
    votes = as_stars(crowds.ratings(level - 1.2, 0.6, each=4, workers=6))
    return cb.Ratings(votes, gold=pd.Series(level[:80]).clip(1, 5)), level.clip(1, 5)


SETS, GOLD = (real_sets, correlation), (real_gold, correlation)
R = "models.ratings.model"

# One line for each, however long.
# ruff: noqa: E501
SECTIONS = [
    Ablation("growing_errors", edited("models.ratings.scale.Growth.of", "rows.sum() < 10", "True"), counts, values, SETS),
    Ablation("outlier_tails", edited(f"{R}.RatingModel.__init__", "farthest > 10 * self.unit", "False"), slips, values, SETS),
    Ablation("far_levels", replaced(f"{R}.FAR", np.inf), far_task, values, SETS),
    Ablation("rounding", replaced(f"{R}.rounding", lambda _: 0.0), small_counts, values, SETS),
    Ablation("clipping", replaced(f"{R}.RatingModel._standard_ends", lambda *_: (-np.inf, np.inf)), high_stars, values, SETS),
    Ablation("clipped_ratings_tell_less", edited(f"{R}.RatingModel.weights", "0.3", "1.0"), high_stars, values, SETS),
    Ablation("ends_without_slips", replaced(f"{R}.without_slips", lambda x, _: x), slip_in_stars, values, SETS),
    Ablation("binary_ratings", edited(f"{R}.RatingModel.__init__", "np.isin(sound, self.piled).all()", "False"), zeros_and_ones, values, SETS),
    AfterFit("lone_ratings", dropped(LoneRatings), prices, values, SETS),
    AfterFit("shrinkage_doubt", dropped(ShrinkageDoubt), one_rating, values, SETS),
    Ablation("redundancy", edited(f"{R}.RatingModel.redundancy", "1 / count", "0 / count"), one_rating, values, SETS),
    Ablation("fixed_ability_spread", replaced(f"{R}.RatingModel.ability_spread", None), shared_errors, values, SETS),
    Ablation("cubic_slope", edited(f"{R}.RatingModel.program", "1 + (ability - 1) ** 3", "1 * ability"), guessers, values, SETS),
    AfterFit("false_discovery_bar", replaced("core.workers.flags._bar", lambda _: 2.0), noisy_crowd, false_flags, (real_sets, false_flags)),
    Ablation("gold_restart", replaced(f"{R}.RatingModel.rival_start", lambda _: None), most_invert, values, GOLD),
    Ablation("gold_limits", replaced(f"{R}.gold_limits", lambda *_: (-np.inf, np.inf)), harsh_stars, values, GOLD),
]  # fmt: skip

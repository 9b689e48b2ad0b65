"""The models for preferences."""

import numpy as np
import pandas as pd

import crowdbayes as cb
from benchmarks import real
from benchmarks.ablations.ablation import Ablation, AfterFit, dropped, edited, replaced, simulated
from benchmarks.scoring import concordance, log_loss
from crowdbayes.models.preferences.residuals import CrowdScale
from crowdbayes.models.preferences.score_errors import RelatedVotes


def ranking(fit, quality):
    found, truth = fit.ranking.sort_index(), pd.Series(quality - quality.mean())
    truth = truth[found.index]
    return {
        "pairs right": concordance(found.score, truth),
        "RMSE": np.sqrt(np.mean((found.score - truth) ** 2)),
        "coverage": truth.between(found.low, found.high).mean(),
    }


def effort(fit, quality):
    return {"RMSE": ranking(fit, quality)["RMSE"], "steps": fit.diagnostics.steps}


def held_out(fit, test):
    chance = fit.win_probability(test.left, test.right, test.worker)
    return {"held-out log loss": log_loss(chance, test.label == test.left)}


def by_scores(fit, test):
    chance = fit.win_probability(test.left, test.right)
    return {"held-out log loss, worker unknown": log_loss(chance, test.label == test.left)}


def coverage(fit, truth):
    return {"coverage": truth.between(fit.ranking.low[truth.index], fit.ranking.high[truth.index]).mean()}


def real_prompts():
    """vicuna80, prompts resampled"""
    votes = pd.read_csv(real.path("judges/vicuna80/labels.csv.gz"))
    whole, by_prompt = cb.fit(cb.Preferences(votes)).scores, [x for _, x in votes.groupby("question_id")]
    for drawn in np.random.default_rng(0).integers(len(by_prompt), size=(10, len(by_prompt))):
        yield (
            cb.Preferences(pd.concat(by_prompt[x].assign(question_id=k) for k, x in enumerate(drawn))),
            whole,
        )


def real_sets():
    """4 sets and 11 melodies"""
    frames = [real.votes(f"preference/{name}") for name in real.PREFERENCES]
    for train, test in map(real.held_out, [*frames, *real.composite("melody").values()]):
        yield cb.Preferences(train), test


def real_sets_by_bradley_terry():
    """4 sets and 11 melodies, Bradley-Terry"""
    return ((cb.BradleyTerry(table), test) for table, test in real_sets())


@simulated(5)
def careless(crowds):
    """a third of the workers guess"""
    quality, pairs = crowds.random.normal(0, 1.5, 30), crowds.random.integers(30, size=(2, 6000))
    honest, guessed = crowds.duels(quality, *pairs), crowds.duels(0 * quality, *pairs)
    train, test = real.held_out(honest.assign(label=honest.label.mask(honest.worker < 7, guessed.label)))
    return cb.Preferences(train), test


@simulated(8)
def shared_prompts(crowds):
    """8 equal items, each with a knack for some prompts"""
    knack, (prompt, left, right) = crowds.random.normal(size=(40, 8)), np.indices((40, 8, 8)).reshape(3, -1)
    votes = crowds.duels(np.zeros(8), left, right, 200, knack[prompt, left] - knack[prompt, right])
    return cb.Preferences(votes.assign(prompt=prompt[votes.index])), pd.Series(np.zeros(8))


@simulated(8)
def ladder(crowds):
    """a ladder on which neighbours meet"""
    quality, lower = np.linspace(-2, 2, 40), crowds.random.integers(39, size=4000)
    return cb.Preferences(crowds.duels(quality, *crowds.either_side(lower, lower + 1))), quality


@simulated(4)
def few_pairs(crowds):
    """400 random pairs of 200 items, 10 votes each"""
    quality, pairs = crowds.random.normal(size=200), crowds.random.integers(200, size=(2, 400))
    return cb.Preferences(crowds.duels(quality, *crowds.either_side(*pairs.repeat(10, 1)))), quality


@simulated(4)
def planned(crowds):
    """8 rounds by `PairPlanner`"""
    planner, quality = cb.planners.PairPlanner(accuracy=1.0, tolerance=0), crowds.random.normal(0, 1.5, 40)
    votes = crowds.duels(quality, *planner.first(range(40), 400).to_numpy().T)
    for _ in range(7):
        asked = planner.next(cb.fit(cb.Preferences(votes)), 400)
        votes = pd.concat([votes, crowds.duels(quality, asked.left.to_numpy(), asked.right.to_numpy())])
    return cb.Preferences(votes), quality


@simulated(5)
def baseline(crowds):
    """one baseline, always on the right"""
    quality, others = np.linspace(-1.5, 1.5, 15), crowds.random.integers(1, 15, size=3000)
    return cb.Preferences(crowds.duels(quality, others, 0 * others)), quality


@simulated(5)
def favourite_on_the_left(crowds):
    """the better item on the left, 8 votes an item"""
    quality = np.sort(crowds.random.normal(size=150))
    worse, better = np.sort(crowds.random.integers(150, size=(2, 1200)), axis=0)
    return cb.Preferences(crowds.duels(quality, better, worse)), quality


@simulated(5)
def plenty(crowds):
    """1,000 votes an item, Bradley-Terry"""
    quality = crowds.random.normal(size=100)
    return cb.BradleyTerry(crowds.duels(quality, *crowds.random.integers(100, size=(2, 50_000)))), quality


SETS = real_sets, held_out
P = "models.preferences"

# One line for each, however long.
# ruff: noqa: E501
SECTIONS = [
    AfterFit("crowd_scale", dropped(CrowdScale), careless, by_scores, (real_sets, by_scores)),
    AfterFit("related_votes", dropped(RelatedVotes), shared_prompts, coverage, (real_prompts, coverage)),
    Ablation("bends", edited(f"{P}.bottlenecks.bends", "_at_random(votes.mean()) / 2", "-1"), ladder, ranking, SETS),
    Ablation("no_bends_by_chance", replaced(f"{P}.bottlenecks.FORKS", np.inf), few_pairs, ranking, SETS),
    Ablation("no_bends_if_narrowed", replaced(f"{P}.bottlenecks.NARROWED", np.inf), planned, ranking, SETS),
    Ablation("start_along_bends", edited(f"{P}.base.PreferenceTask.start", "not self.bends.size", "True"), ladder, effort, SETS),
    Ablation("sides_can_be_told", replaced(f"{P}.default.can_be_told", lambda _: True), baseline, ranking, SETS),
    Ablation("sides_take_shrinkage", replaced(f"{P}.sides.MOST_SHRUNK", np.inf), favourite_on_the_left, ranking, SETS),
    Ablation("plenty_of_votes", replaced(f"{P}.bradley_terry.PLENTY", np.inf), plenty, effort, (real_sets_by_bradley_terry, held_out)),
]  # fmt: skip

"""The model for similarities, and its clusters."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

import crowdbayes as cb
from benchmarks import real
from benchmarks.ablations.ablation import Ablation, AfterFit, edited, replaced, simulated
from benchmarks.scoring import log_loss


def clusters(fit, truth):
    return {"Rand index": adjusted_rand_score(truth[fit.clusters.index], fit.clusters)}


def pairs(fit, truth):
    """`truth` has pairs of items, and for each the chance that it is called similar."""
    chance = fit.similarity(truth.left, truth.right)
    same = truth.left.map(fit.clusters) == truth.right.map(fit.clusters)
    return {
        "pairs right": np.mean(same == (truth.label > 0.5)),
        "log loss": log_loss(chance, truth.label > 0.5),
    }


def abilities(fit, truth):
    found = fit.mode("ability")
    return {"ability RMSE": np.sqrt(np.mean((found - truth) ** 2))}


def real_sets():
    """dogs3 and product"""
    votes, breed = real.votes("similarity/dogs3"), real.truth("similarity/dogs3")
    yield cb.Similarities(votes), votes.assign(label=votes.left.map(breed) == votes.right.map(breed))
    yield cb.Similarities(real.votes("similarity/product")), real.truth("similarity/product").reset_index()


def said(crowds, left, right, logit, workers=30):
    """`logit` takes each vote's worker."""
    worker = crowds.random.integers(workers, size=len(left))
    label = crowds.random.random(len(left)) < expit(logit(worker))
    return pd.DataFrame({"worker": worker, "left": left, "right": right, "label": label})[left != right]


@simulated(3)
def quirky_pairs(crowds):
    """300 pairs of 15 votes, each with a quirk"""
    left, right = crowds.random.integers(60, size=(2, 300)).repeat(15, 1)
    logit = np.where(left % 3 == right % 3, 1.5, -1.5) + crowds.random.normal(0, 1.5, 300).repeat(15)
    votes = said(crowds, left, right, lambda _: logit)
    seen, (left, right) = votes[["left", "right"]].stack().unique(), np.triu_indices(60, 1)
    truth = pd.DataFrame({"left": left, "right": right, "label": left % 3 == right % 3})
    return cb.Similarities(votes), truth[truth.left.isin(seen) & truth.right.isin(seen)]


@simulated(3)
def short_records(crowds):
    """300 workers of 20 votes"""
    ability, (left, right) = crowds.random.normal(1, 0.3, 300), crowds.random.integers(60, size=(2, 6000))
    logit = np.where(left % 3 == right % 3, 1.5, -1.5)
    return cb.Similarities(said(crowds, left, right, lambda k: ability[k] * logit, 300)), ability


@simulated(3)
def many_items(crowds):
    """10 workers, 300 items"""
    ability, (left, right) = crowds.random.normal(1, 0.3, 10), crowds.random.integers(300, size=(2, 6000))
    logit = np.where(left % 3 == right % 3, 1.5, -1.5)
    return cb.Similarities(said(crowds, left, right, lambda k: ability[k] * logit, 10)), ability


@simulated(3)
def duplicates(crowds):
    """duplicates, one right vote a pair"""
    left, right = np.hstack([[range(200), range(200, 400)], crowds.random.integers(400, size=(2, 80))])
    logit = np.where(left % 200 == right % 200, 50, -50)
    return cb.Similarities(said(crowds, left, right, lambda _: logit, 10)), np.arange(400) % 200


@simulated(3)
def lookalikes(crowds):
    """duplicates among lookalikes, 3 votes a pair"""
    pairs = np.hstack([[range(200), range(200, 400)], crowds.random.integers(400, size=(2, 1200))])
    left, right = pairs.repeat(3, 1)
    logit = np.where(left % 200 == right % 200, 1.5, -2.5)
    return cb.Similarities(said(crowds, left, right, lambda _: logit)), np.arange(400) % 200


SETS = real_sets, pairs
S = "models.similarities"

# One line for each, however long.
# ruff: noqa: E501
SECTIONS = [
    Ablation("pair_quirks", edited(f"{S}.default.SimilarityModel.program", "len(self.repeated):", "False:"), quirky_pairs, pairs, SETS),
    Ablation("slope_normalisation", edited(f"{S}.default.SimilarityModel.program", "ability / usual[..., None]", "ability"), many_items, abilities, SETS),
    Ablation("fixed_ability_spread", replaced(f"{S}.default.SimilarityModel.ability_spread", None), short_records, abilities, SETS),
    AfterFit("votes_at_their_word", edited(f"{S}.clustering._best", "wrong[0] < wrong[1] / 2", "False"), duplicates, clusters, SETS),
    AfterFit("verdicts_by_pair", edited(f"{S}.clustering._best", "evidence > max(scores)", "False"), lookalikes, clusters, SETS),
]  # fmt: skip

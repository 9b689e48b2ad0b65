"""The summed-out distributions against plain enumeration."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
import torch

import crowdbayes as cb
from crowdbayes.core.isolation import isolated
from crowdbayes.core.tensors.batch import Batch
from crowdbayes.models.labels.confusion_votes import ConfusionVotes
from crowdbayes.models.labels.mace import KnowingOrSpamVotes
from crowdbayes.models.labels.one_coin_votes import OneCoinVotes

FRAME = pd.DataFrame({"task": [0, 0, 0, 1, 1, 2], "worker": [0, 1, 2, 0, 2, 1], "label": [0, 1, 2, 1, 1, 0]})
SHARES = (0.3, 0.7)


def one_coin(votes, x):
    strength, prevalence = x[:12].view(2, 6), x[12:15]

    def chance(vote, label, truth, state):
        right = 1 / (1 + 2 * math.exp(-strength[state, vote]))
        return right if label == truth else (1 - right) / 2

    return OneCoinVotes(strength, votes, prevalence, SHARES, rows="vote"), chance


def one_coin_a_worker(votes, x):
    strength = x[:6].view(2, 3)
    chance = one_coin(votes, torch.cat([strength[:, votes.worker].flatten(), x[12:]]))[1]
    return OneCoinVotes(strength, votes, x[12:15], SHARES), chance


def matrix(votes, x):
    logits = x[:54].view(3, 3, 2, 3)

    def chance(vote, label, truth, state):
        return float(logits[votes.worker[vote], :, state, truth].softmax(0)[label])

    return ConfusionVotes(logits, votes, x[54:57], SHARES), chance


def spam(votes, x, habits=3):
    manner, habit = x[:9].view(3, 3).log_softmax(0), x[9 : 9 + 3 * habits].view(habits, 3)

    def chance(vote, label, truth, state):
        tells, avoids, spams = manner[:, votes.worker[vote]].exp()
        by_habit = habit[votes.worker[vote] % habits].softmax(0)[label]
        return float((tells if label == truth else avoids / 2) + spams * by_habit)

    return KnowingOrSpamVotes(manner, habit, votes), chance


def shared_habit(votes, x):
    return spam(votes, x, habits=1)


@pytest.fixture(params=[one_coin, one_coin_a_worker, matrix, spam, shared_habit])
def build(request):
    with isolated(0):
        yield request.param


@pytest.mark.parametrize("gold", [None, {0: 2, 2: 1}])
def test_probability_and_logits_match_enumeration(build, gold):
    votes = Batch(cb.Labels(FRAME, gold=gold))
    distribution, chance = build(votes, 2 * torch.randn(57))
    prevalence, shares = distribution.log_prevalence.exp(), distribution.log_shares.exp()
    joint = np.zeros((3, 3))
    for task, truth, state in itertools.product(range(3), range(3), range(len(shares))):
        rows = FRAME[FRAME["task"] == task]
        likelihood = math.prod(chance(vote, label, truth, state) for vote, label in rows["label"].items())
        joint[task, truth] += likelihood * float(prevalence[truth] * shares[state])
    totals = [joint[task, gold[task]] if task in (gold or {}) else joint[task].sum() for task in range(3)]

    log_prob, logits = distribution.summed(votes.label)
    assert float(log_prob) == pytest.approx(np.log(totals).sum())
    np.testing.assert_allclose(logits().softmax(1), joint / joint.sum(1, keepdims=True))


def test_first_and_second_derivatives_match_finite_differences(build):
    votes = Batch(cb.Labels(FRAME, gold={1: 0}))
    x = torch.randn(57, requires_grad=True)

    def log_prob(x):
        return build(votes, x)[0].log_prob(votes.label)

    assert torch.autograd.gradcheck(log_prob, x, fast_mode=True)
    assert torch.autograd.gradgradcheck(log_prob, x, fast_mode=True)


def test_draws_follow_the_stated_probabilities(build):
    votes = Batch(cb.Labels(FRAME))
    distribution, _ = build(votes, torch.randn(57))
    draws = torch.stack([distribution.sample() for _ in range(1500)])
    # Task 1 has votes 3 and 4, and tasks are independent, so the others may stay as they are.
    outcomes = [torch.tensor([0, 1, 2, a, b, 0]) for a in range(3) for b in range(3)]
    stated = torch.stack([distribution.log_prob(outcome) for outcome in outcomes]).softmax(0)
    np.testing.assert_allclose(
        (3 * draws[:, 3] + draws[:, 4]).bincount(minlength=9) / 1500, stated, atol=0.035
    )


def test_overwhelming_evidence_stays_finite(build):
    votes = Batch(cb.Labels(FRAME, gold={1: 0}))
    x = (600 * torch.randn(57)).index_fill(0, torch.arange(12, 15), 0.0).requires_grad_()
    log_prob, logits = build(votes, x)[0].summed(votes.label)
    assert all(value.isfinite().all() for value in (log_prob, logits(), *torch.autograd.grad(log_prob, x)))

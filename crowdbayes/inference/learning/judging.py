"""Each of a lesson's items as the others would judge it, and the evidence that the crowd is not guessing."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from crowdbayes.inference.learning.e_step import expect
from crowdbayes.inference.learning.lesson import Lesson
from crowdbayes.inference.learning.workers import FEWEST_VOTES, by_worker
from crowdbayes.models.network.checks import Floats

COMMON_ERRORS, CERTAIN = (0.03, 0.1, 0.2, 0.3, 0.4), 100


class Judged(NamedTuple):
    head_start: Floats
    """Items x H. Added to a log likelihood under the lesson's rates, it takes out what the item taught."""
    skill: Floats
    """By item: its log evidence that its workers are as the other items show them, and not guessing."""
    crowd_skill: float
    """The same from all the items."""


def judge(lesson: Lesson) -> Judged:
    local, model, workers = lesson.local, lesson.model, len(lesson.counts)
    pairs, pair = np.unique(local.item * workers + local.worker, return_inverse=True)
    others = lesson.counts[pairs % workers] - by_worker(pair, lesson.tallies, len(pairs))
    errors = lesson.crowd.judge(others.clip(min=0))[0]
    apart = expect(
        replace(local, worker=pair), model, errors, None, lesson.own_prior, lesson.apart
    ).likelihood
    whole = expect(lesson.evidence, lesson.rates.model, lesson.errors).likelihood
    skill = logsumexp(apart, 1, model.prior) - local.by_chance(model.sizes)
    # The items that taught a worker's rates were themselves judged by them, which is worth about a nat.
    own = float(skill.sum() - np.count_nonzero(np.bincount(local.worker) >= FEWEST_VOTES))
    return Judged((apart - whole).clip(-200, 200), skill, own if own > CERTAIN else max(own, _common(lesson)))


def _common(lesson: Lesson) -> float:
    """The log evidence against guessing with nothing fitted: one error rate for everyone, summed out."""
    local, key = lesson.local, lesson.first
    by_rate = [
        logsumexp(expect(local, key, np.full_like(lesson.errors, rate)).likelihood, 1, key.prior).sum()
        for rate in COMMON_ERRORS
    ]
    return float(logsumexp(by_rate, b=1 / len(by_rate)) - local.by_chance(key.sizes).sum())

"""Loopy belief propagation between candidates and positive responses."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from crowdbayes.inference.network.findings import Findings
from crowdbayes.models.network.checks import Floats

TINY = 1e-300


class Messages(NamedTuple):
    log_ratio: Floats
    """Candidates x responses: how much one such response adds to the candidate's log odds."""
    marginals: Floats
    log_evidence: float


@np.errstate(divide="ignore")
def propagate(findings: Findings, rounds: int = 200) -> Messages:
    k, j = findings.link.nonzero()
    n_candidates, n_responses = findings.link.shape
    link, count = findings.link[k, j], findings.count[j]
    prior, log_no_leak = findings.log_on - findings.log_off, np.log1p(-findings.leak)
    message, belief = np.zeros(len(k)), prior
    # Rare causes all rush to explain a response and then all withdraw, unless each step is damped and capped.
    # On a dense network they swing even so, and the pace is halved whenever they turn back.
    most = 1 / (1 + np.bincount(k, count) ** 0.5)[k]
    pace, last = 1.0, np.zeros_like(prior)
    for _ in range(rounds):
        cavity = belief[k] - message
        log_quiet = np.log1p(-expit(cavity) * link).clip(-700)
        log_no = log_no_leak + np.bincount(j, log_quiet, n_responses)
        others = (-np.expm1(log_no[j] - log_quiet)).clip(TINY, 1)
        step = np.log1p(link * (1 - others) / others) - message
        if np.abs(step).max() < 1e-5:
            break
        step = (step / 3).clip(-4 * most, 4 * most)
        move = np.bincount(k, count * step, n_candidates).astype(float)
        pace, last = pace / 2 if move @ last < 0 else min(1.2 * pace, 1), move
        message, belief = message + pace * step, belief + pace * move

    cavity, boost = belief[k] - message, np.bincount(k, count * message, n_candidates)
    log_no = log_no_leak + np.bincount(j, np.log1p(-expit(cavity) * link).clip(-700), n_responses)
    bethe = np.logaddexp(findings.log_on + boost, findings.log_off).sum()
    bethe += findings.count @ np.log((-np.expm1(log_no)).clip(TINY))
    bethe -= count @ np.logaddexp(message - np.logaddexp(0, -cavity), -np.logaddexp(0, cavity))
    log_ratio = np.zeros(findings.link.shape)
    log_ratio[k, j] = message
    return Messages(log_ratio, expit(belief), float(bethe))

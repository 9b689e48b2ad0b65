"""The log evidence of responses under independent causes, with its gradients (Pan et al. 2026, Eqs. 6, 7)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from crowdbayes.errors import InputError
from crowdbayes.inference.network.schedule import schedule
from crowdbayes.inference.network.subsets import explain
from crowdbayes.models.network.checks import Floats

BELOW_ONE = np.nextafter(1.0, 0.0)


class Gradients(NamedTuple):
    log_evidence: float
    marginals: Floats
    """By candidate: P(true | responses)."""
    d_prior: Floats
    """By candidate: the derivative of the log evidence with respect to P(true)."""
    d_link: Floats
    """Candidates x questions: the same with respect to the link; 0 where there is no link."""


def gradients(prior: Floats, link: Floats, leak: Floats, yes: ArrayLike, no: ArrayLike) -> Gradients:
    """prior is (candidates,) and link (candidates, questions); leak, and the counts yes and no, by question.

    Raises `InputError` if the responses have probability zero, or the positive ones are too entangled.
    """
    yes, no = np.asarray(yes, dtype=np.int64), np.asarray(no, dtype=np.int64)
    (positive,), (negative,) = yes.nonzero(), no.nonzero()
    causes = np.minimum(link[:, positive], BELOW_ONE, order="C")
    plan = schedule(causes, yes[positive])
    if plan.cost == np.inf:
        raise InputError(f"{len(positive)} positive responses share too many candidates for exact gradients.")

    with np.errstate(all="ignore"):
        miss, repeats = 1 - link[:, negative], no[negative]
        # Zero factors are counted apart, since the derivative with respect to a lone one is not zero.
        zeros = (miss == 0) @ repeats
        miss_or_one = np.where(miss == 0, 1, miss)
        others = np.exp(np.log(miss_or_one) @ repeats)
        silent = others * (zeros == 0)
        total = prior * silent + (1 - prior)
        on, off = prior * silent / total, (1 - prior) / total
        found = explain(on, off, causes, leak[positive], yes[positive], plan, links=True)
        log_evidence = found.log_probability + np.log(total).sum() + np.log1p(-leak[negative]) @ repeats
        d_prior = (found.d_on * silent - found.d_off) / total
        d_silent = found.d_on * prior / total
        d_miss = (d_silent * others)[:, None] * repeats / miss_or_one * (zeros[:, None] == (miss == 0))
    if not np.isfinite(log_evidence + d_prior.sum()):
        raise InputError("The network gives these responses probability zero; a leak would allow them.")
    d_link = np.zeros(link.shape)
    d_link[:, positive] = found.d_link
    d_link[:, negative] -= d_miss * (miss < 1)
    return Gradients(float(log_evidence), on * found.d_on, d_prior, d_link)

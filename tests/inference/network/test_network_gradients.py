import itertools

import numpy as np
import pytest

from crowdbayes.errors import InputError
from crowdbayes.inference.network import subsets
from crowdbayes.inference.network.gradients import gradients


def enumerated(prior, link, leak, yes, no):
    """Works on complex numbers too, which gives derivatives to full precision."""
    states = np.array(list(itertools.product([0, 1], repeat=len(prior))))
    silent = (1 - leak) * np.prod(1 - states[:, :, None] * link, axis=1)
    joint = np.prod(np.where(states, prior, 1 - prior), axis=1)
    joint = joint * np.prod(silent**no * (1 - silent) ** yes, axis=1)
    return np.log(joint.sum()), joint @ states / joint.sum()


def random_case(seed):
    rng = np.random.default_rng(seed)
    k, m = rng.integers(1, 7), rng.integers(1, 9)
    link = np.minimum(rng.uniform(0.05, 1.3, (k, m)), 1) * (rng.random((k, m)) < rng.uniform(0.2, 1))
    yes, no = rng.choice([0, 1, 1, 2, 4], m), rng.choice([0, 0, 0, 0, 1, 2], m)
    return rng.uniform(0, 0.9, k) * (rng.random(k) < 0.9), link, rng.uniform(0.01, 0.2, m), yes, no


@pytest.mark.parametrize("seed", range(40))
def test_evidence_marginals_and_gradients_match_enumeration(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(subsets, "KEPT_CELLS", 1)
    prior, link, *rest = random_case(seed)
    found = gradients(prior, link, *rest)
    log_evidence, marginals = enumerated(prior, link, *rest)
    assert found.log_evidence == pytest.approx(log_evidence, abs=1e-10)
    assert found.marginals == pytest.approx(marginals, abs=1e-10)
    for k, step in enumerate(np.eye(len(prior)) * 1e-40j):
        slope = enumerated(prior + step, link, *rest)[0].imag * 1e40
        assert found.d_prior[k] == pytest.approx(slope, rel=1e-8, abs=1e-9)
    for edge in zip(*link.nonzero(), strict=True):
        moved = link.astype(complex)
        moved[edge] += 1e-40j
        slope = enumerated(prior, moved, *rest)[0].imag * 1e40
        assert found.d_link[edge] == pytest.approx(slope, rel=1e-8, abs=1e-9)
    assert not found.d_link[link == 0].any()


def test_impossible_responses_are_an_error_not_nan():
    with pytest.raises(InputError, match="probability zero"):
        gradients(np.array([0.5]), np.array([[1.0, 1.0]]), np.zeros(2), [1, 0], [0, 1])

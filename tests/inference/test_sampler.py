"""The sampler against posteriors that are known exactly."""

import numpy as np
import pyro
import pytest
from pyro.distributions import HalfNormal, Normal
from scipy import stats

import crowdbayes as cb
from crowdbayes.datasets import simulated
from crowdbayes.inference.sampling.chains import Chains


def sampled(potentials, size, draws, step=None):
    random = np.random.default_rng(0)
    chains = Chains(potentials, random.normal(size=(10, size)), 6, random)
    if step is None:
        chains.warm_up(60)
    else:
        chains.step = step
    return chains, chains.sample(draws)


def test_long_steps_leave_a_skewed_distribution_unchanged():
    """With errors in the energy this large, a wrong weight for any part of a tree would show."""
    _, draws = sampled(lambda x: ((np.exp(x) - 2 * x).sum(1), np.exp(x) - 2), 2, 1200, step=0.8)
    assert stats.kstest(draws[:, 20:].ravel(), stats.loggamma(2).cdf).statistic < 0.015


def test_chains_learn_the_scales_of_a_correlated_normal():
    scale = np.array([0.2, 1.0, 5.0])
    covariance = (0.6 + 0.4 * np.eye(3)) * np.outer(scale, scale)
    precision = np.linalg.inv(covariance)
    chains, draws = sampled(lambda x: ((x @ precision * x).sum(1) / 2, x @ precision), 3, 400)
    np.testing.assert_allclose(chains.scale, scale, rtol=0.3)
    np.testing.assert_allclose(np.cov(draws.reshape(-1, 3).T), covariance, rtol=0.12)
    assert chains.divergences == 0


def test_a_wall_is_a_divergence_and_is_never_crossed():
    chains = Chains(
        lambda x: (np.where(x[:, 0] > 0, x[:, 0] ** 2 / 2, np.nan), x.copy()),
        np.ones((10, 1)),
        6,
        np.random.default_rng(0),
    )
    chains.step = 0.5
    draws = chains.sample(400)
    assert chains.divergences > 0 and draws.min() > 0
    assert draws.mean() == pytest.approx(stats.halfnorm.mean(), abs=0.05)


class RandomEffects(cb.TaskModel):
    takes, has_ability = cb.Ratings, False

    def program(self, ability):
        spread = pyro.sample("spread", HalfNormal(2.0))
        with pyro.plate("tasks", self.votes.n_tasks):
            effect = pyro.sample("effect", Normal(0.0, spread))
        with pyro.plate("votes", len(self.votes)):
            pyro.sample("rating", Normal(effect[self.votes.task], 1.0), obs=self.votes.value)


def test_the_default_sampler_matches_quadrature_on_a_funnel():
    design, random = simulated.labels(simulated.abilities(8)[0], 8).votes, np.random.default_rng(0)
    value = random.normal(0, 0.4, 8)[design.task] + random.normal(size=len(design))
    fit = cb.fit(RandomEffects(cb.Ratings(design.frame.assign(label=value))), "nuts")
    assert fit.diagnostics.converged and fit.diagnostics.details["r_hat"] < 1.01

    means, spread = np.bincount(design.task, value) / 5, np.linspace(0, 4, 4001)[:, None]
    weight = stats.norm(0, np.sqrt(spread**2 + 1 / 5)).pdf(means).prod(1) * stats.norm(0, 2).pdf(spread[:, 0])
    weight /= weight.sum()
    ends = np.interp([0.05, 0.5, 0.95], weight.cumsum(), spread[:, 0])
    np.testing.assert_allclose((fit.draws("spread")[:, None] < ends).mean(0), [0.05, 0.5, 0.95], atol=0.04)
    np.testing.assert_allclose(
        fit.mean("effect"), weight @ (means * spread**2 / (spread**2 + 1 / 5)), atol=0.03
    )

    visited = []
    fit.posterior.visit(lambda values: visited.append(values["spread"]), "spread", count=16)
    by_chain = fit.draws("spread").reshape(8, -1)
    np.testing.assert_allclose(visited, by_chain[:, :: by_chain.shape[1] // 2].ravel())

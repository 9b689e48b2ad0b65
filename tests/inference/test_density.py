from dataclasses import replace

import numpy as np
import pyro
import pytest
import torch
from pyro.distributions import Bernoulli, Beta, HalfNormal, MultivariateNormal, Normal
from pyro.infer.autoguide import AutoDelta, init_to_value
from scipy import optimize, stats

import crowdbayes as cb
from crowdbayes.core.isolation import isolated
from crowdbayes.core.links.one_factor import OneFactorNormal
from crowdbayes.datasets import simulated
from crowdbayes.inference.density import Density
from crowdbayes.inference.laplace_approximation import laplace
from crowdbayes.inference.optimize.curvature import rewhitened

ABILITY = simulated.abilities(8, 3)
LABELS = simulated.labels(ABILITY[0], 20).votes
DUELS = simulated.preferences(ABILITY[1][:6], 5, 90).votes
PAIRS = simulated.similarities(ABILITY[2][3:], 6, 60).votes


def composite(link="learned"):
    tasks = {
        "labels": cb.GLAD(LABELS),
        "duels": cb.HBTL(DUELS),
        "pairs": cb.GaussianSimilarity(PAIRS, dimensions=2),
    }
    return cb.Composite(tasks, link, weights={"duels": 0.5})


@pytest.mark.parametrize("link", ["learned", "euclidean", "identical"])
def test_the_density_is_that_of_pyros_own_trace(link):
    model = composite(link)
    with isolated():
        density, start = Density.of(model)
        z = start + 0.3 * torch.randn_like(start)
        values, run = density.values(z), density.run(z, 0)
        latents = {site.name: values[site.name] for site in density.latents}
        expected = pyro.poutine.trace(pyro.condition(model.program, latents)).get_trace().log_prob_sum()
        jacobian = sum(
            transform.log_abs_det_jacobian(run.free[name], values[name]).sum()
            for name, transform in run.transforms.items()
        )
        assert (run.log_density() - jacobian).item() == pytest.approx(expected.item(), abs=1e-9)


@pytest.mark.parametrize("link", ["learned", "rank"])
@pytest.mark.parametrize("dealt", [False, True])
def test_batches_sum_to_the_whole(link, dealt, monkeypatch):
    with isolated():
        whole, start = Density.of(composite(link))
        monkeypatch.setattr("crowdbayes.inference.density.BATCH_VOTES", 30)
        batched = whole.in_minibatches(30) if dealt else Density.of(composite(link))[0]
        z = start + 0.3 * torch.randn_like(start)
        whole, z = rewhitened(whole, z, 4)
        batched = replace(batched, evidence=whole.evidence)
        assert len(batched.batches) == 4
        for one, other in zip(
            whole.potential_and_gradient(z), batched.potential_and_gradient(z), strict=True
        ):
            np.testing.assert_allclose(one, other, atol=1e-9)
        values = batched.values(z)
        for name, value in whole.values(z).items():
            np.testing.assert_allclose(value, values[name], atol=1e-12)
        np.testing.assert_allclose(batched.locate(values), z, atol=1e-9)


def test_pyros_own_guide_agrees_with_the_mode():
    model = cb.Composite(
        {"a": cb.CrowdBT(DUELS), "b": cb.CrowdBT(simulated.preferences(ABILITY[0], 7, 50).votes)}, "kl"
    )
    posterior = cb.fit(model, cb.engines.MAP(tolerance=1e-6)).posterior
    with isolated():
        start = init_to_value(values={name: torch.tensor(value) for name, value in posterior.mode.items()})
        loss = pyro.infer.Trace_ELBO().differentiable_loss(
            model.program, guide := AutoDelta(model.program, start)
        )
        assert loss.item() == pytest.approx(posterior.diagnostics.loss)
        assert max(slope.abs().max() for slope in torch.autograd.grad(loss, list(guide.parameters()))) < 1e-4


def test_gradient_and_laplace_covariance_match_finite_differences():
    with isolated():
        mode = cb.engines.MAP().mode(
            cb.Composite({"a": cb.HBTL(DUELS), "b": cb.CrowdBT(DUELS)}), lambda _: None
        )
        density, steps = mode.density, 1e-5 * torch.eye(len(mode.z))
        z = mode.z + 0.1
        direction = torch.randn_like(z)
        ahead, behind = (density.potential_and_gradient(z + sign * 1e-5 * direction)[0] for sign in (1, -1))
        assert density.potential_and_gradient(z)[1] @ direction == pytest.approx(
            (ahead - behind) / 2e-5, rel=1e-6
        )
        gradients = [
            [density.potential_and_gradient(mode.z + sign * step)[1] for step in steps] for sign in (1, -1)
        ]
        hessian = (torch.stack(gradients[0]) - torch.stack(gradients[1])) / 2e-5
        root = laplace(density, mode.z, rank=1000).point(torch.eye(len(z))) - mode.z
        np.testing.assert_allclose(root.T @ root, hessian.inverse(), atol=1e-4)


def test_one_factor_normal_matches_the_dense_normal():
    with isolated():
        worker_index = composite().worker_index
        shared, own, curvature, slope = torch.rand(4, worker_index.size) + 0.2
        same_worker = worker_index.worker[:, None] == worker_index.worker
        covariance = same_worker * torch.outer(shared, shared) + torch.diag(own**2)
        prior = OneFactorNormal(shared, own, worker_index)
        value = prior.sample()
        assert prior.log_prob(value) == pytest.approx(
            MultivariateNormal(prior.mean, covariance).log_prob(value)
        )
        np.testing.assert_allclose(prior.sample((20_000,)).T.cov(), covariance, atol=0.12)

        posterior = (covariance.inverse() + torch.diag(curvature)).inverse()
        frame = prior.whitened(curvature, slope)
        root = torch.autograd.functional.jacobian(frame.value, value)
        np.testing.assert_allclose(root @ root.T, posterior, atol=1e-10)
        np.testing.assert_allclose(
            frame.centre, posterior @ (covariance.inverse().sum(1) + slope), atol=1e-10
        )
        assert prior.log_volume(curvature).sum() == pytest.approx(root.logdet())
        np.testing.assert_allclose(frame.locate(frame.value(value)), value, atol=1e-10)


class RandomEffects(cb.TaskModel):
    takes, has_ability = cb.Ratings, False

    def program(self, ability):
        spread = pyro.sample("spread", HalfNormal(5.0))
        with pyro.plate("tasks", self.votes.n_tasks):
            effect = pyro.sample("effect", Normal(0.0, spread))
        pyro.sample("rating", Normal(effect[self.votes.task], 1.0).to_event(1), obs=self.votes.value)


def test_a_learned_scale_maximises_the_marginal_likelihood():
    random = np.random.default_rng(0)
    value = random.normal(0, 0.6, 20)[LABELS.task] + random.normal(size=len(LABELS))
    fit = cb.fit(RandomEffects(cb.Ratings(LABELS.frame.assign(label=value))), cb.engines.MAP(tolerance=1e-5))
    means = np.bincount(LABELS.task, value) / 5

    def loss(log_spread):
        spread = np.exp(log_spread)
        marginal = stats.norm(0, np.sqrt(spread**2 + 1 / 5)).logpdf(means).sum()
        return -marginal - stats.halfnorm(scale=5).logpdf(spread) - log_spread

    assert fit.mode("spread") == pytest.approx(np.exp(optimize.minimize_scalar(loss).x), rel=1e-4)


class Coin(cb.TaskModel):
    takes, has_ability = cb.Preferences, False

    def program(self, ability):
        chance = pyro.sample("chance", Beta(3.0, 2.0))
        with pyro.plate("votes", len(self.votes)):
            pyro.sample("left_won", Bernoulli(chance), obs=self.votes.left_won)


def test_engines_recover_a_conjugate_posterior():
    votes = DUELS.take(slice(30))
    a, b = 3 + votes.left_won.sum(), 2 + (1 - votes.left_won).sum()
    assert cb.fit(Coin(votes), cb.engines.MAP(1e-6)).mode("chance") == pytest.approx((a - 1) / (a + b - 2))
    for engine in ("laplace", "svi", cb.engines.SVI(batch_size=10), cb.engines.NUTS(300, 40, chains=1)):
        estimate = cb.fit(Coin(votes), engine).site("chance").iloc[0]
        np.testing.assert_allclose(estimate, [a / (a + b), *stats.beta(a, b).interval(0.9)], atol=0.04)


@pytest.mark.parametrize("batch_size", [None, 50])
def test_svi_from_few_directions_matches_a_normal_posterior(batch_size):
    value = np.random.default_rng(0).normal(3, 1, len(LABELS))
    ratings = cb.Ratings(LABELS.frame.assign(label=value))
    model = RandomEffects(ratings, priors={"effect": Normal(0.0, 2.0)})
    effect = cb.fit(model, cb.engines.SVI(batch_size, rank=2)).site("effect")
    precision = 5 + 1 / 4
    np.testing.assert_allclose(effect.effect, np.bincount(ratings.task, ratings.value) / precision, atol=0.15)
    assert (effect.high - effect.low).mean() == pytest.approx(2 * 1.645 / precision**0.5, rel=0.1)


@pytest.mark.parametrize("model", [cb.HBTL, cb.PreferenceModel])
@pytest.mark.parametrize(("workers", "items", "votes"), [(1, 3, 4), (3, 5, 30), (12, 8, 200)])
def test_ties_alone_give_equal_scores(model, workers, items, votes):
    frame = simulated.preferences(simulated.abilities(workers)[0], items, votes).votes.frame
    assert np.ptp(cb.fit(model(frame.assign(label=None))).mode("score")) < 0.02

"""Every model's pointwise likelihood and predictions, against its own program run by plain Pyro."""

import numpy as np
import pytest
import torch
from pyro import poutine

import crowdbayes as cb
from crowdbayes.core.isolation import isolated

QUICK = cb.engines.MAP(max_steps=3)
pytestmark = pytest.mark.filterwarnings("ignore::crowdbayes.ConvergenceWarning")


def log_probability(fit, table, values):
    """Of another table's votes, with the fit's model and these values."""
    model = type(fit.model)(fit.table, **fit.model.given_arguments())
    model.table, model.voice = table, np.ones(len(table))
    with isolated():
        latents = {name: torch.tensor(x) for name, x in values.items() if fit.posterior.sites[name].latent}
        trace = poutine.trace(poutine.condition(cb.Composite.alone(model).program, latents)).get_trace()
        sites = (trace.nodes[name] for name in trace.observation_nodes if name not in values)
        return sum(site["fn"].log_prob(site["value"]).sum().item() for site in sites)


def test_the_terms_are_the_programs_own(model_type, build):
    fit = cb.fit(build(model_type, 10, 5, ties=True), cb.engines.Laplace(rank=0, draws=2, start=QUICK))
    table, draws = fit.table, []
    fit.posterior.visit(draws.append)
    whole, by_vote = log_probability(fit, table, draws[1]), fit.log_likelihood().votes.values[0, 1]
    whole -= len(table) * np.log(getattr(fit.model, "unit", 1.0))
    if "task" in table.per_vote:
        assert fit.log_likelihood("task").votes.values[0, 1].sum() == pytest.approx(whole, abs=1e-6)
    if table.kind in ("labels", "responses"):
        rest = log_probability(fit, table.take(np.arange(len(table)) != 7), draws[1])
        assert by_vote[7] == pytest.approx(whole - rest, abs=1e-6)
    else:
        assert by_vote.sum() == pytest.approx(whole, abs=1e-6)


def test_a_new_votes_chance_is_what_it_would_add_to_the_likelihood(model_type, build):
    if model_type is cb.RatingModel:
        pytest.skip("its new votes are simulated")
    fit = cb.fit(build(model_type, 10, 5, ties=True), QUICK, calibration=None)
    table, mode = fit.table, fit.posterior.mode
    longer, (answer,) = table.take(np.r_[0, np.arange(len(table))]), table.outcome
    chance, before = 0, log_probability(fit, table, mode)
    for worker, share in enumerate(np.bincount(table.worker) / len(table)):
        new = {"worker": np.r_[worker, table.worker], answer: np.r_[1, getattr(table, answer)]}
        chance += share * np.exp(log_probability(fit, longer.replace(**new), mode) - before)
    assert fit.predictive.iloc[0, 0 if table.kind == "preferences" else 1] == pytest.approx(chance, abs=1e-6)
    np.testing.assert_allclose(fit.predictive.sum(axis=1), 1, atol=1e-6)

"""A fit is the same however it is computed: whole or in batches, on the CPU or on a GPU."""

import numpy as np
import pandas as pd
import pytest
import torch
from pyro.distributions import Normal

import crowdbayes as cb
from crowdbayes.datasets import simulated
from crowdbayes.datasets.keys import random_key

ABILITY = simulated.abilities(12, spread=0.4)[0]
LABELS = simulated.labels(ABILITY, 60, votes_per_task=7).votes
DUELS = simulated.preferences(ABILITY, 10, 500).votes
PAIRS = simulated.similarities(ABILITY, 15, 600, n_clusters=3, clarity=2.5).votes
STARS = LABELS.frame.assign(label=LABELS.task % 4 + LABELS.label)
KEY = random_key(4, 6)
ANSWERS = LABELS.frame.assign(question=KEY.questions[LABELS.worker % 6], answer=LABELS.label == 0)

MODELS = {
    **{name: getattr(cb, name)(LABELS) for name in ("LabelModel", "GLAD", "MACE", "DawidSkene", "OneCoin")},
    **{name: getattr(cb, name)(DUELS) for name in ("PreferenceModel", "HBTL", "CrowdBT", "BradleyTerry")},
    "MajorityVote": cb.MajorityVote(cb.Labels(LABELS.frame, gold={"t00": "c1"})),
    "SimilarityModel": cb.SimilarityModel(PAIRS),
    "RatingModel": cb.RatingModel(cb.Ratings(STARS, gold={"t00": 1.0, "t01": 2.0})),
    "ResponseModel": cb.ResponseModel(ANSWERS.drop(columns="label"), KEY),
}
gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")


def answers(fit):
    if hasattr(fit, "embedding"):
        return fit.similarity(PAIRS.frame.left, PAIRS.frame.right)
    return next(getattr(fit, name) for name in ("probabilities", "scores", "ratings") if hasattr(fit, name))


def assert_alike(one, other, tolerance=0.05):
    np.testing.assert_allclose(answers(one), answers(other), atol=tolerance)
    pd.testing.assert_index_equal(one.workers.index, other.workers.index)
    if "ability" in one.workers:
        np.testing.assert_allclose(one.workers.ability, other.workers.ability, atol=tolerance)


@pytest.mark.parametrize("name", MODELS)
def test_a_fit_in_batches_is_the_whole_fit(name, monkeypatch):
    whole = cb.fit(MODELS[name])
    monkeypatch.setattr("crowdbayes.inference.density.BATCH_VOTES", 250)
    assert_alike(cb.fit(MODELS[name]), whole)


@gpu
@pytest.mark.parametrize("name", MODELS)
def test_a_gpu_finds_the_same_mode(name, tmp_path):
    fit = cb.fit(MODELS[name], device="cuda")
    assert_alike(fit, cb.fit(MODELS[name]))
    fit.save(tmp_path / "fit.npz")
    assert_alike(cb.load(tmp_path / "fit.npz"), fit, 1e-9)
    assert torch.get_default_device().type == "cpu"


@gpu
@pytest.mark.parametrize("model", [cb.GaussianSimilarity, cb.StudentTSimilarity])
def test_a_gpu_embeds_as_well_from_its_own_random_start(model):
    one, other = (cb.fit(model(PAIRS), device=device) for device in ("cpu", "cuda"))
    assert other.diagnostics.loss == pytest.approx(one.diagnostics.loss, abs=1)


@gpu
@pytest.mark.parametrize("link", ["learned", "euclidean", "kl", "l1", "rank", "identical", "none"])
def test_a_gpu_fits_every_link(link):
    model = cb.Composite({"labels": LABELS, "duels": DUELS}, link)
    one, other = (cb.fit(model, device=device) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(one.abilities, other.abilities, atol=0.05)


@gpu
@pytest.mark.parametrize(
    "engine",
    ["laplace", "svi", cb.engines.SVI(batch_size=200), cb.engines.NUTS(100, 50), cb.engines.MAP(restarts=1)],
    ids=str,
)
def test_a_gpu_runs_every_engine(engine):
    one, other = (cb.fit(MODELS["HBTL"], engine, device=device) for device in ("cpu", "cuda"))
    assert_alike(one, other, 0.2)


@gpu
def test_a_gpu_takes_priors_made_on_the_cpu():
    model = cb.HBTL(DUELS, priors={"score": Normal(torch.linspace(-1, 1, 10), 0.5)})
    assert_alike(*(cb.fit(model, device=device) for device in ("cpu", "cuda")))

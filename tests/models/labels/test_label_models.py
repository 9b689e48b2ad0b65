"""Each model recovers simulated truth, and states a confidence that fits it."""

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb


def accuracy(fit, truth):
    return (fit.labels == truth).mean()


def test_confidence_matches_accuracy_on_an_independent_crowd(model, crowd):
    votes, truth = crowd(np.linspace(0.55, 0.8, 12), tasks=1200, classes=3, each=5)
    fit = cb.fit(model(votes))
    assert fit.diagnostics.converged
    assert accuracy(fit, truth) > 0.82
    assert fit.confidence.mean() == pytest.approx(
        accuracy(fit, truth), abs=0.06 if model is cb.LabelModel else 0.04
    )
    assert fit.expected_errors.low <= (fit.labels != truth).sum() <= fit.expected_errors.high


def test_majority_vote_is_the_plurality(crowd):
    votes, _ = crowd([0.9, 0.4, 0.4, 0.5], classes=3, shares=[0.8, 0.1, 0.1])
    counts, fit = pd.crosstab(votes["task"], votes["label"]), cb.fit(cb.MajorityVote(votes))
    assert fit.labels.tolist() == counts.idxmax(axis=1).tolist()
    assert fit.tied.tolist() == (counts.eq(counts.max(axis=1), axis=0).sum(axis=1) > 1).tolist()


@pytest.mark.parametrize("name", ["OneCoin", "GLAD", "MACE", "DawidSkene", "LabelModel"])
def test_experts_outweigh_guessers_alone_and_in_a_composite(name, crowd):
    skill, model = np.array([0.95] * 3 + [0.3] * 9), getattr(cb, name)
    (votes, truth), (few, few_truth) = crowd(skill, 150, 4), crowd(skill, 40, 4, each=6, seed=1)
    joint = cb.fit(cb.Composite({"many": model(votes), "few": model(few)}))
    assert accuracy(joint["many"], truth) > 0.96
    assert accuracy(joint["few"], few_truth) > accuracy(cb.fit(cb.MajorityVote(few)), few_truth) + 0.1
    assert set(joint["few"].workers["ability"].nlargest(3).index) == {0, 1, 2}


@pytest.mark.parametrize("name", ["DawidSkene", "LabelModel"])
def test_a_worker_who_swaps_two_classes_still_informs(name, crowd):
    votes, truth = crowd([0.95, 0.95, 0.7, 0.7, 0.7, 0.7], tasks=600, classes=4)
    votes.loc[votes["worker"] == 0, "label"] = votes["label"].replace({0: 1, 1: 0})
    votes.loc[votes["worker"] == 1, "label"] = votes["label"].replace({2: 3, 3: 2})
    assert (
        accuracy(cb.fit(getattr(cb, name)(votes)), truth) > accuracy(cb.fit(cb.OneCoin(votes)), truth) + 0.02
    )


def test_the_default_sees_through_a_crowd_that_favours_one_class():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=1000)
    says_one = np.where(truth[:, None], 0.95, np.linspace(0.2, 0.6, 7))
    wide = pd.DataFrame((random.random(says_one.shape) < says_one).astype(int))
    votes = wide.stack().rename_axis(["task", "worker"]).reset_index(name="label")
    assert (
        accuracy(cb.fit(cb.Labels(votes)), truth)
        > 0.92
        > accuracy(cb.fit(cb.MajorityVote(votes)), truth) + 0.05
    )


def test_the_default_hedges_when_workers_err_together(crowd):
    votes, truth = crowd([0.9] * 7, tasks=800)
    misleading, random = votes["task"] % 4 == 0, np.random.default_rng(1)
    votes.loc[misleading, "label"] = random.integers(2, size=misleading.sum())
    default, plain = cb.fit(cb.Labels(votes)), cb.fit(cb.OneCoin(votes))
    assert plain.confidence.mean() > accuracy(plain, truth) + 0.06
    assert default.confidence.mean() == pytest.approx(accuracy(default, truth), abs=0.05)


def test_gold_is_kept_and_calibrates_the_other_tasks(model, crowd):
    votes, seen = crowd([0.9] * 5, tasks=500)
    truth = seen.where(seen.index % 5 > 0, 1 - seen)  # on a fifth of the tasks, everyone is misled
    fit = cb.fit(model(cb.Labels(votes, gold=truth[:100])))
    assert fit.labels[:100].tolist() == truth[:100].tolist()
    assert (fit.confidence[:100] == 1).all()
    assert fit.confidence[100:].mean() == pytest.approx((fit.labels == truth)[100:].mean(), abs=0.06)
    assert fit.expected_errors.low <= (fit.labels != truth).sum() <= fit.expected_errors.high


def test_a_model_recovers_the_votes_that_it_simulates(model, crowd):
    simulation = model(crowd([0.8] * 9, tasks=300, classes=3)[0]).simulate(given={"level": 0.5})
    assert accuracy(cb.fit(model(simulation.table)), simulation.truth["truth"]) > 0.9


def test_batches_give_the_same_fit(model, crowd, monkeypatch):
    votes, truth = crowd(np.linspace(0.5, 0.9, 6), tasks=120, classes=3)
    table = cb.Labels(votes, gold=truth[::10])
    whole = cb.fit(model(table))
    monkeypatch.setattr("crowdbayes.inference.density.BATCH_VOTES", 400)
    np.testing.assert_allclose(cb.fit(model(table)).probabilities, whole.probabilities, atol=0.03)


@pytest.mark.parametrize(("name", "least"), [("dog", 0.825), ("bird", 0.85), ("quiz_pokemon", 0.95)])
def test_the_default_on_real_votes(data, name, least):
    fit = cb.fit(cb.read(data / "categorical" / name / "labels.csv"))
    truth = pd.read_csv(data / "categorical" / name / "truth.csv", dtype=str, index_col="task").iloc[:, 0]
    labels = fit.labels.astype(str).rename(str)
    assert (labels[truth.index.astype(str)].to_numpy() == truth.to_numpy()).mean() >= least


def test_in_a_large_crowd_ability_is_still_0_for_a_guesser(crowd):
    """Were the classes' shared confusion to stand in for ability, every worker would be near 1."""
    skill = np.tile([1 / 3, 0.6, 0.7, 0.8], 250)
    ability = cb.fit(cb.Labels(crowd(skill, 10_000, 3, each=10)[0])).mode("ability")
    assert abs(ability[::4].mean()) < 0.3 and ability.mean() == pytest.approx(1, abs=0.05)

"""What a composite says of its workers and of the tasks that they share."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import crowdbayes as cb
from crowdbayes.datasets import simulated


def two_tasks(crowds, correlation, workers=60):
    tasks = {}
    skills = crowds.random.multivariate_normal([1, 1], [[1, correlation], [correlation, 1]], workers)
    for name, skill in zip("ab", skills.T, strict=True):
        votes, truth = crowds.shifts(600, 6, workers), crowds.random.integers(2, size=600)
        accuracy = expit(1.4 + 0.7 * (skill - 1))[votes.worker]
        tasks[name] = votes.assign(label=crowds.answers(truth[votes.task], accuracy, 2))
    return tasks


def fitted(tasks):
    return cb.fit({name: cb.Labels(votes) for name, votes in tasks.items()})


@pytest.mark.parametrize("correlation", [0.2, 0.5, 0.85])
def test_a_correlation_has_an_interval_that_holds_it(crowds, correlation):
    found = pd.concat([fitted(two_tasks(crowds, correlation)).correlations for _ in range(5)])
    assert (found.shared_workers == 60).all()
    assert ((found.low < correlation) & (correlation < found.high)).sum() >= 3
    assert found.correlation.mean() == pytest.approx(correlation, abs=0.2)


def test_no_correlation_is_reported_without_shared_workers(crowds):
    tasks = two_tasks(crowds, 0.9)
    joint = fitted(tasks | {"b": tasks["b"].eval("worker = worker + 100")})
    assert np.isnan(joint.correlation.at["a", "b"])
    assert "cannot show" in joint.summary()


def test_good_labellers_turn_round_a_ranking_that_most_workers_invert(crowds):
    able, votes, truth = np.arange(40) < 16, crowds.shifts(60, 40, 40), crowds.random.integers(2, size=60)
    votes["label"] = crowds.answers(truth[votes.task], np.where(able, 0.92, 0.6)[votes.worker], 2)
    quality = np.linspace(-1.5, 1.5, 10)
    duels = [
        crowds.duels(sign * quality, *crowds.random.integers(10, size=(2, 30))).assign(worker=worker)
        for worker, sign in enumerate(np.where(able, 1, -1))
    ]
    joint = cb.fit({"labels": cb.OneCoin(votes), "duels": cb.HBTL(pd.concat(duels))})
    assert joint["duels"].scores.corr(pd.Series(quality)) > 0.9


def test_poor_labellers_who_rank_well_do_not_turn_a_sound_ranking_over(crowds):
    ability = simulated.abilities(150, spread=0.9, seed=crowds.random)[0]
    labels = simulated.labels(2 - ability, 100, votes_per_task=60, seed=crowds.random).votes
    duels, truth = simulated.preferences(ability, 20, 4000, seed=crowds.random)
    assert cb.fit({"labels": cb.GLAD(labels), "duels": cb.HBTL(duels)})["duels"].scores.corr(truth) > 0.9


def test_a_flag_agrees_with_the_ability_beside_it(crowds):
    tasks = {name: crowds.labels(600, workers=20, accuracy=(0.8, 0.9))[0] for name in "ab"}
    for votes in tasks.values():
        votes.loc[votes.worker == 0, "label"] = pd.Series(crowds.random.integers(3, size=len(votes)))
        votes.loc[votes.worker == 1, "label"] = 2
    joint = fitted(tasks)
    assert joint["a"].workers.flag[:3].tolist() == ["guessing", "constant", ""]
    for workers in (joint["a"].workers, joint["b"].workers, joint.workers):
        assert (workers.ability[:2].abs() < 0.3).all() and (workers.ability[2:] > 0.6).all()
        assert (workers.evidence[:2].str.contains("Agreed with the others on")).all()
    assert (joint.abilities[:2].abs() < 0.3).all(axis=None)
    guesser, votes = joint["a"].workers.loc[0], tasks["a"]
    assert f"of {(votes.worker == 0).sum()} votes ({guesser.agreement:.0%})" in guesser.evidence

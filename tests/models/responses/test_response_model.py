import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import adjusted_rand_score

import crowdbayes as cb
from crowdbayes.core.isolation import isolated
from crowdbayes.datasets.galaxies import galaxy_zoo
from crowdbayes.inference.learning.e_step import CodedResponses, expect
from crowdbayes.models.responses.answers import Answers

RATES = [(0.05, 0.05)] * 3 + [(0.2, 0.2)] * 3 + [(0.5, 0.5)] * 2


@pytest.fixture(scope="module")
def past(world):
    past = world(40, RATES)
    past.frame = past.responses()
    return past


@isolated()
def test_agrees_with_the_exact_belief_on_answers_that_it_draws():
    net = galaxy_zoo(choices=True).replace(departure=0.05, unlisted=0.1)
    rows = [(t, w, q, net.options(q)[0]) for t in range(4) for w in range(3) for q in net.questions]
    blank = cb.ResponseModel(pd.DataFrame(rows, columns=["task", "worker", "question", "answer"]), net)
    model, rates = (
        cb.ResponseModel(blank.simulate(0).table, net),
        np.array([[0.1, 0.3], [0.2, 0.05], [0.6, 0.7]]),
    )
    assert len(set(model.table.answer)) > 10
    evidence = CodedResponses.sort(
        model.table.task, model.cells.question.numpy(), model.table.worker, model.cells.answer.numpy()
    )
    belief = Answers(model.cells, *torch.tensor(rates.T)).observed.softmax(1).numpy()
    assert belief == pytest.approx(expect(evidence, model.items, rates).posterior, abs=1e-6)


def test_identifies_items_and_ranks_workers(past):
    fit = cb.fit(cb.ResponseModel(past.frame, past.net))
    assert (fit.labels == past.truth).mean() >= 0.95 and fit.probabilities.columns[8:].tolist() == [
        "none of these"
    ]
    ability = fit.workers.ability
    assert ability[:3].min() > ability[3:6].max() and ability[3:6].min() > 0.3 > ability[6:].abs().max()


def test_ability_carries_from_responses_to_labels(past):
    """On labels alone, nothing says which of two workers is the one who guesses."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=30)
    votes = [
        (task, worker, label ^ (rng.random() < RATES[worker][0]))
        for task, label in enumerate(truth)
        for worker in (0, 6)
    ]
    labels = pd.DataFrame(votes, columns=["task", "worker", "label"])
    tasks = {"birds": cb.ResponseModel(past.frame, past.net), "species": cb.GLAD(labels)}
    assert (cb.fit(cb.Composite(tasks, link="identical"))["species"].labels == truth).mean() >= 0.9


def test_a_bare_table_learns_its_own_key(past):
    labels = cb.fit(cb.Responses(past.frame)).labels
    assert pd.crosstab(labels, past.truth).max(axis=1).sum() >= 36


def test_a_key_learned_from_a_sample_serves_every_task_and_question(world, monkeypatch):
    past = world(320, RATES)
    frame = past.responses()
    monkeypatch.setattr("crowdbayes.models.responses.model.KEY_RESPONSES", len(frame) // 3)
    fit = cb.fit(cb.Responses(pd.concat([frame, frame[-1:].assign(question="rare")])))
    assert len(fit.labels) == 320 and "rare" in fit.model.net.questions
    assert adjusted_rand_score(past.truth, fit.labels.astype(str)) > 0.8


@pytest.mark.parametrize("learned", [False, True])
def test_first_and_second_derivatives_match_finite_differences(past, learned):
    net = (
        cb.NoisyOR.learn(past.frame, past.truth)
        if learned
        else past.net.replace(departure=0.05, unlisted=0.1)
    )
    with isolated():
        cells = cb.ResponseModel(past.frame[:200], net).cells
        rates = (0.4 * torch.rand(2, 8)).requires_grad_()

        def log_prob(rates):
            return Answers(cells, *rates).log_prob(cells.answer)

        assert torch.autograd.gradcheck(log_prob, rates) and torch.autograd.gradgradcheck(log_prob, rates)

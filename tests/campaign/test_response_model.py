import numpy as np
import pandas as pd
import pytest
import torch

import crowdbayes as cb
from crowdbayes.datasets.galaxies import galaxy_zoo
from crowdbayes.models.answers import Answers
from crowdbayes.models.network.learning_evidence import Evidence, expect

RATES = [(0.05, 0.05)] * 3 + [(0.2, 0.2)] * 3 + [(0.5, 0.5)] * 2


@pytest.fixture(scope="module")
def past(world):
    past = world(40, RATES)
    past.frame = past.responses()
    return past


def test_agrees_with_the_exact_belief_on_answers_that_it_draws():
    net = galaxy_zoo(choices=True).replace(departure=0.05, unlisted=0.1)
    rows = [(t, w, q, net.options(q)[0]) for t in range(4) for w in range(3) for q in net.questions]
    blank = cb.ResponseModel(pd.DataFrame(rows, columns=["task", "worker", "question", "answer"]), net)
    model, rates = (
        cb.ResponseModel(blank.simulate(0).table, net),
        np.array([[0.1, 0.3], [0.2, 0.05], [0.6, 0.7]]),
    )
    assert len(set(model.table.answer)) > 10
    evidence = Evidence.sort(
        model.table.task, model.cells.question.numpy(), model.table.worker, model.cells.answer.numpy()
    )
    belief = Answers(model.cells, *torch.tensor(rates.T)).belief_logits().softmax(1).numpy()
    assert belief == pytest.approx(expect(evidence, model.items, rates).posterior, abs=1e-6)


def test_identifies_items_and_ranks_workers(past):
    fit = cb.fit(cb.ResponseModel(past.frame, past.net))
    assert (fit.labels == past.truth).mean() >= 0.95 and fit.probabilities.shape == (40, 8)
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

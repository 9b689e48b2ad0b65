"""The preset against the paper's corrected equations, transcribed in NumPy."""

import numpy as np
import pytest
import torch
from scipy.special import expit, logsumexp

import crowdbayes as cb
from crowdbayes.core.isolation import isolated
from crowdbayes.datasets import simulated
from crowdbayes.inference.density import Density

ABILITY = simulated.abilities(9, 2)
TABLES = {
    "labels": simulated.labels(ABILITY[0], 6).votes,
    "preferences": simulated.preferences(ABILITY[0][:7], 5, 60).votes,
    "similarities": simulated.similarities(ABILITY[1][2:], 6, 70).votes,
}


def cross_entropy(observed, chance):
    return -np.mean(observed * np.log(chance) + (1 - observed) * np.log(1 - chance))


def glad(votes, ability, site):
    k = votes.n_classes
    easiness = (1 + np.log(k - 1)) * np.exp(site["level"] + site["log_easiness"])
    right = 1 / (1 + (k - 1) * np.exp(-ability[votes.worker] * easiness[votes.task]))
    each = np.log(
        np.where(votes.label[:, None] == np.arange(k), right[:, None], (1 - right[:, None]) / (k - 1))
    )
    return -sum(logsumexp(each[votes.task == i].sum(0)) for i in range(votes.n_tasks)) / len(votes)


def hbtl(votes, ability, site):
    score = site["score"]
    return cross_entropy(
        votes.left_won, expit(ability[votes.worker] * (score[votes.left] - score[votes.right]))
    )


def crowd_bt(votes, ability, site):
    score, theta = site["score"], expit(2 * ability[votes.worker])
    q = expit(score[votes.left] - score[votes.right])
    virtual = np.mean(np.log(expit(score)) + np.log(expit(-score)))
    return cross_entropy(votes.left_won, theta * q + (1 - theta) * (1 - q)) - virtual


def similarity(kernel):
    def loss(votes, ability, site):
        x = site["embedding"]
        assert x.shape[1] == 20
        scaled = ((x[votes.left] - x[votes.right]) ** 2).sum(1) / np.exp(ability[votes.worker] - 1)
        return cross_entropy(votes.similar, kernel(scaled)) + 0.01 * np.mean(x**2)

    return loss


def rank(a, b):
    lead_a, lead_b = a[:, None] - a, b[:, None] - b
    total = (lead_a > 0) * np.log1p(np.exp(-lead_b)) + (lead_b > 0) * np.log1p(np.exp(-lead_a))
    return total.sum() / (len(a) * (len(a) - 1))


def kl(a, b):
    p, q = np.array([expit(a), expit(-a)]), np.array([expit(b), expit(-b)])
    return np.mean((p * np.log(p / q) + q * np.log(q / p)).sum(0))


LOSSES = {
    "GLAD": glad,
    "HBTL": hbtl,
    "CrowdBT": crowd_bt,
    "GaussianSimilarity": similarity(lambda s: np.exp(-s)),
    "StudentTSimilarity": similarity(lambda s: (1 + s / 19) ** -10),
}
CONSTRAINTS = {
    "euclidean": lambda a, b: np.mean((a - b) ** 2),
    "l1": lambda a, b: np.mean(np.abs(a - b)),
    "kl": kl,
    "rank": rank,
    "none": lambda a, b: 0.0,
}


@pytest.mark.parametrize("link", CONSTRAINTS)
@pytest.mark.parametrize(
    "names",
    [
        ("HBTL", "StudentTSimilarity"),
        ("CrowdBT", "GaussianSimilarity"),
        ("HBTL", "CrowdBT"),
        ("GLAD", "HBTL"),
    ],
)
def test_the_loss_is_the_papers_up_to_a_constant(names, link):
    tasks = {name: getattr(cb, name)(TABLES[getattr(cb, name).takes.kind]) for name in names}
    model = cb.paper_preset(tasks, link, rounding=0.0)
    first, second = (task.table for task in tasks.values())
    shared = first.workers.intersection(second.workers)
    gaps = []
    with isolated():
        density, start = Density.of(model)
        density = type(density)(**vars(density) | {"jacobian": False})
        for _ in range(3):
            z = start + 0.2 * torch.randn_like(start)
            values = {name: value.numpy() for name, value in density.values(z).items()}
            abilities = np.split(values["ability"], [first.n_workers])
            paper = CONSTRAINTS[link](
                *(
                    a[table.workers.get_indexer(shared)]
                    for a, table in zip(abilities, (first, second), strict=True)
                )
            )
            for (name, task), ability in zip(tasks.items(), abilities, strict=True):
                own = {
                    site.partition(".")[2]: value for site, value in values.items() if site.startswith(name)
                }
                paper += LOSSES[name](task.table, ability, own)
            gaps.append(density.potential_and_gradient(z)[0] - paper)
    assert np.ptp(gaps) < 1e-8


@pytest.mark.parametrize("link", ["l1", "rank"])
def test_a_descent_does_not_stall_on_a_constraints_corner(link):
    labels = simulated.labels(simulated.abilities(20)[0], 10, votes_per_task=20).votes
    duels, truth = simulated.preferences(simulated.abilities(20)[0], 6, 400, spread=2)
    model = cb.paper_preset({"labels": cb.GLAD(labels), "duels": cb.HBTL(duels)}, link)
    with pytest.warns(cb.ConvergenceWarning):
        joint = cb.fit(model, cb.engines.MAP(tolerance=1e-4, max_steps=25))
    assert joint["duels"].scores.corr(truth) > 0.8

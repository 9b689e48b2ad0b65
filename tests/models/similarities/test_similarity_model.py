from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

import crowdbayes as cb
from crowdbayes.core.isolation import isolated
from crowdbayes.core.results.graphs import pair_graph
from crowdbayes.core.tensors.pairings import differences, squared_distances
from crowdbayes.datasets import simulated
from crowdbayes.models.similarities.partition import partition


def planted(cluster, n_votes, ability=2.0, readiness=0.0, n_workers=30):
    random = np.random.default_rng(0)
    (left, right), worker = (
        random.integers(len(cluster), size=(2, n_votes)),
        random.integers(n_workers, size=n_votes),
    )
    ability, readiness = (np.broadcast_to(trait, n_workers)[worker] for trait in (ability, readiness))
    said = random.random(n_votes) < expit(
        ability * np.where(cluster[left] == cluster[right], 1, -1) + readiness
    )
    return cb.Similarities(pd.DataFrame({"worker": worker, "left": left, "right": right, "label": said}))


@pytest.mark.parametrize("count", [1, 2, 5, 12])
def test_the_number_of_clusters_is_found(count):
    cluster = np.arange(72) % count
    fit = cb.fit(planted(cluster, 5000))
    assert adjusted_rand_score(cluster, fit.clusters) > 0.97
    assert (fit.clusters.value_counts() > 1).sum() == count


def test_ability_is_told_from_readiness():
    ability, readiness = np.tile([2.5, 2.5, 0.8], 10), np.linspace(-1.2, 1.2, 30)
    workers = cb.fit(planted(np.arange(60) % 3, 6000, ability, readiness)).workers
    assert np.corrcoef(workers.ability, ability)[0, 1] > 0.85
    assert np.corrcoef(workers.readiness, readiness)[0, 1] > 0.85
    assert abs(np.corrcoef(workers.ability, readiness)[0, 1]) < 0.3


def test_bad_workers_are_flagged_with_their_reasons():
    ability, readiness = np.full(30, 2.0), np.zeros(30)
    ability[:2], readiness[2] = (0, -2), 50
    workers = cb.fit(planted(np.arange(45) % 3, 3000, ability, readiness)).workers
    assert list(workers.flag) == ["guessing", "inverted", "constant"] + [""] * 27


@pytest.mark.parametrize("model", [cb.SimilarityModel, cb.StudentTSimilarity])
def test_pair_probabilities_are_symmetric_and_follow_the_clusters(model):
    cluster = np.arange(40) % 2
    fit = cb.fit(model(planted(cluster, 1500)))
    a, b = np.triu_indices(40, 1)
    chance = fit.similarity(a, b)
    np.testing.assert_allclose(chance, fit.similarity(b, a))
    assert chance[cluster[a] == cluster[b]].mean() == pytest.approx(expit(2), abs=0.12)
    assert chance[cluster[a] != cluster[b]].mean() == pytest.approx(expit(-2), abs=0.12)
    assert fit.similarity(3, 3) == 1
    with pytest.raises(cb.InputError, match="'zebra'"):
        fit.similarity("zebra", 3)


@pytest.mark.parametrize(
    ("labels", "clusters"), [((1, 1), [0, 0, 0]), ((0, 0), [0, 1, 2]), ((1, 0), [0, 0, 1])]
)
def test_a_handful_of_votes_is_taken_at_its_word(labels, clusters):
    rows = [
        (worker, *pair, label) for worker in "xyz" for pair, label in zip(["ab", "bc"], labels, strict=True)
    ]
    fit = cb.fit(cb.Similarities(pd.DataFrame(rows, columns=["worker", "left", "right", "label"])))
    assert list(fit.clusters) == clusters


def test_partition_comes_close_to_the_best_by_enumeration():
    every = np.array(list(product(range(4), repeat=6)))
    together = every[:, :, None] == every[:, None, :]
    found, best = 0.0, 0.0
    for seed in range(20):
        weight = np.triu(np.random.default_rng(seed).normal(size=(6, 6)), 1)
        group = partition(sparse.csr_array(weight + weight.T), np.arange(6))
        found += weight[group[:, None] == group].sum()
        best += (together * weight).sum((1, 2)).max()
    assert found > 0.95 * best


def test_dogs(data):
    clusters = cb.fit(cb.Similarities(pd.read_csv(data / "similarity/dogs3/labels.csv"))).clusters
    truth = pd.read_csv(data / "similarity/dogs3/truth.csv", index_col="item").cluster
    assert clusters.nunique() == 3
    assert adjusted_rand_score(truth[clusters.index], clusters) > 0.55


def test_duplicates_among_products(data):
    clusters = cb.fit(cb.Similarities(pd.read_csv(data / "similarity/product/labels.csv"))).clusters
    truth = pd.read_csv(data / "similarity/product/truth.csv")
    assert ((truth.left.map(clusters) == truth.right.map(clusters)) == truth.label).mean() > 0.93


def test_squared_distances_and_their_derivatives():
    with isolated():
        left, right, points = (
            torch.tensor([0, 0, 2]),
            torch.tensor([1, 3, 3]),
            torch.randn(4, 2).requires_grad_(),
        )
        squares = partial(squared_distances, differences(left, right, 4))
        torch.testing.assert_close(squares(points), torch.cdist(points, points)[left, right] ** 2)
        assert torch.autograd.gradcheck(squares, points) and torch.autograd.gradgradcheck(squares, points)


def test_a_large_graph_is_partitioned_in_parts(monkeypatch):
    monkeypatch.setattr("crowdbayes.models.similarities.partition.PART_EDGES", 500)
    votes, truth = simulated.similarities(simulated.abilities(20, spread=0.1)[0], 300, 12_000, clarity=3)
    found = partition(pair_graph(votes, 3 * (2 * votes.similar - 1)), np.arange(300), concentration=1.0)
    assert adjusted_rand_score(truth, found) == 1


@pytest.mark.parametrize("seed", range(3))
def test_noise_earns_no_dimension(seed):
    votes = simulated.similarities(simulated.abilities(50)[0], 3000, 200_000, seed=seed).votes
    assert cb.SimilarityModel(votes).dimensions == 3  # four clusters, all equally far apart

"""Clusters and duplicates from real similarity votes."""

from collections.abc import Iterator

from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score

import crowdbayes as cb
from benchmarks import real


def dogs() -> Iterator[dict]:
    """Adjusted Rand index on dogs3, which has three breeds."""
    votes = cb.read(real.path("similarity/dogs3/labels.csv"))
    truth = real.truth("similarity/dogs3").rename(str)[votes.items.astype(str)]
    fit, paper = cb.fit(votes), cb.fit(cb.StudentTSimilarity(votes))
    found = {
        "default": fit.clusters,
        "`StudentTSimilarity`, k-means told 3": KMeans(3, n_init=10, random_state=0).fit_predict(
            paper.embedding
        ),
        "a classifier trained on the truth, on the default's embedding": LogisticRegression()
        .fit(fit.embedding, truth)
        .predict(fit.embedding),
    }
    for who, clusters in found.items():
        yield {"method": who, "clusters": len(set(clusters)), "index": adjusted_rand_score(truth, clusters)}


def product() -> Iterator[dict]:
    """Duplicates in the product set: the compared pairs judged by sharing a cluster, and by majority."""
    votes, truth = real.votes("similarity/product"), real.truth("similarity/product") == 1
    cluster = cb.fit(cb.Similarities(votes)).clusters
    left, right = (cluster[truth.index.get_level_values(side)].to_numpy() for side in ("left", "right"))
    majority = votes.groupby(["left", "right"]).label.mean()[truth.index] > 0.5
    for who, same in {"default": left == right, "majority vote": majority}.items():
        f1 = 2 * (same & truth).sum() / (same.sum() + truth.sum())
        yield {"method": who, "accuracy": (same == truth).mean(), "F1": f1}


SECTIONS = [dogs, product]

"""Preferences, similarities and ratings on real votes, beside the peers. Prints Markdown.

Takes about five minutes. Name sections to run only those: `accuracy_pairs.py ratings`.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pair_peers as peers
import pandas as pd
from common import DATA
from pair_decisions import coverage, flags, planner, prompts
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import crowdbayes as cb

PREFERENCES = ["readinglevel", "crowdea_olympic", "llmfao", "crowdea_cheat"]
RATINGS = ["anger", "disgust", "fear", "joy", "sadness", "surprise", "valence", "wordsim"]


def held_out() -> Iterator[dict]:
    """Log loss on a random fifth of the votes, ties aside (target: below every peer on every set)."""
    for name in PREFERENCES:
        votes = pd.read_csv(DATA / "preference" / name / "labels.csv")
        held = np.random.default_rng(77).random(len(votes)) < 0.2
        train, test = votes[~held], votes[held].dropna()
        fit, noisy = cb.fit(cb.Preferences(train)), peers.NoisyBradleyTerry(train)
        test = test[test.left.isin(fit.scores.index) & test.right.isin(fit.scores.index)]
        chances = {
            "default": fit.win_probability(test.left, test.right, test.worker),
            "default, scores alone": fit.win_probability(test.left, test.right),
            "`BradleyTerry`": cb.fit(cb.BradleyTerry(train)).win_probability(test.left, test.right),
            "choix": peers.by_scores(peers.choix_scores(train), test),
            "evalica": peers.by_scores(peers.evalica_scores(train), test),
            "crowd-kit BT": peers.by_scores(peers.crowdkit_scores(train), test),
            "crowd-kit NoisyBT": noisy.win_probability(test),
        }
        lost = (test.label != test.left).to_numpy()
        losses = {who: -np.log(np.abs(lost - chance).clip(1e-3)).mean() for who, chance in chances.items()}
        yield {"set": name, **losses}


def readinglevel() -> Iterator[dict]:
    """Share of the truly ordered pairs of readinglevel in the right order."""
    votes = pd.read_csv(DATA / "preference/readinglevel/labels.csv")
    truth = pd.read_csv(DATA / "preference/readinglevel/truth.csv", index_col="item").score
    scores = {
        "default": cb.fit(cb.Preferences(votes)).scores,
        **{
            f"`{model.__name__}`": cb.fit(model(votes)).scores
            for model in (cb.HBTL, cb.CrowdBT, cb.BradleyTerry)
        },
        "choix": peers.choix_scores(votes),
        "evalica": peers.evalica_scores(votes),
        "crowd-kit BT": peers.crowdkit_scores(votes),
        "crowd-kit NoisyBT": peers.NoisyBradleyTerry(votes).scores,
    }
    yield {who: peers.concordance(score, truth) for who, score in scores.items()}


def dogs() -> Iterator[dict]:
    """Adjusted Rand index on dogs3, which has three breeds."""
    from sklearn.linear_model import LogisticRegression

    votes = cb.read(DATA / "similarity/dogs3/labels.csv")
    truth = pd.read_csv(DATA / "similarity/dogs3/truth.csv", dtype=str, index_col="item").cluster
    truth = truth[votes.items.astype(str)]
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
    votes = pd.read_csv(DATA / "similarity/product/labels.csv")
    truth = pd.read_csv(DATA / "similarity/product/truth.csv", index_col=["left", "right"]).label == 1
    cluster = cb.fit(cb.Similarities(votes)).clusters
    left, right = (cluster[truth.index.get_level_values(side)].to_numpy() for side in ("left", "right"))
    majority = votes.groupby(["left", "right"]).label.mean()[truth.index] > 0.5
    for who, same in {"default": left == right, "majority vote": majority}.items():
        f1 = 2 * (same & truth).sum() / (same.sum() + truth.sum())
        yield {"method": who, "accuracy": (same == truth).mean(), "F1": f1}


def ratings() -> Iterator[dict]:
    """Correlation with the truth in snow2008."""
    for name in RATINGS:
        votes = pd.read_csv(DATA / f"composite/snow2008/{name}.csv")
        truth = pd.read_csv(DATA / f"composite/snow2008/{name}.truth.csv", index_col="task").label
        by_task = votes.groupby("task").label
        ours, mean, median = (
            x.corr(truth) for x in (cb.fit(cb.Ratings(votes)).values, by_task.mean(), by_task.median())
        )
        best = "yes" if ours > max(mean, median) else "no"
        yield {"task": name, "default": ours, "mean": mean, "median": median, "best": best}


def main(names: list[str]) -> None:
    for section in (held_out, readinglevel, coverage, prompts, dogs, product, ratings, flags, planner):
        if not names or section.__name__ in names:
            rows = list(section())
            print(f"{section.__doc__}\n\n| {' | '.join(rows[0])} |\n|{'---|' * len(rows[0])}")
            for row in rows:
                print(
                    "| "
                    + " | ".join(f"{x:.3f}" if isinstance(x, float) else str(x) for x in row.values())
                    + " |"
                )
            print(flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

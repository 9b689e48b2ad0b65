"""Preference models against their peers, from a frame of votes to scores. Quality is higher when better."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd
from scipy.special import expit

import crowdbayes as cb
from benchmarks import peers, real
from benchmarks.scoring import concordance
from benchmarks.timing import beside, median_seconds

WORKER_MODELS = [cb.HBTL, cb.CrowdBT, cb.PreferenceModel]


def simulated(n_votes: int, n_items: int, n_workers: int) -> tuple[pd.DataFrame, pd.Series]:
    """Bradley-Terry votes under text ids, and the true scores."""
    random = np.random.default_rng(0)
    score = pd.Series(random.normal(size=n_items), [f"item {k}" for k in range(n_items)])
    left = random.integers(n_items, size=n_votes)
    right = (left + random.integers(1, n_items, size=n_votes)) % n_items
    won = random.random(n_votes) < expit(score.to_numpy()[left] - score.to_numpy()[right])
    worker = pd.Index([f"worker {k}" for k in range(n_workers)])[random.integers(n_workers, size=n_votes)]
    ids = {
        "left": score.index[left],
        "right": score.index[right],
        "label": score.index[np.where(won, left, right)],
    }
    return pd.DataFrame({"worker": worker, **ids}), score


def warm_up() -> None:
    """Imports are not timed."""
    from crowdkit import aggregation  # noqa: F401

    _ = cb.fit(cb.Preferences(simulated(100, 5, 3)[0])).ranking


def on_real_set(name: str) -> Iterator[dict]:
    """Quality is the share of truly ordered pairs, or else of the votes, that the scores get right."""
    votes = real.votes(f"preference/{name}").dropna()  # the peer takes no ties

    def quality(scores: pd.Series) -> float:
        if name == "readinglevel":
            return concordance(scores, real.truth(f"preference/{name}"))
        return float(((peers.by_scores(scores, votes) > 0.5) == (votes.label == votes.left)).mean())

    peer = median_seconds(lambda: peers.NoisyBradleyTerry(votes).scores)
    for model in WORKER_MODELS:
        ours = median_seconds(lambda model=model: cb.fit(model(votes)).scores)
        yield beside(f"{model.__name__} on {name}", "crowd-kit NoisyBradleyTerry", ours, peer, quality)


def worker_models(sets=tuple(real.PREFERENCES)) -> Iterator[dict]:
    warm_up()
    by_set = [list(on_real_set(name)) for name in sets]
    for model, rows in zip(WORKER_MODELS, zip(*by_set, strict=True), strict=True):
        table = pd.DataFrame(rows)
        ours = geometric_mean(table["ours (s)"]), table["our quality"].mean()
        peer = geometric_mean(table["peer (s)"]), table["peer's quality"].mean()
        yield beside(f"{model.__name__}, {len(rows)} real sets", rows[0]["against"], ours, peer)
        yield from rows


def million_votes() -> Iterator[dict]:
    # Quality is the share of truly ordered pairs. The peers' arguments are made inside their time.
    warm_up()
    rivals = {
        "evalica": peers.evalica_scores,
        "choix": peers.choix_scores,
        "choix, on a matrix of wins tallied by NumPy": partial(peers.choix_scores, tallied=True),
    }
    for n_items in (100, 2000):
        votes, truth = simulated(1_000_000, n_items, 5000)
        ours = median_seconds(lambda votes=votes: cb.fit(cb.BradleyTerry(votes)).scores, 3)
        work = f"Bradley-Terry, 1 million simulated votes on {n_items:,} items"
        for name, peer in rivals.items():
            timed = median_seconds(partial(peer, votes), 2)
            yield beside(work, name, ours, timed, partial(concordance, truth=truth))


def intervals() -> Iterator[dict]:
    # Quality is how often the 90% intervals hold the truth.
    import evalica

    warm_up()
    votes, truth = simulated(100_000, 100, 1000)

    def bootstrap() -> pd.DataFrame:
        arguments = peers.evalica_arguments(votes)
        options = {"n_resamples": 100, "confidence_level": 0.9, "bootstrap_method": "percentile"}
        draws = np.log(
            evalica.bootstrap(evalica.bradley_terry, *arguments, random_state=0, **options).distribution
        )
        return draws.sub(draws.mean(axis=1), axis=0).quantile([0.05, 0.95]).set_axis(["low", "high"]).T

    def coverage(ends: pd.DataFrame) -> float:
        return float((truth - truth.mean())[ends.index].between(ends.low, ends.high).mean())

    peer = median_seconds(bootstrap)
    for model in (cb.BradleyTerry, cb.PreferenceModel):
        ours = median_seconds(lambda model=model: cb.fit(model(votes)).ranking, 2)
        yield beside(
            f"Ranking intervals, 100,000 simulated votes, {model.__name__}",
            "evalica bootstrap",
            ours,
            peer,
            coverage,
        )


SECTIONS = [worker_models, million_votes, intervals]

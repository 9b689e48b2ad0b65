"""Flags on the workers of preferences, similarities and ratings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import crowdbayes as cb
from benchmarks import real

FLAGGED_SETS = {
    "readinglevel": "preference/readinglevel/labels.csv",
    "crowdea_olympic": "preference/crowdea_olympic/labels.csv",
    "crowdea_cheat": "preference/crowdea_cheat/labels.csv",
    "llmfao": "preference/llmfao/labels.csv",
    "dogs3": "similarity/dogs3/labels.csv",
    "product": "similarity/product/labels.csv",
    "valence": "composite/snow2008/valence.csv",
    "sadness": "composite/snow2008/sadness.csv",
}


def flags() -> Iterator[dict]:
    """Share flagged of planted and of honest simulated workers."""
    for name, path in FLAGGED_SETS.items():
        table = cb.read(real.path(path))
        counts = np.bincount(table.worker)
        seasoned = np.flatnonzero(counts >= 20)
        caught = []
        for seed in range(3):
            random = np.random.default_rng(seed)
            planted = random.choice(seasoned, min(len(counts) // 10, len(seasoned) // 2), replace=False)
            kinds = np.resize(np.roll(["guessing", "constant", "inverted"], seed), len(planted))
            found = cb.fit(_plant(table, planted, kinds, random)).workers.flag.to_numpy()[planted] != ""
            caught.append(pd.Series(found, kinds))
        found = pd.concat(caught)
        honest = cb.fit(_honest(table)).workers.flag.to_numpy()[seasoned] != ""
        by_kind = found.groupby(level=0).mean().to_dict()
        yield {"set": name, "planted": len(found), "caught": found.mean(), **by_kind, "honest": honest.mean()}


def _plant(table, workers: np.ndarray, kinds: np.ndarray, random: np.random.Generator):
    """Real workers turned bad. A constant worker of preferences always picks the left item."""
    (column,) = table.outcome
    answer = getattr(table, column).copy()
    low, high = answer.min(), answer.max()
    for worker, kind in zip(workers, kinds, strict=True):
        own = table.worker == worker
        guesses = random.uniform(low, high, own.sum())
        guesses = guesses if table.kind == "ratings" else guesses.round()
        answer[own] = {"guessing": guesses, "constant": high, "inverted": low + high - answer[own]}[kind]
    return table.replace(**{column: answer})


def _honest(table):
    """The same questions, answered by the fitted model's workers with abilities from 0.7 to 1.3."""
    fit = cb.fit(table)
    given = {name: fit.posterior.mode[name] for name, site in fit.posterior.sites.items() if site.latent}
    given["ability"] = np.random.default_rng(0).uniform(0.7, 1.3, table.n_workers)
    for leaning in {"side", "readiness", "tie"} & set(given):  # some real workers are not honest
        given[leaning] = given[leaning].clip(*np.median(given[leaning]) + np.array([-1, 1]))
    return fit.model.simulate(1, given).table


SECTIONS = [flags]

"""How often each engine's intervals hold the truth."""

import warnings

import numpy as np

import crowdbayes as cb
from crowdbayes.datasets import simulated

CROWD = simulated.abilities(30)[0]
LABELS = simulated.labels(CROWD, 120, votes_per_task=8).votes
DUELS = simulated.preferences(CROWD, 20, 1000).votes
PAIRS = simulated.similarities(CROWD, 15, 1000).votes
MODELS = {
    "GLAD": lambda tables: {"a": cb.GLAD(tables.get("a", LABELS))},
    "HBTL": lambda tables: {"a": cb.HBTL(tables.get("a", DUELS))},
    "CrowdBT": lambda tables: {"a": cb.CrowdBT(tables.get("a", DUELS))},
    "StudentT": lambda tables: {"a": cb.StudentTSimilarity(tables.get("a", PAIRS), dimensions=2)},
    "GLAD+HBTL": lambda tables: {"a": cb.GLAD(tables.get("a", LABELS)), "b": cb.HBTL(tables.get("b", DUELS))},
}
#: Each engine, and the number of simulated crowds that it gets.
ENGINES = {
    "map": ("map", 20),
    "laplace": ("laplace", 20),
    "svi": ("svi", 8),
    "nuts": (cb.engines.NUTS(draws=150, warmup=40, chains=1, max_tree_depth=4), 4),
}


def covered(build, engine, crowds):
    hits = {"ability": [], "score": []}
    for seed in range(crowds):
        drawn = cb.Composite(build({})).simulate(seed)
        posterior = cb.fit(build(drawn.tables), engine).posterior
        for name, site in posterior.sites.items():
            if site.local_name in hits:
                reported = (lambda x: x - x.mean()) if site.local_name == "score" else (lambda x: x)
                low, high = posterior.interval(name, of=reported)
                truth = reported(drawn.truth[name])
                hits[site.local_name].extend((low <= truth) & (truth <= high))
    return {name: np.mean(values) if values else None for name, values in hits.items()}


def coverage(engines=tuple(ENGINES), models=tuple(MODELS)):
    """Coverage of 90% intervals, on votes simulated from each model with every latent drawn."""
    warnings.simplefilter("ignore", cb.ConvergenceWarning)
    for engine in engines:
        for model in models:
            yield {"engine": engine, "model": model} | covered(MODELS[model], *ENGINES[engine])


SECTIONS = [coverage]

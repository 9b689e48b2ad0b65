"""NUTS beside NumPyro's on simulated votes, by the least effective draws for each CPU second."""

from collections.abc import Iterator
from itertools import product

import numpy as np

import crowdbayes as cb
from benchmarks.timing import cpu_seconds
from crowdbayes.datasets import simulated

MODELS = {"HBTL": "hbtl", "GLAD": "glad", "LabelModel": "label_model"}
#: By the number of votes: workers, and items to rank. Labels have three classes and five votes a task.
SIZES = {1000: (30, 20), 10_000: (100, 100)}

Draws = dict[str, np.ndarray]


def problem(name: str, votes: int) -> cb.TaskModel:
    workers, items = SIZES[votes]
    ability = simulated.abilities(workers, spread=0.5)[0]
    if name == "HBTL":
        return cb.HBTL(simulated.preferences(ability, items, votes).votes)
    return getattr(cb, name)(simulated.labels(ability, votes // 5, n_classes=3, votes_per_task=5).votes)


def ours(model: cb.TaskModel, seed: int) -> Draws:
    posterior = cb.fit(model, "nuts", seed=seed).posterior
    draws = {name: posterior.draws(name) for name, site in posterior.sites.items() if site.latent}
    return {name: x.reshape(posterior.chains, -1, *x.shape[1:]) for name, x in draws.items()}


def peer(model: cb.TaskModel, seed: int) -> Draws:
    """Two chains of 500 and 1,000 draws, in NumPyro's own float32. Its compilation is timed."""
    import jax
    from numpyro import infer

    from benchmarks import numpyro_models

    program = getattr(numpyro_models, MODELS[type(model).__name__])
    kernel = infer.NUTS(lambda: program(model), init_strategy=infer.init_to_median)
    sampler = infer.MCMC(
        kernel, num_warmup=500, num_samples=1000, num_chains=2, chain_method="sequential", progress_bar=False
    )
    sampler.run(jax.random.key(seed))
    return {name: np.asarray(x) for name, x in sampler.get_samples(group_by_chain=True).items()}


def quality(draws: Draws) -> tuple[float, float]:
    """The least effective draws and the greatest split R-hat, both by NumPyro's own estimators."""
    from numpyro.diagnostics import effective_sample_size, split_gelman_rubin

    effective = min(np.min(effective_sample_size(x.astype(float))) for x in draws.values())
    return float(effective), float(max(np.max(split_gelman_rubin(x.astype(float))) for x in draws.values()))


def effective_draws(models=tuple(MODELS), votes=tuple(SIZES), seeds=(0,)) -> Iterator[dict]:
    """The gap is the greatest between the two samplers' means, in posterior standard deviations."""
    import numpyro  # noqa: F401 (imports are not timed)

    cb.fit(problem("HBTL", 1000))
    for count, name, seed in product(votes, models, seeds):
        row, rates, found = {"model": name, "votes": count}, [], []
        for who, sampler in {"ours": ours, "NumPyro": peer}.items():
            seconds, draws = cpu_seconds(sampler, problem(name, count), seed)
            effective, r_hat = quality(draws)
            row |= {f"{who} (s)": seconds, f"{who}, draws": effective, f"{who}, R-hat": r_hat}
            rates.append(effective / seconds)
            found.append(draws)
        gaps = (
            abs(x.mean((0, 1)) - found[1][site].mean((0, 1))) / x.std((0, 1)) for site, x in found[0].items()
        )
        yield row | {"ratio": f"{rates[0] / rates[1]:.1f}x", "gap": float(max(map(np.max, gaps)))}


SECTIONS = [effective_draws]

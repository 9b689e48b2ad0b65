"""`cb.compare_engines`."""

import time
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.core.results.posterior import Posterior
from crowdbayes.errors import ConvergenceWarning, InputError
from crowdbayes.inference.engines import Engine, as_engine
from crowdbayes.inference.fitting import fit


def compare_engines(
    model: Any,
    engines: Sequence[str | Engine] | Mapping[str, str | Engine] = ("map", "laplace", "svi"),
    *,
    reference: str | Engine = "nuts",
    sites: Sequence[str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Each engine's error against NUTS, and its time, on one small model.

    `error` is the root mean square gap between the engine's estimates of `sites` and the reference's, in the
    reference's standard deviations. `width` is the median ratio of its standard deviations to the
    reference's: below 1 it is too sure. `seconds` includes making the draws. The default `sites` are
    ability and the scores or values.
    """
    named = dict(engines) if isinstance(engines, Mapping) else {_name(engine): engine for engine in engines}
    runs = {}
    for name, engine in (named | {_name(reference): reference}).items():
        began = time.perf_counter()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            result = fit(model, engine, seed=seed)
        posterior, sites = result.posterior, sites or _answers(result)
        runs[name] = (
            *_moments(posterior, sites),
            time.perf_counter() - began,
            posterior.diagnostics.converged,
        )
    true_mean, true_sd, *_ = runs[_name(reference)]
    rows = {
        name: {
            "error": np.sqrt(np.mean(((mean - true_mean) / true_sd) ** 2)),
            "width": np.median(sd / true_sd),
            "seconds": seconds,
            "converged": converged,
        }
        for name, (mean, sd, seconds, converged) in runs.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("engine")


def _answers(result: Any) -> list[str]:
    """Ability, and each task's first output if that is a vector: an embedding can be rotated freely."""
    fits = result.values() if isinstance(result, Mapping) else [result]
    firsts = [own.composite.prefix(own.name) + site for own in fits for site in own.outputs[:1]]
    return ["ability", *(site for site in firsts if result.posterior.mode[site].ndim == 1)]


def _name(engine: str | Engine) -> str:
    return type(as_engine(engine)).__name__.lower()


def _moments(posterior: Posterior, sites: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    names = [name for name, site in posterior.sites.items() if site.local_name in sites or name in sites]
    if not names:
        raise InputError(
            f"the model has none of the sites {list(sites)}: pass sites=, from {list(posterior.sites)}"
        )
    deviations = [posterior.draws(name).std(0).ravel() for name in names]
    return np.concatenate([posterior.mean(name).ravel() for name in names]), np.concatenate(deviations)

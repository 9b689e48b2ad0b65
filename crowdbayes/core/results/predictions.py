"""A fitted model's chances for the answers to pairs, read from its own program."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from pyro import poutine
from pyro.distributions import Unit

from crowdbayes.core.isolation import isolated
from crowdbayes.core.results.fit import Fit
from crowdbayes.core.tensors.batch import BATCH_VOTES, Batch
from crowdbayes.errors import InputError
from crowdbayes.tables.ids import locate


def chances(
    fit: Fit, votes: Any, answers: Sequence[float], given: Mapping[str, np.ndarray] | None = None
) -> np.ndarray:
    """Answers x votes, for any table over the fit's ids. Sites are at their mode unless `given`."""
    values = (
        {"ability": np.ones(votes.n_workers)}
        | {site: fit.mode(site) for site in fit.sites}
        | dict(given or {})
    )
    result = np.empty((len(answers), len(votes)))
    with isolated(), torch.no_grad():
        tensors = {site: torch.tensor(value) for site, value in values.items()}
        latents = {
            site.local_name: tensors[site.local_name]
            for site in fit.posterior.sites.values()
            if site.latent and site.task == fit.name
        }
        for first in range(0, len(votes), BATCH_VOTES):
            rows = slice(first, first + BATCH_VOTES)
            program = poutine.condition(fit.model.on(Batch(votes, rows)).program, latents)
            sites = poutine.trace(program).get_trace(tensors["ability"]).nodes
            outcome = next(
                site["fn"]
                for name, site in sites.items()
                if site["type"] == "sample" and site["is_observed"]
                if name not in values and not isinstance(site["fn"], Unit)
            )
            for row, answer in zip(result, answers, strict=True):
                row[rows] = outcome.log_prob(torch.full(outcome.shape(), answer)).exp().numpy()
    return result


def asked(table: Any, left: Any, right: Any, worker: Any = None) -> Any:
    """A table of these pairs, each argument an id or a list of ids. An unknown worker's code is -1."""
    try:
        ids = np.broadcast_arrays(
            *(np.atleast_1d(np.asarray(x, dtype=object)) for x in (left, right, worker))
        )
    except ValueError:
        raise InputError("the lists of items and workers must be of one length") from None
    sides = [locate(pd.Index(side), table.items) for side in ids[:2]]
    for side, codes in zip(ids, sides, strict=False):
        if (codes < 0).any():
            raise InputError(f"no vote is about the item {side[codes.argmin()]!r}")
    voters = np.full(len(ids[0]), -1) if worker is None else locate(pd.Index(ids[2]), table.workers)
    blank = {column: np.zeros(len(voters)) for column in table.per_vote}
    return table.replace(**blank | {"left": sides[0], "right": sides[1], "worker": voters})


def like(values: np.ndarray, *arguments: Any) -> Any:
    """A float if every argument was a single id, else the array."""
    return values if any(np.ndim(argument) for argument in arguments) else float(values[0])

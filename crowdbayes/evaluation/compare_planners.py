"""Planners side by side, on the same crowds."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from crowdbayes import planners as built_in
from crowdbayes.collection.terms import price_list
from crowdbayes.datasets.crowds import Crowd, simulated_crowds
from crowdbayes.datasets.workforce import Workforce
from crowdbayes.errors import InputError
from crowdbayes.evaluation.planner_runs import run_campaign, run_inquiries
from crowdbayes.evaluation.planner_summary import summarise
from crowdbayes.models.network.noisy_or import as_network

ROUNDS = 30
BATCH = 25
WORKERS = 20


def compare_planners(
    net: Any,
    planners: Mapping[str, Any] | Iterable[Any] | None = None,
    crowds: Sequence[Crowd] | None = None,
    *,
    trials: int = 100,
    noise: float | Sequence[float] = 0.2,
    noise_known: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    per_trial: bool = False,
    campaign: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Run an inquiry with each planner on each crowd, or with each planner one campaign over them all.

    Args:
        net: A `NoisyOR`, or a pgmpy network.
        planners: A list, or a mapping from names; by default every built-in one. In a mapping, a dict of
            `Inquiry` or `Campaign` arguments can stand for a planner.
        crowds: From `datasets`; by default `trials` simulated ones at the given `noise`.
        noise: In a campaign, a rate for each worker, or one rate for 20 workers.
        noise_known: Whether inquiries are told a simulated crowd's noise. On other crowds they infer it, and
            a campaign always does.
        jobs: Processes. None follows `joblib.parallel_config`, such as a Dask backend. Only times differ.
        per_trial: Return a row for each item, with an inquiry's path of confidence, in place of the summary.
        campaign: Make the crowds the items of one `Campaign`. An order can then stand for a planner too.
        options: For every `Inquiry` or `Campaign`. An inquiry's default `budget` pays for every question 30
            times; a campaign's is for all its items, and has no limit.

    Returns:
        A row a planner. `accuracy` is how often the leader at the end is right, decided or not, and
        `decided_accuracy` how often an answer is. `confidence` is the stated belief in the leader (the
        BiO-HMC paper's HSR). Then come `undecided`, `responses`, `cost`, `workers` and CPU `seconds`.
        Each has a 95% interval, in `<column>_low` and `<column>_high`.

        cb.compare_planners(net, [cb.planners.InformationGain(), cb.planners.Random()], trials=50)
    """
    net, entries = as_network(net), _named(every_planner() if planners is None else planners)
    if not entries or jobs == 0 or (crowds is not None and not len(crowds)):
        raise InputError("A comparison needs at least one planner, one crowd and one job.")
    if campaign:
        rates = np.full(WORKERS, noise) if np.ndim(noise) == 0 else np.asarray(noise)
        if crowds is None:
            workforce = Workforce(simulated_crowds(net, trials, 0, seed), rates, seed)
        else:  # Their answers hold their own errors.
            workforce = Workforce(crowds, np.zeros(len(rates)), seed)
        work = [
            delayed(run_campaign)(net, name, options | entry, workforce) for name, entry in entries.items()
        ]
    else:
        if not isinstance(noise, int | float | np.number):
            raise InputError("A noise rate for each worker needs campaign=True.")
        if any("order" in entry for entry in (options, *entries.values())):
            raise InputError("An order of items needs campaign=True.")
        shared = {"noise": noise if crowds is None and noise_known else None, **options}
        if shared.get("budget") is None:
            shared["budget"] = ROUNDS * float(price_list(net, shared.get("costs")).sum())
        numbered = list(enumerate(simulated_crowds(net, trials, noise, seed) if crowds is None else crowds))
        work = [
            delayed(run_inquiries)(net, name, shared | entry, numbered[start : start + BATCH], seed)
            for name, entry in entries.items()
            for start in range(0, len(numbered), BATCH)
        ]
    batches = Parallel(n_jobs=jobs)(work)
    runs = pd.DataFrame([row for batch in batches for row in batch])
    return runs if per_trial else summarise(runs)


def every_planner() -> dict[str, Any]:
    """The built-in question planners at their defaults, under the BiO-HMC paper's names."""
    return {
        "Information gain": built_in.InformationGain(),
        "BiO-HMC": built_in.BiOHMC(),
        "Limited lookahead": built_in.Lookahead(),
        "MC-VOI": built_in.MCVOI(),
        "MC-EVA": built_in.MCEVA(),
        "MC-EVA+AS": built_in.MCEVASearch(),
        "PMC-Cnts": built_in.PMCCnts(),
        "Value ranker": built_in.ValueRanker(),
        "Greedy": built_in.Greedy(),
        "Natural": built_in.Natural(),
        "Random": built_in.Random(),
    }


def _named(planners: Mapping[str, Any] | Iterable[Any]) -> dict[str, dict[str, Any]]:
    if isinstance(planners, Mapping):
        return {name: as_arguments(entry) for name, entry in planners.items()}
    named, seen = {}, Counter[str]()
    for planner in planners if isinstance(planners, Iterable) else [planners]:
        seen[kind := type(planner).__name__] += 1
        named[kind if seen[kind] == 1 else f"{kind} {seen[kind]}"] = as_arguments(planner)
    return named


def as_arguments(entry: Any) -> dict[str, Any]:
    """A planner, an order, or the arguments that stand for one, as arguments."""
    return entry if isinstance(entry, dict) else {"order" if hasattr(entry, "rank") else "planner": entry}

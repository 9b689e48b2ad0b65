"""Planners side by side, on the same crowds."""

import copy
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from crowdbayes import planners as built_in
from crowdbayes.collection.inquiry import Inquiry
from crowdbayes.datasets.crowds import Crowd, simulated_crowds
from crowdbayes.errors import InputError
from crowdbayes.evaluation.planner_summary import summarise
from crowdbayes.models.network.noisy_or import NoisyOR, as_network

ROUNDS = 30
BATCH = 25


def compare_planners(
    net: Any,
    planners: Mapping[str, Any] | Iterable[Any] | None = None,
    crowds: Sequence[Crowd] | None = None,
    *,
    trials: int = 100,
    noise: float = 0.2,
    noise_known: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    per_trial: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Run an inquiry with each planner on each crowd.

    Args:
        net: A `NoisyOR`, or a pgmpy network.
        planners: A list, or a mapping from names; by default every built-in one. In a mapping, a dict of
            `Inquiry` arguments can stand for a planner.
        crowds: From `datasets`; by default `trials` simulated ones at the given `noise`.
        noise_known: Whether inquiries are told a simulated crowd's noise. On other crowds they infer it.
        jobs: Processes. None follows `joblib.parallel_config`, such as a Dask backend. Only times differ.
        per_trial: Return a row for each inquiry, with its path of confidence, in place of the summary.
        options: For every `Inquiry`. The default `budget` pays for every question 30 times.

    Returns:
        A row a planner. `accuracy` is how often the leader at the end is right, decided or not, and
        `decided_accuracy` how often an answer is. `confidence` is the stated belief in the leader (the
        BiO-HMC paper's HSR). Then come `undecided`, `responses`, `cost`, `workers` and CPU `seconds`.
        Each has a 95% interval, in `<column>_low` and `<column>_high`.

        cb.compare_planners(net, [cb.planners.InformationGain(), cb.planners.Random()], trials=50)
    """
    net = as_network(net)
    shared = {"noise": noise if crowds is None and noise_known else None, **options}
    if shared.get("budget") is None:
        shared["budget"] = ROUNDS * float(Inquiry(net, costs=shared.get("costs")).ledger.prices.sum())
    numbered = list(enumerate(simulated_crowds(net, trials, noise, seed) if crowds is None else crowds))
    entries = _named(every_planner() if planners is None else planners)
    if not numbered or not entries or jobs == 0:
        raise InputError("A comparison needs at least one planner, one crowd and one job.")
    batches = Parallel(n_jobs=jobs)(
        delayed(_run)(net, name, shared | entry, numbered[start : start + BATCH], seed)
        for name, entry in entries.items()
        for start in range(0, len(numbered), BATCH)
    )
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
    """A planner, or the `Inquiry` arguments that stand for one, as arguments."""
    return entry if isinstance(entry, dict) else {"planner": entry}


def _run(
    net: NoisyOR, name: str, options: dict[str, Any], crowds: list[tuple[int, Crowd]], seed: int
) -> list[dict[str, Any]]:
    def inquiry(trial: int, **changes: Any) -> Inquiry:
        # A user's planner may keep state, which must not depend on how trials are shared out.
        planner = copy.deepcopy(options.get("planner"))
        own_seed = int(np.random.SeedSequence([seed, trial]).generate_state(1)[0])
        arguments: dict[str, Any] = {**options, "planner": planner, "seed": own_seed, **changes}
        return Inquiry(net, **arguments)

    crowds[0][1].serve(inquiry(0, costs=None, budget=10))  # compiled kernels load before the clock starts
    rows = []
    for trial, crowd in crowds:
        began = time.thread_time()
        ended = crowd.serve(inquiry(trial))
        seconds = time.thread_time() - began
        supports = np.array(ended.supports)
        truth, leading = _true_group(ended, crowd), supports == supports.max(axis=1, keepdims=True)
        rows.append(
            {
                "planner": name,
                "trial": trial,
                "right": bool(supports[-1].argmax() == truth),
                "confidence": ended.confidence,
                "undecided": ended.answer is None,
                "responses": len(ended.ledger.responses),
                "cost": ended.spent,
                "workers": len({response.worker for response in ended.ledger.responses}),
                "seconds": seconds,
                "right_path": (truth >= 0) * leading[:, truth] / leading.sum(axis=1),  # ties share credit
                "confidence_path": supports.max(axis=1),
            }
        )
    return rows


def _true_group(inquiry: Inquiry, crowd: Crowd) -> int:
    """For a truth that the network lacks, only the hypothesis after the candidates is right."""
    names = list(inquiry.state.hypotheses)
    for truth in (crowd.truth, (crowd.truth,)):  # the second, where hypotheses are sets of causes
        if truth in names:
            return int(inquiry.state.groups[names.index(truth)])
    return len(inquiry.net.candidates) if inquiry.net.unlisted else -1

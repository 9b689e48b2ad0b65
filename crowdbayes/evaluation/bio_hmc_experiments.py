"""The experiments of Pan et al. 2026. Each gives a row an inquiry, as `compare_planners(per_trial=True)`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from crowdbayes import planners
from crowdbayes.datasets.crowds import simulated_crowds
from crowdbayes.datasets.galaxies import galaxy_crowds, galaxy_zoo
from crowdbayes.datasets.keys import random_key
from crowdbayes.errors import InputError
from crowdbayes.evaluation.compare_planners import as_arguments, compare_planners, every_planner
from crowdbayes.models.network.noisy_or import NoisyOR

# The paper's networks are not published: these are seeded random keys, candidates x questions.
SIZES = {
    "4x9": (4, 9),
    "6x12": (6, 12),
    "10x15": (10, 15),
    "20x40": (20, 40),
    "45x60": (45, 60),
    "80x150": (80, 150),
}
GALAXIES = "Galaxy Zoo"
NETWORKS = (*SIZES, GALAXIES)
FIGURE_NETWORKS = ("4x9", "10x15", "45x60", GALAXIES)  # for the paper's Sync1, Sync3, Sync5 and GZ
NOISE, NOISE_RATES, NOISE_NETWORK = 0.2, (0.1, 0.3, 0.4, 0.5), "10x15"
FIGURE_WORKERS = 20
SAMPLERS = ("MC-VOI", "MC-EVA", "MC-EVA+AS", "PMC-Cnts")
METHODS = ("Information gain", "BiO-HMC", "Limited lookahead", *SAMPLERS)

Step = tuple[str, str]
"""An experiment, and the network or noise rate that it runs on."""


def network(name: str) -> NoisyOR:
    return galaxy_zoo() if name == GALAXIES else random_key(*SIZES[name])


@dataclass(frozen=True)
class Experiments:
    """Every method meets the same `trials` crowds, and stops at a confidence of 0.98.

    With `votes` (from `galaxy_votes`), Galaxy Zoo answers are drawn from real galaxies' counts and scored
    against the full vote. Without them it is simulated like the other networks.
    """

    trials: int = 20
    votes: pd.DataFrame | None = None
    seed: int = 0
    jobs: int | None = None

    def steps(self, names: Sequence[str] = NETWORKS) -> dict[Step, Callable[[], pd.DataFrame]]:
        """Every experiment on the named networks, ready to run."""
        if unknown := [name for name in names if name not in NETWORKS]:
            raise InputError(f"There is no network {unknown[0]!r}; choose from {', '.join(NETWORKS)}.")
        steps: dict[Step, Callable[[], pd.DataFrame]] = {}
        for name in names:
            steps["methods", name] = partial(self.methods, name)
            if name in FIGURE_NETWORKS:
                steps["orders", name] = partial(self.orders, name)
        if GALAXIES in names:
            steps["horizons", GALAXIES] = self.horizons
        if NOISE_NETWORK in names:
            steps |= {("noise", f"{rate:.0%}"): partial(self.noise, rate) for rate in NOISE_RATES}
        return steps

    def methods(self, name: str) -> pd.DataFrame:
        """Table 1 and Figure 3: each method, with at most 30 workers' worth of responses."""
        return self._run(name, _methods(), NOISE, told=True, workers=30)

    def horizons(self) -> pd.DataFrame:
        """Table 1's longer horizons on Galaxy Zoo."""
        every = every_planner()
        longer = {f"{name} ({n})": replace(every[name], horizon=n) for name in SAMPLERS for n in (100, 200)}
        return self._run(GALAXIES, longer, NOISE, told=True, workers=30)

    def noise(self, rate: float) -> pd.DataFrame:
        """Figure 4: the 10 x 15 network at another noise rate, which no method is told."""
        return self._run(NOISE_NETWORK, _methods(), rate, told=False, workers=FIGURE_WORKERS)

    def orders(self, name: str) -> pd.DataFrame:
        """Figure 5: orders of questions, all on the paper's gradient belief."""
        orders = {name: every_planner()[name] for name in ("Value ranker", "Natural", "Random", "Greedy")}
        entries = {name: {"planner": order, "belief": "gradient"} for name, order in orders.items()}
        return self._run(name, entries, NOISE, told=False, workers=FIGURE_WORKERS)

    def _run(
        self, name: str, entries: Mapping[str, Any], noise: float, told: bool, workers: int
    ) -> pd.DataFrame:
        net = network(name)
        if name == GALAXIES and self.votes is not None:
            sample = self.votes.sample(min(self.trials, len(self.votes)), random_state=self.seed)
            crowds, told = galaxy_crowds(sample, seed=self.seed), False
        else:
            crowds = simulated_crowds(net, self.trials, noise, self.seed)
        given = {"noise": noise if told else None}
        entries = {n: given | as_arguments(e) for n, e in entries.items()}
        budget = workers * len(net.questions)
        return compare_planners(
            net, entries, crowds, seed=self.seed, jobs=self.jobs, per_trial=True, budget=budget
        )


def _methods() -> dict[str, planners.Planner]:
    return {name: planner for name, planner in every_planner().items() if name in METHODS}

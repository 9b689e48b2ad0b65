"""The posterior mode, by preconditioned L-BFGS."""

from dataclasses import dataclass, replace
from functools import partial

import torch

from crowdbayes.core.composite import Composite
from crowdbayes.core.isolation import isolated
from crowdbayes.core.results.posterior import Diagnostics, Posterior
from crowdbayes.inference.density import Density
from crowdbayes.inference.laplace_approximation import laplace
from crowdbayes.inference.optimize.mode import Mode, Progress, find_mode
from crowdbayes.inference.optimize.restarts import best_orientation, rival_start
from crowdbayes.inference.posterior import FittedPosterior


@dataclass(frozen=True)
class MAP:
    """The mode, with learned scales chosen by marginal likelihood. Intervals come from a quick Laplace fit.

    `tolerance` is in posterior standard deviations. `restarts` adds that many searches from scattered
    starts, run on `n_jobs` joblib workers, and keeps the best of all.
    """

    tolerance: float = 0.01
    max_steps: int = 1000
    restarts: int = 0
    n_jobs: int = 1

    def run(self, model: Composite, progress: Progress) -> Posterior:
        mode = self.mode(model, progress, jacobian=False)
        small = len(mode.z) <= 150
        votes = sum(len(task.table) for task in model.tasks.values())
        affordable = min(30, 2_000_000 // votes, 1000 // len(model.tasks))
        rank = len(mode.z) if small and votes < 50_000 else affordable
        spread = partial(laplace, mode.density, mode.z, rank, probes=4)
        diagnostics = Diagnostics("MAP", mode.converged, len(mode.losses), mode.loss, mode.losses)
        return FittedPosterior(
            mode, diagnostics, spread, n_draws=400 if len(mode.z) < 100_000 else 100, at_mode=True
        )

    def mode(self, model: Composite, progress: Progress, jacobian: bool = True) -> Mode:
        """The best mode found, which is also where the other engines start."""
        modes = [self._search(model, progress, jacobian, scatter=0.0)]
        if self.restarts:
            from joblib import Parallel, delayed

            seeds = torch.randint(2**31, (self.restarts,)).tolist()
            device = str(torch.get_default_device())
            again = delayed(self._restart)
            modes += Parallel(self.n_jobs)(again(model, jacobian, seed, device) for seed in seeds)
        return min(modes, key=lambda mode: mode.loss)

    def _restart(self, model: Composite, jacobian: bool, seed: int, device: str) -> Mode:
        with isolated(seed, device):
            return self._search(model, lambda _: None, jacobian, scatter=0.5)

    def _search(self, model: Composite, progress: Progress, jacobian: bool, scatter: float) -> Mode:
        density, start = Density.of(model)
        if scatter:
            start = start + scatter * torch.randn_like(start) * density.prior_precision.clamp(min=1).rsqrt()
        search = partial(find_mode, tolerance=self.tolerance, max_steps=self.max_steps, progress=progress)
        density = replace(density, jacobian=jacobian)
        modes = [search(density, z) for z in (start, rival_start(density, start)) if z is not None]
        mode = min(modes, key=lambda mode: mode.loss)
        return best_orientation(mode, search) if len(model.worker_index.tasks) > 1 else mode

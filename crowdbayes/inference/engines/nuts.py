"""The No-U-Turn sampler, for small models and as the reference for the other engines."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from pyro.ops.stats import effective_sample_size, split_gelman_rubin
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.core.results.posterior import Diagnostics, Posterior
from crowdbayes.errors import InputError
from crowdbayes.inference.engines.map import MAP
from crowdbayes.inference.laplace_approximation import Gaussian, enough_rank, laplace
from crowdbayes.inference.optimize.mode import Progress
from crowdbayes.inference.posterior import FittedPosterior
from crowdbayes.inference.sampling.chains import Chains

MOST_LATENTS = 20_000
ROUND_DRAWS, MOST_DRAWS = 250, 2000
#: No further round begins once the draws hold this many numbers.
MOST_NUMBERS = 80_000_000
#: Split R-hat: that at which sampling stops, and that past which it has failed.
MIXED, UNMIXED = 1.008, 1.05


@dataclass(frozen=True)
class NUTS:
    """The No-U-Turn sampler, in coordinates that a Laplace fit has decorrelated.

    The chains start around the mode, share each run of the program, and tune their step size together.
    `draws` and `warmup` are for each chain. By default it draws 250 at a time until every split R-hat is
    under 1.01, up to 2,000. It has converged when they are under 1.05 and at most 1% of the draws diverged.
    """

    draws: int | None = None
    warmup: int = 80
    chains: int = 8
    max_tree_depth: int = 8

    def run(self, model: Composite, progress: Progress) -> Posterior:
        if (self.draws is not None and self.draws < 4) or min(self.chains, self.max_tree_depth) < 1:
            raise InputError("NUTS needs at least one chain of four draws, and a tree depth of 1 or more")
        mode = MAP(tolerance=0.03).mode(model, progress)
        if len(mode.z) > MOST_LATENTS:
            raise InputError(
                f"NUTS takes up to {MOST_LATENTS:,} latent numbers, not {len(mode.z):,}: use 'svi'"
            )
        base = laplace(mode.density, mode.z, rank=enough_rank(mode.z, 400)).for_sampling()
        if not len(mode.z):
            return FittedPosterior(
                mode, Diagnostics("NUTS", True, 0, mode.loss, mode.losses), lambda: base, 2
            )
        random = np.random.default_rng(torch.initial_seed())
        first = 0.5 * random.standard_normal((self.chains, len(mode.z)))
        chains = Chains(partial(_potentials, base), first, self.max_tree_depth, random)
        progress("warming up")
        chains.warm_up(max(self.warmup, 0))
        points = self._sample(chains, base, progress)
        total = points.shape[0] * points.shape[1]
        details = {
            "r_hat": _r_hat(points),
            "effective_draws": min(effective_sample_size(x).min().item() for x in points.split(200, -1)),
            "divergences": float(chains.divergences),
            "leapfrogs": chains.leapfrogs / total,
        }
        converged = details["r_hat"] < UNMIXED and details["divergences"] <= 0.01 * total
        diagnostics = Diagnostics("NUTS", converged, total, mode.loss, mode.losses, details)
        return FittedPosterior(mode, diagnostics, lambda: (base.density, points), total)

    def _sample(self, chains: Chains, base: Gaussian, progress: Progress) -> Tensor:
        points, most = torch.empty(self.chains, 0, len(base.centre)), self.draws or MOST_DRAWS
        while (done := points.shape[1]) < most:
            if done and not self.draws and (_r_hat(points) < MIXED or points.numel() >= MOST_NUMBERS):
                break
            progress(f"draw {done + 1} of each chain")
            noise = torch.as_tensor(chains.sample(min(ROUND_DRAWS, most - done)))
            points = torch.cat([points, base.point(noise)], 1)
        return points


def _potentials(base: Gaussian, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    potentials, gradients = base.density.potentials(base.centre + base.stretched(torch.as_tensor(noise)))
    return potentials.cpu().numpy(), base.stretched(gradients).cpu().numpy()


def _r_hat(points: Tensor) -> float:
    return float(split_gelman_rubin(points).max())

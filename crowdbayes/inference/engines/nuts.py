"""The No-U-Turn sampler, for small models and as the reference for the other engines."""

from dataclasses import dataclass

import torch
from pyro import infer
from pyro.ops.stats import effective_sample_size, split_gelman_rubin
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.core.results.posterior import Diagnostics, Posterior
from crowdbayes.errors import InputError
from crowdbayes.inference.engines.map import MAP
from crowdbayes.inference.laplace_approximation import Gaussian, laplace
from crowdbayes.inference.optimize.mode import Progress
from crowdbayes.inference.posterior import FittedPosterior

MOST_LATENTS = 20_000


@dataclass(frozen=True)
class NUTS:
    """Pyro's NUTS, in coordinates that a Laplace fit has decorrelated. The chains start around the mode.

    It has converged when every split R-hat is under 1.1 and at most 1% of the steps diverged.
    """

    draws: int = 400
    warmup: int = 200
    chains: int = 2
    max_tree_depth: int = 8

    def run(self, model: Composite, progress: Progress) -> Posterior:
        if self.draws < 4 or self.chains < 1:
            raise InputError("NUTS needs at least one chain of four draws")
        start = MAP(tolerance=0.03)
        mode = start.mode(model, progress)
        if len(mode.z) > MOST_LATENTS:
            raise InputError(
                f"NUTS takes up to {MOST_LATENTS:,} latent numbers, not {len(mode.z):,}: use 'svi'"
            )
        base = laplace(mode.density, mode.z, rank=400).for_sampling()
        if not len(mode.z):
            return FittedPosterior(
                mode, Diagnostics("NUTS", True, 0, mode.loss, mode.losses), lambda: base, 2
            )
        runs = [self._chain(base, chain, progress) for chain in range(self.chains)]
        points = base.point(torch.stack([noise for noise, _ in runs]))
        details = {
            "r_hat": split_gelman_rubin(points).max().item(),
            "effective_draws": effective_sample_size(points).min().item(),
            "divergences": float(sum(divergences for _, divergences in runs)),
        }
        total = self.chains * self.draws
        converged = details["r_hat"] < 1.1 and details["divergences"] <= 0.01 * total
        diagnostics = Diagnostics("NUTS", converged, total, mode.loss, mode.losses, details)
        return FittedPosterior(mode, diagnostics, lambda: (base.density, points), total)

    def _chain(self, base: Gaussian, chain: int, progress: Progress) -> tuple[Tensor, int]:
        def potential(point: dict[str, Tensor]) -> Tensor:
            z = base.point(point["noise"])
            return torch.stack([base.density.potential(z, k) for k in range(len(base.density.batches))]).sum()

        def report(kernel: object, samples: object, stage: str, step: int) -> None:
            progress(f"chain {chain + 1}, {stage.lower()} {step + 1}")

        kernel = infer.NUTS(
            potential_fn=potential,
            step_size=0.3,
            adapt_mass_matrix=self.warmup >= 150,  # fewer draws estimate it worse than Laplace did
            max_tree_depth=self.max_tree_depth,
        )
        first = {"noise": 0.5 * torch.randn_like(base.centre)}
        sampler = infer.MCMC(kernel, self.draws, self.warmup, first, hook_fn=report, disable_progbar=True)
        sampler.run()
        return sampler.get_samples()["noise"], len(sampler._diagnostics[0]["divergences"])

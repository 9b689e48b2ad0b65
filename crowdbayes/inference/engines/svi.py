"""Stochastic variational inference."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.core.results.posterior import Diagnostics, Posterior
from crowdbayes.inference.density import Density
from crowdbayes.inference.engines.map import MAP
from crowdbayes.inference.laplace_approximation import Gaussian, enough_rank, laplace
from crowdbayes.inference.optimize.mode import Progress
from crowdbayes.inference.posterior import FittedPosterior

#: Steps, when each sees all the votes and when it sees a noisier minibatch.
WINDOW, MINIBATCH_WINDOW = 25, 50
HALVINGS = 3
#: As many of these as one run of the program takes.
PARTICLES = 8


@dataclass(frozen=True)
class SVI:
    """Maximises the ELBO of a normal guide by Adam.

    The guide takes its correlations from a Laplace fit of `rank` directions, by default all of up to 200
    or else 100, and learns every mean and scale. The step size is halved whenever a window of steps gains
    less than its own noise; the third halving is convergence. With `batch_size`, a step sees about that
    many votes of the largest task, the start is a few rough passes instead of the mode, and `rank` is at
    most 20.
    """

    batch_size: int | None = None
    learning_rate: float = 0.1
    max_steps: int = 10_000
    rank: int | None = None
    draws: int = 400

    def run(self, model: Composite, progress: Progress) -> Posterior:
        start = MAP(max_steps=20) if self.batch_size else MAP(tolerance=0.03)
        mode = start.mode(model, progress)
        rank = enough_rank(mode.z, 200) if self.rank is None else self.rank
        rank = min(rank, 20) if self.batch_size else rank  # each direction costs a full pass
        base = laplace(mode.density, mode.z, rank // len(mode.density.batches), probes=4).for_sampling()
        density = base.density.in_minibatches(self.batch_size) if self.batch_size else base.density
        passes = len(density.batches)
        guide = torch.zeros(2, len(mode.z))  # the shift and log scale of the noise
        adam = _Adam(guide)

        losses: list[float] = []
        window = WINDOW if passes == 1 else passes * -(-MINIBATCH_WINDOW // passes)
        halvings, last = 0 if len(mode.z) else HALVINGS, None
        average = guide
        while halvings < HALVINGS and len(losses) < self.max_steps:
            average = torch.zeros_like(guide)
            for batch in torch.cat([torch.randperm(passes) for _ in range(window // passes)]).tolist():
                loss, gradient = _negative_elbo(density, base, guide, batch)
                adam.step(gradient, self.learning_rate / 2**halvings)
                losses.append(loss)
                average.add_(guide, alpha=1 / window)
            recent = np.array(losses[-window:]).reshape(-1, passes).mean(1)
            if last is not None and last.mean() - recent.mean() <= np.std(last - recent) / len(recent) ** 0.5:
                halvings += 1
            last = recent
            progress(f"step {len(losses)}, ELBO {-recent.mean():,.1f}")

        fitted = Gaussian(base.density, base.point(average[0]), base.axes, base.widths, average[1].exp())
        final = float(np.mean(losses[-window:] or [mode.loss]))
        diagnostics = Diagnostics("SVI", halvings >= HALVINGS, len(losses), final, losses)
        return FittedPosterior(mode, diagnostics, lambda: fitted, 2 * max(self.draws // 2, 1))


class _Adam:
    """Written out because torch.optim imports torch's compiler, which takes longer than most fits."""

    #: The curvature is near 1 here, so a small gradient means a small error. Plain Adam would blow it up.
    SOFTENING = 0.25

    def __init__(self, guide: Tensor) -> None:
        self.guide = guide
        self.mean, self.square = torch.zeros(2, *guide.shape)
        self.steps = 0

    def step(self, gradient: Tensor, rate: float) -> None:
        if torch.isfinite(gradient.sum()):
            self.steps += 1
            mean = self.mean.lerp_(gradient, 0.1) / (1 - 0.9**self.steps)
            square = self.square.lerp_(gradient**2, 0.01) / (1 - 0.99**self.steps)
            self.guide -= rate * mean / (square + self.SOFTENING).sqrt()


def _negative_elbo(density: Density, base: Gaussian, guide: Tensor, batch: int) -> tuple[float, Tensor]:
    """An estimate, up to a constant, and its gradient, which has no noise where the guide is exact."""
    shift, log_scale = guide
    scale = log_scale.exp()
    noise = torch.randn(min(density.points_a_run, PARTICLES), len(shift), dtype=torch.float32).to(shift)
    potentials, gradients = density.potentials(base.point(torch.addcmul(shift, scale, noise)), batch)
    passes = len(density.batches)
    slopes = passes * base.stretched(gradients) - noise / scale
    loss = passes * potentials.mean() - noise.square().sum() / (2 * len(noise)) - log_scale.sum()
    return loss.item(), torch.stack([slopes.mean(0), (slopes * noise).mean(0) * scale])

"""Finding the posterior mode."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from crowdbayes.errors import InputError
from crowdbayes.inference.density import Density
from crowdbayes.inference.optimize.averaging import averaged_sites, needs_crossing, scaled_tasks
from crowdbayes.inference.optimize.curvature import rescaled, rewhitened, with_ridges
from crowdbayes.inference.optimize.lbfgs import Memory, Objective, minimise

Progress = Callable[[str], None]

FIRST_STEPS = 6
ROUND_STEPS = 25
MOST_ROUNDS = 12
PROBES = 4
#: Among more entries than this, some one is always on its way to a mode next door.
LARGE_SITE = 10_000


@dataclass(frozen=True)
class Mode:
    density: Density
    z: Tensor
    losses: list[float]
    converged: bool

    @property
    def loss(self) -> float:
        return self.losses[-1]


def find_mode(density: Density, z: Tensor, tolerance: float, max_steps: int, progress: Progress) -> Mode:
    """Descend in rounds, between which the coordinates are fitted to the curvature at the point reached.

    `tolerance` bounds the gradient in those coordinates, so it is in posterior standard deviations.
    """
    averaged = averaged_sites(density)
    if "ability" not in averaged:
        density = with_ridges(density, z)
    hyper, slack = torch.zeros(len(z), dtype=torch.bool), torch.empty(len(z))
    for site in density.latents:
        hyper[site.span] = site.hyper
        slack[site.span] = 10 * math.sqrt(max(math.prod(site.shape) / LARGE_SITE, 1))
    losses: list[float] = []

    def descend(tolerance: float, steps: int, held: Tensor | None = None) -> tuple[Tensor, float]:
        evaluate = density.potential_and_gradient if held is None else partial(_holding, density, held)
        objective = Objective(evaluate, slack, reach=density.prior_curvature().rsqrt())
        descent = minimise(objective, z, tolerance, min(steps, max_steps - len(losses)), memory)
        if not math.isfinite(descent.losses[0]):
            raise InputError("the model gives the votes no finite probability at its starting values")
        losses.extend(descent.losses[bool(losses) and len(descent.losses) > 1 :])
        progress(f"step {len(losses)}, loss {losses[-1]:,.1f}")
        return descent.z, descent.gradient

    # The start's evidence would mislead on abilities, which begin all alike.
    if not any(site.task is None for site in density.latents):
        density, z = rewhitened(density, z, 1)
    density, z = rescaled(density, z, 1, [site for site in density.unwhitened if not site.hyper])
    memory = Memory()
    # Until there is evidence to go by, a learned scale would collapse.
    z, gradient = descend(max(tolerance, 0.1), FIRST_STEPS, hyper | _sliding(density))

    density.tapes.close()
    density = replace(density, averaged=averaged, crossed=needs_crossing(density))
    settled = False
    for turn in range(MOST_ROUNDS):
        density, z = rewhitened(density, z, PROBES, memory=max(turn - 2, 0) / (turn + 1))
        if turn == 0:
            memory = Memory()
            density, z = rescaled(density, z, 2, density.unwhitened)
        before = z
        z, gradient = descend(max(tolerance, 0.05), ROUND_STEPS)
        drift = (z - before)[hyper].abs()
        settled = bool(((drift < 0.5) | (drift * density.unit[hyper] < 0.05)).all())
        if settled or len(losses) >= max_steps:
            break
    while gradient > tolerance and len(losses) < max_steps:
        taken = len(losses)
        z, gradient = descend(tolerance, 4 * ROUND_STEPS)
        if len(losses) - taken < 4 * ROUND_STEPS:
            break
        density, z = rescaled(density, z, 2 * PROBES, density.latents)
        memory = Memory()
    density.tapes.close()
    return Mode(density, z, losses, settled and gradient <= tolerance)


def _sliding(density: Density) -> Tensor:
    """The abilities that multiply another site.

    Those of a task with only levels stay free, or its other worker effects would take over their part.
    """
    sliding = torch.zeros_like(density.unit, dtype=torch.bool)
    for task in scaled_tasks(density):
        for site in density.latents:
            if site.task is None:
                sliding[site.span][
                    density.model.worker_index.spans[task] if site.name == "ability" else slice(None)
                ] = True
    return sliding


def _holding(density: Density, held: Tensor, z: Tensor) -> tuple[float, Tensor]:
    loss, gradient = density.potential_and_gradient(z)
    return loss, gradient.masked_fill(held, 0.0)

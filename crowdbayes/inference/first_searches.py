"""The searches that come before the engine's, for programs with discrete sites or parameters."""

from dataclasses import replace

import torch
from torch.distributions import transform_to

from crowdbayes.core.composite import Composite
from crowdbayes.core.idioms.adapted import Adapted
from crowdbayes.inference.engines.map import MAP
from crowdbayes.inference.optimize.curvature import rescaled, rewhitened
from crowdbayes.inference.optimize.lbfgs import Memory, Objective, minimise
from crowdbayes.inference.optimize.mode import PROBES, Mode, Progress

MOST_ROUNDS, ROUND_STEPS, TOLERANCE = 50, 100, 0.01


def settle(model: Composite, stand_ins: dict[str, Adapted], progress: Progress) -> Mode | None:
    """Decides which state of a true answer is which, then fits the parameters and holds them there.

    Gives the parameters' search, if there are any.
    """

    def search(steps: int) -> Mode:
        return MAP(max_steps=steps).mode(model, progress, jacobian=False)

    def keep(mode: Mode) -> None:
        values = mode.density.values(mode.z)
        for name, task in stand_ins.items():
            task.reached = {x.local_name: values[x.name] for x in mode.density.latents if x.task == name}

    if any(task.truth for task in stand_ins.values()):
        for task in stand_ins.values():
            task.tilted = True
        keep(search(15))
        for task in stand_ins.values():
            task.tilted = False
    if not any(task.survey.parameters.keys() - task.fixed for task in stand_ins.values()):
        return None
    # A full search would take a noise scale to the joint mode, which may be 0, and is slow to leave.
    first = search(1)
    normal = tuple(site.name for site in first.density.latents if site.normal)
    keep(mode := _marginal(first, normal, progress) if normal else search(MAP.max_steps))
    for task in stand_ins.values():
        declared = task.survey.parameters.items()
        task.fixed |= {
            x: transform_to(own.constraint)(task.reached[x]) for x, own in declared if x in task.reached
        }
    return mode


def _marginal(first: Mode, normal: tuple[str, ...], progress: Progress) -> Mode:
    """Variational EM, which averages over the normal sites where a joint mode would understate the noise.

    Each round measures how well those sites are known, then descends with them that far to either side.
    """
    density, z, losses = replace(first.density, averaged=normal, ridges=()), first.z, list(first.losses)
    before, settled = None, False
    for _ in range(MOST_ROUNDS):
        density, z = rewhitened(density, z, PROBES)
        known = torch.cat([density.evidence[name].curvature.flatten() for name in normal])
        density, z = rescaled(density, z, 2, density.unwhitened)
        slack, reach = torch.full_like(z, 10), density.prior_curvature().rsqrt()
        objective = Objective(density.potential_and_gradient, slack, reach)
        z, steps, gradient = minimise(objective, z, TOLERANCE, ROUND_STEPS, Memory())
        losses += steps[1:]
        progress(f"parameters: step {len(losses)}, loss {losses[-1]:,.1f}")
        steady = before is not None and (known - before).abs().sum() <= TOLERANCE / 2 * known.sum()
        before, settled = known, bool(steady) and gradient <= TOLERANCE
        if settled or len(losses) >= MAP.max_steps:
            break
    density.tapes.close()
    return Mode(density, z, losses, settled)

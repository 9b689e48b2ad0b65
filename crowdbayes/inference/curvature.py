"""The diagonal of the Hessian, estimated from a few Hessian-vector products, and the coordinates it gives."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from crowdbayes.inference.density import Density
from crowdbayes.inference.ridges import ridge_of
from crowdbayes.inference.run import Run
from crowdbayes.inference.sites import Site
from crowdbayes.inference.whitening import Evidence


def with_ridges(density: Density, z: Tensor) -> Density:
    """The density with the ridges of its tasks, where a learned scale would let the mode slide along them."""
    if not any(site.hyper for site in density.latents) or "ability" not in density.sites:
        return density
    uneven = 0.1 * torch.arange(len(z), dtype=z.dtype).cos()  # off any point where the slopes vanish
    first, *rest = density.batches
    run = replace(density, batches=[first.at_face_value(), *rest]).run((z + uneven).requires_grad_(), 0)
    ridges = []
    for task, seats in density.model.roster.seats.items():
        votes = [
            name
            for name, site in run.messages.items()
            if site["is_observed"] and site["infer"]["task"] == task
        ]
        latents = {site.name: run.values[site.name] for site in density.latents if site.task == task}
        ridges.append(
            ridge_of(sum(map(run.log_prob, votes), torch.zeros(())), run.values["ability"], seats, latents)
        )
    # A batch sees only its part of a site of the tasks, which is enough for a mean but not for weights.
    cut = {site.name for site in density.latents if site.task_axis is not None}
    return replace(density, ridges=tuple(r for r in ridges if r and r.partner not in cut))


def rewhitened(density: Density, z: Tensor, probes: int, memory: float = 0.0) -> tuple[Density, Tensor]:
    """Coordinates in which each pooled site is whitened, and each ridge measured, by the evidence at z.

    `memory` is the weight left on the old curvature, which stops rounds from swinging to and fro.
    """
    on_ridges = {name for ridge in density.ridges for name in ("ability", ridge.partner) if name}
    sites = [site for site in density.latents if site.pooled or (site.normal and site.name in on_ridges)]
    if not sites:
        return density, z
    evidence = {site.name: Evidence(torch.zeros(site.shape), torch.zeros(site.shape)) for site in sites}
    wanted = on_ridges | {site.name for site in density.latents}

    def measure(run: Run) -> dict[str, Tensor]:
        inputs = [run.values[site.name] for site in sites]
        slopes = torch.autograd.grad(run.log_density(), inputs, create_graph=True, materialize_grads=True)
        for site, slope in zip(sites, slopes, strict=True):
            site.part(evidence[site.name].slope, run.batch).add_(slope.detach())
        for site, diagonal in _diagonals(sites, slopes, inputs, probes):
            site.part(evidence[site.name].curvature, run.batch).sub_(diagonal)
        return {name: run.values[name].detach() for name in wanted}

    values = density.joined(replace(density, ridges=()).each_run(z.detach().requires_grad_(), measure))
    unit = density.unit.clone()
    for site in sites:
        curvature, slope = evidence[site.name]
        curvature.clamp_(min=0)
        if memory:
            curvature.lerp_(density.evidence[site.name].curvature, memory)
        slope += curvature * values[site.name]
        unit[site.span] = 1.0
    ridges = tuple(ridge.measured(values, evidence) for ridge in density.ridges)
    density = replace(density, evidence=evidence, unit=unit, ridges=ridges)
    return density, density.locate(values)


def rescaled(density: Density, z: Tensor, probes: int, sites: Sequence[Site]) -> tuple[Density, Tensor]:
    """Coordinates in which the potential has a curvature near 1 along each coordinate of these sites."""
    curvatures = {site.name: torch.zeros(site.shape) for site in sites}

    def measure(run: Run) -> None:
        inputs = [run.free[site.name] for site in sites]
        slopes = torch.autograd.grad(run.log_density(), inputs, create_graph=True)
        for site, diagonal in _diagonals(sites, slopes, inputs, probes):
            site.part(curvatures[site.name], run.batch).sub_(diagonal)

    if sites:
        list(density.each_run(z.detach().requires_grad_(), measure))
    unit = density.unit.clone()
    for site in sites:
        measured = curvatures[site.name].flatten().abs()
        # The estimate is noisy and a prior may be flat, so none may seem far softer than the rest.
        floor = torch.maximum(density.prior_precision[site.span], 1e-3 * measured.mean() + 1e-12)
        unit[site.span] = torch.maximum(measured, floor).rsqrt()
    return replace(density, unit=unit), z * density.unit / unit


def _diagonals(
    sites: Sequence[Site], slopes: Sequence[Tensor], inputs: Sequence[Tensor], probes: int
) -> Iterator[tuple[Site, Tensor]]:
    """For each site, the derivative of each entry of its slope by the same entry of its input."""
    # Sites of one name in different tasks hardly interact, so one probe serves them all.
    alike = defaultdict(list)
    for site, slope, value in zip(sites, slopes, inputs, strict=True):
        alike[site.local_name].append((site, slope, value))
    for group in alike.values():
        slope = torch.cat([slope.flatten() for _, slope, _ in group])
        values = [value for _, _, value in group]
        diagonal = _probed(partial(_product, slope, values), len(slope), probes)
        for (site, _, value), piece in zip(group, diagonal.split([v.numel() for v in values]), strict=True):
            yield site, piece.view_as(value)


def _product(slope: Tensor, inputs: list[Tensor], probe: Tensor) -> Tensor:
    if not slope.requires_grad:
        return torch.zeros_like(slope)
    pieces = torch.autograd.grad(slope.dot(probe), inputs, retain_graph=True, materialize_grads=True)
    return torch.cat([piece.flatten() for piece in pieces])


def _probed(product: Callable[[Tensor], Tensor], size: int, probes: int) -> Tensor:
    """Hutchinson's estimate, with signed Walsh probes: exact between neighbours less than `probes` apart.

    The signs have a seed of their own, so that a fit depends on the user's seed only through its start.
    """
    generator = torch.Generator().manual_seed(size)
    signs = (torch.randint(2, (size,), generator=generator, device="cpu") * 2.0 - 1).to(
        torch.get_default_device()
    )
    position = torch.arange(size)
    estimates: list[Tensor] = []
    for row in range(min(probes, 1 << (size - 1).bit_length())):
        probe = signs
        for bit in range(row.bit_length()):
            if row >> bit & 1:
                probe = probe * (1 - 2 * (position >> bit & 1))
        estimates.append(probe * product(probe))
        if row == 1 and torch.allclose(estimates[0], estimates[1], rtol=1e-6, atol=1e-9):
            break  # the block is diagonal
    return torch.stack(estimates).mean(0)

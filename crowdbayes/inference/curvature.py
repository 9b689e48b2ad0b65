"""The diagonal of the Hessian, estimated from a few Hessian-vector products, and the coordinates it gives."""

from collections import defaultdict
from collections.abc import Callable, Iterable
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
    on_ridges = {name for ridge in density.ridges for name in ("ability", ridge.partner)}
    sites = [site for site in density.latents if site.pooled or (site.normal and site.name in on_ridges)]
    if not sites:
        return density, z
    evidence = {site.name: Evidence(torch.zeros(site.shape), torch.zeros(site.shape)) for site in sites}
    for batch in range(len(density.batches)):
        run = replace(density, ridges=()).run(z.detach().requires_grad_(), batch)
        slopes = _slopes_of_likelihood(run, sites)
        for group in _alike(sites):
            inputs = [run.values[site.name] for site in group]
            diagonals = _diagonal([slopes[site.name] for site in group], inputs, probes)
            for site, diagonal in zip(group, diagonals, strict=True):
                curvature, slope = (site.part(whole, run.tasks_of(site)) for whole in evidence[site.name])
                curvature -= diagonal
                slope += slopes[site.name].detach()
    values = density.values(z)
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


def rescaled(density: Density, z: Tensor, probes: int, sites: Iterable[Site]) -> tuple[Density, Tensor]:
    """Coordinates in which the potential has a curvature near 1 along each coordinate of these sites."""
    groups = _alike(sites)
    curvature = torch.zeros_like(z)
    for batch in range(len(density.batches) if groups else 0):
        point = z.detach().requires_grad_()
        (gradient,) = torch.autograd.grad(density.potential(point, batch), point, create_graph=True)
        for group in groups:
            index = torch.cat([torch.arange(site.span.start, site.span.stop) for site in group])
            product = partial(_restricted_product, gradient, point, index)
            curvature[index] += _probed(product, len(index), probes)
    unit = density.unit.clone()
    for site in (site for group in groups for site in group):
        measured = (curvature[site.span] / density.unit[site.span] ** 2).abs()
        # The estimate is noisy and a prior may be flat, so none may seem far softer than the rest.
        floor = torch.maximum(density.prior_precision[site.span], 1e-3 * measured.mean() + 1e-12)
        unit[site.span] = torch.maximum(measured, floor).rsqrt()
    return replace(density, unit=unit), z * density.unit / unit


def _alike(sites: Iterable[Site]) -> list[list[Site]]:
    """Sites of one name in different tasks hardly interact, so one probe serves them all."""
    groups = defaultdict(list)
    for site in sites:
        groups[site.local_name].append(site)
    return list(groups.values())


def _slopes_of_likelihood(run: Run, sites: list[Site]) -> dict[str, Tensor]:
    """The gradient at each site of all that follows from it, which leaves out its own prior."""
    grad = partial(torch.autograd.grad, create_graph=True)
    values = [run.values[site.name] for site in sites]
    slopes = grad(run.log_density(), values)
    return {
        site.name: slope - grad(run.log_prob(site.name), value)[0]
        for site, value, slope in zip(sites, values, slopes, strict=True)
    }


def _diagonal(slopes: list[Tensor], inputs: list[Tensor], probes: int) -> list[Tensor]:
    slope = torch.cat([piece.flatten() for piece in slopes])

    def product(probe: Tensor) -> Tensor:
        pieces = torch.autograd.grad(slope.dot(probe), inputs, retain_graph=True, materialize_grads=True)
        return torch.cat([piece.flatten() for piece in pieces])

    pieces = _probed(product, len(slope), probes).split([value.numel() for value in inputs])
    return [piece.view_as(value) for piece, value in zip(pieces, inputs, strict=True)]


def _restricted_product(gradient: Tensor, point: Tensor, index: Tensor, probe: Tensor) -> Tensor:
    return torch.autograd.grad(gradient[index].dot(probe), point, retain_graph=True)[0][index]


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

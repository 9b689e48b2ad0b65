"""The diagonal of the Hessian, estimated from a few Hessian-vector products, and the coordinates it gives."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

import torch
from torch import Tensor

from crowdbayes.inference.density import Density, Run
from crowdbayes.inference.sites import Site
from crowdbayes.inference.whitening import Evidence


def rewhitened(density: Density, z: Tensor, probes: int) -> tuple[Density, Tensor]:
    """Coordinates in which each pooled site is whitened by the votes' evidence at z."""
    pooled = [site for site in density.latents if site.pooled]
    if not pooled:
        return density, z
    evidence = {site.name: Evidence(torch.zeros(site.shape), torch.zeros(site.shape)) for site in pooled}
    for batch in range(len(density.batches)):
        run = density.run(z.detach().requires_grad_(), batch)
        slopes = _slopes_of_likelihood(run, pooled)
        for group in _alike(pooled):
            inputs = [run.values[site.name] for site in group]
            diagonals = _diagonal([slopes[site.name] for site in group], inputs, probes)
            for site, diagonal in zip(group, diagonals, strict=True):
                curvature, slope = (site.part(whole, run.tasks_of(site)) for whole in evidence[site.name])
                curvature -= diagonal
                slope += slopes[site.name].detach()
    values = density.values(z)
    unit = density.unit.clone()
    for site in pooled:
        curvature, slope = evidence[site.name]
        slope += curvature.clamp_(min=0) * values[site.name]
        unit[site.span] = 1.0
    return density.moved(z, evidence=evidence, unit=unit)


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
        # The estimate is noisy and a prior may be flat, so no coordinate may seem far softer than its fellows.
        floor = torch.maximum(density.prior_precision[site.span], 1e-3 * measured.mean() + 1e-12)
        unit[site.span] = torch.maximum(measured, floor).rsqrt()
    return density.moved(z, unit=unit)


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
        pieces = torch.autograd.grad(slope, inputs, probe, retain_graph=True, materialize_grads=True)
        return torch.cat([piece.flatten() for piece in pieces])

    pieces = _probed(product, len(slope), probes).split([value.numel() for value in inputs])
    return [piece.view_as(value) for piece, value in zip(pieces, inputs, strict=True)]


def _restricted_product(gradient: Tensor, point: Tensor, index: Tensor, probe: Tensor) -> Tensor:
    direction = torch.zeros_like(point).index_copy(0, index, probe)
    return torch.autograd.grad(gradient, point, direction, retain_graph=True)[0][index]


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
        if row == 1 and torch.allclose(*estimates, rtol=1e-6, atol=1e-9):
            break  # the block is diagonal
    return torch.stack(estimates).mean(0)

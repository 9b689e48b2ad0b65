"""The diagonal of the Hessian, estimated from a few Hessian-vector products, and the coordinates it gives."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from crowdbayes.core.sites import Site
from crowdbayes.inference.density import Density
from crowdbayes.inference.run import Run
from crowdbayes.inference.scale_symmetry import ridge_of
from crowdbayes.inference.whitening import LocalLikelihood

#: Where no site is larger, the probes' noise has nothing to cancel over, and exact curvature costs little.
EXACT_SITE = 16


def with_ridges(density: Density, z: Tensor) -> Density:
    """The density with the ridges of its tasks, where a learned scale would let the mode slide along them."""
    if not any(site.name == "ability" and site.pooled for site in density.latents):
        return density
    uneven = 0.1 * density.place.to(z).cos()  # off any point where the slopes vanish
    run = density.run((z + uneven).requires_grad_(), 0)
    ridges = []
    for task, entries in density.model.worker_index.spans.items():
        # Ability may reach the votes through a pooled site, as it does through a confusion matrix.
        pooled = {site.name for site in density.latents if site.pooled}
        terms = [
            name
            for name, site in run.messages.items()
            if (site["is_observed"] or name in pooled) and site["infer"]["task"] == task
        ]
        latents = {site.name: run.values[site.name] for site in density.latents if site.task == task}
        ridges.append(
            ridge_of(sum(map(run.log_prob, terms), torch.zeros(())), run.values["ability"], entries, latents)
        )
    return replace(density, ridges=tuple(filter(None, ridges)))


def rewhitened(density: Density, z: Tensor, probes: int, memory: float = 0.0) -> tuple[Density, Tensor]:
    """Coordinates in which each pooled or averaged site is whitened by the evidence at z.

    `memory` is the weight left on the old curvature, which stops rounds from swinging to and fro.
    """
    sites = [site for site in density.latents if site.pooled or site.name in density.averaged]
    if not sites:
        return density, z
    if probes > 1 and max(math.prod(site.shape) for site in sites) <= EXACT_SITE:
        probes = EXACT_SITE
    evidence = {
        site.name: LocalLikelihood(torch.zeros(site.shape), torch.zeros(site.shape)) for site in sites
    }
    precision = density.prior_precision.clone()

    def measure(run: Run) -> dict[str, Tensor]:
        inputs = [run.values[site.name] for site in sites]
        found = torch.autograd.grad(run.log_density(), inputs, create_graph=True, materialize_grads=True)
        slopes = dict(zip(evidence, found, strict=True))
        for site in sites:
            site.part(evidence[site.name].slope, run.batch).add_(slopes[site.name].detach())
            variance = run.messages[site.name]["fn"].variance.detach()
            site.part(precision[site.span].view(site.shape), run.batch).copy_(1 / variance)
        for site, diagonal in _diagonals(run, sites, slopes, probes):
            site.part(evidence[site.name].curvature, run.batch).sub_(diagonal)
        return {site.name: run.values[site.name].detach() for site in density.latents}

    values = density.joined(replace(density, ridges=()).each_run(z.detach().requires_grad_(), measure))
    unit = density.unit.clone()
    for site in sites:
        curvature, slope = evidence[site.name]
        curvature.clamp_(min=0)
        if memory:
            curvature.lerp_(density.evidence[site.name].curvature, memory)
        slope += curvature * values[site.name]
        unit[site.span] = 1.0
    ridges = tuple(ridge.measured(values, evidence["ability"].curvature) for ridge in density.ridges)
    density = replace(density, evidence=evidence, prior_precision=precision, unit=unit, ridges=ridges)
    return density, density.locate(values)


def rescaled(density: Density, z: Tensor, probes: int, sites: Sequence[Site]) -> tuple[Density, Tensor]:
    """Coordinates in which the potential has a curvature near 1 along each coordinate of these sites."""
    product = replace(density, averaged=()).hessian_product(z) if sites else None
    curvature, unit = torch.zeros_like(z), density.unit.clone()
    for group in _alike(sites):
        assert product is not None
        own = torch.cat([torch.arange(site.span.start, site.span.stop) for site in group])
        within = partial(_within, product, density.unit, own)
        curvature[own] = _probed(within, density.signs[own], density.place[own], probes)
    for site in sites:
        measured = curvature[site.span].abs()
        # The estimate is noisy and a prior may be flat, so none may seem far softer than the rest.
        floor = torch.maximum(density.prior_precision[site.span], 1e-3 * measured.mean() + 1e-12)
        unit[site.span] = torch.maximum(measured, floor).rsqrt()
    return replace(density, unit=unit), z * density.unit / unit


def _within(product: Callable[[Tensor], Tensor], unit: Tensor, own: Tensor, probe: Tensor) -> Tensor:
    """The product with one block of the Hessian, in the sites' own units."""
    return (product(torch.zeros_like(unit).index_copy_(0, own, probe) / unit) / unit)[own]


def _alike(sites: Sequence[Site]) -> Iterable[list[Site]]:
    """Sites of one name in different tasks hardly interact, so one probe serves them all."""
    groups = defaultdict(list)
    for site in sites:
        groups[site.local_name].append(site)
    return groups.values()


def _diagonals(
    run: Run, sites: Sequence[Site], slopes: Mapping[str, Tensor], probes: int
) -> Iterator[tuple[Site, Tensor]]:
    """For each site, the derivative of each entry of its slope by the same entry of its value."""
    for group in _alike(sites):
        slope = torch.cat([slopes[site.name].flatten() for site in group])
        values = [run.values[site.name] for site in group]
        signs, position = (
            torch.cat([site.part(flat[site.span].view(site.shape), run.batch).flatten() for site in group])
            for flat in (run.density.signs, run.density.place)
        )
        diagonal = _probed(partial(_product, slope, values), signs, position, probes)
        for site, value, piece in zip(
            group, values, diagonal.split([v.numel() for v in values]), strict=True
        ):
            yield site, piece.view_as(value)


def _product(slope: Tensor, inputs: list[Tensor], probe: Tensor) -> Tensor:
    if not slope.requires_grad:
        return torch.zeros_like(slope)
    pieces = torch.autograd.grad(slope.dot(probe), inputs, retain_graph=True, materialize_grads=True)
    return torch.cat([piece.flatten() for piece in pieces])


def _probed(product: Callable[[Tensor], Tensor], signs: Tensor, position: Tensor, probes: int) -> Tensor:
    """Hutchinson's estimate, with signed Walsh probes: exact between positions less than `probes` apart."""
    estimates: list[Tensor] = []
    for row in range(min(probes, 1 << (len(signs) - 1).bit_length())):
        probe = signs
        for bit in range(row.bit_length()):
            if row >> bit & 1:
                probe = probe * (1 - 2 * (position >> bit & 1))
        estimates.append(probe * product(probe))
        if row == 1 and torch.allclose(estimates[0], estimates[1], rtol=1e-3, atol=1e-9):
            break  # the block is diagonal
    return torch.stack(estimates).mean(0)

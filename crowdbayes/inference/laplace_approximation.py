"""The Laplace approximation, without forming the Hessian."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from crowdbayes.inference.density import Density
from crowdbayes.inference.optimize.averaging import is_thin
from crowdbayes.inference.optimize.curvature import rescaled

#: The most numbers that the explored directions may take up.
BASIS_LIMIT = 20_000_000


@dataclass(frozen=True)
class Gaussian:
    """A normal distribution with unit variance, except along the rows of `axes`, where it has `widths`."""

    density: Density
    centre: Tensor
    axes: Tensor
    widths: Tensor
    scale: Tensor | float = 1.0  # of the noise, before the axes act on it

    def for_sampling(self) -> "Gaussian":
        """The same distribution over the model's own density, without the corrections that a mode needs."""
        return replace(self, density=replace(self.density, ridges=(), averaged=()))

    def point(self, noise: Tensor) -> Tensor:
        """The point that standard normal `noise` stands for."""
        return self.centre + self.offset(noise)

    def offset(self, noise: Tensor) -> Tensor:
        return self.stretched(noise * torch.as_tensor(self.scale).to(noise))

    def stretched(self, rows: Tensor) -> Tensor:
        """Along the axes, by their widths. The map is symmetric, so it also carries a gradient back."""
        along = rows.to(self.axes) @ self.axes.T * (self.widths - 1).to(self.axes)
        return rows + (along @ self.axes).to(rows)


def enough_rank(mode: Tensor, exact: int) -> int:
    """Every direction of a model with up to `exact`. Of more, those past the hundredth add little."""
    return len(mode) if len(mode) <= exact else 100


def laplace(density: Density, mode: Tensor, rank: int, probes: int = 16) -> Gaussian:
    """The Hessian's diagonal, corrected along `rank` Lanczos directions; exact at full rank.

    Lanczos finds the softest and stiffest directions first, which the diagonal gets most wrong.
    """
    # Both corrections hold widths fixed, which would stiffen a well-measured site against a change of scale.
    thin = tuple(name for name in density.averaged if is_thin(density.sites[name], density))
    density = replace(density, ridges=(), averaged=thin)
    rank = min(rank, len(mode), BASIS_LIMIT // max(len(mode), 1))
    if rank < len(mode):
        density, mode = rescaled(density, mode, probes, density.unwhitened)
    # Going through the directions is much of the work where they are long, and few digits of them count.
    dtype = torch.float32 if rank < len(mode) else mode.dtype
    basis, images = torch.zeros(2, rank, len(mode), dtype=dtype)
    product = density.hessian_product(mode) if rank else None
    # The softest directions run through the single numbers, such as levels and spreads, that all votes share.
    vector = torch.zeros(len(mode), dtype=dtype)
    for site in density.latents:
        vector[site.span] = float(not site.shape)
    for k in range(rank):
        assert product is not None
        length, vector = vector.norm(), _orthogonal(vector, basis[:k])
        if vector.norm() <= 1e-5 * length:
            vector = _orthogonal(torch.randn(len(mode))[density.place].to(dtype), basis[:k])
        basis[k] = vector / vector.norm()
        vector = images[k].copy_(product(basis[k].to(mode)))
    projected = (basis @ images.T).to(mode)
    curvatures, rotation = torch.linalg.eigh((projected + projected.T) / 2)
    axes = rotation.T.to(dtype) @ basis
    # Along a ridge, such as the rotation of an embedding, the posterior is no wider than the prior.
    floor = (axes**2 @ density.prior_curvature().to(dtype)).to(mode).clamp(min=1e-6) / 2
    return Gaussian(density, mode, axes, torch.maximum(curvatures.abs(), floor).rsqrt())


def _orthogonal(vector: Tensor, basis: Tensor) -> Tensor:
    for _ in range(2):  # once is not enough in floating point
        vector = vector - (basis @ vector) @ basis
    return vector

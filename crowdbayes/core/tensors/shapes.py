"""Operations that work under any batch shape, such as that of Pyro's vectorised particles.

A vector, with an entry for each worker, item or vote, is batch x entries. A scalar site is batch x 1, and so
broadcasts against vectors as it does with no batch.
"""

from typing import Any

import pyro
import torch
from pyro.distributions import Distribution, Normal
from torch import Tensor


def gather(values: Tensor, index: Tensor, event_dim: int = 0) -> Tensor:
    """`values[index]`, under any batch shape. Each entry has `event_dim` axes of its own.

    margin = cb.gather(score, votes.left) - cb.gather(score, votes.right)
    """
    return values.index_select(-1 - event_dim, index)


def dot(matrix: Tensor, vector: Tensor) -> Tensor:
    return matrix @ vector if vector.dim() == 1 else (matrix @ vector[..., None])[..., 0]


def as_tensor(array: Any) -> Tensor:
    """With fractions in the default precision, whatever the array's."""
    tensor = torch.as_tensor(array)
    return tensor.to(torch.get_default_dtype()) if tensor.is_floating_point() else tensor


def tiny() -> float:
    """The least number with a finite logarithm."""
    return torch.finfo().tiny


def sample_array(name: str, prior: Distribution) -> Tensor:
    """A site outside all plates, as batch x its event shape: Pyro leaves an axis for a plate between them."""
    value: Tensor = pyro.sample(name, prior)
    return value.squeeze(-1 - prior.event_dim) if value.dim() > prior.event_dim else value


def normal_array(loc: float, scale: Tensor | float, shape: tuple[int, ...]) -> Distribution:
    """Independent normals as one event. `scale` may be a scalar site."""
    scale = torch.as_tensor(scale)
    spread = scale.view(scale.shape + (1,) * len(shape)) if scale.dim() else scale
    return Normal(loc, spread).expand(scale.shape + shape).to_event(len(shape))

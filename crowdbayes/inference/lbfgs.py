"""L-BFGS for a potential whose coordinates are already scaled to unit curvature."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

MEMORY = 12


class Descent(NamedTuple):
    z: Tensor
    losses: list[float]
    gradient: float  # its size


def minimise(
    objective: Callable[[Tensor], tuple[float, Tensor]], z: Tensor, tolerance: float, steps: int
) -> Descent:
    """Descend until the gradient's size is within `tolerance`, no step helps, or `steps` are spent."""
    loss, gradient = objective(z)
    losses = [loss]
    history: deque[tuple[Tensor, Tensor, float]] = deque(maxlen=MEMORY)
    while len(losses) <= steps and _size(gradient) > tolerance:
        found = _backtrack(objective, z, loss, gradient, _direction(gradient, history))
        if found is None:
            if not history:
                break
            history.clear()
            continue
        move, loss, new_gradient = found
        change = new_gradient - gradient
        if (curvature := move.dot(change).item()) > 1e-10 * change.dot(change).item():
            history.append((move, change, curvature))
        elif history:
            history.popleft()  # in a concave stretch, stale curvature would keep the steps short
        z, gradient = z + move, new_gradient
        losses.append(loss)
    return Descent(z, losses, _size(gradient))


def _size(gradient: Tensor) -> float:
    """Its root mean square, or a tenth of its largest entry if that is more."""
    if not len(gradient):
        return 0.0
    return max(gradient.norm().item() / len(gradient) ** 0.5, gradient.abs().max().item() / 10)


def _direction(gradient: Tensor, history: deque[tuple[Tensor, Tensor, float]]) -> Tensor:
    """The two-loop recursion."""
    direction = -gradient
    weights = []
    for move, change, curvature in reversed(history):
        weights.append(move.dot(direction).item() / curvature)
        direction.add_(change, alpha=-weights[-1])
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / change.dot(change).item()
    for move, change, curvature in history:
        direction.add_(move, alpha=weights.pop() - change.dot(direction).item() / curvature)
    return direction


def _backtrack(
    objective: Callable[[Tensor], tuple[float, Tensor]],
    z: Tensor,
    loss: float,
    gradient: Tensor,
    direction: Tensor,
) -> tuple[Tensor, float, Tensor] | None:
    """The first step along `direction` that meets Armijo's condition, shortened by fitting a parabola."""
    slope = gradient.dot(direction).item()
    step = 1.0
    for _ in range(20):
        new_loss, new_gradient = objective(z + step * direction)
        finite = math.isfinite(new_loss) and bool(torch.isfinite(new_gradient.sum()))
        if finite and new_loss < loss + 1e-4 * step * slope:
            return step * direction, new_loss, new_gradient
        excess = new_loss - loss - step * slope
        step *= min(max(-step * slope / (2 * excess), 0.1), 0.5) if finite and excess > 0 else 0.1
    return None

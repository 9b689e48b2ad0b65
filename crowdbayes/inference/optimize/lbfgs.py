"""L-BFGS for a potential whose coordinates are already scaled to roughly unit curvature."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

STEPS_KEPT = 12
#: The weight that a step keeps in the diagonal from one step to the next.
FADING = 0.85


class Objective(NamedTuple):
    """The loss and its gradient at a point, and two limits for each coordinate."""

    evaluate: Callable[[Tensor], tuple[float, Tensor]]
    slack: Tensor  # how many times the tolerance its slope may be
    reach: Tensor  # its longest step, unless it has already come far

    def size(self, gradient: Tensor) -> float:
        """Its root mean square, or its largest entry over that entry's slack if that is more."""
        if not len(gradient):
            return 0.0
        return max(gradient.norm().item() / len(gradient) ** 0.5, (gradient / self.slack).abs_().max().item())

    def within_reach(self, z: Tensor, direction: Tensor, gradient: Tensor) -> Tensor:
        """A large gain elsewhere would otherwise hide one coordinate's leap onto a plateau."""
        reach = z.abs().div_(4).clamp_(min=self.reach)
        held_back = direction.clamp(-reach, reach)
        return held_back if held_back.dot(gradient) < 0 else direction


class Descent(NamedTuple):
    z: Tensor
    losses: list[float]
    gradient: float  # its size


class Memory:
    """What the last steps showed of the curvature: along each of them, and along each coordinate."""

    def __init__(self) -> None:
        self.steps: deque[tuple[Tensor, Tensor, float]] = deque(maxlen=STEPS_KEPT)
        self.moved = self.changed = torch.zeros(())

    def add(self, move: Tensor, change: Tensor) -> None:
        move, change = _compact(move), _compact(change)
        if (curvature := move.dot(change).item()) > 1e-10 * change.dot(change).item():
            self.steps.append((move, change, curvature))
            self.moved = torch.addcmul(FADING * self.moved, move, move, value=1 / curvature)
            self.changed = torch.addcmul(FADING * self.changed, change, change, value=1 / curvature)
        elif self.steps:
            self.steps.popleft()  # in a concave stretch, stale curvature would keep the steps short

    def direction(self, gradient: Tensor) -> Tensor:
        """The two-loop recursion."""
        direction = _compact(-gradient)
        weights = []
        for move, change, curvature in reversed(self.steps):
            weights.append(move.dot(direction).item() / curvature)
            direction.add_(change, alpha=-weights[-1])
        if self.steps:
            _, change, curvature = self.steps[-1]
            variance = self._variance()
            direction.mul_(variance).mul_(curvature / change.dot(variance * change).item())
        for move, change, curvature in self.steps:
            direction.add_(move, alpha=weights.pop() - change.dot(direction).item() / curvature)
        return direction.to(gradient)

    def _variance(self) -> Tensor:
        """Each coordinate's moves over the changes in its slope, drawn towards the ratio of their means.

        This follows a curvature that shifts during the descent, without a run of the program to measure it.
        """
        return (self.moved + self.moved.mean() / 2).div_(self.changed + self.changed.mean() / 2).sqrt_()


def _compact(vector: Tensor) -> Tensor:
    """A direction needs few digits, and a large model's steps would take most of its memory."""
    return vector.float() if len(vector) > 100_000 else vector


def minimise(objective: Objective, z: Tensor, tolerance: float, steps: int, memory: Memory) -> Descent:
    """Descend until the gradient's size is within `tolerance`, no step helps, or `steps` are spent."""
    loss, gradient = objective.evaluate(z)
    losses = [loss]
    while len(losses) <= steps and objective.size(gradient) > tolerance:
        direction = objective.within_reach(z, memory.direction(gradient), gradient)
        found = _backtrack(objective.evaluate, z, loss, gradient, direction)
        if found is None:
            if not memory.steps:
                break
            memory.steps.clear()
            continue
        move, loss, new_gradient = found
        memory.add(move, new_gradient - gradient)
        z, gradient = z + move, new_gradient
        losses.append(loss)
    return Descent(z, losses, objective.size(gradient))


def _backtrack(
    evaluate: Callable[[Tensor], tuple[float, Tensor]],
    z: Tensor,
    loss: float,
    gradient: Tensor,
    direction: Tensor,
) -> tuple[Tensor, float, Tensor] | None:
    """The first step along `direction` that meets Armijo's condition, shortened by fitting a parabola."""
    slope = gradient.dot(direction).item()
    step = 1.0
    for _ in range(20):
        new_loss, new_gradient = evaluate(z + step * direction)
        finite = math.isfinite(new_loss) and bool(torch.isfinite(new_gradient.sum()))
        if finite and new_loss < loss + 1e-4 * step * slope:
            return step * direction, new_loss, new_gradient
        excess = new_loss - loss - step * slope
        step *= min(max(-step * slope / (2 * excess), 0.1), 0.5) if finite and excess > 0 else 0.1
    return None

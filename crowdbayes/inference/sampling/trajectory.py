"""One transition of the No-U-Turn sampler (Hoffman and Gelman 2014), with multinomial sampling.

It is a generator that yields each position whose potential and gradient it needs, and is sent them. So
chains whose trees differ in depth can share every evaluation, and none waits for another.
"""

import math
from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

Result = TypeVar("Result")
Asking = Generator[np.ndarray, tuple[float, np.ndarray], Result]

#: An error in the energy beyond this is a divergence.
MOST_ERROR = 1000.0


class Point(NamedTuple):
    position: np.ndarray
    potential: float
    gradient: np.ndarray


class _Tree(NamedTuple):
    """Consecutive steps, in the order in which they were taken."""

    first_momentum: np.ndarray
    last_momentum: np.ndarray
    total_momentum: np.ndarray
    last: Point
    chosen: Point
    log_weight: float


class Trajectory:
    """Under a unit mass matrix. Once it has run, `acceptance` and `diverged` say how it went."""

    def __init__(self, step: float, max_depth: int, random: np.random.Generator) -> None:
        self.step, self.max_depth, self.random = step, max_depth, random
        self.steps, self.accepted, self.diverged = 0, 0.0, False

    @property
    def acceptance(self) -> float:
        return self.accepted / self.steps

    def run(self, start: Point) -> Asking[Point]:
        momentum = self.random.standard_normal(len(start.position))
        self.energy = start.potential + momentum.dot(momentum) / 2
        tree, other_end, step = _Tree(momentum, momentum, momentum, start, start, 0.0), start, self.step
        for depth in range(self.max_depth):
            if self.random.random() < 0.5:
                turned = tree._replace(
                    first_momentum=tree.last_momentum, last_momentum=tree.first_momentum, last=other_end
                )
                tree, other_end, step = turned, tree.last, -step
            if (new := (yield from self._grow(tree, depth, step))) is None:
                break
            # The new half is favoured, which moves further than an even draw would.
            chosen = new.chosen if self._happens(new.log_weight - tree.log_weight) else tree.chosen
            tree, turns = _joined(tree, new, chosen)
            if turns:
                break
        return tree.chosen

    def _grow(self, after: _Tree, depth: int, step: float) -> Asking[_Tree | None]:
        """The next 2 ** depth steps, or None if they diverge or turn back."""
        if depth == 0:
            momentum = after.last_momentum - step / 2 * after.last.gradient
            position = after.last.position + step * momentum
            point = Point(position, *(yield position))
            momentum -= step / 2 * point.gradient
            gain = self.energy - point.potential - momentum.dot(momentum) / 2
            self.steps += 1
            if not abs(gain) < math.inf or gain < -MOST_ERROR:
                self.diverged = True
                return None
            self.accepted += math.exp(min(gain, 0.0))
            return _Tree(momentum, momentum, momentum, point, point, gain)
        if (near := (yield from self._grow(after, depth - 1, step))) is None:
            return None
        if (far := (yield from self._grow(near, depth - 1, step))) is None:
            return None
        tree, turns = _joined(near, far, near.chosen)
        if turns:
            return None
        return tree._replace(chosen=far.chosen) if self._happens(far.log_weight - tree.log_weight) else tree

    def _happens(self, log_chance: float) -> bool:
        return log_chance >= 0 or self.random.random() < math.exp(log_chance)


def _joined(near: _Tree, far: _Tree, chosen: Point) -> tuple[_Tree, bool]:
    """The two as one, and whether that turns back: as a whole, or across the seam."""
    total = near.total_momentum + far.total_momentum
    turns = _turns(near.first_momentum, far.last_momentum, total) or (
        near.first_momentum is not near.last_momentum
        and (
            _turns(near.first_momentum, far.first_momentum, near.total_momentum + far.first_momentum)
            or _turns(near.last_momentum, far.last_momentum, far.total_momentum + near.last_momentum)
        )
    )
    low, high = sorted((near.log_weight, far.log_weight))
    log_weight = high + math.log1p(math.exp(low - high))
    return _Tree(near.first_momentum, far.last_momentum, total, far.last, chosen, log_weight), turns


def _turns(first: np.ndarray, last: np.ndarray, total: np.ndarray) -> bool:
    return bool(first.dot(total) <= 0 or last.dot(total) <= 0)

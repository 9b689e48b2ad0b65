"""Chains that run side by side, and tune one step size and one scale for each coordinate between them."""

import math
from collections.abc import Callable

import numpy as np

from crowdbayes.inference.sampling.trajectory import Asking, Point, Trajectory

#: From rows of positions to their potentials and gradients.
Potentials = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

ACCEPTANCE = 0.8
#: The shares of the warm-up. Scales are measured on each stage but the first and the last.
STAGES = (0.15, 0.25, 0.4, 0.2)
#: The scales that a stage starts with count for this many draws.
SCALE_DRAWS = 20


class Chains:
    """`positions` has a row for each chain, in coordinates that are already near standard normal."""

    def __init__(
        self, potentials: Potentials, positions: np.ndarray, max_depth: int, random: np.random.Generator
    ) -> None:
        self.potentials, self.positions, self.max_depth, self.random = (
            potentials,
            positions,
            max_depth,
            random,
        )
        self.scale = np.ones(positions.shape[1])
        self.step = positions.shape[1] ** -0.25
        self.divergences = self.leapfrogs = 0

    def warm_up(self, draws: int) -> None:
        for stage, share in enumerate(STAGES):
            if not (length := round(share * draws)):
                continue
            log_steps = [math.log(self.step)]

            def tune(trajectory: Trajectory, log_steps: list[float] = log_steps) -> None:
                rate = (len(log_steps) + 2 * len(self.positions)) ** -0.5
                log_steps.append(log_steps[-1] + rate * (trajectory.acceptance - ACCEPTANCE))
                self.step = math.exp(log_steps[-1])

            found = self._run(length, tune).reshape(-1, len(self.scale))
            self.step = math.exp(np.mean(log_steps[len(log_steps) // 2 :]))
            if 0 < stage < len(STAGES) - 1:
                weight = len(found) / (len(found) + SCALE_DRAWS)
                self.scale = np.sqrt(weight * found.var(0) + (1 - weight) * self.scale**2)

    def sample(self, draws: int) -> np.ndarray:
        """Chains x draws x coordinates."""

        def tally(trajectory: Trajectory) -> None:
            self.divergences += trajectory.diverged
            self.leapfrogs += trajectory.steps

        return self._run(draws, tally)

    def _run(self, draws: int, note: Callable[[Trajectory], None]) -> np.ndarray:
        found = np.empty((len(self.positions), draws, len(self.scale)))

        def chain(start: np.ndarray, rows: np.ndarray) -> Asking[None]:
            point = Point(start, *(yield start))
            for row in rows:
                trajectory = Trajectory(self.step, self.max_depth, self.random)
                point = yield from trajectory.run(point)
                note(trajectory)
                np.multiply(point.position, self.scale, out=row)

        running = dict(enumerate(map(chain, self.positions / self.scale, found)))
        asked = np.stack([next(own) for own in running.values()])
        with np.errstate(all="ignore"):  # a trajectory that overflows is a divergence
            while running:
                potentials, gradients = self.potentials(asked * self.scale)
                gradients *= self.scale
                for k, own in list(running.items()):
                    try:
                        asked[k] = own.send((potentials.item(k), gradients[k]))
                    except StopIteration:
                        del running[k]
        self.positions = found[:, -1].copy()
        return found

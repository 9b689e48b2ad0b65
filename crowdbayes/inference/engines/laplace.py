"""A normal approximation at the mode."""

from dataclasses import dataclass

from crowdbayes.core.composite import Composite
from crowdbayes.core.results.posterior import Diagnostics, Posterior
from crowdbayes.inference.engines.map import MAP
from crowdbayes.inference.laplace_approximation import enough_rank, laplace
from crowdbayes.inference.optimize.mode import Progress
from crowdbayes.inference.posterior import FittedPosterior


@dataclass(frozen=True)
class Laplace:
    """The full Hessian for up to `rank` latent numbers; beyond that, its diagonal and `rank` directions.

    By default it is full for up to 400 numbers, and has 100 directions beyond.
    """

    rank: int | None = None
    draws: int = 400
    start: MAP = MAP()  # noqa: RUF009 (frozen)

    def run(self, model: Composite, progress: Progress) -> Posterior:
        mode = self.start.mode(model, progress)
        progress("measuring the curvature")
        gaussian = laplace(mode.density, mode.z, enough_rank(mode.z, 400) if self.rank is None else self.rank)
        details = {"rank": float(len(gaussian.axes))}
        diagnostics = Diagnostics(
            "Laplace", mode.converged, len(mode.losses), mode.loss, mode.losses, details
        )
        return FittedPosterior(mode, diagnostics, lambda: gaussian, 2 * max(self.draws // 2, 1))

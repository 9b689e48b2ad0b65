"""The posterior of a fit that an engine has just made."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from crowdbayes.core.isolation import isolated
from crowdbayes.core.results.posterior import Diagnostics, Posterior
from crowdbayes.inference.density import Density
from crowdbayes.inference.laplace_approximation import Gaussian
from crowdbayes.inference.optimize.mode import Mode

#: Points are drawn together up to this many numbers, so that a Gaussian's axes are read once for them all.
NUMBERS_AT_ONCE = 2_000_000


class FittedPosterior(Posterior):
    """Makes its draws when they are first needed.

    `spread` gives either a Gaussian to draw from, or a sampler's points as chains x draws x coordinates.
    """

    def __init__(
        self,
        mode: Mode,
        diagnostics: Diagnostics,
        spread: Callable[[], Gaussian | tuple[Density, Tensor]],
        n_draws: int,
        at_mode: bool = False,
    ) -> None:
        super().__init__(
            mode.density.sites, _arrays(mode.density.values(mode.z)), diagnostics, n_draws, at_mode
        )
        self._make_spread = spread
        self._seed, self._device = torch.initial_seed(), str(mode.z.device)

    @property
    def chains(self) -> int:
        return 1 if isinstance(self._spread, Gaussian) else len(self._spread[1])

    def visit(self, visitor: Callable[[Mapping[str, np.ndarray]], object], site: str | None = None) -> None:
        spread = self._spread
        density = spread.density if isinstance(spread, Gaussian) else spread[0]
        with isolated(self._seed + 1, self._device):
            for z in self._points():
                visitor(_arrays(density.values(z, until=site)))

    @cached_property
    def _spread(self) -> Gaussian | tuple[Density, Tensor]:
        with isolated(self._seed, self._device):
            return self._make_spread()

    def _points(self) -> Iterator[Tensor]:
        spread = self._spread
        if not isinstance(spread, Gaussian):
            yield from spread[1].flatten(0, 1)
            return
        pairs, size = self.n_draws // 2, len(spread.centre)
        at_once = max(NUMBERS_AT_ONCE // max(size, 1), 1)
        for first in range(0, pairs, at_once):
            noise = torch.randn(min(at_once, pairs - first), size, dtype=torch.float32).double()
            noise = noise.index_select(1, spread.density.place)
            for point in spread.point(noise):  # in opposite pairs, which cancels most of the error in a mean
                yield point
                yield 2 * spread.centre - point


def _arrays(values: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: value.cpu().numpy() for name, value in values.items()}

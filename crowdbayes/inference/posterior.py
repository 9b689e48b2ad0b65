"""The posterior of a fit that an engine has just made."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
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
#: Up to this many, they are kept for the next site that is read.
NUMBERS_KEPT = 30_000_000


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
        self._make_spread, self._tapes = spread, mode.density.tapes
        self._tapes.close()
        self._seed, self._device = torch.initial_seed(), str(mode.z.device)

    @property
    def chains(self) -> int:
        return 1 if isinstance(self._spread, Gaussian) else len(self._spread[1])

    def visit(
        self,
        visitor: Callable[[Mapping[str, np.ndarray]], object],
        site: str | None = None,
        count: int | None = None,
    ) -> None:
        spread = self._spread
        density = spread.density if isinstance(spread, Gaussian) else spread[0]
        with isolated(self._seed + 1, self._device), closing(density.tapes):
            for points in self._points(torch.as_tensor(self.rows(count)), density.points_a_run):
                values = _arrays(density.values_at(points, site))
                for row in range(len(points)):
                    visitor({name: value[row, ...] for name, value in values.items()})

    @cached_property
    def _spread(self) -> Gaussian | tuple[Density, Tensor]:
        with isolated(self._seed, self._device), closing(self._tapes):
            return self._make_spread()

    def _points(self, rows: Tensor, at_once: int) -> Iterator[Tensor]:
        spread, first = self._spread, 0
        if not isinstance(spread, Gaussian):
            yield from (spread[1].flatten(0, 1)[part] for part in rows.split(at_once))
            return
        for offsets in self._kept_offsets or self._offsets(spread):
            own = rows[(rows >= first) & (rows < first + 2 * len(offsets))] - first
            first += 2 * len(offsets)
            for part in own.split(at_once) if len(own) else ():
                # In opposite pairs, which cancels most of the error in a mean.
                yield torch.addcmul(spread.centre, offsets[part // 2], 1 - 2.0 * (part[:, None] % 2))

    @cached_property
    def _kept_offsets(self) -> list[Tensor] | None:
        spread = self._spread
        assert isinstance(spread, Gaussian)
        return list(self._offsets(spread)) if self.n_draws * len(spread.centre) <= NUMBERS_KEPT else None

    def _offsets(self, spread: Gaussian) -> Iterator[Tensor]:
        pairs, size = self.n_draws // 2, len(spread.centre)
        at_once = max(NUMBERS_AT_ONCE // max(size, 1), 1)
        for first in range(0, pairs, at_once):
            noise = torch.randn(min(at_once, pairs - first), size, dtype=torch.float32)
            yield spread.offset(noise.index_select(1, spread.density.place))


def _arrays(values: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: value.cpu().numpy() for name, value in values.items()}

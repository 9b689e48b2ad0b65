"""What every engine returns: arrays by site, and how the fit went."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from statistics import NormalDist

import numpy as np
import torch
from torch import Tensor

from crowdbayes.core.isolation import isolated
from crowdbayes.core.sites import Site
from crowdbayes.errors import InputError
from crowdbayes.inference.density import Density
from crowdbayes.inference.laplace_approximation import Gaussian
from crowdbayes.inference.optimize.mode import Mode

#: Points are drawn together up to this many numbers, so that a Gaussian's axes are read once for them all.
NUMBERS_AT_ONCE = 2_000_000


@dataclass
class Diagnostics:
    """How a fit went. `losses` is its objective step by step; `details` are particular to the engine."""

    method: str
    converged: bool
    steps: int
    loss: float
    losses: list[float] = field(repr=False)
    details: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0

    def __str__(self) -> str:
        verdict = "converged" if self.converged else "DID NOT CONVERGE"
        details = "".join(f", {name} {value:.4g}" for name, value in self.details.items())
        return f"{self.method} {verdict} in {self.steps:,} steps and {self.seconds:.2f} s{details}"


class Posterior(ABC):
    """The mode and `n_draws` draws of each site. With `at_mode`, the draws serve only for intervals."""

    def __init__(
        self,
        sites: dict[str, Site],
        mode: dict[str, np.ndarray],
        diagnostics: Diagnostics,
        n_draws: int,
        at_mode: bool,
    ) -> None:
        self.sites, self.mode, self.diagnostics = sites, mode, diagnostics
        self.n_draws, self.at_mode = n_draws, at_mode
        self._draws: dict[str, np.ndarray] = {}

    @property
    @abstractmethod
    def chains(self) -> int: ...

    @abstractmethod
    def visit(self, visitor: Callable[[Mapping[str, np.ndarray]], object], site: str | None = None) -> None:
        """Call `visitor` with each draw, of one site or of all, without keeping the draws."""

    def draws(self, site: str) -> np.ndarray:
        """Draws x the site's shape. Row k of every site belongs to the same draw."""
        if site not in self._draws:
            # Filled in place: small arrays left among a large model's passing ones would pin gigabytes.
            draws, rows = np.empty((self.n_draws, *self.mode[site].shape), self.mode[site].dtype), count()
            self.visit(lambda values: np.copyto(draws[next(rows), ...], values[site]), site)
            self._draws[site] = draws
        return self._draws[site]

    def each_draw(self, site: str, of: Callable[[np.ndarray], np.ndarray]) -> list[np.ndarray]:
        """A function of the site at each draw."""
        if site in self._draws:
            return [of(value) for value in self._draws[site]]
        results: list[np.ndarray] = []
        self.visit(lambda values: results.append(of(values[site])), site)
        return results

    def mean(self, site: str, of: Callable[[np.ndarray], np.ndarray] = lambda value: value) -> np.ndarray:
        """The posterior mean of a function of the site; for MAP, its value at the mode."""
        if self.at_mode:
            return of(self.mode[site])
        total = np.zeros_like(of(self.mode[site]), dtype=float)
        self.each_draw(site, lambda value: np.add(total, of(value), out=total))
        return np.asarray(total / self.n_draws)

    def interval(
        self, site: str, level: float = 0.9, of: Callable[[np.ndarray], np.ndarray] = lambda value: value
    ) -> tuple[np.ndarray, np.ndarray]:
        """The ends of a central interval for a function of the site."""
        if not 0 < level < 1:
            raise InputError(f"the level of an interval is between 0 and 1, such as 0.9, not {level}")
        if self.mode[site].size * self.n_draws < 20_000_000:
            draws = np.stack([of(value) for value in self.draws(site)])
            low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0, method="weibull")
            return low, high
        # Too many to keep, so go by their moments.
        moments = np.zeros((2, *of(self.mode[site]).shape))
        self.each_draw(site, lambda value: np.add(moments, [(x := of(value)), x**2], out=moments))
        mean, square = moments / self.n_draws
        reach = NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(np.maximum(square - mean**2, 0))
        return mean - reach, mean + reach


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

"""What every engine returns: arrays by site, and how the fit went."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count
from statistics import NormalDist

import numpy as np

from crowdbayes.core.sites import Site
from crowdbayes.errors import InputError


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

    @property
    def has_draws(self) -> bool:
        """False if only the moments of some latent site were kept."""
        return True

    @abstractmethod
    def visit(
        self,
        visitor: Callable[[Mapping[str, np.ndarray]], object],
        site: str | None = None,
        count: int | None = None,
    ) -> None:
        """Call `visitor` with each draw, of one site or of all, without keeping the draws.

        With `count`, only that many, evenly spaced.
        """

    def rows(self, count: int | None) -> np.ndarray:
        """The draws that a visit to `count` of them takes. They come again if there are fewer."""
        count = count or self.n_draws
        return np.arange(count) * self.n_draws // count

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

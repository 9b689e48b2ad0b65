"""A posterior reduced to arrays, which no longer depends on the program that made it."""

from collections.abc import Callable, Mapping

import numpy as np

from crowdbayes.core.results.posterior import Diagnostics, Posterior
from crowdbayes.core.sites import Site

#: A site with more numbers than this in all its draws is kept as their mean and standard deviation.
#: The second limit is for MAP, whose draws serve only for intervals.
MOST_NUMBERS, MOST_AT_MODE = 2_000_000, 50_000


def arrays_of(posterior: Posterior) -> dict[str, dict[str, np.ndarray]]:
    """By site: its "mode", and either its "draws" or their "mean" and "sd"."""
    if isinstance(posterior, StoredPosterior):
        return posterior.arrays
    mode, count = posterior.mode, posterior.n_draws
    most = min(MOST_NUMBERS, MOST_AT_MODE) if posterior.at_mode else MOST_NUMBERS
    small = {name for name, value in mode.items() if value.size * count <= most}
    draws = {name: np.empty((count, *mode[name].shape), mode[name].dtype) for name in small}
    sums = {name: np.zeros((2, *value.shape)) for name, value in mode.items() if name not in small}
    rows = iter(range(count))

    def keep(values: Mapping[str, np.ndarray]) -> None:
        row = next(rows)
        for name, value in values.items():
            if name in small:
                draws[name][row] = value
            else:
                sums[name] += (gap := value - mode[name]), gap**2

    posterior.visit(keep)
    arrays = {name: {"mode": mode[name], "draws": kept} for name, kept in draws.items()}
    for name, (total, squares) in sums.items():
        variance = np.maximum(squares / count - (total / count) ** 2, 0)
        arrays[name] = {"mode": mode[name], "mean": mode[name] + total / count, "sd": np.sqrt(variance)}
    return arrays


class StoredPosterior(Posterior):
    def __init__(
        self,
        sites: dict[str, Site],
        arrays: dict[str, dict[str, np.ndarray]],
        diagnostics: Diagnostics,
        n_draws: int,
        chains: int,
        at_mode: bool,
    ) -> None:
        super().__init__(
            sites, {name: kept["mode"] for name, kept in arrays.items()}, diagnostics, n_draws, at_mode
        )
        self.arrays, self._chains = arrays, chains

    @property
    def chains(self) -> int:
        return self._chains

    @property
    def has_draws(self) -> bool:
        return all("draws" in self.arrays[name] for name, site in self.sites.items() if site.latent)

    def visit(
        self,
        visitor: Callable[[Mapping[str, np.ndarray]], object],
        site: str | None = None,
        count: int | None = None,
    ) -> None:
        for draw in self.rows(count).tolist():
            visitor({name: self._draw(name, draw) for name in ([site] if site else self.arrays)})

    def _draw(self, site: str, draw: int) -> np.ndarray:
        kept = self.arrays[site]
        if "draws" in kept:
            return np.asarray(kept["draws"][draw])
        noise = np.random.default_rng([draw // 2, *site.encode()]).standard_normal(kept["sd"].shape)
        return np.asarray(kept["mean"] + (-1) ** draw * kept["sd"] * noise)

"""How far ability carries between each two tasks, and whether the votes say so or only the prior."""

from collections import UserDict
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from crowdbayes.core.composite import Composite
from crowdbayes.core.results.posterior import Posterior

FEWEST_SHARED = 3
#: The prior's own 90% interval is about 0.85 wide.
WIDEST = 0.75


class _Draw(UserDict[str, np.ndarray]):
    """One draw of the link's sites. Only those that are read get drawn."""

    def __init__(self, posterior: Posterior, estimates: Mapping[str, np.ndarray], row: int) -> None:
        super().__init__(estimates)
        self.posterior, self.row = posterior, row

    def __getitem__(self, site: str) -> np.ndarray:
        return np.asarray(self.posterior.draws(site)[self.row])


def correlations(
    composite: Composite, posterior: Posterior, estimates: Mapping[str, np.ndarray]
) -> pd.DataFrame | None:
    """By pair of tasks, in the order of an upper triangle. None if the link states no correlation."""
    worker_index, link = composite.worker_index, composite.link
    if (matrix := link.correlation(worker_index, estimates)) is None:
        return None
    pairs = np.triu_indices(len(worker_index.tasks), 1)
    draws = [link.correlation(worker_index, _Draw(posterior, estimates, k)) for k in range(posterior.n_draws)]
    low, high = np.quantile([np.asarray(draw)[pairs] for draw in draws], [0.05, 0.95], axis=0)
    entries = sparse.csr_array(
        (np.ones(worker_index.size, int), (worker_index.task_of, worker_index.worker_of)),
        (len(worker_index.tasks), len(worker_index.workers)),
    )
    shared = (entries @ entries.T).toarray()[pairs]
    names = pd.Index(worker_index.tasks, dtype=object)
    index = pd.MultiIndex.from_arrays([names[side] for side in pairs], names=["task", "other"])
    table = pd.DataFrame({"correlation": matrix[pairs], "low": low, "high": high}, index)
    table[(high > low) & ((shared < FEWEST_SHARED) | (high - low > WIDEST))] = np.nan
    return table.assign(shared_workers=shared)

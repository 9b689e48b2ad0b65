"""The result of a model for similarities."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from crowdbayes.core.results.fit import Fit
from crowdbayes.core.results.graphs import by_size
from crowdbayes.core.results.predictions import asked, chances, like
from crowdbayes.core.workers.flags import Checked, judge_workers
from crowdbayes.models.similarities.checking import SimilarityChecker
from crowdbayes.models.similarities.clustering import clusters, others_belief
from crowdbayes.models.similarities.votes import Similarities


class SimilaritiesFit(Fit[Similarities]):
    """A point for each item, read from the model's output "embedding"."""

    reads = "embedding"
    traits: ClassVar = {"readiness": "their leaning to call items similar"}
    correctable = ("abilities",)
    checker = SimilarityChecker
    shown = ("clusters", "workers")

    @property
    def answers(self) -> pd.DataFrame:
        """`clusters` as a table."""
        return self.clusters.to_frame()

    @cached_property
    def embedding(self) -> pd.DataFrame:
        """Item x dimension, at the mode: a mean over draws would average over rotations."""
        return pd.DataFrame(self.mode("embedding"), self.ids("items"))

    @cached_property
    def clusters(self) -> pd.Series:
        """Each item's cluster, from 0, the largest. The votes decide how many there are."""
        return pd.Series(
            by_size(clusters(self.table, self.mode("embedding"), self.model.voice)),
            self.ids("items"),
            name="cluster",
        )

    def similarity(self, a: Any, b: Any) -> Any:
        """The chance that a typical worker calls two items similar, for two ids or two lists of them."""
        pairs = asked(self.table, a, b)
        left, right = np.sort([pairs.left, pairs.right], axis=0)
        pairs = pairs.replace(left=left, right=right, worker=np.zeros(len(pairs)))
        usual = np.median(self.mode("ability")) if self.model.has_ability else 1.0
        typical = {"ability": np.full(pairs.n_workers, usual)}
        typical |= {trait: np.zeros(pairs.n_workers) for trait in self.traits if trait in self.outputs}
        (chance,) = chances(self, pairs, [1.0], typical)
        return like(np.where(left == right, 1.0, chance), a, b)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"embedding": self.embedding} | super().tables()

    def summary(self) -> str:
        sizes = np.bincount(self.clusters)
        return f"{super().summary()}\nClusters: {len(sizes):,}, of {sizes[-1]:,} to {sizes[0]:,} items"

    def _verdicts(self) -> pd.DataFrame:
        votes, cluster = self.table, self.clusters.to_numpy()
        if cluster.max() in (0, len(cluster) - 1):  # with nothing to tell apart, no one can be seen to fail
            belief = np.full(len(votes), float(cluster.max() == 0))
        else:
            belief = others_belief(votes, cluster)
        answer = votes.similar.astype(np.int64)
        checked = Checked.of_two_answers(votes.worker, answer, np.where(answer, belief, 1 - belief))
        return judge_workers(checked, votes.n_workers).drop(columns="informedness")

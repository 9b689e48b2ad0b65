"""What a report says about similarities."""

import numpy as np

from crowdbayes.core.results.parts import (
    MOST_POINTS,
    NEXT_PAIRS,
    Bars,
    Described,
    Scatter,
    Table,
)
from crowdbayes.models.similarities.result import SimilaritiesFit
from crowdbayes.tables.spelling import count


def describe(fit: SimilaritiesFit) -> Described:
    votes, cluster = fit.table, fit.clusters.to_numpy()
    agrees = np.tile(votes.similar == (cluster[votes.left] == cluster[votes.right]), 2)
    item = np.concatenate([votes.left, votes.right])
    seen = np.bincount(item, minlength=len(cluster))
    agreed = np.bincount(item, agrees, len(cluster))
    items = fit.clusters.to_frame().assign(votes=seen, agreement=agreed / np.maximum(seen, 1))
    weakest = items.iloc[np.argsort(2 * agreed - seen, kind="stable")[:NEXT_PAIRS]]
    figures = [
        (f"{cluster.max() + 1:,}", f"clusters of {count(len(cluster), 'item')}"),
        (f"{agrees.mean():.0%}", "of votes agree with the clusters"),
    ]
    about = "Agreement is the share of an item's votes that match the clusters."
    near = "Similar items lie close. Point at one for its name."
    near += f" These are {MOST_POINTS:,} items, taken at random." * (len(cluster) > MOST_POINTS)
    return figures, [
        Table("Clusters", about, items.sort_values("cluster", kind="stable")),
        Scatter("Map of the items", near, fit.embedding, fit.clusters),
        Bars.commonest("Items by cluster", fit.clusters),
        Table("Compare next", "The items whose votes support their cluster by the least margin.", weakest),
    ]

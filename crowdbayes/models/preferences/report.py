"""What a report says about preferences."""

import numpy as np
import pandas as pd

from crowdbayes.core.results.parts import (
    NEXT_PAIRS,
    Described,
    Table,
)
from crowdbayes.models.preferences.planner import PairPlanner
from crowdbayes.models.preferences.result import PreferencesFit


def describe(fit: PreferencesFit) -> Described:
    ranking, planner = fit.ranking, PairPlanner()
    about = "An item 1 point ahead wins 73% of votes, ties aside. Scores and ranks come with 90% intervals."
    if ranking["group"].any():
        about += " No vote connects the groups, so compare items only within one."
    else:
        ranking = ranking.drop(columns="group")
    # Rounded down, so that 100% is never claimed.
    accuracy = min(np.floor(1000 * planner.expected_accuracy(fit)) / 1000, 0.999)
    figures = [
        (f"{len(ranking):,}", "items ranked"),
        (f"{accuracy:.1%}", f"of pairs expected in the right order, or within {planner.tolerance:g} points"),
    ]
    pairs = planner.next(fit, NEXT_PAIRS)
    if pairs.empty:
        following = Table("Compare next", "The ranking is settled: you can stop.")
    else:
        pairs = pairs.set_axis(pd.RangeIndex(1, len(pairs) + 1, name="order"))
        following = Table("Compare next", "The most useful comparisons first. A pair may come again.", pairs)
    return figures, [Table("Ranking", about, ranking, "score"), following]

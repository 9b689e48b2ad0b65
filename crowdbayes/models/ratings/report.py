"""What a report says about ratings."""

import numpy as np

from crowdbayes.core.results.parts import (
    NEXT_TASKS,
    Described,
    Part,
    Table,
)
from crowdbayes.models.ratings.result import RatingsFit


def describe(fit: RatingsFit) -> Described:
    ratings = fit.ratings
    width = (ratings["high"] - ratings["low"])[np.isnan(fit.table.gold)]
    figures = [(f"{len(ratings):,}", "tasks rated")]
    parts: list[Part] = [Table("Ratings", "Each task's value, with its 90% interval.", ratings, "value")]
    if len(width):
        figures.append((f"±{width.median() / 2:,.3g}", "is the usual 90% interval"))
        widest = ratings.loc[width.nlargest(NEXT_TASKS).index]
        parts.append(Table("Rate next", "The tasks with the widest intervals.", widest, "value"))
    return figures, parts

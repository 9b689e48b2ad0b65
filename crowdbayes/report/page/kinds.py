"""What the page says about each kind of result."""

from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.core.results.parts import Bars, Part, Scatter, Table
from crowdbayes.models.labels.planner import ItemPlanner
from crowdbayes.models.preferences.planner import PairPlanner
from crowdbayes.tables.spelling import count

Described = tuple[list[tuple[str, str]], list[Part]]

NEXT_TASKS, NEXT_PAIRS, MOST_BARS = 1000, 100, 8
BANDS = {"99% or more": 0.99, "95% to 99%": 0.95, "90% to 95%": 0.9, "75% to 90%": 0.75, "50% to 75%": 0.5}


def describe(fit: Any) -> Described:
    """Headline figures, and the parts about the items."""
    for result, describer in DESCRIBERS.items():
        if hasattr(type(fit), result):
            return describer(fit)
    # A user's own model, with sites of its own.
    sites = [site for site in fit.sites if site != "ability" and fit.mode(site).ndim <= 1]
    return [], [Table(site, "With a 90% interval.", fit.site(site), site) for site in sites]


def _labels(fit: Any) -> Described:
    labels, planner = fit.tables()["labels"], hasattr(fit, "doubtful")
    figures = [(f"{len(labels):,}", "tasks labelled")]
    parts: list[Part] = [
        Table("Labels", "Confidence is the chance that the label is right.", _without_blanks(labels))
    ]
    confidence = (
        labels["confidence"][~labels["gold"]] if "gold" in labels else labels["confidence"]
    ).to_numpy()
    above = [0, *((confidence >= floor).sum() for floor in BANDS.values()), len(confidence)]
    bands = list(zip([*BANDS, "under 50%"], np.diff(above).tolist(), strict=True))
    parts.append(Bars("How sure", "Tasks by confidence, gold aside.", bands))
    parts.append(_commonest("Tasks by label", labels["label"]))
    if not planner:
        figures.append((f"{(1 - confidence).sum():,.0f}", "labels expected to be wrong"))
        about = "The labels most likely to be wrong."
        return figures, [*parts, Table("Label next", about, labels.nsmallest(NEXT_TASKS, "confidence"))]
    if fit.table.n_classes > 1:
        errors = fit.expected_errors
        caption = f"labels expected to be wrong (90% interval {errors.low:,} to {errors.high:,})"
        figures.append((f"{errors.estimate:,.0f}", caption))
    batch = ItemPlanner().next(fit)
    figures.append((f"{len(batch):,}", "tasks worth another vote"))
    if batch.empty:
        return figures, [*parts, Table("Label next", "No task is worth another vote: you can stop.")]
    about = "One more vote on each, best first. Gain is the errors that the vote should mend."
    if len(batch) > NEXT_TASKS:
        about += f" These are the first {NEXT_TASKS:,} of {len(batch):,}."
    return figures, [*parts, Table("Label next", about, batch.head(NEXT_TASKS))]


def _ranking(fit: Any) -> Described:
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


def _ratings(fit: Any) -> Described:
    ratings = fit.ratings
    width = (ratings["high"] - ratings["low"])[np.isnan(fit.table.gold)]
    figures = [(f"{len(ratings):,}", "tasks rated")]
    parts: list[Part] = [Table("Ratings", "Each task's value, with its 90% interval.", ratings, "value")]
    if len(width):
        figures.append((f"±{width.median() / 2:,.3g}", "is the usual 90% interval"))
        widest = ratings.loc[width.nlargest(NEXT_TASKS).index]
        parts.append(Table("Rate next", "The tasks with the widest intervals.", widest, "value"))
    return figures, parts


def _clusters(fit: Any) -> Described:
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
    return figures, [
        Table("Clusters", about, items.sort_values("cluster", kind="stable")),
        Scatter.of(fit.embedding, fit.clusters),
        _commonest("Items by cluster", fit.clusters),
        Table("Compare next", "The items whose votes support their cluster by the least margin.", weakest),
    ]


def _commonest(title: str, values: pd.Series) -> Bars:
    counts = values.value_counts()
    shown = [(str(name), int(n)) for name, n in counts.head(MOST_BARS).items()]
    if len(rest := counts.iloc[MOST_BARS:]):
        shown.append((count(len(rest), "other"), int(rest.sum())))
    return Bars(title, "", shown)


def _without_blanks(labels: pd.DataFrame) -> pd.DataFrame:
    return labels.drop(
        columns=[mark for mark in ("tied", "gold") if mark in labels and not labels[mark].any()]
    )


#: By the result that a fit has.
DESCRIBERS = {"labels": _labels, "ranking": _ranking, "ratings": _ratings, "clusters": _clusters}

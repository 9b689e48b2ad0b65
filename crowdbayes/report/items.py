"""Plots of what a fit says about the items."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from crowdbayes.errors import InputError
from crowdbayes.report.axes import MOST_NAMES, new_axes, plain, require
from crowdbayes.report.style import COLOURS, GREY, flatten
from crowdbayes.tables.spelling import count

MOST_ROWS = 2000


def plot_ranking(fit: Any, top: int | None = 30, ax: Axes | None = None) -> Axes:
    """The best `top` items of a fit to preferences or ratings, with 90% intervals; None draws them all.

    Groups that no vote connects are ruled off and coloured apart, since their scores do not compare.

        cb.report.plot_ranking(cb.fit(duels), top=10)
    """
    require(fit, "preferences", "ratings")
    if top is not None and top < 1:
        raise InputError(f"top is a number of items, or None for all, not {top}")
    if fit.kind.name == "preferences":
        ranking, measure = fit.ranking, "score in logits"
    else:
        ranking = fit.ratings.rename(columns={"value": "score"}).assign(group=0)
        ranking, measure = ranking.sort_values("score", ascending=False, kind="stable"), "value"
    shown = ranking.iloc[:top]
    n, n_groups = len(shown), ranking["group"].max() + 1
    named = n <= MOST_NAMES
    ax = ax or new_axes(height=1.3 + 0.19 * n if named else 5)

    place = np.linspace(1, n, min(n, MOST_ROWS)).round().astype(int)  # more would share their pixels
    rows = shown.iloc[place - 1]
    colours = np.take(COLOURS, rows["group"], mode="wrap").tolist()
    ax.hlines(
        place,
        rows["low"],
        rows["high"],
        colours,
        linewidth=2 if named else 0.6,
        alpha=0.4 if n < 300 else 0.08,
    )
    ax.scatter(rows["score"], place, 22 if named else 2, colours, zorder=3)
    if named:
        ax.set_yticks(place, plain(shown.index), fontsize="small")
        for last in np.flatnonzero(np.diff(shown["group"])):
            ax.axhline(last + 1.5, color=GREY, linewidth=0.8)
    else:
        ax.set_ylabel("place")
    title = count(n, "item") if n == len(ranking) else f"The first {n:,} of {len(ranking):,} items"
    if n_groups > 1:
        title += f", in {n_groups:,} groups that do not compare"
    ax.set(xlabel=f"{measure}, with its 90% interval", ylim=(n + 0.7, 0.3))
    ax.set_title(title, fontsize="medium")
    ax.grid(axis="x", alpha=0.25)
    return ax


def plot_embedding(fit: Any, names: bool | None = None, ax: Axes | None = None) -> Axes:
    """A map of a fit to similarities, coloured by cluster.

    Distances are approximate if the fit has over two dimensions. Up to 40 items are named by default.
    """
    require(fit, "similarities")
    cluster = fit.clusters.to_numpy()
    points = flatten(fit.embedding.to_numpy(), cluster)
    sizes = np.bincount(cluster)
    ax = ax or new_axes(7, 4.8)

    area = float(np.clip(8000 / len(points), 1, 36))
    keys = {
        f"cluster {k}: {count(size, 'item')}": cluster == k for k, size in enumerate(sizes[: len(COLOURS)])
    }
    if len(sizes) > len(COLOURS):
        keys[count(len(sizes) - len(COLOURS), "other cluster")] = cluster >= len(COLOURS)
    handles = []
    for inside, colour in zip(keys.values(), [*COLOURS, GREY], strict=False):
        layer = 1 if colour == GREY else 2
        x, y = points[inside].T
        ax.scatter(x, y, s=area, c=colour, alpha=0.8, lw=0, zorder=layer, rasterized=area < 4)
        handles.append(Line2D([], [], color=colour, marker="o", linestyle=""))
    if len(points) <= 40 if names is None else names:
        for name, point in zip(plain(fit.clusters.index), points, strict=True):
            ax.annotate(name, point, (4, 3), textcoords="offset points", fontsize="x-small", color="0.25")
    ax.legend(handles, keys, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
    ax.set_aspect("equal", adjustable="datalim")
    title = f"{count(len(points), 'item')} in {count(len(sizes), 'cluster')}"
    if (dimensions := fit.embedding.shape[1]) > 2:
        title += f", flattened from {dimensions} dimensions"
    ax.set_title(title, fontsize="medium")
    return ax

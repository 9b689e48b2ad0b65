"""Plots of what a fit says about the workers."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from crowdbayes.core.results.joint import JointFit
from crowdbayes.errors import InputError
from crowdbayes.report.axes import MOST_NAMES, new_axes, plain
from crowdbayes.report.style import BLUE, GREY, ORANGE

SCALE = "ability: 1 is typical, 0 guesses"
MOST_BARS = 1000


def plot_abilities(fit: Any, ax: Axes | None = None) -> Axes:
    """Workers from the ablest to the least able.

    A composite is drawn as tasks x workers, with a dot where a worker has no votes and the ability is what
    their other tasks imply. One task is drawn with 90% intervals, and its flagged workers marked.
    """
    workers: Any = getattr(fit, "workers", None)
    if "ability" not in getattr(workers, "columns", ()):
        raise InputError("this plot takes the fit of a model that has abilities")
    order = np.argsort(-workers["ability"].to_numpy(), kind="stable")
    if isinstance(fit, JointFit):
        ax = ax or new_axes(8, 2.2 + 0.22 * min(fit.abilities.shape[1], MOST_NAMES))
        _across_tasks(ax, fit, order)
    else:
        ax = ax or new_axes(8, 3.8)
        _with_intervals(ax, workers.iloc[order])
    if len(workers) <= MOST_NAMES:
        ax.set_xticks(range(len(workers)), plain(workers.index[order]), rotation=90, fontsize="x-small")
    ax.set_xlabel("workers, ablest first")
    return ax


def _across_tasks(ax: Axes, fit: Any, order: np.ndarray) -> None:
    ability, worker_index = fit.abilities.to_numpy()[order].T, fit.composite.worker_index
    reach = max(np.quantile(np.abs(ability), 0.99), 1.5)
    image = ax.imshow(ability, "RdBu", vmin=-reach, vmax=reach, aspect="auto")
    ax.figure.colorbar(image, ax=ax, aspect=12, pad=0.02).set_label(SCALE.replace(": ", "\n"))
    if len(order) <= 3 * MOST_NAMES:
        voted = np.zeros(fit.abilities.shape, bool)
        voted[worker_index.worker_of, worker_index.task_of] = worker_index.vote_counts > 0
        if not voted.all():
            worker, task = np.nonzero(~voted[order])
            ax.scatter(worker, task, s=7, c="white", edgecolors="0.2", linewidths=0.4)
            ax.set_title("dot: no votes, implied by other tasks", loc="right", fontsize="small")
    if len(ability) <= MOST_NAMES:
        ax.set_yticks(range(len(ability)), plain(fit.abilities.columns))
    else:
        ax.set_ylabel("tasks")


def _with_intervals(ax: Axes, workers: Any) -> None:
    flagged = (workers["flag"] != "").to_numpy() if "flag" in workers else np.zeros(len(workers), bool)
    few = len(workers) <= 3 * MOST_NAMES
    for chosen, colour, label in ((~flagged, BLUE, None), (flagged, ORANGE, f"{flagged.sum():,} flagged")):
        place = np.flatnonzero(chosen)[:: 1 + chosen.sum() // MOST_BARS]  # more would share their pixels
        rows = workers.iloc[place]
        ax.vlines(place, rows["low"], rows["high"], colour, linewidth=2 if few else 0.6, alpha=0.35)
        ax.scatter(place, rows["ability"], 16 if few else 3, colour, zorder=3, label=label)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.set_ylabel(SCALE)
    if flagged.any():
        ax.legend(frameon=False, loc="upper right")

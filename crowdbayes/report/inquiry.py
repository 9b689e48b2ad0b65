"""Plots of an inquiry, and of planners side by side."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from crowdbayes.collection.inquiry import Inquiry
from crowdbayes.errors import InputError
from crowdbayes.evaluation.planner_summary import curves

COLOURS = [*plt.get_cmap("tab10")(range(10)), "black", "navy"]
MARKERS = "osD^vP"


def plot_belief(inquiry: Inquiry, top: int = 5, ax: Axes | None = None) -> Axes:
    """The belief after each response: the leader and those that rose highest by name, the rest in grey."""
    ax = ax or plt.subplots(figsize=(8, 4), layout="constrained")[1]
    history = inquiry.history.to_numpy()
    order = (-history.max(axis=0) - (history[-1] == history[-1].max())).argsort(kind="stable")
    if len(order) > top:
        ax.plot(history[:, order[top:200]], color="0.85", linewidth=0.8)
    lines = [ax.plot(history[:, k], linewidth=2, zorder=2 + (k == order[0]))[0] for k in order[:top]]
    names = inquiry.history.columns[order[:top]]
    ax.axhline(inquiry.threshold, color="0.3", linestyle=":", linewidth=1)
    ax.set(xlabel="responses", ylabel="belief", ylim=(0, 1.02), xlim=(0, max(len(history) - 1, 1)))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _legend(ax, lines, names)
    return ax


def plot_planners(
    comparison: pd.DataFrame, measure: str = "accuracy", ax: Axes | None = None, legend: bool = True
) -> Axes:
    """Accuracy, or stated "confidence", against responses, from `compare_planners`.

    Its summary is drawn as a point for each planner, with 95% intervals. With `per_trial=True` each planner
    is a curve: the measure when an inquiry may use at most so many responses.
    """
    if measure not in ("accuracy", "confidence"):
        raise InputError(f"measure is 'accuracy' or 'confidence', not {measure!r}.")
    ax = ax or plt.subplots(figsize=(8, 4), layout="constrained")[1]
    drawn: dict[str, Any] = {}
    if "right_path" in comparison:
        for place, (name, curve) in enumerate(curves(comparison).groupby("planner", sort=False)):
            style: dict[str, Any] = {"color": COLOURS[place % len(COLOURS)], "zorder": 3 if place == 0 else 2}
            drawn[name] = ax.plot(curve["responses"][1:], curve[measure][1:], **style)[0]
        ax.set(xlabel="responses allowed", ylim=(0, 1.02))
    else:
        for place, (name, row) in enumerate(comparison.iterrows()):
            x_span, y_span = (
                [[row[c] - row[f"{c}_low"]], [row[f"{c}_high"] - row[c]]] for c in ("responses", measure)
            )
            marker, colour = MARKERS[place % len(MARKERS)], COLOURS[place % len(COLOURS)]
            drawn[name] = ax.errorbar(
                row["responses"], row[measure], y_span, x_span, marker, color=colour, lw=1
            )
        ax.set(xlabel="mean responses")
    ax.set(xscale="log", ylabel="stated confidence (HSR)" if measure == "confidence" else measure)
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high > 30 * low else (1, 1.5, 2, 3, 5, 7)))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(alpha=0.25)
    if legend:
        _legend(ax, list(drawn.values()), pd.Index(drawn))
    return ax


def _legend(ax: Axes, handles: list[Any], names: pd.Index) -> None:
    labels = [text if len(text := str(name)) <= 48 else f"{text[:47]}…" for name in names]
    box = ax.legend(
        handles, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small"
    )
    for label in box.get_texts():
        label.set_parse_math(False)  # a name with dollar signs is not a formula

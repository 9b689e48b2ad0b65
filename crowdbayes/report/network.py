"""Pictures of a network, and of inference on it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import PercentFormatter

from crowdbayes.errors import InputError
from crowdbayes.inference.network.query import infer
from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.noisy_or import NoisyOR, as_network
from crowdbayes.report.axes import MOST_NAMES, new_axes, plain
from crowdbayes.report.style import BLUE, GREY, ORANGE

MOST_NODES = 30


def plot_network(net: Any, evidence: Any = None, ax: Axes | None = None, exactly_one: bool = False) -> Axes:
    """Candidates and questions, joined by lines as heavy as their links; a large network is drawn as its key.

    With `evidence`, a dict of answers, questions show their answers and candidates their posterior.
    """
    net = as_network(net)
    belief = net.prior
    candidates, questions = plain(net.candidates), plain(net.questions)
    colours = [GREY] * len(questions)
    if evidence is not None:
        evidence = dict(evidence)
        belief = infer(net, evidence, exactly_one=exactly_one).marginals.to_numpy()
        candidates = [f"{name}  {p:.0%}" for name, p in zip(candidates, belief, strict=True)]
        for question, answer in pd.Series(evidence.values(), evidence.keys(), dtype=object).dropna().items():
            m, answer = net.question_index(question), net.answer(question, answer)
            questions[m] += ": " + (("no", "yes")[answer] if isinstance(answer, bool) else plain([answer])[0])
            colours[m] = ORANGE if answer is False else BLUE
    n_candidates, n_questions = net.link.shape
    if max(n_candidates, n_questions) <= MOST_NODES:
        ax = ax or new_axes(7, 1 + 0.3 * max(n_candidates, n_questions, 5))
        _graph(ax, net, candidates, questions, belief, colours)
    else:
        ax = ax or new_axes(*(3 + 0.13 * (n if n <= MOST_NAMES else 35) for n in (n_questions, n_candidates)))
        _key(ax, net, candidates, questions)
    return ax


def plot_inference_error(comparison: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """From `compare_inference`: each sampler's error against its samples, beside the error that it states."""
    answered = comparison.dropna(subset="error")
    sampled = answered.dropna(subset="samples")
    if sampled.empty:
        raise InputError("The comparison has no answer from a stochastic engine to plot.")
    ax = ax or new_axes()
    for method, rows in sampled.sort_values("samples").groupby("method"):
        samples = rows["samples"].to_numpy(float)
        (line,) = ax.plot(samples, rows["error"], "o-", label=method)
        ax.plot(samples, rows["stated_error"], ":", color=line.get_color())
    ax.plot([], [], ":", color="black", label="stated standard error")
    for row in answered[answered["kind"] == "variational"].itertuples():
        ax.axhline(row.error, color=GREY, linestyle="--", label=row.method)
    ax.set(xscale="log", yscale="log", xlabel="Samples", ylabel="Largest error in a marginal")
    ax.legend(frameon=False)
    return ax


def _graph(
    ax: Axes,
    net: NoisyOR,
    candidates: list[str],
    questions: list[str],
    belief: Floats,
    colours: list[str],
) -> None:
    link = net.link
    left = (np.arange(len(link)) + 0.5) / len(link)
    # Each question sits near its parents, so that fewer lines cross.
    middle = (left @ link + 1e-9) / (link.sum(axis=0) + 1e-9)
    right = (middle.argsort(kind="stable").argsort() + 0.5) / len(middle)
    k, m = link.nonzero()
    lines = [((0, left[a]), (1, right[b])) for a, b in zip(k, m, strict=True)]
    ax.add_collection(
        LineCollection(lines, colors=[colours[b] for b in m], linewidths=2 * link[k, m], alpha=0.6)
    )
    ax.scatter(0 * left, left, 110, belief, cmap="Greys", vmin=0, vmax=1, edgecolors="black", zorder=2)
    ax.scatter(0 * right + 1, right, 80, colours, marker="s", zorder=2)
    for side, places, names, title in (
        (ax, left, candidates, "Candidates"),
        (ax.secondary_yaxis("right"), right, questions, "Questions"),
    ):
        side.set_yticks(places, names)
        side.tick_params(length=0)
        side.spines[:].set_visible(False)
        ax.set_title(title, loc="left" if side is ax else "right", fontsize="medium", fontweight="bold")
    ax.set(xlim=(-0.04, 1.04), ylim=(1, 0), xticks=[])


def _key(ax: Axes, net: NoisyOR, candidates: list[str], questions: list[str]) -> None:
    # A pixel shows the strongest link under it, or a large sparse key would come out blank.
    link = net.link
    for dimension, n in enumerate(net.link.shape):
        link = np.maximum.reduceat(link, np.arange(0, n, -(-n // 400)), axis=dimension)
    extent = (-0.5, len(questions) - 0.5, len(candidates) - 0.5, -0.5)
    image = ax.imshow(link, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest", extent=extent)
    ax.figure.colorbar(
        image, ax=ax, shrink=0.5, format=PercentFormatter(1), label="P(yes | only that candidate)"
    )
    ax.set(xlabel=f"{len(questions):,} questions", ylabel=f"{len(candidates):,} candidates")
    for axis, names, rotation in ((ax.xaxis, questions, 90), (ax.yaxis, candidates, 0)):
        if len(names) <= MOST_NAMES:
            axis.set_ticks(range(len(names)), names, fontsize=7, rotation=rotation)

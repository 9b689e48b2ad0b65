"""Pictures of a network, and of inference on it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import PercentFormatter

from crowdbayes.errors import InputError
from crowdbayes.inference.network.query import infer
from crowdbayes.inference.network.responses import observations
from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.noisy_or import NoisyOR, as_network
from crowdbayes.report.axes import MOST_NAMES, new_axes, plain
from crowdbayes.report.style import BLUE, GREY, ORANGE
from crowdbayes.tables.spelling import count

MOST_NODES = 30
#: The most nodes of one layer that are drawn because there is evidence on them.
MOST_OBSERVED = 150


def plot_network(net: Any, evidence: Any = None, ax: Axes | None = None, exactly_one: bool = False) -> Axes:
    """Candidates and questions, joined by lines as heavy as their links; a large network is drawn as its key.

    With `evidence`, as `infer` takes it, questions show their answers and candidates their posterior. A large
    network then shows the part that the evidence touches, and a caption counts whatever is left out.
    """
    net = as_network(net)
    evidence = list(evidence) if isinstance(evidence, Iterator) else evidence
    seen, belief = observations(net, evidence), net.prior
    candidates, questions = plain(net.candidates), plain(net.questions)
    if max(net.link.shape) > MOST_NODES and not seen:
        ax = ax or new_axes(*(3 + 0.13 * (n if n <= MOST_NAMES else 35) for n in net.link.shape[::-1]))
        _key(ax, net, candidates, questions)
        return ax
    known = {x.node: x.answer for x in seen if x.on_cause}
    answers: dict[int, list[int]] = {}
    for m, answer, _ in (x for x in seen if not x.on_cause):
        answers.setdefault(m, []).append(answer)
    if evidence is not None:
        belief = infer(net, evidence, exactly_one=exactly_one).marginals.to_numpy()
        shown = (("absent", "present")[known[k]] if k in known else f"{p:.0%}" for k, p in enumerate(belief))
        candidates = [f"{name}  {state}" for name, state in zip(candidates, shown, strict=True)]
    colours = [GREY] * len(questions)
    for m, own in answers.items():
        options = ["no", "yes"] if net.questions[m] not in net.choices else plain(net.all_options[m])
        questions[m] += ": " + ", ".join(options[a] + f" x{n}" * (n > 1) for a, n in Counter(own).items())
        colours[m] = BLUE if any(own) or net.questions[m] in net.choices else ORANGE

    rows, columns, caption = _touched(net, known, answers, belief)
    ax = ax or new_axes(7, 1 + max(0.3 * min(n := max(len(rows), len(columns), 5), MOST_NODES), 0.17 * n))
    names = (
        [own[k] for k in kept] for own, kept in ((candidates, rows), (questions, columns), (colours, columns))
    )
    _graph(ax, net.link[np.ix_(rows, columns)], belief[rows], *names)
    ax.set_xlabel(caption, fontsize="small")
    return ax


def _touched(
    net: NoisyOR, known: dict[int, int], answers: dict[int, list[int]], belief: Floats
) -> tuple[list[int], list[int], str]:
    """The candidates and questions to draw, and a caption. The observed come first, and yeses before noes."""
    link, (n_candidates, n_questions) = net.link, net.link.shape
    if max(link.shape) <= MOST_NODES:
        return list(range(n_candidates)), list(range(n_questions)), ""
    causes = sorted(known, key=lambda k: -known[k])[:MOST_OBSERVED]
    answered = sorted(answers, key=lambda m: not any(answers[m]))[:MOST_OBSERVED]
    parents = [
        k for k in np.argsort(-belief, kind="stable").tolist() if k not in known and link[k, [*answers]].any()
    ]
    strength = link[[*known]].max(axis=0, initial=0)
    children = [m for m in np.argsort(-strength, kind="stable").tolist() if m not in answers and strength[m]]
    rows = causes + parents[: max(max(len(answered), MOST_NODES) - len(causes), 0)]
    columns = answered + children[: max(MOST_NODES - len(answered), 0)]
    whole = f"{count(n_candidates, 'candidate')} and {count(n_questions, 'question')}"
    lines = [f"The part that the evidence touches, of {whole}."]
    left_out = {
        "less likely candidate": len(parents) + len(causes) - len(rows),
        "unanswered question": len(children) + len(answered) - len(columns),
        "answered question": len(answers) - len(answered),
        "known candidate": len(known) - len(causes),
    }
    if any(left_out.values()):
        lines.append(f"Not drawn: {', '.join(count(n, what) for what, n in left_out.items() if n)}.")
        lines.append("The percentages use all the evidence.")
    return sorted(rows, key=lambda k: -belief[k]), columns, "\n".join(lines)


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
    ax: Axes, link: Floats, belief: Floats, candidates: list[str], questions: list[str], colours: list[str]
) -> None:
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

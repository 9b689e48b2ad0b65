"""Plots that check a fit: is it as right as it says, and did the engine settle?"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from crowdbayes.core.results.fit import Result
from crowdbayes.errors import InputError
from crowdbayes.report.axes import new_axes, plain, require
from crowdbayes.report.style import BLUE, COLOURS, GREY
from crowdbayes.tables.ids import locate

Z90 = 1.645


def plot_calibration(
    fit: Any, truth: Any, bins: int = 8, name: str | None = None, ax: Axes | None = None
) -> Axes:
    """How often labels are right against their stated confidence, with 90% Wilson intervals.

    `truth` maps tasks to true labels and may cover only some. The fit's gold is left out, as it was told
    those. Each point holds about as many tasks. Pass the same `ax` and another `name` to add a second fit.

        ax = cb.report.plot_calibration(fit, truth, name="default")
        cb.report.plot_calibration(cb.fit(cb.MajorityVote(votes)), truth, name="majority", ax=ax)
    """
    require(fit, "labels", "responses")
    if bins < 1:
        raise InputError(f"bins must be 1 or more, not {bins}")
    stated, right = _checked(fit, truth)
    # Equal confidences share a bin, and bins of under ten tasks would show only noise.
    edges = np.quantile(stated, np.linspace(0, 1, min(bins, max(len(stated) // 10, 1)) + 1)[1:-1])
    groups = pd.DataFrame({"stated": stated, "right": right}).groupby(np.searchsorted(edges, stated))
    (said, was), n = groups.mean().to_numpy().T, groups.size().to_numpy()
    centre = (was + Z90**2 / (2 * n)) / (1 + Z90**2 / n)
    reach = Z90 * np.sqrt(was * (1 - was) / n + Z90**2 / (4 * n**2)) / (1 + Z90**2 / n)

    ax = ax or new_axes(5.2, 4.8)
    colour = COLOURS[len(ax.collections) % len(COLOURS)]
    if not ax.collections:
        ax.axline((1, 1), slope=1, color=GREY, linestyle="--", linewidth=1)
    ax.vlines(said, centre - reach, centre + reach, colour, alpha=0.4, linewidth=2)
    heading = "" if name is None else f"{plain([name])[0]}: "
    label = f"{heading}states {stated.mean():.1%}, is right on {right.mean():.1%}"
    ax.plot(said, was, "o-", color=colour, markersize=5, linewidth=1, label=label)
    limits = (min(ax.dataLim.x0, ax.dataLim.y0, 0.9) - 0.03, 1.02)
    ax.set(xlabel="stated confidence", ylabel="share right", xlim=limits, ylim=limits)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), fontsize="small")
    return ax


def plot_convergence(fit: Any, ax: Axes | None = None) -> Axes:
    """Each step's change in the loss; for SVI, the loss; for NUTS, the chains where they mixed worst."""
    if not isinstance(fit, Result):
        raise InputError(f"this plot takes the result of cb.fit, not a {type(fit).__name__}")
    diagnostics, ax = fit.diagnostics, ax or new_axes(6.5, 3.5)
    losses = pd.Series(diagnostics.losses, range(1, len(diagnostics.losses) + 1), dtype=float)
    if "r_hat" in diagnostics.details:
        _traces(ax, fit.posterior)
    elif diagnostics.method == "SVI":
        ax.plot(losses, color=BLUE, alpha=0.25, linewidth=0.7)
        ax.plot(losses.rolling(25, min_periods=1, center=True).mean(), color=BLUE)
        ax.set(xlabel="step", ylabel="negative ELBO, and its running mean")
    else:
        # The objective is refitted between rounds, so losses compare only with their neighbours.
        ax.plot(losses.diff().abs(), ".-", color=BLUE)
        ax.set_yscale("symlog", linthresh=0.001)
        ax.set(xlabel="step", ylabel="change in the loss, in nats", ylim=(-0.0002, None))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    verdict = "converged" if diagnostics.converged else "DID NOT CONVERGE"
    r_hat = f", R-hat {diagnostics.details['r_hat']:.2f}" if "r_hat" in diagnostics.details else ""
    ax.set_title(f"{diagnostics.method} {verdict}{r_hat}", fontsize="medium")
    return ax


def _checked(fit: Any, truth: Any) -> tuple[np.ndarray, np.ndarray]:
    """The confidence in each label that can be checked, and whether it is right."""
    if isinstance(truth, pd.DataFrame):
        raise InputError(
            "truth is a Series or dict from task to label, as in frame.set_index('task')['label']"
        )
    truth, classes = pd.Series(truth).dropna(), fit.probabilities.columns
    task, true_class = locate(truth.index, fit.labels.index), locate(pd.Index(truth), classes)
    unseen = (task >= 0) & (getattr(fit.table, "gold", np.full(len(fit.labels), -1))[task] < 0)
    if not unseen.any():
        raise InputError("the truth matches none of the fit's tasks, apart from its gold")
    if (true_class[unseen] < 0).all():
        raise InputError("none of the truth's labels is a class of the fit")
    task = task[unseen]
    return fit.confidence.to_numpy()[task], classes.get_indexer(fit.labels.iloc[task]) == true_class[unseen]


def _traces(ax: Axes, posterior: Any) -> None:
    import torch
    from pyro.ops.stats import split_gelman_rubin

    worst = []
    for name, site in posterior.sites.items():
        if site.latent and posterior.mode[name].size:
            draws = posterior.draws(name).reshape(posterior.chains, -1, posterior.mode[name].size)
            r_hat = split_gelman_rubin(torch.as_tensor(draws)).nan_to_num()
            entry = int(r_hat.argmax())
            worst.append(
                (float(r_hat[entry]), f"{name}[{entry}]" if len(r_hat) > 1 else name, draws[..., entry])
            )
    _, name, chains = max(worst, key=lambda found: found[0])
    for number, (chain, colour) in enumerate(zip(chains, COLOURS, strict=False), 1):
        ax.plot(chain, color=colour, linewidth=0.8, label=f"chain {number}")
    ax.set(xlabel="draw", ylabel=f"{plain([name])[0]}, the slowest to mix")
    ax.legend(frameon=False, ncols=4, fontsize="small")

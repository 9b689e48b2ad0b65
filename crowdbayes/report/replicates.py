"""The plot of posterior predictive checks."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from crowdbayes.core.results.fit import Result
from crowdbayes.errors import InputError
from crowdbayes.report.axes import MOST_NAMES, new_axes, plain
from crowdbayes.report.style import BLUE, GREY, ORANGE

#: In half widths of the replicates' range. A value further out is drawn here, as an arrowhead.
EDGE = 3.0


def plot_checks(checks: Any, ax: Axes | None = None) -> Axes:
    """Each statistic of the votes against the range that holds 99% of its replicates.

    `checks` is the table from `fit.check()`, or a fit. Of more than 60 rows, those with the least `p` show.
    """
    table = checks.check() if isinstance(checks, Result) else checks
    if not isinstance(table, pd.DataFrame) or not {"observed", "low", "high", "alarm"} <= set(table):
        raise InputError("this plot takes a fit, or the table from fit.check()")
    shown = table[table["p"].rank(method="first") <= MOST_NAMES]
    ax = ax or new_axes(8, 1.2 + 0.28 * len(shown))
    half = ((shown["high"] - shown["low"]) / 2).to_numpy()
    place = (shown["observed"] - shown["low"] - half).to_numpy() / half.clip(min=1e-12)
    rows = np.arange(len(shown))
    ax.axvspan(-1, 1, color=GREY, alpha=0.25, linewidth=0)
    for row, x, alarm in zip(rows, place, shown["alarm"], strict=True):
        marker = "o" if abs(x) <= EDGE else ">" if x > 0 else "<"
        ax.plot(np.clip(x, -EDGE, EDGE), row, marker, color=ORANGE if alarm else BLUE)
    names = [": ".join(plain(key if isinstance(key, tuple) else [key])) for key in shown.index]
    wheres = [f" ({where})" * bool(where) for where in plain(shown["where"].where(shown["alarm"], ""))]
    ax.set_yticks(rows, [name + where for name, where in zip(names, wheres, strict=True)])
    figures = [f"{row.observed:.3g} for {row.expected:.3g}" for row in shown.itertuples()]
    beside = ax.secondary_yaxis("right")
    beside.set_yticks(rows, figures, fontsize="small")
    beside.set_ylabel("observed for expected")
    ax.set_xticks([-2, 0, 2], ["too low", "99%", "too high"])
    ax.set_xlabel("against the replicates")
    ax.set(xlim=(-EDGE - 0.2, EDGE + 0.2), ylim=(max(len(shown), 1) - 0.5, -0.5))
    if len(shown) < len(table):
        ax.set_title(f"{len(shown)} of {len(table):,} checks", loc="right", fontsize="small")
    return ax

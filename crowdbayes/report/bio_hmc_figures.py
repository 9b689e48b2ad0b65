"""The layout of the BiO-HMC paper's Figures 3 to 5, with accuracy under each panel of HSR."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from crowdbayes.report.inquiry import plot_planners


def paper_figure(title: str, panels: Mapping[str, tuple[pd.DataFrame, int]]) -> Figure:
    """A column for each panel, given as its runs (`per_trial=True`) and the most responses to show."""
    figure = Figure(figsize=(3.2 * len(panels) + 1.8, 6), layout="constrained")
    columns = figure.subplots(2, len(panels), squeeze=False, sharex="col", sharey=True).T
    for (name, (runs, most)), (upper, lower) in zip(panels.items(), columns, strict=True):
        plot_planners(runs, "confidence", upper, legend=upper is columns[-1][0])
        plot_planners(runs, "accuracy", lower, legend=False)
        upper.set(title=name, xlim=(1, max(min(most, runs["responses"].max()), 2)))
        upper.label_outer()
        lower.label_outer()
    figure.suptitle(title)
    return figure

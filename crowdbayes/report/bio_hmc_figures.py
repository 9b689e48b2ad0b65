"""The BiO-HMC paper's Table 1 and Figures 3 to 5, with accuracy beside its HSR."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from crowdbayes.evaluation import bio_hmc_experiments as paper
from crowdbayes.evaluation.planner_summary import curves, summarise
from crowdbayes.report.inquiry import plot_planners
from crowdbayes.tables.writing import replacing, write_csv

FIGURES = {
    "methods": ("figure3", "Methods, with limited responses"),
    "noise": ("figure4", f"Noise that no method is told, on {paper.NOISE_NETWORK} (simulated)"),
    "orders": ("figure5", "Orders of questions, on the gradient belief"),
}


def write_results(found: Mapping[paper.Step, pd.DataFrame], real_votes: bool, out: Path) -> pd.DataFrame:
    """Write the table, and each figure with its points, from the runs of `Experiments.steps`."""
    rows: dict[str, list[pd.DataFrame]] = {}
    panels: dict[str, dict[str, tuple[pd.DataFrame, int]]] = {}
    for (experiment, on), runs in found.items():
        name = paper.NOISE_NETWORK if experiment == "noise" else on
        source = "real votes" if real_votes and name == paper.GALAXIES else "simulated"
        title = f"noise {on}" if experiment == "noise" else f"{name} ({source})"
        if experiment in ("methods", "horizons"):
            rows.setdefault(title, []).append(summarise(runs))
        if experiment in FIGURES and name in paper.FIGURE_NETWORKS:
            most = paper.FIGURE_WORKERS * len(paper.network(name).questions)
            panels.setdefault(experiment, {})[title] = runs, most

    table = pd.concat({title: pd.concat(parts) for title, parts in rows.items()}, names=["network"])
    table = table.rename(columns=lambda column: column.replace("confidence", "hsr"))
    write_csv(table, out / "table1.csv")
    for experiment, shown in panels.items():
        stem, heading = FIGURES[experiment]
        points = {title: curves(runs).query(f"responses <= {most}") for title, (runs, most) in shown.items()}
        stacked = pd.concat(points, names=["panel", None]).droplevel(1)
        write_csv(stacked.rename(columns={"confidence": "hsr"}), out / f"{stem}.csv")
        with replacing(out / f"{stem}.png") as scratch:
            paper_figure(heading, shown).savefig(scratch, format="png", dpi=100)
    return table


def paper_figure(title: str, panels: Mapping[str, tuple[pd.DataFrame, int]]) -> Figure:
    """HSR above accuracy for each panel, given as its runs and the most responses to show."""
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

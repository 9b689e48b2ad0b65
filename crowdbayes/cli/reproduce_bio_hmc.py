"""`crowdbayes reproduce bio-hmc`."""

from pathlib import Path
from typing import Annotated

import typer


def bio_hmc(
    out: Annotated[Path, typer.Option(help="The folder for the tables and figures.")] = Path("bio-hmc"),
    trials: Annotated[int, typer.Option(min=1, help="Items for each method and network.")] = 20,
    jobs: Annotated[int, typer.Option(help="Processes; -1 is one for each core.")] = -1,
    galaxies: Annotated[
        Path | None,
        typer.Option(help="A Galaxy Zoo 2 table of vote counts. Without it that crowd is simulated."),
    ] = None,
    network: Annotated[
        list[str] | None,
        typer.Option(help="Only this network, such as 10x15 or 'Galaxy Zoo'. Can be repeated."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Write the BiO-HMC paper's Table 1 and Figures 3 to 5, with accuracy beside stated confidence (HSR)."""
    import pandas as pd
    from rich.console import Console
    from rich.progress import track

    from crowdbayes.datasets.galaxies import galaxy_votes
    from crowdbayes.errors import InputError
    from crowdbayes.evaluation import bio_hmc_experiments as paper
    from crowdbayes.evaluation.planner_summary import curves, summarise
    from crowdbayes.report.bio_hmc_figures import paper_figure
    from crowdbayes.tables.writing import replacing, write_csv

    names = list(dict.fromkeys(network or paper.NETWORKS))
    if unknown := [name for name in names if name not in paper.NETWORKS]:
        raise InputError(f"There is no network {unknown[0]!r}; choose from {', '.join(paper.NETWORKS)}.")
    run = paper.Experiments(trials, None if galaxies is None else galaxy_votes(galaxies), seed, jobs)
    out.mkdir(parents=True, exist_ok=True)
    titles = {name: f"{name} (simulated)" for name in names}
    if galaxies is not None:
        titles[paper.GALAXIES] = f"{paper.GALAXIES} (real votes)"
    elif paper.GALAXIES in names:
        typer.echo("Galaxy Zoo is SIMULATED on its tree at noise 0.2. Pass --galaxies FILE for real votes.")

    shown = [name for name in names if name in paper.FIGURE_NETWORKS]
    rates = paper.NOISE_RATES if "10x15" in names else ()
    steps = [("methods", name) for name in names] + [("orders", name) for name in shown]
    steps += [("noise", rate) for rate in rates] + [("horizons",)] * (paper.GALAXIES in names)
    progress = Console(stderr=True)
    found = {
        step: getattr(run, step[0])(*step[1:])
        for step in track(
            steps, "Running", console=progress, transient=True, disable=not progress.is_terminal
        )
    }

    table = {titles[name]: summarise(found["methods", name]) for name in names}
    if paper.GALAXIES in names:
        table[titles[paper.GALAXIES]] = summarise(
            pd.concat([found["methods", paper.GALAXIES], found["horizons",]])
        )
    table1 = pd.concat(table, names=["network"]).rename(
        columns=lambda name: name.replace("confidence", "hsr")
    )
    write_csv(table1, out / "table1.csv")

    most = {name: paper.FIGURE_WORKERS * len(paper.network(name).questions) for name in shown}
    figures = {
        "figure3": (
            "Methods, with limited responses",
            {titles[n]: (found["methods", n], most[n]) for n in shown},
        ),
        "figure4": (
            "Noise that no method is told, on 10x15 (simulated)",
            {f"noise {rate:.0%}": (found["noise", rate], most["10x15"]) for rate in rates},
        ),
        "figure5": (
            "Orders, on the gradient belief",
            {titles[n]: (found["orders", n], most[n]) for n in shown},
        ),
    }
    for stem, (title, panels) in figures.items():
        if panels:
            points = [
                curves(runs)[lambda c, n=n: c["responses"] <= n].assign(panel=p)
                for p, (runs, n) in panels.items()
            ]
            write_csv(pd.concat(points).rename(columns={"confidence": "hsr"}), out / f"{stem}.csv")
            with replacing(out / f"{stem}.png") as scratch:
                paper_figure(title, panels).savefig(scratch, format="png", dpi=110)
    typer.echo(table1[["hsr", "accuracy", "undecided", "responses", "seconds"]].round(3).to_string())
    typer.echo(f"Wrote {out}")

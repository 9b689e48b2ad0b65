"""`crowdbayes reproduce bio-hmc`."""

from pathlib import Path
from typing import Annotated

import typer

from crowdbayes.cli.output import staged
from crowdbayes.cli.terminal import progress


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
    from crowdbayes.datasets.galaxies import galaxy_votes
    from crowdbayes.evaluation.bio_hmc_experiments import GALAXIES, NETWORKS, Experiments
    from crowdbayes.report.bio_hmc_figures import write_results

    names = list(dict.fromkeys(network or NETWORKS))
    experiments = Experiments(trials, None if galaxies is None else galaxy_votes(galaxies), seed, jobs)
    steps = experiments.steps(names)
    if galaxies is None and GALAXIES in names:
        typer.echo("Galaxy Zoo is SIMULATED on its tree at noise 0.2. Pass --galaxies FILE for real votes.")
    found = {}
    with staged(out, "reproduce bio-hmc", [galaxies] if galaxies else []) as folder, progress() as say:
        for number, (step, run) in enumerate(steps.items(), 1):
            say(f"{number} of {len(steps)}: {', '.join(step)}")
            found[step] = run()
        table = write_results(found, real_votes=galaxies is not None, out=folder)
    typer.echo(table[["hsr", "accuracy", "undecided", "responses", "seconds"]].round(3).to_string())
    typer.echo(f"Wrote {out}")

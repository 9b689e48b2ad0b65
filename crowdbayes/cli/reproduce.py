"""`crowdbayes reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

import crowdbayes as cb
from crowdbayes.cli.output import staged
from crowdbayes.cli.reproduce_bio_hmc import bio_hmc
from crowdbayes.cli.terminal import printable, progress
from crowdbayes.errors import InputError

app = typer.Typer(no_args_is_help=True, help="Run the experiments of the two papers.")
app.command("bio-hmc")(bio_hmc)


@app.command()
def composite(
    out: Annotated[Path, typer.Option(help="The folder for the tables.")] = Path("composite"),
    trials: Annotated[int, typer.Option(min=1, help="Random samples of a tenth of the pairs.")] = 100,
    jobs: Annotated[int, typer.Option(help="Processes; -1 is one for each core.")] = -1,
    data: Annotated[
        Path | None,
        typer.Option(
            help="Real votes for Case 2: a folder for each set, with a CSV of preferences for each task."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Write the composite tasks paper's Tables 5, 6 and 8 on simulated crowds, and Case 2 on real ones."""
    import pandas as pd

    from crowdbayes.evaluation.composite_experiments import run_trials, tabulate
    from crowdbayes.reading.sources import read
    from crowdbayes.tables.writing import write_csv

    real = {}
    for folder in sorted(data.iterdir()) if data else ():
        files = [path for path in sorted(folder.glob("*.csv")) if not path.stem.endswith("truth")]
        tasks = [table for table in map(read, files) if isinstance(table, cb.Preferences)]
        if len(tasks) > 1:
            real[folder.name] = tasks
    if data and not real:
        raise InputError(f"no folder in {data} has two CSV files of preferences")

    rows = []
    with staged(out, "reproduce composite") as folder, progress() as say:
        for done, result in enumerate(run_trials(trials, real, seed, jobs or 1), 1):
            say(f"trial {done} of {trials}")
            rows += result
        write_csv(pd.DataFrame(rows), folder / "trials.csv")
        tables = tabulate(pd.DataFrame(rows))
        for name, table in tables.items():
            write_csv(table.reset_index(), folder / f"{name}.csv")
    for name, table in tables.items():
        typer.echo(f"{name} ({'real' if name == 'real' else 'simulated'} crowds)")
        typer.echo("\n".join(map(printable, table.fillna("").to_string().splitlines())) + "\n")
    typer.echo(f"Wrote {out}")

"""`crowdbayes aggregate`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import crowdbayes as cb
from crowdbayes.cli import choices
from crowdbayes.cli.output import folder_names, protect, staged
from crowdbayes.cli.terminal import printable, progress
from crowdbayes.errors import ConvergenceWarning

_MOST_NOTES = 30


def _option(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False)


def aggregate(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Tables of votes, or platform exports.")
    ],
    out: Annotated[Path, _option("The folder for the results.", "DIR")],
    kind: Annotated[
        str | None, _option("Such as labels, ratings or preferences; worked out if absent.")
    ] = None,
    column: Annotated[
        list[str] | None, _option("A role's column, such as label=species.", "ROLE=NAME")
    ] = None,
    gold: Annotated[list[str] | None, _option("Known answers; NAME is a task's.", "[NAME=]FILE")] = None,
    sheet: Annotated[str | None, _option("The sheet of a workbook.")] = None,
    where: Annotated[list[str] | None, _option("Keep only the rows with this value.", "COLUMN=VALUE")] = None,
    pool: Annotated[bool | None, _option("Whether the files are batches of one job.")] = None,
    model: Annotated[list[str] | None, _option("Such as glad, dawid-skene or hbtl.", "NAME")] = None,
    link: Annotated[
        str, _option("learned (default), euclidean, kl, l1, rank, identical or none.")
    ] = "learned",
    method: Annotated[str, _option("map (default), svi, laplace or nuts.")] = "map",
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same results.")
    ] = 0,
    ask: Annotated[
        int, typer.Option("--next", min=0, metavar="N", help="Write next.csv: N items or pairs.")
    ] = 0,
    report: Annotated[bool, typer.Option(help="Write report.html too.")] = True,
) -> None:
    """Turn votes into labels, ratings, a ranking or clusters, and rate the workers.

    Several files, or an export with several questions, are fitted together and get a subfolder each.
    """
    known, gold_files = choices.gold(gold or [])
    inputs = [*files, *gold_files]
    with progress() as say, staged(out, "aggregate", inputs) as scratch:
        models = choices.models(model or [])
        if kind is None and len(files) == len(models) == 1:
            (kind,) = models
        say("Reading")
        columns, wanted = choices.pairs("--column", column or []), choices.pairs("--where", where or [])
        votes = cb.read(files, kind, columns, gold=known, sheet=sheet, where=wanted, pool=pool)
        tables: dict[str, Any] = votes if isinstance(votes, dict) else {"": votes}
        folders = folder_names(tables) if len(tables) > 1 else {"": ""}
        results = [Path(folders[name], f"{cb.Kind.of(t).answers}.csv") for name, t in tables.items()]
        results += [Path("workers.csv"), *[Path("report.html")] * report]
        protect(out, "aggregate", [path.as_posix() for path in results], inputs)  # before the long wait
        say("Fitting")
        tasks = choices.apply(models, tables)
        composite = cb.Composite(tasks, link) if len(tasks) > 1 else cb.Composite.alone(tasks[""], link)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the summary says it
            fit = cb.fit(composite, method, seed=seed, progress=say)
        say("Writing")
        _write(fit, folders, scratch, ask, report)
        written = sorted(path.name + "/" * path.is_dir() for path in scratch.iterdir())
    typer.echo(printable("\n".join([*_notes(tables), fit.summary(), f"Wrote {', '.join(written)} in {out}"])))


def _write(fit: Any, folders: dict[str, str], root: Path, ask: int, report: bool) -> None:
    from crowdbayes.tables.writing import write_csv

    if len(folders) > 1:
        write_csv(fit.workers, root / "workers.csv")
    for name, folder in folders.items():
        (root / folder).mkdir(exist_ok=True)
        task = fit[name] if folder else fit
        frames = task.tables()
        if ask and (planner := task.kind.load(task.kind.planner)):
            frames["next"] = planner().next(task, ask)
        for title, frame in frames.items():
            write_csv(frame, root / folder / f"{title}.csv")
    if report:
        from crowdbayes.report.page import render

        (root / "report.html").write_text(render(fit), encoding="utf-8")


def _notes(tables: dict[str, Any]) -> list[str]:
    """Each note once if every table has it, else under its table's name."""
    first, *others = tables.values()
    common = [note for note in first.notes if all(note in table.notes for table in others)]
    notes = common + [
        f"{name}: {note}" for name, t in tables.items() for note in t.notes if note not in common
    ]
    more = len(notes) - _MOST_NOTES
    return notes if more <= 0 else [*notes[:_MOST_NOTES], f"... and {more:,} more notes, in the report"]

"""`crowdbayes aggregate`."""

import json
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import crowdbayes as cb
from crowdbayes.cli import choices, options
from crowdbayes.cli.options import option
from crowdbayes.cli.output import folder_names, protect, staged
from crowdbayes.cli.terminal import printable, progress
from crowdbayes.errors import ConvergenceWarning

_MOST_NOTES = 30


def aggregate(
    context: typer.Context,
    files: options.Files,
    out: Annotated[Path, option("The folder for the results.", "DIR")],
    kind: options.Kind = None,
    column: options.Column = None,
    across: options.Across = None,
    unpack: options.Unpack = None,
    header: options.Header = None,
    code: options.Code = None,
    missing: options.Missing = None,
    where: options.Where = None,
    drop: options.Drop = None,
    sheet: options.Sheet = None,
    pool: options.Pool = None,
    gold: options.Gold = None,
    model: Annotated[list[str] | None, option("Such as glad, dawid-skene or hbtl.", "NAME")] = None,
    link: Annotated[
        str, option("learned (default), euclidean, kl, l1, rank, identical or none.")
    ] = "learned",
    method: Annotated[str, option("map (default), svi, laplace or nuts.")] = "map",
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same results.")
    ] = 0,
    ask: Annotated[
        int, typer.Option("--next", min=0, metavar="N", help="Write next.csv: N items or pairs.")
    ] = 0,
    report: Annotated[bool, typer.Option(help="Write report.html too.")] = True,
    predictions: Annotated[
        bool, typer.Option("--predictions", help="Write predictions.json for Label Studio.")
    ] = False,
    to_name: Annotated[
        str | None, option("The toName of the control that predictions are for.", "NAME")
    ] = None,
) -> None:
    """Turn votes into labels, ratings, a ranking or clusters, and rate the workers.

    Several files, or an export with several questions, are fitted together and get a subfolder each.
    """
    from crowdbayes.reading import predictions as studio

    known, gold_files = choices.gold(gold or [])
    inputs = [
        *(part for file in files for part in (file.iterdir() if file.is_dir() else [file])),
        *gold_files,
    ]
    others = "out pool gold model link method seed ask report predictions to_name"
    offering = options.offering("aggregate", files, *options.retyped(context, *others.split()))
    with offering, progress() as say, staged(out, "aggregate", inputs) as scratch:
        models = choices.models(model or [])
        if kind is None and len(files) == len(models) == 1:
            (kind,) = models
        say("Reading")
        reading = cb.inspect(files, options.layout(context.params | {"kind": kind}), gold=known, pool=pool)
        tables: dict[str, Any] = reading.tables if len(reading.tables) > 1 else {"": reading.votes}
        if predictions:
            studio.controls(reading, to_name)
        folders = folder_names(tables) if len(tables) > 1 else {"": ""}
        results = [Path(folders[name], f"{cb.Kind.of(t).answers}.csv") for name, t in tables.items()]
        results += [
            Path("workers.csv"),
            *[Path("report.html")] * report,
            *[Path("predictions.json")] * predictions,
        ]
        protect(out, "aggregate", [path.as_posix() for path in results], inputs)  # before the long wait
        say("Fitting")
        tasks = choices.apply(models, tables)
        composite = cb.Composite(tasks, link) if len(tasks) > 1 else cb.Composite.alone(tasks[""], link)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the summary says it
            fit = cb.fit(composite, method, seed=seed, progress=say)
        say("Writing")
        _write(fit, folders, scratch, ask, report)
        if predictions:
            answers = {name: (fit[name] if len(tables) > 1 else fit).answers for name in reading.tables}
            (scratch / "predictions.json").write_text(
                json.dumps(studio.predictions(reading, answers, to_name), default=str)
            )
        written = sorted(path.name + "/" * path.is_dir() for path in scratch.iterdir())
    typer.echo(
        printable("\n".join([*_notes(reading), fit.summary(), f"Wrote {', '.join(written)} in {out}"]))
    )


def _write(fit: Any, folders: dict[str, str], root: Path, ask: int, report: bool) -> None:
    from crowdbayes.tables.writing import write_csv

    if len(folders) > 1:
        write_csv(fit.workers, root / "workers.csv")
    for name, folder in folders.items():
        (root / folder).mkdir(exist_ok=True)
        task = fit[name] if folder else fit
        frames = task.tables()
        if ask and (planner := task.kind.load(task.kind.planner)):
            frames["next"] = task.table.with_details(planner().next(task, ask))
        for title, frame in frames.items():
            write_csv(frame, root / folder / f"{title}.csv")
    if report:
        from crowdbayes.report.page import render

        (root / "report.html").write_text(render(fit), encoding="utf-8")


def _notes(reading: Any) -> list[str]:
    """Each note once if every table has it, else under its table's name."""
    common, own = reading.notes()
    notes = common + [f"{name}: {note}" for name, notes in own.items() for note in notes]
    more = len(notes) - _MOST_NOTES
    return (
        notes
        if more <= 0
        else [*notes[:_MOST_NOTES], f"... and {more:,} more notes, which `crowdbayes inspect` shows"]
    )

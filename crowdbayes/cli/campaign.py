"""`crowdbayes campaign`: run a collection from a shell."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdbayes.cli.output import staged
from crowdbayes.cli.terminal import printable
from crowdbayes.errors import InputError

if TYPE_CHECKING:
    from crowdbayes.collection.campaign import Campaign

app = typer.Typer(
    no_args_is_help=True, help="Identify many items by asking a crowd the most useful questions."
)

File = Annotated[Path, typer.Argument(help="The campaign's SQLite file.")]


def _open(file: Path) -> "Campaign":
    from crowdbayes.collection.campaign import Campaign

    return Campaign.open(file)


def _say(text: object) -> None:
    typer.echo(printable(str(text)))


@app.command()
def create(
    file: File,
    key: Annotated[Path, typer.Option(help="A table of candidates by questions, or a saved network.")],
    items: Annotated[Path, typer.Option(help="A table with a header, and a row for each item.")],
    confidence: Annotated[float, typer.Option(help="The belief at which an item is decided.")] = 0.98,
    budget: Annotated[float | None, typer.Option(help="The most responses to buy.")] = None,
    workers: Annotated[Path | None, typer.Option(help="workers.csv from `crowdbayes aggregate`.")] = None,
) -> None:
    """Create a campaign from a key and a table of items."""
    from crowdbayes.collection.campaign import Campaign

    if file.exists() and file.stat().st_size:
        raise InputError(f"{file} exists: give a new name, or add items with `crowdbayes campaign update`")
    with Campaign(key, items, file, confidence=confidence, budget=budget, workers=workers) as campaign:
        net = campaign.net
        _say(f"Created {file}: {len(net.candidates):,} candidates, {len(net.questions):,} questions")
        for note in net.notes:
            _say(note)
        for group in net.indistinguishable():
            _say(f"No question separates {', '.join(map(str, group))}")
        _say(campaign.status)


@app.command()
def update(
    file: File,
    items: Annotated[Path | None, typer.Option(help="A table of items to add.")] = None,
    budget: Annotated[float | None, typer.Option(help="The new total budget.")] = None,
    release: Annotated[
        bool, typer.Option("--release", help="Stop waiting for the questions that are out.")
    ] = False,
) -> None:
    """Add items, change the budget, or give up on a lost round."""
    with _open(file) as campaign:
        if budget is not None:
            campaign.budget = budget
        if items is not None:
            campaign.add(items)
        if release:
            campaign.release()
        _say(campaign.status)


@app.command()
def write(
    file: File,
    out: Annotated[Path, typer.Argument(help="A new CSV file.")],
    size: Annotated[int, typer.Option("--size", "-n", help="The most questions in the round.")] = 100,
    worker: Annotated[
        list[str] | None, typer.Option(help="Share the round among these workers; repeat it.")
    ] = None,
) -> None:
    """Write the next round of questions."""
    with _open(file) as campaign:
        if len(frame := campaign.write_round(out, size, worker or ())):
            _say(f"Wrote {out}: {len(frame):,} questions about {frame['task'].nunique():,} items")
        elif campaign.done:
            _say("Wrote nothing: every item is decided or set aside, or the budget is spent.")
        else:
            _say("Wrote nothing: the questions wanted are out already, or these workers have answered them.")


@app.command()
def read(
    file: File,
    answers: Annotated[list[Path], typer.Argument(help="Rounds with their answers filled in.")],
    column: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=NAME", help="Say which column is which.")
    ] = None,
) -> None:
    """Record the answers to a round. Reading a file twice does no harm."""
    if any("=" not in pair for pair in column or ()):
        raise InputError("--column takes ROLE=NAME, such as --column answer=Verdict")
    with _open(file) as campaign:
        for path in answers:
            _say(f"{path}: {campaign.read_round(path, dict(pair.split('=', 1) for pair in column or ()))}")
        _say(campaign.status)


@app.command()
def status(file: File) -> None:
    """Show how far the campaign has come."""
    with _open(file) as campaign:
        _say(campaign.status)
        if campaign.done:
            _say("Nothing is left to ask.")


@app.command()
def export(file: File, out: Annotated[Path, typer.Option(help="The folder to write in.")]) -> None:
    """Write results.csv, workers.csv and responses.csv."""
    from crowdbayes.tables.writing import write_csv

    with _open(file) as campaign:
        results = campaign.results.map(
            lambda cell: " or ".join(map(str, cell)) if isinstance(cell, tuple) else cell
        )
        responses = campaign.responses
        with staged(out, "campaign export", [file]) as folder:
            write_csv(results, folder / "results.csv")
            write_csv(campaign.workers, folder / "workers.csv")
            write_csv(responses, new := folder / "responses.csv")
            # Votes are never replaced, except by a longer record of the same ones.
            if (old := out / new.name).is_file() and not new.read_bytes().startswith(old.read_bytes()):
                raise InputError(f"{old} holds votes, and the results would replace it: choose another --out")
        _say(f"Wrote results.csv, workers.csv and responses.csv in {out}\n{campaign.status}")


@app.command()
def answer(file: File, worker: Annotated[str, typer.Option(help="Your name.")]) -> None:
    """Answer questions at the terminal. Type an answer, `skip` or `quit`; each is saved at once."""
    from crowdbayes.collection.rounds import option_words

    with _open(file) as campaign:
        while asked := campaign.ask(worker):
            options = option_words(campaign.net, asked.question)
            _say("\n" + "  ".join(map(str, [asked.item, *campaign.details(asked.item).values()])))
            try:
                reply = input(printable(f"{asked.question} [{' / '.join(options)} / skip / quit] ")).strip()
            except (EOFError, KeyboardInterrupt):
                break
            if reply.casefold() in ("q", "quit") and reply.casefold() not in map(str.casefold, options):
                break
            try:
                campaign.tell(worker, *asked, reply)
            except InputError as error:
                _say(error)
        else:
            _say("There are no more questions for you.")
        _say(f"\n{campaign.status}")

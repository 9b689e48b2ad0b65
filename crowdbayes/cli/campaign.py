"""`crowdbayes campaign`: run a collection from a shell."""

import warnings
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


def open_campaign(file: Path) -> "Campaign":
    from crowdbayes.collection.campaign import Campaign

    return Campaign.open(file)


def say(text: object) -> None:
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
    from crowdbayes.collection.intake import ONE_CAUSE, ExclusiveCauses

    if file.exists() and file.stat().st_size:
        raise InputError(f"{file} exists: give a new name, or add items with `crowdbayes campaign update`")
    with (
        warnings.catch_warnings(action="ignore", category=ExclusiveCauses),
        Campaign(key, items, file, confidence=confidence, budget=budget, workers=workers) as campaign,
    ):
        net = campaign.net
        say(f"Created {file}: {len(net.candidates):,} candidates, {len(net.questions):,} questions")
        for note in net.notes:
            say(note)
        if net.independent:
            say(ONE_CAUSE)
        for group in net.indistinguishable():
            say(f"No question separates {', '.join(map(str, group))}")
        say(campaign.status)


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
    with open_campaign(file) as campaign:
        if budget is not None:
            campaign.budget = budget
        if items is not None:
            campaign.add(items)
        if release:
            campaign.release()
        say(campaign.status)


@app.command()
def write(
    file: File,
    out: Annotated[Path, typer.Argument(help="A new CSV file.")],
    size: Annotated[
        int | None,
        typer.Option("--size", "-n", help="The most questions; by default, few enough to waste little."),
    ] = None,
    worker: Annotated[
        list[str] | None, typer.Option(help="Share the round among these workers; repeat it.")
    ] = None,
    per_worker: Annotated[
        bool, typer.Option("--per-worker", help="Write a file for each worker, with their name after OUT's.")
    ] = False,
) -> None:
    """Write the next round of questions."""
    from crowdbayes.collection.rounds.sheets import files_for, parts
    from crowdbayes.tables.spelling import count

    with open_campaign(file) as campaign:
        frame = campaign.write_round(out, size, workers := worker or [], per_worker=per_worker)
        for path, rows in parts(frame, files_for(out, workers, per_worker)):
            say(f"Wrote {path}: {count(len(rows), 'question')} about {count(rows['task'].nunique(), 'item')}")
        if frame.empty and (done := campaign.done):
            say(f"Wrote nothing: {done.reason}.")
        elif frame.empty:
            say("Wrote nothing: the questions wanted are out already, or these workers have answered them.")


@app.command()
def read(
    file: File,
    answers: Annotated[list[Path], typer.Argument(help="Rounds with their answers filled in.")],
    column: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=NAME", help="Say which column is which.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let every row that differs overrule the record.")
    ] = False,
    new: Annotated[bool, typer.Option("--new", help="These are other people than those on record.")] = False,
) -> None:
    """Record the answers to a round, or corrections to them. Reading a file twice does no harm."""
    from crowdbayes.collection.rounds.matching import UnappliedRows

    if any("=" not in pair for pair in column or ()):
        raise InputError("--column takes ROLE=NAME, such as --column answer=Verdict")
    columns = dict(pair.split("=", 1) for pair in column or ())
    with open_campaign(file) as campaign, warnings.catch_warnings(action="ignore", category=UnappliedRows):
        for path in answers:
            say(f"{path}: {campaign.read_round(path, columns, overwrite=overwrite, new=new)}")
        say(campaign.status)


@app.command()
def status(file: File) -> None:
    """Show how far the campaign has come, what it has found wrong with the key, and why it is done."""
    with open_campaign(file) as campaign:
        say(campaign.status)


@app.command()
def export(file: File, out: Annotated[Path, typer.Option(help="The folder to write in.")]) -> None:
    """Write the results, the counts by candidate, the workers and the record as CSV files."""
    from crowdbayes.collection.export import tables
    from crowdbayes.tables.writing import write_csv

    with open_campaign(file) as campaign, staged(out, "campaign export", [file]) as folder:
        for name, table in (written := tables(campaign)).items():
            write_csv(table, folder / name)
        _keep_other_votes(out, folder / "received.csv")
        status = campaign.status
    say(f"Wrote {', '.join(written)} in {out}\n{status}")


def _keep_other_votes(out: Path, received: Path) -> None:
    """Votes are never replaced, except by a longer record of the same ones."""
    old = next(filter(Path.is_file, [out / received.name, out / "responses.csv"]), None)
    if old is None:
        return
    # An export with no received.csv had no repairs, so its lines are the first cells of these.
    before, now = (path.read_bytes().split(b"\n") for path in (old, received))
    if len(before) > len(now) or not all(map(bytes.startswith, now, before)):
        raise InputError(f"{old} holds votes, and the results would replace it: choose another --out")


@app.command()
def answer(file: File, worker: Annotated[str, typer.Option(help="Your name.")]) -> None:
    """Answer questions at the terminal. Type an answer, `skip` or `quit`; each is saved at once."""
    from crowdbayes.collection.rounds.sheets import option_words

    with open_campaign(file) as campaign:
        while asked := campaign.ask(worker):
            options = option_words(campaign.net, asked.question)
            say("\n" + "  ".join(map(str, [asked.item, *campaign.details(asked.item).values()])))
            try:
                reply = input(printable(f"{asked.question} [{' / '.join(options)} / skip / quit] ")).strip()
            except (EOFError, KeyboardInterrupt):
                break
            if reply.casefold() in ("q", "quit") and reply.casefold() not in map(str.casefold, options):
                break
            try:
                campaign.tell(worker, *asked, reply)
            except InputError as error:
                say(error)
        else:
            say("There are no more questions for you.")
        say(f"\n{campaign.status}")

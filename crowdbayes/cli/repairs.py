"""The commands of `crowdbayes campaign` that mend a campaign, and list what was mended."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdbayes.cli.campaign import File, open_campaign, say
from crowdbayes.errors import InputError

if TYPE_CHECKING:
    from crowdbayes.collection.campaign import Campaign

app = typer.Typer()
repair = app.command(rich_help_panel="Repairs")

Note = Annotated[str, typer.Option(help="Why, for the history.")]
Cells = Annotated[list[str] | None, typer.Argument(metavar="NAME=VALUE", show_default=False)]


def _mend(file: Path, change: Callable[["Campaign"], str]) -> None:
    with open_campaign(file) as campaign:
        say(change(campaign))
        say(campaign.status)


def _cells(pairs: list[str] | None) -> dict[str, str]:
    if bare := [pair for pair in pairs or () if "=" not in pair]:
        raise InputError(f"a cell is NAME=VALUE, such as spots=yes; got {bare[0]!r}")
    return dict(pair.rsplit("=", 1) for pair in pairs or ())


@repair
def change_cell(file: File, candidate: str, question: str, value: str, note: Note = "") -> None:
    """Set a cell of the key: yes, no, a probability, or options such as "brown or grey"."""
    _mend(file, lambda campaign: campaign.change_cell(candidate, question, value, note=note))


@repair
def add_candidate(
    file: File,
    candidate: str,
    cells: Cells = None,
    like: Annotated[str | None, typer.Option(help="A candidate to copy the other cells from.")] = None,
    prior: Annotated[float | None, typer.Option(help="By default, the mean of the others.")] = None,
    note: Note = "",
) -> None:
    """Add a row to the key, as in: cheetah spots=yes. Questions left out are no."""
    _mend(file, lambda c: c.add_candidate(candidate, _cells(cells), like=like, prior=prior, note=note))


@repair
def remove_candidate(file: File, candidate: str, note: Note = "") -> None:
    """Take a row out of the key."""
    _mend(file, lambda campaign: campaign.remove_candidate(candidate, note=note))


@repair
def add_question(
    file: File,
    question: str,
    cells: Cells = None,
    cost: Annotated[float, typer.Option(help="The price of a response.")] = 1.0,
    note: Note = "",
) -> None:
    """Add a column to the key, as in: stripes tiger=yes."""
    _mend(file, lambda campaign: campaign.add_question(question, _cells(cells), cost=cost, note=note))


@repair
def remove_question(file: File, question: str, note: Note = "") -> None:
    """Take a column out of the key, and stop counting its answers."""
    _mend(file, lambda campaign: campaign.remove_question(question, note=note))


@repair
def accept_learned_key(file: File, note: Note = "") -> None:
    """Mend the cells that `status` reports as wrong."""
    _mend(file, lambda campaign: campaign.accept_learned_key(note=note))


@repair
def correct_answer(file: File, worker: str, item: str, question: str, answer: str, note: Note = "") -> None:
    """Replace a worker's answer, or bring back a withdrawn one."""
    _mend(file, lambda campaign: campaign.correct_answer(worker, item, question, answer, note=note))


@repair
def withdraw_answer(file: File, worker: str, item: str, question: str, note: Note = "") -> None:
    """Stop counting a worker's answer."""
    _mend(file, lambda campaign: campaign.withdraw_answer(worker, item, question, note=note))


@repair
def exclude_worker(file: File, worker: str, note: Note = "") -> None:
    """Stop counting all of a worker's answers, and ask them no more."""
    _mend(file, lambda campaign: campaign.exclude_worker(worker, note=note))


@repair
def restore_worker(file: File, worker: str, note: Note = "") -> None:
    """Take back a worker who was excluded or flagged."""
    _mend(file, lambda campaign: campaign.restore_worker(worker, note=note))


@repair
def settle(file: File, item: str, candidate: str, note: Note = "") -> None:
    """Decide an item by an expert's word: a candidate, or "none of these"."""
    _mend(file, lambda campaign: campaign.settle(item, candidate, note=note))


@repair
def unsettle(file: File, item: str, note: Note = "") -> None:
    """Take back an expert's word."""
    _mend(file, lambda campaign: campaign.unsettle(item, note=note))


@repair
def history(file: File) -> None:
    """List the repairs, oldest first."""
    with open_campaign(file) as campaign:
        lines = [
            f"{row.time:%Y-%m-%d %H:%M} UTC  {row.change}" + (f" ({row.note})" if row.note else "")
            for row in campaign.history.itertuples()
        ]
    say("\n".join(lines) or "No repairs yet.")

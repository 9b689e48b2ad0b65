"""The options that say how files are read, which `aggregate` and `inspect` share."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from crowdbayes.cli.terminal import printable
from crowdbayes.errors import InputError


def option(text: str, metavar: str | None = None, panel: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False, rich_help_panel=panel)


def _layout(text: str, metavar: str | None = None) -> Any:
    return option(text, metavar, "Layout, which is worked out as far as you leave it open")


_ROLES = (
    "task, worker, label, gold, aspect, count, details; left, right, left_won, winner, loser, similar, turn;"
    " question, answer"
)
Many = list[str] | None
Files = Annotated[list[Path], typer.Argument(metavar="FILE", help="Tables of votes, exports, or folders.")]
Kind = Annotated[str | None, _layout("Such as labels, ratings or preferences.")]
Column = Annotated[Many, _layout(f"A role's column; repeat it for several. Roles: {_ROLES}.", "ROLE=NAME")]
Across = Annotated[str | None, _layout("What the label columns are: workers, tasks, classes or counts.")]
Unpack = Annotated[Many, _layout("A column whose cells hold lists or records.", "NAME")]
Header = Annotated[bool | None, _layout("Whether the file has a header; if not, columns are 1, 2, 3.")]
Code = Annotated[Many, _layout("A label that means left, right or tie.", "SIDE=VALUE")]
Missing = Annotated[Many, _layout("A label that means no vote.", "VALUE")]
Where = Annotated[
    Many, _layout("Keep only the rows with this value, or with any of several.", "COLUMN=VALUE")
]
Drop = Annotated[Many, _layout("Leave out the rows with this value.", "COLUMN=VALUE")]
Sheet = Annotated[str | None, _layout("The sheet of a workbook.")]
Pool = Annotated[bool | None, _layout("Whether the files are parts of one job.")]
Gold = Annotated[Many, option("Known answers; NAME is a task's.", "[NAME=]FILE")]


def layout(typed: dict[str, Any]) -> Any:
    """The `Layout` that a command's options declare."""
    from crowdbayes.reading.layout import Layout

    mapped = {"columns": "column", "codes": "code", "where": "where", "drop": "drop"}
    plain = {name: typed[name] for name in ("kind", "across", "unpack", "header", "missing", "sheet")}
    return Layout(**plain, **{name: _lists(f"--{word}", typed[word] or []) for name, word in mapped.items()})


def _lists(option: str, typed: list[str]) -> Any:
    found = defaultdict(list)
    for text in typed:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{option} takes two names joined by =, not {text!r}")
        found[name.strip()].append(value)
    return found


@contextmanager
def offering(command: str, files: list[Path], *rest: str) -> Iterator[None]:
    """Where a file's layout is unclear, end with a command for each likely reading."""
    from crowdbayes.reading.layout import Unclear

    try:
        yield
    except Unclear as error:
        if not error.layouts:
            raise
        start = ["crowdbayes", command, *map(str, files)]
        lines = [f"  {shlex.join([*start, *likely.options(), *rest])}" for likely in error.layouts]
        reason = " ".join(error.args[0].splitlines()) + ". Likely readings:"
        typer.echo(printable("\n".join([f"error: {reason}", *lines])), err=True)
        raise typer.Exit(1) from None


def retyped(context: typer.Context, *names: str) -> list[str]:
    """These options as they were given, for a command that is to do the same."""
    words = []
    for parameter in context.command.params:
        value = context.params[str(parameter.name)]
        if parameter.name not in names or value in (parameter.default, (), None):
            continue
        if isinstance(value, bool):
            words.append((parameter.opts if value else parameter.secondary_opts)[0])
        else:
            several = value if isinstance(value, list | tuple) else [value]
            words += [word for one in several for word in (parameter.opts[0], str(one))]
    return words

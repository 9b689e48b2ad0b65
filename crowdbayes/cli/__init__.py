"""The `crowdbayes` command. Commands import what is heavy in their bodies, so that `--help` is quick."""

import atexit
import gc
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from crowdbayes.cli import aggregate, campaign, demo, inspect, repairs, reproduce
from crowdbayes.cli.terminal import printable
from crowdbayes.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(aggregate.aggregate)
app.command()(inspect.inspect)
campaign.app.add_typer(repairs.app)
app.add_typer(campaign.app, name="campaign")
app.add_typer(reproduce.app, name="reproduce")
app.command()(demo.demo)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"crowdbayes {version('crowdbayes')}")
        raise typer.Exit


@app.callback()
def crowdbayes(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Right answers from crowds at the lowest cost."""


def main() -> None:
    """Run the command. Bad input ends in one line and status 1."""
    # Importing torch makes many lasting objects. Scanning them, then and at exit, slows a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # A terminal's encoding may lack the letters of an id. Python treats stderr this way already.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="crowdbayes")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("there is not enough memory for this input")


def _fail(message: str) -> None:
    sys.exit("error: " + printable(" ".join(message.splitlines())))

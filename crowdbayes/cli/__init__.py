"""The `crowdbayes` command. Commands import what is heavy in their bodies, so that `--help` is quick."""

import sys

import typer

from crowdbayes.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def crowdbayes() -> None:
    """Right answers from crowds at the lowest cost."""


def main() -> None:
    """Run the command. Bad input ends in one line and status 1."""
    try:
        app(prog_name="crowdbayes")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")

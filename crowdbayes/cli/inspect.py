"""`crowdbayes inspect`."""

import typer

import crowdbayes as cb
from crowdbayes.cli import choices, options
from crowdbayes.cli.terminal import printable


def inspect(
    context: typer.Context,
    files: options.Files,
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
) -> None:
    """Show how files would be read: their layout, counts, first votes, and all that is left out."""
    with options.offering("inspect", files, *options.retyped(context, "pool", "gold")):
        reading = cb.inspect(
            files, options.layout(context.params), gold=choices.gold(gold or [])[0], pool=pool
        )
    typer.echo(printable(str(reading)))

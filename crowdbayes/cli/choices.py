"""From what was typed after an option to what the library takes."""

from pathlib import Path
from typing import Any

from crowdbayes.errors import InputError


def pairs(option: str, typed: list[str]) -> dict[str, str]:
    """The `A=B` values of a repeated option."""
    for text in typed:
        if "=" not in text:
            raise InputError(f"{option} takes two names joined by =, not {text!r}")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in typed)}


def gold(typed: list[str]) -> tuple[Any, list[Path]]:
    """The `gold` argument of `read`, and the files that it names."""
    if len(typed) == 1 and ("=" not in typed[0] or Path(typed[0]).exists()):
        return Path(typed[0]), [Path(typed[0])]
    files = {name: Path(path) for name, path in pairs("--gold for several tasks", typed).items()}
    return files or None, list(files.values())


def models(typed: list[str]) -> dict[str, Any]:
    """The named model classes, by the kind of vote that each takes."""
    from crowdbayes.core.kind import kinds

    kind_of = {name: kind for kind in kinds() for name in kind.models if name != "default"}
    known = {name.replace("-", ""): name for name in kind_of}
    chosen: dict[str, Any] = {}
    for text in typed:
        if (name := known.get(text.lower().replace("-", "").replace("_", ""))) is None:
            raise InputError(f"unknown model {text!r}: choose from {', '.join(kind_of)}")
        kind = kind_of[name]
        if chosen.setdefault(kind.name, kind.model(name)) is not kind.model(name):
            raise InputError(f"--model names two models of {kind.name}")
    return chosen


def apply(chosen: dict[str, Any], tables: dict[str, Any]) -> dict[str, Any]:
    """Each table in the chosen model of its kind, if there is one."""
    kinds = {table.kind for table in tables.values()}
    for kind, model in chosen.items():
        if kind not in kinds:
            raise InputError(f"{model.__name__} takes {kind}, and the votes are {', '.join(sorted(kinds))}")
    return {
        name: chosen[table.kind](table) if table.kind in chosen else table for name, table in tables.items()
    }

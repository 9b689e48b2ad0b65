"""python -m benchmarks [folder [benchmark [section ...]]] [option=value,value ...]

With no words it lists every benchmark. Results are printed as Markdown.
The real data are read from the folder that CROWDBAYES_DATA names.
"""

import inspect
import pkgutil
import sys
import textwrap
from collections.abc import Callable, Collection, Iterator
from importlib import import_module
from types import ModuleType

from benchmarks.printing import Printer

FOLDERS = ("accuracy", "speed", "scale", "ablations")


def benchmarks(folder: str) -> dict[str, ModuleType]:
    """A benchmark is a module with `SECTIONS`: functions that yield rows, as dicts or frames."""
    package = import_module(f"benchmarks.{folder}")
    names = [found.name for found in pkgutil.iter_modules(package.__path__)]
    modules = {name: import_module(f"{package.__name__}.{name}") for name in names}
    return {name: module for name, module in modules.items() if hasattr(module, "SECTIONS")}


def options_of(section: Callable) -> Collection[str]:
    return inspect.signature(section).parameters


def listing() -> Iterator[str]:
    yield __doc__
    for folder in FOLDERS:
        yield f"{folder}: {import_module(f'benchmarks.{folder}').__doc__.splitlines()[0]}"
        for name, module in benchmarks(folder).items():
            yield f"  {name}: {module.__doc__.splitlines()[0]}"
            options = {f"{option}=" for section in module.SECTIONS for option in options_of(section)}
            sections = [section.__name__ for section in module.SECTIONS] + sorted(options)
            yield textwrap.indent(textwrap.fill(", ".join(sections), 100), " " * 6)
        yield ""


def check(what: str, words: Collection[str], known: Collection[str]) -> None:
    if unknown := [word for word in words if word not in known]:
        raise SystemExit(f"unknown {what} {unknown[0]!r}: there are {', '.join(known) or 'none'}")


def chosen(folder: str, name: str | None = None, *names: str) -> list[Callable]:
    check("folder", [folder], FOLDERS)
    modules = benchmarks(folder)
    if name is None:
        return [section for module in modules.values() for section in module.SECTIONS]
    check("benchmark", [name], modules)
    sections = {section.__name__: section for section in modules[name].SECTIONS}
    check("section", names, sections)
    return [sections[name] for name in names or sections]


def main(words: list[str]) -> None:
    options = {
        name: [int(value) if value.isdigit() else value for value in values.split(",")]
        for name, values in (word.split("=", 1) for word in words if "=" in word)
    }
    if not (names := [word for word in words if "=" not in word and word not in ("-h", "--help")]):
        print(*listing(), sep="\n")
        return
    sections, printer = chosen(*names), Printer()
    check("option", options, sorted({name for section in sections for name in options_of(section)}))
    for section in sections:
        own = {name: values for name, values in options.items() if name in options_of(section)}
        printer.show(section(**own), caption=section.__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])

"""The ways in which a layout names columns: singly, as a run, by a pattern, or as one that no file has."""

import re
from collections.abc import Hashable, Iterable
from itertools import groupby

from crowdbayes.tables.columns import named
from crowdbayes.tables.synonyms import plain

ROW, FILE, NOBODY, SCALE, SLOT = "@row", "@file", "@none", "@scale", "*"
# What an export may say of a row: that its answers are known ones, that its worker's id means nothing in
# another file, and what names its judgement and its task in every file.
EXPERT, LOCAL, STAMP, ITEM = "@expert", "@local", "@stamp", "@item"
MADE_UP = (ROW, FILE, NOBODY, SCALE, SLOT, EXPERT, LOCAL, STAMP, ITEM)
_PLATFORM_PREFIX = re.compile(r"^(input|output|answer|golden)[:.]\s*", re.IGNORECASE)


def own(names: Iterable[Hashable]) -> list[Hashable]:
    """The columns that are the file's."""
    return [name for name in names if name not in MADE_UP]


def bare(name: Hashable) -> str:
    """A column's name without a platform's prefix."""
    return _PLATFORM_PREFIX.sub("", str(name))


def short(name: Hashable) -> str:
    """A question's name, from its column's."""
    return bare(name).replace(SLOT, "").removesuffix(".responses").removesuffix("()").strip("_ -") or str(
        name
    )


def select(names: list[Hashable], wanted: Hashable) -> list[Hashable]:
    """The columns that `wanted` stands for. A pattern stands for itself, until its columns are stacked."""
    if wanted in MADE_UP or wanted in names or matching(names, wanted):
        return [wanted]
    spelled = list(map(str, names))
    for dots in re.finditer(r"(?=\.\.)", text := str(wanted)):
        first, last = text[: dots.start()], text[dots.start() + 2 :]
        if first in spelled and last in spelled[spelled.index(first) :]:
            return names[spelled.index(first) : spelled.index(last) + 1]
    if plain(wanted) not in map(plain, names):
        # An export's question also goes by its key, as "T0: Is it ripe?" by "T0".
        for form in (short, lambda name: str(name).partition(":")[0]):
            if found := [name for name in names if plain(form(name)) == plain(bare(wanted))]:
                return found[:1] if form is short else found
    return [named(names, wanted)]


def matching(names: list[Hashable], pattern: Hashable) -> dict[str, Hashable]:
    """The columns that fit a pattern such as "rater*_id", by the part that the star stands for."""
    if pattern in MADE_UP or str(pattern).count(SLOT) != 1 or pattern in names:
        return {}
    form = re.compile("(.+)".join(map(re.escape, str(pattern).split(SLOT))), re.DOTALL | re.IGNORECASE)
    return {match[1]: name for name in names if (match := form.fullmatch(str(name)))}


def as_runs(names: list[Hashable], chosen: list[Hashable]) -> list[Hashable]:
    """The same choice, with four or more neighbours written as "first..last"."""
    place = {name: j for j, name in enumerate(names)}
    runs = groupby(enumerate(chosen), lambda pair: place.get(pair[1], -pair[0] - 1) - pair[0])
    neighbours = ([name for _, name in run] for _, run in runs)
    return [name for run in neighbours for name in (run if len(run) < 4 else [f"{run[0]}..{run[-1]}"])]

"""From files and frames to tables of votes."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from crowdbayes.core.kind import Kind
from crowdbayes.errors import InputError
from crowdbayes.reading import pooling
from crowdbayes.reading.building import build
from crowdbayes.reading.exports.questions import settle_gold
from crowdbayes.reading.folders import Source, sources_of
from crowdbayes.reading.inspection import Reading
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.preparing import load, prepare
from crowdbayes.reading.selectors import FILE
from crowdbayes.tables.files import blame
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.votes import Votes

if TYPE_CHECKING:
    import crowdbayes as cb

    #: Spelled out so that editors complete a table whose kind only the file will tell.
    AnyVotes: TypeAlias = cb.Labels | cb.Preferences | cb.Ratings | cb.Similarities | cb.Responses | Votes
else:
    AnyVotes = Votes


def read(
    source: Any,
    kind: str | Kind | type[Votes] | None = None,
    columns: Mapping[str, Any] | None = None,
    *,
    layout: Layout | None = None,
    gold: Any = None,
    sheet: str | None = None,
    where: Mapping[str, Any] | None = None,
    pool: bool | None = None,
) -> AnyVotes | dict[str, AnyVotes]:
    """Read votes from a file, a folder, a frame, or a list of them.

    Returns a table, or a dict of tables by name for several files or several questions.
    `crowdbayes.fit` takes either. Each table's `notes` say what was assumed, dropped or merged.

    Args:
        source: CSV, TSV, Excel, Parquet, JSON or JSON Lines, in any layout or as a platform exports it.
        kind: "labels", "ratings", "preferences", "similarities" or "responses", which is worked out if
            absent; or a `Kind` of your own.
        columns: The columns for a role, such as `{"label": "my column"}`. In an export, it picks a question.
        layout: How the table holds its votes, as far as you care to say.
        gold: Known answers by task: a Series, mapping, frame or file. For several tables, a dict of those.
        sheet: The sheet of a workbook.
        where: Keep only the rows with these values, such as `{"workflow_version": ["16.50", "17.1"]}`.
        pool: Whether several files are one job. By default they are if they hold the same items, and are
            one platform's exports or a file for each worker.

    >>> read(pd.DataFrame({"Item": ["a", "a"], "Annotator": [1, 2], "Class": ["cat", "dog"]})).kind
    'labels'
    """
    kind = kind.kind if isinstance(kind, type) else kind.name if isinstance(kind, Kind) else kind
    given = Layout(columns or {}, kind, sheet=sheet, where=where or {})
    return inspect(source, given.over(layout) if layout else given, gold=gold, pool=pool).votes  # type: ignore[no-any-return]


def inspect(
    source: Any, layout: Layout | None = None, *, gold: Any = None, pool: bool | None = None
) -> Reading:
    """How `read` takes these files: their layouts, the tables, and all that is left out. Print it.

    >>> print(*inspect(pd.DataFrame({"item": [1, 2], "ann": ["x", "y"], "bo": ["x", "x"]})).layouts.values())
    --column task=item --column label=ann --column label=bo --kind labels --across workers
    """
    given = layout or Layout()
    if not isinstance(given, Layout):
        raise InputError(f"layout takes a cb.Layout, not {type(given).__name__}")
    if given.kind is not None:
        given = given.but(kind=Kind.named(given.kind).name)
    sources = sources_of(source)
    files = _files(sources, given, pool)
    if len(files) > 1:
        pooling.keep_workers_apart(files)
        if (pooling.are_one_job(files) or FILE in given["worker"]) if pool is None else pool:
            files = {"pooled": pooling.pool(files)}
    names = {
        (file, q): _name(file, q, len(files), len(asked)) for file, asked in files.items() for q in asked
    }
    known, reading = _gold_by_table(gold, list(names.values())), Reading()
    for file, questions in files.items():
        layouts = []
        for question, draft in questions.items():
            name = names[file, question]
            with blame(sources[file].title if file in sources else None):
                reading.tables[name], found = build(
                    settle_gold(draft) if draft.platform else draft, known.get(name)
                )
            reading.drafts[name] = replace(draft, frame=draft.frame.iloc[:0])
            layouts.append(found)
        reading.layouts[file] = _common(layouts, given)
    return reading


@contextmanager
def _no_collection() -> Iterator[None]:
    """Parsed JSON is millions of live objects, and searching them for garbage would double the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_no_collection()
def _files(sources: dict[str, Source], given: Layout, pool: bool | None) -> pooling.Files:
    notes: dict[str, list[str]] = {name: [] for name in sources}
    frames = {}
    for name, source in sources.items():
        with blame(source.title):
            frames[name] = load(source.content, given, notes[name])
    if pool is not False and (joint := pooling.file_for_each_worker(frames, given)) is not None:
        said = [f"Took the name of each file ({listed(frames)}) as its worker."]
        said += dict.fromkeys(note for own in notes.values() for note in own)
        return {"pooled": prepare(joint, None, given.but(columns={"worker": FILE}), said)}
    files = {}
    for name, source in sources.items():
        with blame(source.title):
            files[name] = prepare(frames.pop(name), name, given, notes[name])
    return files


def _common(layouts: list[Layout], given: Layout) -> Layout:
    """One layout for all of a file's questions, which leaves open whatever differs between them."""
    first = layouts[0]
    differing = [
        name
        for name in ("kind", "codes", "missing")
        if any(getattr(other, name) != getattr(first, name) for other in layouts)
    ]
    return replace(first, **{name: getattr(given, name) for name in differing})


def _name(file: str, question: str, n_files: int, n_questions: int) -> str:
    if n_questions == 1:
        return file
    return question if n_files == 1 else f"{file}: {question}"


def _gold_by_table(gold: Any, names: list[str]) -> Mapping[str, Any]:
    if gold is None:
        return {}
    by_name = isinstance(gold, Mapping) and set(gold) <= set(names)
    if len(names) == 1 and not (by_name and isinstance(gold.get(names[0]), PathLike | pd.Series | Mapping)):
        return {names[0]: gold}
    if not by_name:
        raise InputError(
            f"say which of {listed(names)} the gold is for: gold={{NAME: ...}} or --gold NAME=FILE"
        )
    return dict(gold)

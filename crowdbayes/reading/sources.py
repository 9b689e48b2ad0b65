"""From files and frames to tables of votes."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from crowdbayes.core.kind import BUILT_IN, Kind, kinds
from crowdbayes.errors import InputError
from crowdbayes.reading import guessing, pooling, wide
from crowdbayes.reading.building import build
from crowdbayes.reading.drafts import Draft
from crowdbayes.reading.exports import read_export
from crowdbayes.reading.exports.export import as_text
from crowdbayes.tables.columns import Columns, named
from crowdbayes.tables.files import blame, is_file, limits, read_frame
from crowdbayes.tables.spelling import count, listed
from crowdbayes.tables.synonyms import SYNONYMS, plain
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
    columns: Columns | None = None,
    *,
    gold: Any = None,
    sheet: str | None = None,
    where: Mapping[str, Any] | None = None,
    pool: bool | None = None,
) -> AnyVotes | dict[str, AnyVotes]:
    """Read votes from a file, a frame, or a list of them.

    Returns a table, or a dict of tables by name for several files or an export with several questions.
    `crowdbayes.fit` takes either. Each table's `notes` say what was assumed, dropped or merged.

    Args:
        source: CSV, TSV, Excel, Parquet, JSON or JSON Lines, long or wide or a platform's export.
        kind: "labels", "ratings", "preferences", "similarities" or "responses", which is worked out if
            absent; or a `Kind` of your own.
        columns: The column for a role, such as `{"label": "my column"}`. In an export, it picks a question.
        gold: Known answers by task: a Series, mapping, frame or file. For several tables, a dict of those.
        sheet: The sheet of a workbook.
        where: Keep only the rows with these values, such as `{"workflow_version": "16.50"}`.
        pool: Whether several files are one job. By default only exports of the same questions and items are.

    >>> read(pd.DataFrame({"Item": ["a", "a"], "Annotator": [1, 2], "Class": ["cat", "dog"]})).kind
    'labels'
    """
    kind = kind.kind if isinstance(kind, type) else kind
    kind = (kind if isinstance(kind, Kind) else Kind.named(kind)).name if kind is not None else None
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise InputError("there are no files to read")
    origin = dict(zip(pooling.file_names(sources), sources, strict=True))
    files = {name: _drafts(one, kind, columns or {}, sheet, where or {}) for name, one in origin.items()}
    if len(files) > 1:
        pooling.keep_workers_apart(files)
        if pooling.are_one_job(files) if pool is None else pool:
            files = {"pooled": pooling.pool(files)}
            origin = {}
    drafts = {
        _name(file, question, len(files), len(questions)): (origin.get(file), draft)
        for file, questions in files.items()
        for question, draft in questions.items()
    }
    known = _gold_by_table(gold, list(drafts))
    tables: dict[str, Any] = {}
    for name, (path, draft) in drafts.items():
        with blame(path):
            tables[name] = build(draft, known.get(name))
    return tables if len(tables) > 1 else tables.popitem()[1]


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
def _drafts(
    source: Any, kind: str | None, columns: Columns, sheet: str | None, where: Mapping[str, Any]
) -> dict[str, Draft]:
    notes: list[str] = []
    with blame(source):
        frame = _filtered(read_frame(source, sheet, notes), where, notes)
        kind = kind or _users_kind(frame, notes)
        export = read_export(frame, columns, kind) if kind in (None, *BUILT_IN) else None
        drafts = export or {"": Draft(frame, dict(columns), kind)}
        for question, draft in drafts.items():
            if (
                draft.kind is None
                and (found := guessing.layout(draft.frame, draft.columns, draft.notes)) != "labels"
            ):
                draft.kind = found
            if (
                not draft.platform
                and draft.kind in (None, "labels", "ratings")
                and (long := wide.melt(frame, columns))
            ):
                long.kind = kind
                drafts[question] = long
            elif not draft.platform and is_file(source) and len(frame) > limits.SMALL_ROWS:
                draft.shrink()
            drafts[question].notes[:0] = notes
    return drafts


def _users_kind(frame: pd.DataFrame, notes: list[str]) -> str | None:
    """The latest of the user's kinds whose columns are all here, if one of them is no built-in kind's."""
    for kind in kinds()[len(BUILT_IN) :][::-1]:
        roles = kind.table_type.roles
        if set(map(plain, roles)) <= set(map(plain, frame.columns)) and not set(roles) <= SYNONYMS.keys():
            notes.append(f"Read as {kind.name}, whose columns are all here.")
            return kind.name
    return None


def _filtered(frame: pd.DataFrame, where: Mapping[str, Any], notes: list[str]) -> pd.DataFrame:
    for name, value in where.items():
        cells = as_text(frame[named(list(frame.columns), name)])
        keep = (cells == as_text(pd.Series([value])).iloc[0]).to_numpy(bool)
        if not keep.any():
            raise InputError(
                f"no row has {name} = {value!r}; the values are {listed(cells.astype(str).unique())}"
            )
        notes.append(f"Left out {count(int((~keep).sum()), 'row')} whose {name} is not {value!r}.")
        frame = frame[keep].copy()
    return frame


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

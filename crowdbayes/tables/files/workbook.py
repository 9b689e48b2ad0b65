"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from contextlib import suppress
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

from crowdbayes.errors import InputError
from crowdbayes.tables.files import grid, limits
from crowdbayes.tables.files.header import TOP_ROWS, heading
from crowdbayes.tables.ids import whole
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.synonyms import names_votes


def parse(data: bytes, sheet: str | None, notes: list[str], has_header: bool | None) -> pd.DataFrame:
    """The table on the named sheet, or else on the only sheet that has one."""
    if data.startswith(b"PK"):
        _check_size(zipfile.ZipFile(io.BytesIO(data)))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"no sheet is called {sheet!r}; the sheets are {listed(book.sheet_names)}")
        names = book.sheet_names if sheet is None else [sheet]
        sheets = {name: _rows(book.get_sheet_by_name(name, load_merged_cells=True)) for name in names}
    except CalamineError as error:
        raise InputError(f"the workbook is damaged ({error})") from None
    tops = {name: [_text(row) for row in rows[:TOP_ROWS]] for name, rows in sheets.items()}
    name = _choose({name: top for name, top in tops.items() if any(map(any, top))}, notes)
    header, skipped = heading(tops[name], has_header)
    columns = grid.from_rows(header, map(_text, sheets[name][skipped:]), skipped + 1)
    return grid.to_frame(header, columns, skipped + 1, notes)


def _rows(sheet: Any) -> list[list[Any]]:
    """A cell merged down several rows, as a task beside its votes often is, belongs to each of them."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    merged = []
    with suppress(MergedCellsNotSupported):  # OpenDocument
        merged = [(top, left, bottom) for (top, left), (bottom, _) in sheet.merged_cell_ranges]
    limits.check(sum(bottom - top for top, _, bottom in merged), limits.SHEET_CELLS, "merged cells")
    for top, left, bottom in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(row: list[Any]) -> list[str]:
    return [cell if cell.__class__ is str else _spelled(cell) for cell in row]


def _spelled(cell: Any) -> str:
    return str(cell).lower() if isinstance(cell, bool) else str(whole(cell))


def _choose(tops: dict[str, list[list[str]]], notes: list[str]) -> str:
    if not tops:
        raise InputError("the file is empty")
    votes = [name for name, top in tops.items() if any(map(names_votes, top[:30]))]
    tables = [name for name, top in tops.items() if sum(sum(map(bool, row)) > 1 for row in top) > 1]
    chosen, *others = votes or tables or tops
    if others:
        raise InputError(
            f"several sheets hold tables ({listed([chosen, *others])}): choose with sheet= or --sheet"
        )
    if len(tops) > 1:
        notes.append(f"Read sheet {chosen!r} and no other.")
    return chosen


def _check_size(archive: zipfile.ZipFile) -> None:
    """A sheet is held whole up to its furthest cell, so one stray cell could ask for all the memory."""
    limits.check(
        sum(member.file_size for member in archive.infolist()), limits.DOCUMENT_BYTES, "bytes unpacked"
    )
    for name in archive.namelist():
        if "worksheets/" in name:
            cells = re.findall(rb'<c r="([A-Z]{1,7})(\d{1,10})"[^>]{0,200}(?<!/)>', archive.read(name))
            letters = max(
                {column for column, _ in cells}, key=lambda column: (len(column), column), default=b""
            )
            width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))
            height = max(map(int, {row for _, row in cells}), default=0)
            limits.check(width * height, limits.SHEET_CELLS, "cells on a sheet, up to its furthest")

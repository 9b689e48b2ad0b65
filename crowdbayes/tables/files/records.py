"""JSON and JSON Lines. Numbers stay text, as written; lists and objects inside a record stay whole."""

import json
from contextlib import suppress
from itertools import chain
from typing import Any

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.tables.files import limits
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.synonyms import names_votes

decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False).decode


def parse(data: bytes) -> pd.DataFrame:
    """The table in a JSON document, or in one JSON object a line. Rows are numbered from 1."""
    limits.check(len(data), limits.DOCUMENT_BYTES, "bytes of JSON")
    records = _records(_document(data.decode("utf-8-sig")))
    if odd := [number for number, record in enumerate(records, 1) if not isinstance(record, dict)]:
        raise InputError(f"record {odd[0]} is not a JSON object with named fields")
    return as_table(records)


def as_table(records: list[dict[Any, Any]], names: Any = None) -> pd.DataFrame:
    """A column for each field, with "" where a record lacks it."""
    names = names or dict.fromkeys(chain.from_iterable(records))
    limits.check_shape(len(records), len(names))
    columns = {name: [record.get(name) for record in records] for name in names}
    for name, cells in columns.items():
        columns[name] = [cell if cell.__class__ is str else _cell(cell) for cell in cells]
    return pd.DataFrame(columns, pd.RangeIndex(1, len(records) + 1))


def _cell(value: Any) -> Any:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else value


def _document(text: str) -> Any:
    try:
        return decode(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise InputError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    filled = [line for line in lines if line.strip()]
    with suppress(json.JSONDecodeError):  # One call is far quicker than one a line, which finds the fault.
        if len(records := decode(f"[{','.join(filled)}]")) == len(filled):
            return records
    records = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                records.append(decode(line))
        except json.JSONDecodeError as error:
            raise InputError(f"line {number} is not valid JSON: {error.msg}") from None
    return records


def _records(document: Any) -> list[Any]:
    """Records from a list of them, an object that wraps one, or any layout that pandas writes."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if all(isinstance(document.get(part), list) for part in ("columns", "data")):
        return [
            dict(zip(map(str, document["columns"]), row, strict=False))
            for row in document["data"]
            if isinstance(row, list)
        ]
    if "annotations" in document and isinstance(document.get("data"), dict):
        return [document]  # one Label Studio task
    lists = [
        name
        for name, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    lists = [name for name in lists if names_votes(document[name][0])] or lists
    if len(lists) > 1:
        raise InputError(f"the JSON holds several lists of records ({listed(lists)}): keep one")
    if lists:
        return list(document[lists[0]])
    if values and all(isinstance(value, list) for value in values):
        if len(values) > max(map(len, values)) and len(values) > 5 and not names_votes(document):
            return [{"id": key, "labels": votes} for key, votes in document.items()]
        if len(set(map(len, values))) > 1:
            raise InputError("the JSON's columns differ in length")
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if names_votes(document):
            rows = dict.fromkeys(chain.from_iterable(values))
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        return [{"id": key, **record} for key, record in document.items()]
    return (
        [document]
        if names_votes(document)
        else [{"task": key, "label": value} for key, value in document.items()]
    )

"""Label Studio's flat exports: CSV, TSV and JSON-MIN."""

from typing import Any

import pandas as pd

from crowdbayes.reading.exports.export import Export, as_text, cells, has, is_true, parsed, varying, without
from crowdbayes.reading.exports.label_studio import UPLOAD, item_names, read_result
from crowdbayes.tables.synonyms import plain, words

NAME = "Label Studio"
_BOOKKEEPING = words(
    "id annotationid annotator createdat updatedat leadtime wascancelled groundtruth agreement"
)


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "annotation_id", "annotator", "id", "lead_time")


def parse(frame: pd.DataFrame) -> Export:
    notes: list[str] = []
    frame = without(frame, is_true(cells(frame, "was_cancelled")), "skipped annotation", notes)
    task, worker = cells(frame, "id"), cells(frame, "annotator")
    own = {str(name): as_text(column) for name, column in frame.items() if plain(name) not in _BOOKKEEPING}
    kinds: dict[str, str] = {}
    answers = {
        name: column.map(lambda cell, name=name: _answer(cell, name, kinds)) for name, column in own.items()
    }
    # Answers and data share the columns. Data is the same for a task, and tends to differ between tasks.
    asked = {*kinds, *varying(own, task)}
    repeating = {name for name, column in own.items() if column.astype(str).nunique() < 0.9 * task.nunique()}
    uploads = [name for name, column in own.items() if column.astype(str).str.match(UPLOAD).mean() > 0.5]
    chosen = asked or (repeating - set(uploads)) or set(own) - set(uploads)
    data = pd.DataFrame({name: column for name, column in own.items() if name not in chosen}, frame.index)
    item = (
        item_names(data[uploads] if uploads and set(uploads) <= set(data) else data)
        if len(data.columns)
        else None
    )
    if uploads and item is not None and not varying({"id": task}, item + worker):
        task = item
    return Export(
        pd.DataFrame({"id": cells(frame, "id"), **own}),
        task,
        worker,
        {name: column for name, column in answers.items() if name in chosen},
        notes,
        is_gold=is_true(cells(frame, "ground_truth")),
        kinds=kinds,
        unsure=not asked,
        local=worker.str.isdigit(),
        stamp=cells(frame, "annotation_id") + " " + cells(frame, "created_at"),
        item=item,
    )


def _answer(cell: Any, name: str, kinds: dict[str, str]) -> Any:
    """One choice is written as its text, and anything else as the result's JSON."""
    if isinstance(cell, str) and not cell.startswith(('{"', '[{"')):
        return cell
    value = parsed(cell, "with JSON", name)
    found = read_result(value[0] if isinstance(value, list) and value else value)
    if found is None:
        return ""
    kinds[name] = found[0]
    return found[1]

"""Argilla's records: flat, with parallel lists for each question, or nested under `responses`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import pandas as pd

from crowdbayes.reading.exports.export import Export, by_question, column, has, note_dropped, objects
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import ROW, own
from crowdbayes.reading.unpacking import entries, structure
from crowdbayes.tables.synonyms import plain

NAME = "Argilla"
_USERS = ".responses.users"


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "fields", "responses") or any(str(name).endswith(_USERS) for name in frame.columns)


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    frame = frame.reset_index(names="@line")
    votes: dict[tuple[int, Any], dict[str, Any]] = defaultdict(dict)
    dropped: Counter[str] = Counter()
    for row, question, user, value, status in _responses(frame):
        if status and plain(str(status)) != "submitted":
            dropped[f"{status} response"] += 1
        elif isinstance(value, dict) or objects(value):
            dropped["span or ranking"] += 1
        elif value is not None:
            votes[row, user][f"{question}.responses"] = (
                tuple(map(str, value)) if isinstance(value, list) else str(value)
            )
    note_dropped(dropped, notes)
    lines = pd.Index(frame.pop("@line"))
    if has(frame, "fields", "responses"):
        fields = by_question((structure(cell) or {} for cell in frame.pop("fields")), frame.index)
        frame = frame.assign(**{f"{name}_" if name in frame else str(name): fields[name] for name in fields})
    ours = {
        "status",
        "_server_id",
        "responses",
        "suggestions",
        "metadata",
        "vectors",
        "inserted_at",
        "updated_at",
    }
    data = [name for name in own(frame) if name not in ours and "." not in str(name)]
    rows = frame[[*data, ROW]].set_axis(lines).iloc[[row for row, _ in votes]]
    answers = by_question(votes.values(), rows.index)
    flat = pd.concat([rows.assign(**{"responses.users": [user for _, user in votes]}), answers], axis=1)
    roles = {"task": column(frame, "id") or ROW, "worker": "responses.users", "details": data}
    return Export(flat, Layout(roles | {"label": list(answers)}))


def _responses(frame: pd.DataFrame) -> Iterator[tuple[int, str, Any, Any, Any]]:
    """Each response's row, question, user, value and status."""
    for question in (str(name).removesuffix(_USERS) for name in frame.columns if str(name).endswith(_USERS)):
        parts = (
            frame.get(f"{question}.responses{part}", [""] * len(frame)) for part in (".users", "", ".status")
        )
        for row, lists in enumerate(zip(*parts, strict=True)):
            for user, value, status in zip_longest(*map(entries, lists)):
                yield (
                    row,
                    question,
                    user,
                    structure(value)
                    if not isinstance(value, str) and structure(value) is not None
                    else value,
                    status,
                )
    for row, cell in enumerate(frame.get("responses", [])):
        for question, responses in found.items() if isinstance(found := structure(cell), dict) else ():
            for response in objects(structure(responses)):
                yield row, question, response.get("user_id"), response.get("value"), response.get("status")

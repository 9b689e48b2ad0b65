"""Several files at once: their names, whose workers are whose, and when they are one job."""

import os
from collections import Counter
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.drafts import Draft
from crowdbayes.tables.spelling import count, listed

Files = dict[str, dict[str, Draft]]  # by file, then by question


def file_names(sources: list[Any]) -> list[str]:
    """A short name for each source: its stem, with as much of its path as tells it from the others."""
    paths = [
        Path(source).expanduser().absolute()
        if isinstance(source, str | os.PathLike)
        else Path(f"table {number}")
        for number, source in enumerate(sources, 1)
    ]
    if twice := [path for path, uses in Counter(map(Path.resolve, paths)).items() if uses > 1]:
        raise InputError(f"{twice[0]} is given twice")
    for ending in (attrgetter("stem"), attrgetter("name")):
        for depth in range(max(len(path.parts) for path in paths) - 1):
            names = [
                "-".join([*path.parent.parts[len(path.parent.parts) - depth :], ending(path)])
                for path in paths
            ]
            if len(set(names)) == len(names):
                return names
    return [f"{number}-{path.stem}" for number, path in enumerate(paths, 1)]


def keep_workers_apart(files: Files) -> None:
    """Put the file's name before each worker id that means nothing outside its file."""
    for file, drafts in files.items():
        for draft in drafts.values():
            if draft.platform and "local" in draft.frame and draft.frame.local.any():
                worker = draft.frame.worker.astype(str)
                draft.frame = draft.frame.assign(
                    worker=worker.mask(draft.frame.local.to_numpy(bool), f"{file}:" + worker)
                )
                draft.notes.append("Worker ids that hold only within a file begin with the file's name.")


def are_one_job(files: Files) -> bool:
    """Whether these are one platform's exports of the same questions, on some of the same items."""
    drafts = [draft for questions in files.values() for draft in questions.values()]
    platforms = {draft.platform for draft in drafts}
    if (
        len(platforms) > 1
        or None in platforms
        or len({frozenset(questions) for questions in files.values()}) > 1
    ):
        return False
    items = [
        {item for draft in questions.values() for item in _items(draft.frame)} for questions in files.values()
    ]
    return len(set().union(*items)) < sum(map(len, items))


def _items(frame: pd.DataFrame) -> pd.Series:
    return frame["item" if "item" in frame else "task"]


def pool(files: Files) -> dict[str, Draft]:
    """For each question, all the files' votes as one table."""
    questions = dict.fromkeys(question for drafts in files.values() for question in drafts)
    return {
        question: _pooled({file: drafts[question] for file, drafts in files.items() if question in drafts})
        for question in questions
    }


def _pooled(drafts: dict[str, Draft]) -> Draft:
    first = next(iter(drafts.values()))
    if len(kinds := {draft.kind for draft in drafts.values()}) > 1:
        raise InputError(
            f"the files hold different kinds of vote ({listed(sorted(map(str, kinds)))}) and cannot be pooled"
        )
    frame = pd.concat([_by_role(draft) for draft in drafts.values()], keys=list(drafts))
    notes = [f"Pooled {listed(drafts)} as one job."]
    for note, uses in Counter(note for draft in drafts.values() for note in draft.notes).items():
        same = uses == len(drafts) and not any(map(str.isdigit, note))
        notes += (
            [note] if same else [f"{file}: {note}" for file, draft in drafts.items() if note in draft.notes]
        )
    if (
        first.platform
        and "stamp" in frame
        and (seen := frame.stamp.duplicated() & (frame.stamp.str.strip() != "")).any()
    ):
        notes.append(f"Dropped {count(int(seen.sum()), 'row')} that another file also holds.")
        frame = frame[~seen]
    return replace(
        first, frame=frame.fillna({"gold": ""}), columns=first.columns if first.platform else {}, notes=notes
    )


def _by_role(draft: Draft) -> pd.DataFrame:
    if draft.platform:
        return draft.frame.assign(task=_items(draft.frame))
    found = draft.roles()
    return draft.frame[list(found.values())].set_axis(list(found), axis=1)

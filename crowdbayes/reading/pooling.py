"""Several files at once: whose workers are whose, and when they are one job."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading import exports
from crowdbayes.reading.drafts import Draft
from crowdbayes.reading.guessing import blocks, names
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import FILE, ITEM, LOCAL, STAMP, own
from crowdbayes.tables.columns import find
from crowdbayes.tables.spelling import count, listed
from crowdbayes.tables.synonyms import plain

Files = dict[str, dict[str, Draft]]  # by file, then by question


def file_for_each_worker(frames: dict[str, pd.DataFrame], given: Layout) -> pd.DataFrame | None:
    """The files as one table, if each is a worker's: alike, with no worker column, and on the same items."""
    first, *others = frames.values()
    spelling = {plain(name): name for name in first.columns}
    if not others or given["worker"] not in ([], [FILE]) or given.across in ("workers", "tasks", "counts"):
        return None
    if any(map(exports.platform_of, frames.values())):
        return None
    alike = [frame.rename(columns=lambda name: spelling.get(plain(name), name)) for frame in frames.values()]
    shared = [name for name in first.columns if all(name in frame for frame in alike)]
    facts = Facts(first[shared])
    if not given["worker"] and (names.for_role(own(first), "worker") or len(facts.names) < 2):
        return None
    joint = pd.concat(
        [frame[shared].assign(**{FILE: name}) for name, frame in zip(frames, alike, strict=True)]
    )
    if given["worker"]:
        return joint
    free = [name for name in facts.names if not facts.is_bookkeeping(name)]
    together = Facts(joint)
    keys = [name for name in free if facts.identify([name]) and not together.identify([name])]
    rest = [name for name in free if name not in keys]
    wide = names.families(rest) or (
        len(rest) > 2 and not names.for_role(rest, "label") and blocks.voting(facts, rest)[1] > 0.3
    )
    # A file for each system has the same ids too, but its own text under them.
    texts = [name for name in free if facts.is_prose(name)]
    same = any(all(together.fix([key], name) for name in texts) for key in keys)
    return joint if same and not wide and not find(facts.names, ["left", "loser"]) else None


def keep_workers_apart(files: Files) -> None:
    """Put the file's name before each worker id that means nothing outside its file."""
    for file, drafts in files.items():
        for draft in drafts.values():
            if LOCAL in draft.frame and "worker" in draft.frame and draft.frame[LOCAL].any():
                worker = draft.frame.worker.astype(str)
                local = draft.frame[LOCAL].to_numpy(bool)
                draft.frame = draft.frame.assign(worker=worker.mask(local, f"{file}:" + worker))
                draft.notes.append("Worker ids that hold only within a file begin with the file's name.")


def are_one_job(files: Files) -> bool:
    """Whether these are one platform's exports of the same questions, on some of the same items."""
    platforms = {draft.platform for questions in files.values() for draft in questions.values()}
    if len(platforms) > 1 or None in platforms or len(set(map(frozenset, files.values()))) > 1:
        return False
    items = [{item for draft in asked.values() for item in _items(draft.frame)} for asked in files.values()]
    return len(set().union(*items)) < sum(map(len, items))


def _items(frame: pd.DataFrame) -> pd.Series:
    return frame[next(name for name in (ITEM, "task", "left") if name in frame)]


def pool(files: Files) -> dict[str, Draft]:
    """For each question, all the files' votes as one table."""
    questions = dict.fromkeys(question for drafts in files.values() for question in drafts)
    return {
        question: _pooled({file: drafts[question] for file, drafts in files.items() if question in drafts})
        for question in questions
    }


def _pooled(drafts: dict[str, Draft]) -> Draft:
    first = next(iter(drafts.values()))
    outcomes = {
        (draft.kind, *(role in draft.frame for role in ("left", "label"))) for draft in drafts.values()
    }
    if len(outcomes) > 1:
        raise InputError(f"the files ({listed(drafts)}) hold different kinds of vote, and cannot be pooled")
    named = [_by_item(draft) for draft in drafts.values()]
    frame = pd.concat([draft.frame for draft in named], keys=list(drafts))
    notes = [f"Pooled {listed(drafts)} as one job."]
    for note, uses in Counter(note for draft in drafts.values() for note in draft.notes).items():
        same = uses == len(drafts) and not any(map(str.isdigit, note))
        notes += (
            [note] if same else [f"{file}: {note}" for file, draft in drafts.items() if note in draft.notes]
        )
    if STAMP in frame and (seen := frame[STAMP].duplicated() & (frame[STAMP].str.strip() != "")).any():
        notes.append(f"Dropped {count(int(seen.sum()), 'row')} that another file also holds.")
        frame = frame[~seen]
    if "gold" in frame:
        frame["gold"] = frame.gold.astype(object).fillna("")
    own_columns = [draft.details for draft in named if draft.details is not None]
    details = pd.concat(own_columns) if len(own_columns) == len(named) else None
    if details is not None and not first.platform:
        for name in names.for_role(details.columns, "task"):
            if (texts := details[name].groupby(level=0).nunique()).max() > 1:
                raise InputError(
                    f"task {texts.idxmax()!r} has another {name!r} in each file: name that as the task"
                )
    return replace(first, frame=frame, notes=notes, details=details)


def _by_item(draft: Draft) -> Draft:
    """With the tasks under the names that hold in every file."""
    if ITEM not in draft.frame:
        return draft
    name = dict(zip(draft.frame.task, draft.frame[ITEM], strict=True))
    details = None if draft.details is None else draft.details.rename(index=name)
    return replace(draft, frame=draft.frame.assign(task=draft.frame[ITEM]), details=details)

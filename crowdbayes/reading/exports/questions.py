"""From an export's declared layout to one draft for each of its questions."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.reading.drafts import Draft
from crowdbayes.reading.exports.boxes import one_answer_each
from crowdbayes.reading.exports.export import Export, as_text
from crowdbayes.reading.guessing import answers, names
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout, Unclear
from crowdbayes.reading.selectors import EXPERT, ITEM, LOCAL, SCALE, STAMP, bare, own, short
from crowdbayes.reading.unpacking import structure, unpacked
from crowdbayes.tables.files import limits
from crowdbayes.tables.ids import distinct
from crowdbayes.tables.spelling import count, listed
from crowdbayes.tables.synonyms import SYNONYMS, plain


def settle(
    export: Export, frame: pd.DataFrame, given: Layout, notes: list[str]
) -> tuple[pd.DataFrame, Layout]:
    """The platform's layout under the user's, with only real questions as labels."""
    layout = given.over(export.layout)
    if not given["label"] and layout.across is None and set(layout["label"]) <= set(frame.columns):
        frame, layout = _questions(export, frame, layout, notes)
    elif given["label"] and layout["aspect"] == [SCALE] and not given["aspect"]:
        layout = layout.but(columns={"aspect": []})
    used = {name for role, several in layout.columns.items() if role != "details" for name in several}
    inputs = [name for name in layout["details"] if name in frame and name not in used]
    return frame, layout.but(columns={"details": given["details"] or inputs})


def _questions(
    export: Export, frame: pd.DataFrame, layout: Layout, notes: list[str]
) -> tuple[pd.DataFrame, Layout]:
    task, worker = layout["task"], [name for name in layout["worker"] if name in frame]
    asked = [name for name in sorted(layout["label"], key=str) if (frame[name].fillna("") != "").any()]
    if not asked:
        left_out = [note for note in notes if note.startswith("Left out")]
        raise InputError(" ".join(["the export has no choices, ratings or comparisons.", *left_out]))
    nested = [name for name in asked if _holds_json(frame[name])]
    if len(asked) == len(nested):
        return _from_records(frame, layout, nested, notes)
    if len(asked) > 1:
        facts = Facts(frame)
        unasked = {
            "lists and objects": nested,
            "free text": [name for name in asked if answers.is_free_text(facts, task, name)],
            "answers about the worker or the time taken": [
                n for n in asked if _about_work(facts, task, worker, n)
            ],
        }
        for what, found in unasked.items():
            if (found := [name for name in found if name in asked]) and len(found) < len(asked):
                notes.append(f"Left out {what}: {listed(found)}.")
                asked = [name for name in asked if name not in found]
    if export.unsure and len(asked) > 1:
        likely = [name for name in asked if plain(name) in SYNONYMS["label"]]
        if len(likely) != 1:
            readings = [layout.but(columns={"label": name, "details": []}) for name in asked[:6]]
            raise Unclear(f"any of {listed(asked)} could be the answer", readings)
        notes.append(
            f"Took {likely[0]!r} as the answer, and {listed([n for n in asked if n != likely[0]])} as data."
        )
        asked = likely
    return frame, layout.but(columns={"label": asked})


def _holds_json(column: pd.Series) -> bool:
    some = [cell for cell in column[column.notna() & (column != "")].iloc[:50] if not isinstance(cell, tuple)]
    found = [structure(cell) for cell in some]
    return 2 * sum(isinstance(x, dict) or bool(x and isinstance(x[0], dict | list)) for x in found) > len(
        found
    )


def _about_work(facts: Facts, task: list[Hashable], worker: list[Hashable], name: Hashable) -> bool:
    timed = names.mentions(bare(name), ("time", "duration", "second", "elapsed", "timestamp", "browser"))
    personal = (
        facts.distinct([name]) > 1 and facts.is_about_workers(worker, name) and not facts.fix(task, name)
    )
    return (timed and facts.distinct([name]) > 10) or personal


def _from_records(
    frame: pd.DataFrame, layout: Layout, nested: list[Hashable], notes: list[str]
) -> tuple[pd.DataFrame, Layout]:
    """One answer that is a list of records, each with an item and its label."""
    inner = unpacked(frame, nested[:1], notes)
    fields = [name for name in own(inner) if name not in frame]
    label = names.for_role(fields, "label")[:1]
    item = names.for_role([name for name in fields if name not in label], "task")[:1]
    if nested[1:] or not label or not item:
        raise InputError(f"{listed(nested)} holds lists or objects, and no choices, ratings or comparisons")
    return inner, layout.but(unpack=nested, columns={"task": [*layout["task"], *item], "label": label})


def beside(export: Export, frame: pd.DataFrame, layout: Layout) -> list[Hashable]:
    """The columns that `finish` and pooling need, besides the roles."""
    marks = [EXPERT, LOCAL, STAMP, *[ITEM] * (layout["task"] == export.layout["task"])]
    return [name for name in dict.fromkeys([*marks, *export.gold.values(), *_sides(export)]) if name in frame]


def finish(export: Export, found: Iterable[tuple[Hashable, str, Draft]]) -> dict[str, Draft]:
    """Each question with its kind, its gold, and its sides if it is a comparison."""
    found, result = list(found), {}
    for column, name, draft in found:
        draft = replace(draft, kind=draft.kind or export.kinds.get(column) or None, platform=export.platform)
        draft = draft.but(
            draft.frame[draft.frame.label.notna().to_numpy() | (draft.layout.across is not None)]
        )
        if len(found) == 1 and ": " in str(column) and draft.layout.across is None:
            draft.notes.append(f"The question is {column!r}.")
        source = export.gold.get(column, export.gold.get("") if len(found) == 1 else None)
        gold = draft.frame.get("gold", draft.frame.get(source))
        answer, gold = as_text(draft.frame.label), None if gold is None else as_text(gold)
        for title, label, known in one_answer_each(name or short(column), answer, gold):
            control = export.controls.get(column, {"from_name": bare(column)})
            if title != (name or short(column)):
                control = control | {"box": title.removeprefix(f"{name or short(column)}: ")}
            elif answer.dtype == object and any(isinstance(cell, tuple) and cell[1:] for cell in answer):
                control = control | {"joined": " + "}
            frame = draft.frame.assign(label=label.array, **({} if known is None else {"gold": known.array}))
            result[title] = _with_votes_only(
                _with_sides(export, replace(draft, frame=frame, control=control))
            )
            limits.check(len(result), limits.QUESTIONS, "questions")
    return result


def _sides(export: Export) -> list[Hashable]:
    """The two inputs that are twins by name. Ids come first."""
    pairs = names.twins(dict.fromkeys([*export.layout["details"], *export.layout["task"]]))
    pairs = [pair for pair in pairs if "id" in plain(pair[0])] if len(pairs) > 1 else pairs
    return list(pairs[0]) if len(pairs) == 1 else []


def _with_sides(export: Export, draft: Draft) -> Draft:
    said = {str(word).lower() for word in distinct(draft.frame.label).ids[:5]} - {""}
    paired = draft.kind in ("preferences", "similarities")
    sided = len(said) <= 4 and {"left", "right"} <= said
    if "left" in draft.frame or not (paired or (said == {"left", "right"} and draft.kind is None)):
        if (
            "left" not in draft.frame
            and (sided or {"a", "b"} <= said)
            and names.twins(export.layout["details"])
        ):
            return draft.but(
                draft.frame, "Read the sides as classes. For a ranking, name the left and right columns."
            )
        return draft
    if sides := _sides(export):
        titles = dict(zip(("left", "right"), sides, strict=True))
        frame = draft.frame.assign(**{role: draft.frame[name].array for role, name in titles.items()})
        return replace(draft, frame=frame, titles=draft.titles | titles, details=None)
    if paired:
        inputs = export.layout["details"]
        readings = [Layout({"left": inputs[0], "right": inputs[1]})] if len(inputs) == 2 else []
        raise Unclear(
            f"{draft.titles['label']!r}: which of {listed(inputs)} are the left and right items?"
            " Say with columns={'left': NAME, 'right': NAME} or --column left=NAME --column right=NAME",
            readings,
        )
    return draft


def _with_votes_only(draft: Draft) -> Draft:
    frame, answered = draft.frame, (draft.frame.label != "").to_numpy(bool)
    notes = [f"Left out {count(int((~answered).sum()), 'row')} with no answer to this question."] * (
        not answered.all()
    )
    if "left" in frame:
        return draft.but(frame[answered].drop(columns="gold", errors="ignore"), *notes)
    if EXPERT in frame and (expert := frame[EXPERT].to_numpy(bool) & answered).any():
        # A known answer is not a vote, but an item that has nothing else must still come out.
        others = frame.task.isin(frame.task[~expert & answered]).to_numpy()
        frame = frame.assign(gold=np.where(expert, frame.label, frame.get("gold", "")))
        frame["label"] = frame.label.mask(expert & others, "")
        notes.append(f"Took {count(int(expert.sum()), 'answer')} marked as ground truth as gold.")
    return draft.but(frame[(frame.label != "") | (frame.gold != "" if "gold" in frame else False)], *notes)


def settle_gold(draft: Draft) -> Draft:
    """Put each task's gold beside its votes, less the tasks on which the gold disagrees with itself."""
    frame = draft.frame
    if "gold" not in frame:
        return draft
    known = frame.loc[frame.gold != "", ["task", "gold"]].astype(object).drop_duplicates()
    disputed = known.task.duplicated(keep=False)
    notes = [f"Ignored the gold of {count(known.task[disputed].nunique(), 'task')}, which disagrees."]
    votes = frame[frame.label != ""]
    gold = votes.task.astype(object).map(known[~disputed].set_index("task").gold)
    return draft.but(votes.assign(gold=gold.array), *notes * bool(disputed.any()))

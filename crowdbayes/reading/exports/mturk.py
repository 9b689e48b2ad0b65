"""Mechanical Turk's batch results."""

import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import pandas as pd

from crowdbayes.reading.exports.export import (
    Export,
    as_text,
    by_question,
    column,
    has,
    objects,
    parsed,
    prefixed,
    split,
)
from crowdbayes.reading.guessing import answers as guessed
from crowdbayes.reading.guessing import blocks
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import bare
from crowdbayes.tables.spelling import count
from crowdbayes.tables.synonyms import SYNONYMS, plain

NAME = "Mechanical Turk"
# An x under `Reject` is a rejection that the requester has yet to upload.
UNWANTED = {"assignmentstatus": ["rejected"], "reject": None}
Fields = dict[str, pd.Series]
Families = dict[str, dict[int, str]]


def matches(frame: pd.DataFrame) -> bool:
    return has(frame, "HITId", "WorkerId") and bool(prefixed(frame, "answer."))


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    (task,), (worker,) = column(frame, "HITId"), column(frame, "WorkerId")
    inputs, written = list(map(str, prefixed(frame, "input."))), prefixed(frame, "answer.")
    answers = _answers({bare(name): as_text(frame[name]) for name in written}, frame.index)
    asked = [f"Answer.{name}" for name in answers]
    frame = frame.drop(columns=written).assign(**dict(zip(asked, answers.values(), strict=True)))
    if slots := _slots(Facts(frame), task, inputs, asked):
        notes.append(f"Each HIT holds {count(len(slots), 'item')}, named HITId/number.")
        frame, inputs, asked = _unrolled(frame, task, slots, inputs, asked)
    by_name = {plain(bare(name)): name for name in inputs}
    gold: dict[Hashable, Hashable] = {}
    for question in ("", *asked):
        own = plain(bare(question))
        for name in by_name.keys() & ({f"gold{own}", f"{own}gold"} if question else set(SYNONYMS["gold"])):
            gold[question] = by_name[name]
    facts = Facts(frame)
    data = [name for name in inputs if name not in gold.values() and facts.fix([task], name)]
    return Export(frame, Layout({"task": task, "worker": worker, "label": asked, "details": data}), gold)


def _answers(fields: Fields, index: pd.Index) -> Fields:
    """Answers by question. A group of radio buttons or boxes comes as a true or false for each option."""
    for name in [name for name in fields if plain(name) == "taskanswers"]:
        forms = (objects(parsed(cell, row, "Answer.taskAnswers")) for row, cell in fields.pop(name).items())
        fields |= dict(by_question((_flat(form[0]) if form else {} for form in forms), index).items())
    answers: Fields = {}
    options: dict[str, Fields] = defaultdict(dict)
    for name, cells in fields.items():
        question, _, option = name.partition(".")
        if option and cells.astype(str).str.lower().isin(["true", "false", ""]).all():
            options[question][option] = cells.str.lower()
        else:
            answers[re.sub(r"\.labels?$", "", name)] = split(cells, "|")
    # Buttons that have a name each are one question if no two are ever on together.
    single = {name: boxes.popitem()[1] for name, boxes in list(options.items()) if len(boxes) == 1}
    on = pd.DataFrame(single).eq("true").sum(axis=1)
    if len(single) > 1 and on.max() == 1 and on.mean() > 0.9:
        options["/".join(single)], single = single, {}
    for question, boxes in options.items():
        if boxes:
            rows = zip(*(cells.tolist() for cells in boxes.values()), strict=True)
            ticked = [
                tuple(o for o, box in zip(boxes, row, strict=True) if box == "true") if any(row) else ""
                for row in rows
            ]
            several = any(len(cell) > 1 for cell in ticked)  # else these are buttons, and none is no answer
            answers[question] = pd.Series([cell if several else cell or "" for cell in ticked], index, object)
    return answers | single


def _flat(form: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in form.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = (
                "|".join(map(str, value)) if isinstance(value, list) else str("" if value is None else value)
            )
    return flat


def _numbered(names: list[str]) -> Families:
    """The fields that have a number in their name, by the rest of the name, in numeric order."""
    families: Families = defaultdict(dict)
    for name in names:
        if match := re.fullmatch(r"(\w+\.)(.*?)[_ -]?(\d{1,6})(\D*)", name):
            families[match[1] + ((match[2] + match[4]).strip("_ -") or "answer")][int(match[3])] = name
    return {stem: dict(sorted(family.items())) for stem, family in families.items() if len(family) > 1}


def _slots(facts: Facts, task: Hashable, inputs: list[str], asked: list[str]) -> list[int]:
    """The items' numbers, if inputs and answers are numbered alike, and each number has the same choices."""
    families = [list(family.values()) for family in _numbered(asked).values()]
    alike = [
        family
        for family in families
        if len(family) > 3
        or len(facts) < 5
        or len(family)
        in map(len, blocks.sample(Facts(facts.frame[family].map(str)), family).scales().values())
    ]
    sizes = set(map(len, alike))
    slots = max((list(f) for f in _numbered(inputs).values() if len(f) in sizes), key=len, default=[])
    # Two texts and a question about both are one item.
    whole = [name for name in asked if not any(name in family for family in families)]
    about_both = any(
        facts.filled(name) > 0.5 and not guessed.is_free_text(facts, [task], name) for name in whole
    )
    return [] if len(slots) == 2 and about_both else slots


def _unrolled(
    frame: pd.DataFrame, task: Hashable, slots: list[int], inputs: list[str], asked: list[str]
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """A row for each item and one for answers about a whole HIT; the inputs; the answers."""
    each = {
        stem: list(f.values()) for stem, f in _numbered([*inputs, *asked]).items() if len(f) == len(slots)
    }
    numbered = [name for family in each.values() for name in family]
    whole = [name for name in asked if name not in numbered]
    shared, hit = frame.drop(columns=[*numbered, *whole]), as_text(frame[task])
    parts = [
        shared.assign(
            **{str(task): hit + f"/{slot}"}, **{stem: frame[family[k]] for stem, family in each.items()}
        )
        for k, slot in enumerate(slots)
    ]
    long = pd.concat(parts + [frame.drop(columns=numbered)] * bool(whole))
    inputs = [name for name in inputs if name not in numbered] + [
        stem for stem in each if each[stem][0] in inputs
    ]
    return long, inputs, whole + [stem for stem in each if each[stem][0] in asked]

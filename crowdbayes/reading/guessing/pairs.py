"""Tables whose votes are on two items."""

import re
from collections.abc import Hashable

import pandas as pd

from crowdbayes.models.preferences.winners import side_words
from crowdbayes.models.similarities.votes import ALIKE, UNLIKE
from crowdbayes.reading.guessing import names
from crowdbayes.reading.guessing.facts import Facts, Names
from crowdbayes.reading.layout import Layout
from crowdbayes.reading.selectors import NOBODY
from crowdbayes.tables.columns import find
from crowdbayes.tables.ids import text
from crowdbayes.tables.spelling import NO, YES, fold
from crowdbayes.tables.synonyms import SIMILARITY_NAMES, SYNONYMS, WINNER_NAMES, plain

KINDS = ("preferences", "similarities")
_WINS = {"won", "win", "selected", "chosen", "preferred", "better", "picked"}
_SIDE = {"a": "left", "left": "left", "first": "left", "b": "right", "right": "right", "second": "right"}
_SIDE_NUMBER = {"1": "left", "2": "right"}


def guess(facts: Facts, given: Layout) -> Layout | None:
    """The two sides and the outcome. None if there are no pairs, or they are only what a task shows."""
    if given.kind not in (None, *KINDS) or given.across in ("workers", "tasks", "counts"):
        return None
    said = {role: several[0] for role, several in given.columns.items() if role in SYNONYMS}
    said = {role: name for role, name in said.items() if name in facts.names}
    roles = ["left", "right", "left_won", "winner", "loser", "worker", "task", "turn"]
    found = find(facts.but(given["aspect"], given["details"]), roles, said)
    sure = given.kind is not None or bool(given["left"])
    top = Facts(facts.frame.iloc[:: 1 + len(facts) // 1000])
    if "left" not in found and {"winner", "loser"} <= found.keys():
        outcome = {"winner": found["winner"], "loser": found["loser"]}
        return _with_rest(facts, given, found, Layout(outcome, "preferences"))
    sides = [(found["left"], found["right"])] if {"left", "right"} <= found.keys() else []
    if not given["left"]:
        many = [name for family in names.families(facts.names).values() if len(family) > 2 for name in family]
        sides = [pair for pair in sides if pair[0] not in many]
        sides += sorted(names.twins(facts.names), key=lambda pair: top.is_prose(pair[0]))
        sides = [pair for pair in sides if not names.mentions(pair[0], names.NUMBERED_WORKERS | _WINS)]
    for left, right in sides:
        usual = {"left": left, "right": right}.items() <= found.items()
        free = facts.but([left, right], [found.get("worker"), found.get("task")], given["aspect"])
        if outcome_layout := _outcome(top, given, (left, right), free, usual or sure, sure):
            layout = outcome_layout.but(columns={"left": left, "right": right})
            return _with_rest(facts, given, found, layout)
    return None


def _outcome(top: Facts, given: Layout, sides: Names, free: Names, usual: bool, sure: bool) -> Layout | None:
    if given["label"] and sure:
        return Layout()
    if given["left_won"] or (not given["label"] and (won := find(free, ["left_won"]))):
        return Layout({"left_won": given["left_won"] or won["left_won"]}, "preferences")
    ticks = [name for name in free if names.tokens(name)[:1] == ("winner",) and names.tokens(name)[1:]]
    if len(ticks) > 1 and not given["label"] and "winner" not in map(plain, free):
        return Layout({"label": ticks}, "preferences", across="classes")
    wins = [pair for pair in names.twins(free) if names.mentions(pair[0], _WINS)]
    if wins and not given["label"]:
        ties = [name for name in free if names.tokens(name) in (("tie",), ("draw",))]
        return Layout(
            {"label": [*wins[0], *ties]},
            "preferences",
            "counts",
            codes={"left": wins[0][0], "right": wins[0][1]},
        )
    named = given["label"] or list(dict.fromkeys(find(free, ["similar", "winner"]).values()))
    others = [name for name in free if name not in named and not names.is_bookkeeping(name)]
    strong = [name for name in named if plain(name) in (*WINNER_NAMES, *SIMILARITY_NAMES)]
    graded = [name for name in strong if top.numbers(name) is not None and top.distinct([name]) > 3]
    strong = [name for name in strong if name not in graded or names_a_side(top, sides, name)]
    if strong or (usual and plain(sides[0]) == "left" and named and not others):
        return Layout({"label": (strong or named)[0]})
    borne = [name for name in (*named, *others * (not given["label"])) if names_a_side(top, sides, name)]
    if borne:
        return Layout({"label": borne[:1] if borne[0] in named else borne})
    alike = [name for name in named if set(fold(top.values(name))) <= ALIKE | UNLIKE]
    wide = plain(sides[0]) == "a" and not names.for_role(top.names, "worker")
    # Under these names the pair is a contest, so the table will name any winner that it cannot read.
    contest = plain(sides[0]).startswith(("left", "model", "system", "player", "team"))
    if usual and not wide and (chosen := alike or [n for n in named if n not in graded] * (sure or contest)):
        return Layout({"label": chosen[0]})
    return None


def _with_rest(facts: Facts, given: Layout, found: dict[str, Hashable], layout: Layout) -> Layout:
    used = [name for several in (*layout.columns.values(), *given.columns.values()) for name in several]
    free = facts.but(used)
    worker = found.get("worker") or next(iter(names.for_role(free, "worker")), NOBODY)
    aspect = [name for name in free if names.noun(name) in names.ASPECTS and 1 < facts.distinct([name]) <= 50]
    rest = {role: found[role] for role in ("task", "turn") if found.get(role) in free}
    return given.over(layout.but(columns={"worker": worker, "aspect": aspect[:1], **rest}))


def names_a_side(facts: Facts, sides: Names, name: Hashable) -> bool:
    """Whether a column's cells name one of the row's items, or say left or right in some way."""
    said = facts.values(name)
    if not len(said):
        return False
    if codes(name, said):
        return True
    shown = facts.coded(sides[0]).ids.astype(object).append(facts.coded(sides[1]).ids.astype(object))
    known = {**side_words(said, shown), **dict.fromkeys(map(plain, sides), 0)}
    sided = [word for word in map(plain, said) if word in known and known[word] != 1]
    if sided and len(said) <= 8 and sum(plain(word) in known for word in said) >= len(said) - 1:
        return len(sided) > 1 or len(said) == 1 or bool(names.for_role([name], "label"))
    chosen, first, second = (text(pd.Index(facts.frame[n].astype(object))) for n in (name, *sides))
    either = ((chosen == first) | (chosen == second))[facts.coded(name).codes >= 0]
    return bool(either.mean() > 0.5 and (first != second).mean() > 0.8 and not (chosen == first).all())


def kind(frame: pd.DataFrame, titles: dict[str, Hashable], notes: list[str]) -> str:
    """Similarities if the outcome is named so, or says only yes and no under a neutral name."""
    outcome, top = titles["label"], Facts(frame.iloc[:1000])
    if plain(outcome) in SIMILARITY_NAMES:
        return "similarities"
    if plain(outcome) in WINNER_NAMES or plain(titles["left"]).startswith(
        ("model", "system", "player", "team")
    ):
        return "preferences"
    if not (said := set(fold(top.values("label")))) or not said <= ALIKE | UNLIKE:
        return "preferences"
    chosen, first, second = (text(pd.Index(top.frame[n].astype(object))) for n in ("label", "left", "right"))
    either = ((chosen == first) | (chosen == second))[top.coded("label").codes >= 0].all()
    if either or names.mentions(outcome, _WINS):
        return "preferences"
    notes.append(f"Read {outcome!r} as similar (1) or not (0); pass kind or --kind if it means more.")
    return "similarities"


def codes(name: Hashable, said: pd.Index) -> dict[str, list[str]]:
    """What a column's values mean, where its name says so, as `is_A_selected` does, or they do, as "A>>B"."""
    if len(said) > 20:
        return {}
    words, own = dict(zip(text(said), fold(said), strict=True)), names.tokens(name)
    side = [(_SIDE | _SIDE_NUMBER)[word] for word in own if word in _SIDE | _SIDE_NUMBER]
    if len(side) == 1 and _WINS & set(own) and set(words.values()) <= YES | NO:
        other = "left" if side[0] == "right" else "right"
        meaning = {cell: side[0] if word in YES else other for cell, word in words.items()}
    else:
        meaning = {cell: found for cell, word in words.items() if (found := _graded(word))}
    found_codes = {
        means: sorted(c for c in meaning if meaning[c] == means) for means in ("left", "right", "tie")
    }
    return (
        {means: cells for means, cells in found_codes.items() if cells} if len(meaning) == len(words) else {}
    )


def _graded(phrase: str) -> str | None:
    """The side that wins in "A>>B", "a = b" or "Response 2 is slightly better"."""
    sides = _SIDE | _SIDE_NUMBER
    if match := re.fullmatch(r"\W*?(\w+) ?(>+|<+|=+|~=?) ?(\w+)\W*", phrase):
        first, sign, second = match.groups()
        if first in sides and second in sides:
            return {">": sides[first], "<": sides[second]}.get(sign[0], "tie")
    said = re.findall(r"[^\W_]+", phrase)
    named = [sides[word] for word in said if word in sides]
    if named and _WINS & set(said) and not {"not", "no", "neither"} & set(said):
        return named[0]
    return "tie" if {"tie", "same", "equal", "equally", "both", "neither"} & set(said) else None

"""Columns of words: a multiple-choice question, mere notes, or yes and no with a typo."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from crowdbayes.tables.ids import Mask, text
from crowdbayes.tables.keys.cells import ANSWERS, FREQUENCIES, VARIES, Cells, Form, first
from crowdbayes.tables.keys.yes_or_no import IF_CATEGORIES, LEAST_GUESS, NO_VALUE, note_unknown
from crowdbayes.tables.spelling import brief, fold, listed, some
from crowdbayes.tables.synonyms import plain

NONE = "none"
MOST_UNSHARED_OPTIONS = 8
_NOTES_WORD = re.compile(r"(\b|_)(notes?|comments?|remarks?|description|latin|scientific|names?)(\b|_)", re.I)
_NOTES_NAME = re.compile(
    "(latin|scientific|common|english)name|binomial|species|genus|family|order|taxon|candidate|id|code"
    r"|(source|reference|link|url|image|photo)s?|unnamed\d+"
)
_BINOMIAL = re.compile(r"[A-Z]([a-z]+|\.) [a-z]{2,}(us|um|is|ae|[aiox])\b.*")
_OR = re.compile(r"(?:\bor\b|[/,;|])(?![^(]*\))", re.I)  # but not within brackets
_ASIDE = re.compile(rf"\(((?:or|{'|'.join(FREQUENCIES)}) [^()]*)\)", re.I)
_YESES = [word for word, share in (ANSWERS | FREQUENCIES).items() if share]
_HOW_OFTEN = re.compile(rf"({'|'.join(FREQUENCIES)}) (.+)", re.I)

Alternatives = dict[str, float | None]
"""A cell's options, each with its share where a word such as "usually" gives one."""


def read(
    cells: Cells, declared: Collection[Hashable], grouped: Mask, notes: list[str]
) -> tuple[Mask, dict[Hashable, pd.DataFrame]]:
    """Which columns are not of yes and no; and for those that are questions, candidates x options."""
    names = cells.frame.columns
    forced, blank = names.isin(list(declared)), (cells.form == Form.BLANK).all(axis=0)
    worded = forced | (~grouped & (cells.form == Form.TEXT).any(axis=0))
    worded[blank] |= np.array([_named_as_notes(name) for name in names[blank]], bool)
    found, left_out = {}, []
    for j in np.flatnonzero(worded):
        column = cells.columns(np.arange(len(names)) == j)
        parsed = _parse(column)
        if forced[j] or _is_question(column, parsed):
            found[names[j]] = _shares(column, parsed, notes)
        else:
            left_out.append(names[j])
    if left_out:
        notes.append(
            f"Left out as notes: {listed(left_out)}. Name a column in `one of` to make it a question."
        )
    return worded, found


def _named_as_notes(name: Hashable) -> bool:
    return bool(_NOTES_WORD.search(str(name)) or _NOTES_NAME.fullmatch(plain(name)))


def _parse(column: Cells) -> list[Alternatives]:
    """Each cell's alternatives, under the first spelling of each. An unknown cell has none."""
    typed = text(pd.Index(column.frame.iloc[:, 0].tolist(), object, tupleize_cols=False)).tolist()
    parts: dict[str, Alternatives] = {}
    for cell, form, value in zip(typed, column.form[:, 0], column.value[:, 0], strict=True):
        if form in (Form.BLANK, Form.UNKNOWN) or cell.casefold() in VARIES:
            parts[cell] = {}
        elif cell not in parts:
            initial = len(cell) == 1 and cell.isalnum()  # N may be north, and F female
            parts[cell] = {NONE: None} if value == 0 and not initial else _split(cell)
    options = [option for alternatives in parts.values() for option in alternatives]
    spelling: dict[str, str] = {NONE: NONE}
    named = {
        o: spelling.setdefault(key, o)
        for o, key in zip(options, fold(pd.Index(options, object)), strict=True)
    }
    return [{named[option]: share for option, share in parts[cell].items()} for cell in typed]


def _split(cell: str) -> Alternatives:
    alternatives: Alternatives = {}
    for part in filter(None, (part.strip(" ?") for part in _OR.split(_ASIDE.sub(r", \1", cell)))):
        often = _HOW_OFTEN.fullmatch(part)
        alternatives[often[2] if often else part] = FREQUENCIES[often[1].casefold()] if often else None
    return alternatives


def _is_question(column: Cells, parsed: list[Alternatives]) -> bool:
    """False for notes. Words that may be slips among yes and no are an error."""
    form, value = column.form[:, 0], column.value[:, 0]
    worded, filled = form == Form.TEXT, np.array([bool(cell) for cell in parsed])
    valued = filled & ~worded & (value != 0)
    if _named_as_notes(column.frame.columns[0]) and worded.sum() >= valued.sum():
        return False
    uses = Counter(option for row in np.flatnonzero(worded) for option in parsed[row])
    typed = [str(cell) for cell in column.frame.iloc[worded, 0]]
    if _is_free_text(uses, typed) and worded.sum() > valued.sum() + (value == 0).sum():
        return False
    says_none = (column.frame.iloc[:, 0].astype(str).str.casefold() == NONE).any()
    lone = len(uses) < 2 and not says_none
    misspelt = len(uses) < 3 and any(_nearest(option, _YESES) for option in uses)
    if valued.any() or (lone and not worded.all()) or (misspelt and (lone or not worded.all())):
        odd = valued if 0 < valued.sum() < worded.sum() else worded
        reason = NO_VALUE if odd is worded else f"stands among words such as {brief(typed[0])}"
        raise column.complaint(*first(odd[:, None]), reason + IF_CATEGORIES)
    return not lone


def _is_free_text(uses: Counter[str], typed: list[str]) -> bool:
    """Names and remarks seldom repeat, and are many, long, or Latin."""
    if sum(n == 1 for n in uses.values()) < 0.8 * len(uses):
        return False
    long = sum(len(option.split()) for option in uses) >= 4 * len(uses)
    latin = 2 * sum(bool(_BINOMIAL.fullmatch(cell)) for cell in typed) > len(typed)
    return len(uses) > MOST_UNSHARED_OPTIONS or long or latin


def _nearest(word: str, others: Collection[str]) -> str | None:
    """A word that this one may be a slip for: with a letter more, less or changed, or two swapped."""
    for other in others:
        a, b = word.casefold(), other.casefold()
        alike = sum(block.size for block in difflib.SequenceMatcher(None, a, b).get_matching_blocks())
        if alike >= max(len(a) - 1, len(b) - 1, 2) and (a + b).replace(" ", "").isalpha():
            return other
    return None


def _shares(column: Cells, parsed: list[Alternatives], notes: list[str]) -> pd.DataFrame:
    """Alternatives share alike, unless words weigh them. An unknown cell gets the column's shares."""
    name, uses = column.frame.columns[0], Counter(option for cell in parsed for option in cell)
    if len(uses) < 2:
        raise column.complaint(0, 0, "is in a column of categories, which needs at least two")
    options = sorted(uses, key=lambda option: option != NONE)
    place = {option: a for a, option in enumerate(options)}
    shares = np.zeros((len(parsed), len(options)))
    for row, cell in zip(shares, parsed, strict=True):
        rest = 1 - sum(share or 0 for share in cell.values())
        bare = [place[option] for option, share in cell.items() if share is None]
        row[[place[option] for option in cell]] = [share or 0 for share in cell.values()]
        if bare:
            row[bare] = max(rest, LEAST_GUESS) / len(bare)
        elif cell and rest > 0 and not row.all():  # "usually brown" is otherwise any other colour
            row[row == 0] = rest / (row == 0).sum()
    known = shares.sum(axis=1) > 0
    shares[~known] = np.maximum(
        (shares[known] / shares[known].sum(axis=1, keepdims=True)).mean(axis=0), LEAST_GUESS / len(options)
    )
    notes.append(f"Read {brief(name)} as one question, with the options {some(options)}.")
    if not known.all():
        note_unknown(column, ~known[:, None], notes)
    _note_slips(column, parsed, uses, notes)
    return pd.DataFrame(shares / shares.sum(axis=1, keepdims=True), column.frame.index, options)


def _note_slips(column: Cells, parsed: list[Alternatives], uses: Counter[str], notes: list[str]) -> None:
    """Only a note, since "gray" may be "grey" but "round" is not "pound"."""
    common = [option for option, _ in uses.most_common(30)]
    for option, n in reversed(uses.most_common()[-30:]):
        rivals = common[: common.index(option)] if option in common else common
        if n <= 2 and len(option) > 3 and (meant := _nearest(option, rivals)):
            row = next(row for row, cell in enumerate(parsed) if option in cell)
            notes.append(f"At {column.name(row, 0)}, {option!r} is kept apart from {meant!r}: is it a typo?")

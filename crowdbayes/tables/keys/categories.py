"""What a column of words is: a multiple-choice question, mere notes, or yes and no with a typo."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator

import numpy as np
import pandas as pd

from crowdbayes.tables.ids import Mask
from crowdbayes.tables.keys.alternatives import NONE, Words
from crowdbayes.tables.keys.cells import ANSWERS, FREQUENCIES, Cells, Form
from crowdbayes.tables.keys.yes_or_no import IF_CATEGORIES, NO_VALUE, note_unknown
from crowdbayes.tables.spelling import brief, listed, some
from crowdbayes.tables.synonyms import plain

MOST_UNSHARED_OPTIONS = 8
MOST_COMPARED = 30
_NOTES_WORD = re.compile(r"(\b|_)(notes?|comments?|remarks?|description|latin|scientific|names?)(\b|_)", re.I)
_NOTES_NAME = re.compile(
    "(latin|scientific|common|english)name|binomial|species|genus|family|order|taxon|candidate|id|code"
    r"|(source|reference|link|url|image|photo)s?|unnamed\d+"
)
_BINOMIAL = re.compile(r"[A-Z]([a-z]+|\.) [a-z]+(us|um|is|ae|[aiox])\b.*")
_YESES = [word for word, share in (ANSWERS | FREQUENCIES).items() if share]


def read(
    cells: Cells, declared: Collection[Hashable], grouped: Mask, notes: list[str]
) -> tuple[Mask, dict[Hashable, pd.DataFrame]]:
    """Which columns are not of yes and no; and for those that are questions, candidates x options."""
    names = cells.frame.columns
    forced, bare_notes = names.isin(list(declared)), (cells.form == Form.BLANK).all(axis=0)
    bare_notes[bare_notes] = [_named_as_notes(name) for name in names[bare_notes]]
    worded = forced | (~grouped & (bare_notes | (cells.form == Form.TEXT).any(axis=0)))
    found, left_out, slips, unknown = {}, [], list[str](), np.zeros(cells.form.shape, bool)
    for j in np.flatnonzero(worded).tolist():
        words = Words.of(cells, j)
        if not (forced[j] or _is_question(cells, j, words)):
            left_out.append(names[j])
            continue
        if len(words.uses()) < 2:
            raise cells.complaint(0, j, "is in a column of categories, which needs at least two")
        options, shares = words.shares()
        found[names[j]] = pd.DataFrame(shares, cells.frame.index, options)
        unknown[:, j] = ~words.known()[words.codes]
        slips += _slips(cells, j, words) if len(slips) < 5 else ()
    if left_out:
        notes.append(f"Left out as notes: {listed(left_out)}. To ask one, mark it in a `one of` row.")
    if found:
        shown = [f"{brief(name)} ({some(shares.columns.tolist(), 6)})" for name, shares in found.items()]
        notes.append(f"Read as multiple-choice: {some(shown, 5)}.")
    if unknown.any():
        note_unknown(cells, unknown, notes)
    notes += slips
    return worded, found


def _named_as_notes(name: Hashable) -> bool:
    return bool(_NOTES_WORD.search(str(name)) or _NOTES_NAME.fullmatch(plain(name)))


def _is_question(cells: Cells, column: int, words: Words) -> bool:
    """False for notes. Words that may be slips among yes and no are an error."""
    worded = words.form == Form.TEXT
    valued = words.known() & ~worded & (words.value != 0)
    n_worded, n_valued, n_no = (mask[words.codes].sum() for mask in (worded, valued, words.value == 0))
    if _named_as_notes(cells.frame.columns[column]) and n_worded >= n_valued:
        return False
    uses = words.uses(only_text=True)
    if _is_free_text(uses) and n_worded > n_valued + n_no:
        return False
    # "no, no, curved" may well be a slip, and "none, none, curved" is not.
    lone = len(uses) < 2 and not (uses and NONE in map(str.casefold, words.typed))
    misspelt = len(uses) < 3 and any(slip_for(option, _YESES) for option in uses)
    if 0 < n_valued < n_worded:
        reason = f"stands among words such as {brief(words.typed[worded.argmax()])}"
        raise cells.complaint(words.row[valued][0], column, reason + IF_CATEGORIES)
    if ((lone or misspelt) and not worded.all()) or (lone and misspelt) or n_valued:
        raise cells.complaint(words.row[worded][0], column, NO_VALUE + IF_CATEGORIES)
    return not lone


def _is_free_text(uses: Counter[str]) -> bool:
    """Names and remarks seldom repeat, and are many, long, or Latin."""
    if not uses or sum(n == 1 for n in uses.values()) < 0.8 * len(uses):
        return False
    long = sum(len(option.split()) for option in uses) >= 4 * len(uses)
    latin = 2 * sum(bool(_BINOMIAL.fullmatch(option)) for option in uses) > len(uses)
    return len(uses) > MOST_UNSHARED_OPTIONS or long or latin


def _slips(cells: Cells, column: int, words: Words) -> Iterator[str]:
    """Rare options that look like commoner ones. Only notes, since "gray" is "grey" but "pale" no "male"."""
    ranked = words.uses().most_common()
    for place, (option, n) in list(enumerate(ranked))[-MOST_COMPARED:]:
        rivals = [other for other, _ in ranked[: min(place, MOST_COMPARED)]]
        if n <= 2 and len(option) > 3 and (meant := slip_for(option, rivals)):
            row = words.row[[option in cell for cell in words.alternatives]][0]
            yield f"At {cells.name(row, column)}, {option!r} is kept apart from {meant!r}: is one a typo?"


def slip_for(word: str, others: Collection[str]) -> str | None:
    """A word that this one may be a slip for: with a letter more, less or changed, or two swapped."""
    for other in others:
        a, b = word.casefold(), other.casefold()
        if abs(len(a) - len(b)) < 2 and (a + b).replace(" ", "").isalpha():
            alike = sum(block.size for block in difflib.SequenceMatcher(None, a, b).get_matching_blocks())
            if alike >= max(len(a) - 1, len(b) - 1, 2):
                return other
    return None

"""Labels that stand for left, right and tie."""

from dataclasses import replace
from itertools import permutations
from typing import Any

import pandas as pd

from crowdbayes.models.preferences.winners import side_words
from crowdbayes.reading.drafts import Draft
from crowdbayes.reading.layout import SIDES, Layout
from crowdbayes.reading.rows import among
from crowdbayes.tables.ids import encode, text
from crowdbayes.tables.synonyms import plain


def decoded(draft: Draft, codes: Any) -> Draft:
    """With the winner's id for each code. If one side has no code and one value is left, that is its code."""
    frame, said = draft.frame, encode(draft.frame.label).ids
    known = side_words(said, pd.Index([]))
    coded_already = among(pd.Series(said), [cell for cells in codes.values() for cell in cells])
    spare = [word for word in text(said[~coded_already]) if plain(word) not in known]
    if len(absent := {"left", "right"} - codes.keys()) == 1 and len(spare) == 1:
        codes = {**codes, absent.pop(): spare}
    winner = frame.label.astype(object)
    for side, cells in codes.items():
        chosen = among(frame.label, cells)
        winner = winner.mask(chosen, "" if side == "tie" else frame[side].astype(object).to_numpy())
    return replace(draft, frame=frame.assign(label=winner), layout=draft.layout.but(codes=codes))


def likely_codes(layout: Layout, unknown: list[str]) -> list[Layout]:
    """The ways to read winners that name no item and no side."""
    if len(unknown) == 1:
        return [layout.but(codes={"tie": unknown}), layout.but(missing=[*layout.missing, *unknown])]
    if len(unknown) > 3:
        return []
    middle = sorted(unknown)[1:2] if len(unknown) == 3 else []
    orders = sorted(permutations(sorted(unknown)), key=lambda order: list(order[2:]) != middle)
    return [layout.but(codes=dict(zip(SIDES, order, strict=False))) for order in orders]

"""Kinds of vote that no table takes, and that would pass for labels or ratings."""

from crowdbayes.errors import InputError
from crowdbayes.reading.guessing import names
from crowdbayes.reading.guessing.facts import Facts, Names
from crowdbayes.tables.columns import find
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.synonyms import plain

#: By the columns that give them away. Marks and spans may have a label too.
_KINDS = {
    "rankings of several items": [["rank"], ["ranking"], ["best", "worst"], ["bestitem", "worstitem"]],
    "triplets": [["anchor"]],
    "marks on pictures": [["x", "y"], ["x1", "y1"], ["xmin", "ymin"]],
    "spans": [["start", "end"]],
}


def refuse(facts: Facts) -> None:
    spelled = {plain(name): name for name in facts.names}
    for pattern, family in names.families(facts.names).items():
        if len(family) > 2 and not {"rank", "ranking"}.isdisjoint(names.tokens(pattern)):
            _refuse("rankings of several items", family)
    found = find(facts.names, ["task", "worker", "label", "winner"])
    vote = [found[role] for role in ("task", "worker") if role in found]
    for kind, signs in _KINDS.items():
        for columns in ([spelled[word] for word in sign] for sign in signs if spelled.keys() >= set(sign)):
            if facts.is_time(columns[0]) or ("task" in found and facts.fix(vote[:1], columns[0])):
                continue  # they are about the item
            placed = kind in ("marks on pictures", "spans") and not facts.identify(vote)
            if placed or not found.keys() & {"label", "winner"}:
                _refuse(kind, columns)


def _refuse(kind: str, columns: Names) -> None:
    raise InputError(
        f"{listed(columns, 4)} would hold {kind}, which are not supported. If the votes are of another kind,"
        " name their column with columns={'label': NAME} or --column label=NAME"
    )

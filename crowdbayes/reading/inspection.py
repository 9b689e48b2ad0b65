"""`Reading`: how files were read, in words."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from crowdbayes.reading.drafts import Draft
from crowdbayes.reading.layout import Layout
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.votes import Votes

_FIRST_VOTES = 5


@dataclass(repr=False)
class Reading:
    """The `tables` by name, and the `layouts` by file that give them."""

    tables: dict[str, Votes] = field(default_factory=dict)
    layouts: dict[str, Layout] = field(default_factory=dict)
    drafts: dict[str, Draft] = field(default_factory=dict)

    @property
    def votes(self) -> Any:
        """What `read` returns: the one table, or all of them by name."""
        return dict(self.tables) if len(self.tables) > 1 else next(iter(self.tables.values()))

    def notes(self) -> tuple[list[str], dict[str, list[str]]]:
        """The notes that every table has, and each table's own."""
        first, *others = self.tables.values()
        common = [note for note in first.notes if all(note in table.notes for table in others)]
        return common, {
            name: [n for n in table.notes if n not in common] for name, table in self.tables.items()
        }

    def __repr__(self) -> str:
        common, own = self.notes()
        lines = [f"Layout of {file}: {layout}" for file, layout in self.layouts.items()] + common
        for name, table in self.tables.items():
            lines += ["", f"{name}: {table.kind}, {table.describe()}", *own[name], *_contents(table)]
        return "\n".join(lines)


def _contents(table: Votes) -> list[str]:
    lines = []
    for name in table.outcome:
        index, values = table.per_vote[name].ids, getattr(table, name)
        if index is None:
            lines.append(
                f"Values from {pd.Series(values.ravel()).min():g} to {pd.Series(values.ravel()).max():g}"
            )
        elif values.ndim == 1:
            commonest = pd.Series(values).value_counts().index
            lines.append(f"{index.capitalize()}: {listed(getattr(table, index)[commonest].tolist())}")
    if table.details is not None:
        lines.append(f"Each task keeps its {listed(table.details.columns)}")
    first = table.take(slice(_FIRST_VOTES)).frame.to_string(index=False, max_colwidth=40)
    return [*lines, *(f"  {line}" for line in first.splitlines())]

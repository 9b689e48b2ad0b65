"""The pieces in which a kind describes its result for a report."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdbayes.tables.spelling import count

#: The most tasks, and pairs, that a report lists to ask next.
NEXT_TASKS, NEXT_PAIRS = 1000, 100
MOST_BARS, MOST_POINTS = 8, 2000
BANDS = {"99% or more": 0.99, "95% to 99%": 0.95, "90% to 95%": 0.9, "75% to 90%": 0.75, "50% to 75%": 0.5}


@dataclass
class Table:
    """Rows to search, sort and page through. `estimate` is drawn with the columns `low` and `high`."""

    title: str
    about: str
    frame: pd.DataFrame | None = None
    estimate: str | None = None


@dataclass
class Bars:
    """Counts by name."""

    title: str
    about: str
    counts: list[tuple[str, int]]

    @classmethod
    def commonest(cls, title: str, values: pd.Series) -> "Bars":
        counts = values.value_counts()
        shown = [(str(name), int(n)) for name, n in counts.head(MOST_BARS).items()]
        if len(rest := counts.iloc[MOST_BARS:]):
            shown.append((count(len(rest), "other"), int(rest.sum())))
        return cls(title, "", shown)


@dataclass
class Scatter:
    """A map of items, coloured by cluster."""

    title: str
    about: str
    embedding: pd.DataFrame
    clusters: pd.Series


Part = Table | Bars | Scatter
#: Headline figures, each with its caption, and the parts.
Described = tuple[list[tuple[str, str]], list[Part]]


def labelled(labels: pd.DataFrame, confidence: pd.Series) -> Described:
    """For any result that gives each task a label. `confidence` is that of the tasks without gold."""
    above = [0, *((confidence >= floor).sum() for floor in BANDS.values()), len(confidence)]
    bands = list(zip([*BANDS, "under 50%"], np.diff(above).tolist(), strict=True))
    return [(f"{len(labels):,}", "tasks labelled")], [
        Table("Labels", "Confidence is the chance that the label is right.", labels),
        Bars("How sure", "Tasks by confidence, gold aside.", bands),
        Bars.commonest("Tasks by label", labels["label"]),
    ]

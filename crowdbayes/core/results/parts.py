"""The pieces that a page is made of. The template draws each by its class name."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.report.style import COLOURS, GREY, flatten

SHARES = ("confidence", "agreement")
MOST_POINTS = 2000


@dataclass
class Table:
    """Rows to search, sort and page through. `estimate` is drawn with the columns `low` and `high`."""

    title: str
    about: str
    frame: pd.DataFrame | None = None
    estimate: str | None = None

    def data(self) -> dict[str, Any]:
        """The columns, as the page's script reads them."""
        assert self.frame is not None
        frame, drawn = self.frame, self.estimate in self.frame and "low" in self.frame
        interval = (self.estimate, "low", "high") if drawn else ()
        columns = [_text(frame.index.name, frame.index)] if frame.index.name is not None else []
        start = len(columns)
        for name, values in frame.items():
            columns.append(_column(name, values, frame[self.estimate] if name in interval else values))
        return {"columns": columns, "interval": [start + frame.columns.get_loc(name) for name in interval]}


@dataclass
class Bars:
    """Counts by name."""

    title: str
    about: str
    counts: list[tuple[str, int]]


@dataclass
class Scatter:
    title: str
    about: str
    #: Each point's x and y within the unit square, colour and name.
    points: list[tuple[float, float, str, str]]

    @classmethod
    def of(cls, embedding: pd.DataFrame, clusters: pd.Series) -> "Scatter":
        xy = flatten(embedding.to_numpy(), clusters.to_numpy())
        xy = 0.5 + (xy - (xy.max(0) + xy.min(0)) / 2) / max(np.ptp(xy, axis=0).max(), 1e-9)
        rows = np.random.default_rng(0).permutation(len(xy))[:MOST_POINTS]
        points = [
            (x, y, COLOURS[cluster] if cluster < len(COLOURS) else GREY, f"{item} (cluster {cluster})")
            for (x, y), (item, cluster) in zip(xy[rows].round(4), clusters.iloc[rows].items(), strict=True)
        ]
        about = "Similar items lie close. Point at one for its name."
        if len(rows) < len(xy):
            about += f" These are {len(rows):,} items, taken at random."
        return cls("Map of the items", about, points)


Part = Table | Bars | Scatter


@dataclass
class Section:
    name: str | None
    about: list[str]
    #: Headline figures, each with its caption.
    figures: list[tuple[str, str]] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    notes: list[str] | None = None


def _text(name: Any, values: Any) -> dict[str, Any]:
    # Ids go as text, since JavaScript would round a long number.
    if values.dtype == object:  # candidates that no question separates come as a tuple
        values = values.map(lambda value: " or ".join(map(str, value)) if isinstance(value, tuple) else value)
    return {"name": str(name), "values": list(map(str, values.tolist()))}


def _column(name: Any, values: pd.Series, sized_like: pd.Series) -> dict[str, Any]:
    if name in ("label", "left", "right") or values.dtype.kind not in "biuf":
        return _text(name, values)
    if values.dtype.kind == "b":
        return {"name": str(name), "values": np.where(values, "yes", "").tolist()}
    if values.dtype.kind != "f":
        return {"name": str(name), "values": values.tolist(), "decimals": 0}
    size = sized_like[np.isfinite(sized_like)].abs().max()
    decimals = int(np.clip(2 - np.floor(np.log10(size)), 2, 18)) if 0 < size < 0.1 else 2
    decimals = 3 if name == "gain" else decimals
    # More digits than are shown, for sorting and drawing.
    numbers = values.to_numpy(float).round(5 if name in SHARES else decimals + 1)
    cells = np.where(np.isfinite(numbers), numbers.astype(object), np.array(None)).tolist()
    return {"name": str(name), "values": cells, "decimals": decimals, "share": name in SHARES}

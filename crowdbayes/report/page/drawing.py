"""A report's parts in the form that the page's template and script draw."""

from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.core.results.parts import MOST_POINTS, Scatter, Table
from crowdbayes.report.style import COLOURS, GREY, flatten

SHARES = ("confidence", "agreement")


def columns_of(table: Table) -> dict[str, Any]:
    """The columns, as the page's script reads them."""
    assert table.frame is not None
    frame, drawn = table.frame, table.estimate in table.frame and "low" in table.frame
    if frame.index.nlevels > 1:
        frame = frame.reset_index().astype(dict.fromkeys(frame.index.names, str))
    interval = (table.estimate, "low", "high") if drawn else ()
    columns = [_text(frame.index.name, frame.index)] if frame.index.name is not None else []
    start = len(columns)
    for name, values in frame.items():
        columns.append(_column(name, values, frame[table.estimate] if name in interval else values))
    return {"columns": columns, "interval": [start + frame.columns.get_loc(name) for name in interval]}


def points_of(scatter: Scatter) -> list[tuple[float, float, str, str]]:
    """Each point's x and y within the unit square, colour and name."""
    xy = flatten(scatter.embedding.to_numpy(), scatter.clusters.to_numpy())
    xy = 0.5 + (xy - (xy.max(0) + xy.min(0)) / 2) / max(np.ptp(xy, axis=0).max(), 1e-9)
    rows = np.random.default_rng(0).permutation(len(xy))[:MOST_POINTS]
    return [
        (x, y, COLOURS[cluster] if cluster < len(COLOURS) else GREY, f"{item} (cluster {cluster})")
        for (x, y), (item, cluster) in zip(
            xy[rows].round(4), scatter.clusters.iloc[rows].items(), strict=True
        )
    ]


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

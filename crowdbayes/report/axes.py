"""What the plots of a fit share."""

from collections.abc import Iterable, Mapping
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from crowdbayes.core.kind import Kind
from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed

MOST_NAMES = 60


def new_axes(width: float = 6.5, height: float = 4) -> Axes:
    ax = plt.figure(figsize=(width, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(names: Iterable[object]) -> list[str]:
    """Short lines that matplotlib draws as written. The end is kept, as that is where file names differ."""
    lines = (" ".join(str(name).split()) for name in names)
    return [(line if len(line) <= 32 else f"{line[:18]}…{line[-13:]}").replace("$", r"\$") for line in lines]


def require(fit: Any, *kinds: str) -> None:
    """Refuse all but the result of one of these kinds."""
    if isinstance(fit, Mapping):
        raise InputError(f"this plot takes one task of a composite, as in fit[name]: {listed(list(fit))}")
    if not any(isinstance(fit, kind.load(kind.result)) for kind in map(Kind.named, kinds)):
        raise InputError(f"this plot takes a fit to {' or '.join(kinds)}, not a {type(fit).__name__}")

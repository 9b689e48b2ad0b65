"""Questions on which a worker may tick several boxes."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

_MOST_BOXES = 50
NO_BOX = "(none)"


def one_answer_each(
    question: str, answer: pd.Series, gold: pd.Series | None
) -> Iterator[tuple[str, pd.Series, Any]]:
    """Boxes often ticked together become a yes or no question each. Else a set of them is a class."""
    ticked = [cell for cell in answer if isinstance(cell, tuple)] if answer.dtype == object else []
    if sum(len(set(cell)) > 1 for cell in ticked) > 0.1 * (answer != "").sum():
        boxes = sorted({box for cell in answer if cell != "" for box in _boxes(cell)})
        if len(boxes) <= _MOST_BOXES:
            for box in boxes:
                yield (
                    f"{question}: {box}".removeprefix(": "),
                    _has(answer, box),
                    None if gold is None else _has(gold, box),
                )
            return
    if gold is not None and not ticked:  # several known answers to a single choice are each acceptable
        gold = gold.map(lambda cell: "" if isinstance(cell, tuple) else cell)
    yield question, _joined(answer), None if gold is None else _joined(gold)


def _boxes(cell: Any) -> tuple[str, ...]:
    return cell if isinstance(cell, tuple) else (str(cell),)


def _has(answer: pd.Series, box: str) -> pd.Series:
    return answer.map(lambda cell: "" if cell == "" else "yes" if box in _boxes(cell) else "no")


def _joined(answer: pd.Series) -> pd.Series:
    if answer.dtype != object:
        return answer
    return answer.map(
        lambda cell: cell if isinstance(cell, str) else " + ".join(sorted(set(_boxes(cell)))) or NO_BOX
    )

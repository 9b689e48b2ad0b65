"""Rows as Markdown tables, each printed as soon as it is measured."""

import inspect
from collections.abc import Iterable

import pandas as pd


def text(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return format(value, ",.1f" if abs(value) >= 10 else ".3f" if abs(value) >= 0.1 else ".3g")
    return f"{value:,}" if type(value) is int else str(value)


class Printer:
    """A new table begins after a caption, and wherever the columns change."""

    columns: list | None = None

    def show(self, rows: Iterable[dict | pd.DataFrame], caption: str | None = None) -> None:
        if caption:
            print(f"\n{inspect.cleandoc(caption)}")
            self.columns = None
        for part in rows:
            for row in [part] if isinstance(part, dict) else part.reset_index().to_dict("records"):
                if list(row) != self.columns:
                    self.columns = list(row)
                    print(f"\n| {' | '.join(map(str, row))} |\n|{'---|' * len(row)}")
                print(f"| {' | '.join(map(text, row.values()))} |", flush=True)

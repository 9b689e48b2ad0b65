"""The tables that inquiries and campaigns both give."""

from collections.abc import Hashable, Iterable

import pandas as pd

DECIDED, SETTLED, OPEN, NOT_STARTED = "decided", "settled by an expert", "needs more answers", "not started"
BUDGET_SPENT, STOPPED = "budget spent", "the planner stopped"


def answers_table(rows: Iterable[tuple[Hashable, float, int, str]], tasks: pd.Index) -> pd.DataFrame:
    """From each item's leader, confidence, number of responses and status."""
    cells = [(row[0] if row[-1] in (DECIDED, SETTLED) else None, *row) for row in rows]
    frame = pd.DataFrame(
        cells, tasks, ["answer", "leader", "confidence", "responses", "status"], dtype=object
    )
    return frame.astype({"confidence": float, "responses": int})


def candidate_index(names: Iterable[Hashable]) -> pd.Index:
    return pd.Index(list(names), name="candidate", tupleize_cols=False)

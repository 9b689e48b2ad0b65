"""A campaign as tables for a spreadsheet."""

from typing import Any

import pandas as pd

from crowdbayes.collection.campaign import Campaign
from crowdbayes.tables.synonyms import plain


def tables(campaign: Campaign) -> dict[str, pd.DataFrame]:
    """By file name."""
    results, items, decisions = campaign.answers, campaign.items, campaign.decisions
    items = items.rename(columns=lambda name: f"item {name}" if plain(name) in results else name)
    return {
        "results.csv": results.map(_in_words).join(items),
        "counts.csv": campaign.counts.rename(index=_in_words),
        "workers.csv": campaign.workers,
        "responses.csv": campaign.responses,
        "received.csv": campaign.received,
        "history.csv": campaign.history,
        "decisions.csv": decisions.assign(answer=decisions.answer.map(_in_words)),
    }


def _in_words(cell: Any) -> Any:
    return " or ".join(map(str, cell)) if isinstance(cell, tuple) else cell

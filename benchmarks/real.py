"""The real crowd data, which is not part of the repository."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(os.environ.get("CROWDBAYES_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
PREFERENCES = ["readinglevel", "crowdea_olympic", "llmfao", "crowdea_cheat"]
RATINGS = ["anger", "disgust", "fear", "joy", "sadness", "surprise", "valence", "wordsim"]


def path(name: str) -> Path:
    if not (DATA / name).exists():
        raise SystemExit(f"{DATA / name} is absent: set CROWDBAYES_DATA to the folder of real crowd data")
    return DATA / name


def names(folder: str = "categorical") -> list[str]:
    return sorted(file.parent.name for file in path(folder).glob("*/labels.csv"))


def votes(name: str) -> pd.DataFrame:
    return pd.read_csv(path(f"{name}/labels.csv"))


def truth(name: str) -> pd.Series:
    """The last column, by the others."""
    table = pd.read_csv(path(f"{name}/truth.csv"))
    return table.set_index(list(table.columns[:-1])).iloc[:, 0]


def labels(name: str, folder: str = "categorical") -> tuple[pd.DataFrame, pd.Series]:
    """A set's votes, and the truth of the voted tasks that have one."""
    frame, known = votes(f"{folder}/{name}"), truth(f"{folder}/{name}")
    return frame, known[known.index.isin(frame["task"])]


def label_peers() -> pd.DataFrame:
    """By set and method: the stored scores of crowd-kit's models and of EBCC."""
    return pd.read_csv(path("categorical/peers.csv")).rename(columns={"mean_confidence": "confidence"})


def composite(name: str) -> dict[str, pd.DataFrame]:
    return {file.stem: pd.read_csv(file) for file in sorted(path(f"composite/{name}").glob("*.csv"))}


def snow(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """One task of Snow et al. 2008, and its truth."""
    frame, known = (pd.read_csv(path(f"composite/snow2008/{name}{end}")) for end in (".csv", ".truth.csv"))
    return frame, known.set_index("task").label


def held_out(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Votes on pairs to train on, and a random fifth to test on, less its ties and unseen items."""
    held = np.random.default_rng(77).random(len(frame)) < 0.2
    train, test = frame[~held], frame[held].dropna()
    seen = pd.concat([train.left, train.right]).unique()
    return train, test[test.left.isin(seen) & test.right.isin(seen)]

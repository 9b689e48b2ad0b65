"""Real crowd data, fetched from its publishers once and then read from a cache."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from crowdbayes.datasets.sources import HOST, SOURCES, Source
from crowdbayes.errors import InputError
from crowdbayes.models.labels.votes import Labels
from crowdbayes.models.preferences.votes import Preferences
from crowdbayes.tables.votes import Votes


@dataclass(frozen=True, repr=False)
class Dataset:
    """`votes` is a table, or for "gz2" counts by galaxy and answer. `truth` is held out: it is not gold."""

    name: str
    votes: Any
    truth: pd.Series | None
    about: str
    credit: str
    licence: str
    url: str

    def __repr__(self) -> str:
        size = self.votes.describe() if isinstance(self.votes, Votes) else f"{len(self.votes):,} galaxies"
        return f"{self.name}: {self.about}\n  {size}\n  credit: {self.credit}\n  licence: {self.licence}"


def load(name: str, *, cache: str | os.PathLike[str] | None = None, mirror: str | None = None) -> Dataset:
    """A published data set: "bird", "dog", "web", "rte", "ms", "llmfao", "readinglevel" or "gz2".

    Each file is pinned to a commit and checked against its SHA-256. `cache` defaults to $CROWDBAYES_CACHE,
    then to the user's cache folder. `mirror`, or $CROWDBAYES_MIRROR, is a server laid out as the publisher's.

        dog = cb.datasets.load("dog")
        (cb.fit(dog.votes).labels == dog.truth).mean()
    """
    if name not in SOURCES:
        raise InputError(f"no published data set is called {name!r}; there are {', '.join(SOURCES)}")
    source = SOURCES[name]
    host = mirror or os.environ.get("CROWDBAYES_MIRROR") or HOST
    paths = [_fetch(source, file, host, cache or os.environ.get("CROWDBAYES_CACHE")) for file in source.files]
    votes, truth = _parse(name, *paths)
    return Dataset(name, votes, truth, source.about, source.credit, source.licence, f"{HOST}/{source.folder}")


def _fetch(source: Source, file: str, host: str, cache: str | os.PathLike[str] | None) -> Path:
    import pooch
    import requests

    url, checksum = f"{host.rstrip('/')}/{source.folder}/{file}", source.files[file]
    name, folder = f"{checksum[:16]}-{file}", cache or pooch.os_cache("crowdbayes")
    files = pooch.create(folder, host, registry={name: checksum}, urls={name: url}, retry_if_failed=2)
    try:
        return Path(files.fetch(name))
    except requests.RequestException as error:
        reason = type(error).__name__ if error.response is None else f"status {error.response.status_code}"
        raise InputError(f"could not download {url} ({reason})") from error
    except ValueError as error:
        raise InputError(f"{url} does not have the pinned checksum, and was not kept") from error


def _parse(name: str, votes: Path, truth: Path | None = None) -> tuple[Any, pd.Series | None]:
    if name == "gz2":
        from crowdbayes.datasets.galaxies import galaxy_votes

        return galaxy_votes(votes), None
    if name == "llmfao":
        return Preferences(pd.read_csv(votes)), None
    if name == "readinglevel":
        pairs = pd.read_csv(votes, sep=r"\s+", names=["worker", "winner", "loser"])
        return Preferences(pairs), pd.read_csv(truth, sep=r"\s+", names=["item", "score"], index_col=0).score
    known = pd.read_csv(truth, header=0, names=["task", "label"], index_col=0).label.sort_index()
    return Labels(pd.read_csv(votes)), known

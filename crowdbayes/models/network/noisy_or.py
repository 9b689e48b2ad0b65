"""The noisy-OR network as users meet it: the ways to make one, show it and save it."""

import os
import pkgutil
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.network.formats import display
from crowdbayes.models.network.formats.table import LEAK, PRIOR, table_fields
from crowdbayes.models.network.formats.text import damage_explained, is_text, text_fields, to_text
from crowdbayes.models.network.network import Network
from crowdbayes.tables.writing import replacing

XMLBIF = (".xml", ".xmlbif", ".bifxml")
OTHER_FORMATS = (".csv", ".tsv", ".xls", ".xlsx", ".parquet", ".bif", ".uai")
MAX_BYTES = 2**30

_latest: list[Any] = [None, None]
"""A pgmpy network's content, and its conversion, which takes far longer than inference on it."""


class NoisyOR(Network):
    """Candidates cause answers to questions, through noisy-OR gates (the NO2 model of Pan et al. 2026).

    P(no to question m | true candidates C) = (1 - leak[m]) prod_{k in C} (1 - link[k, m])

    >>> key = pd.DataFrame({"spots": [0.9, 0.0], "mane": [0.0, 0.5]}, index=["leopard", "lion"])
    >>> NoisyOR.from_table(key, prior=0.5).link.shape
    (2, 2)
    """

    @classmethod
    def from_table(
        cls, table: Any, prior: Any = None, leak: Any = LEAK, *, one_of: Any = False, **more: Any
    ) -> "NoisyOR":
        """Rows are candidates, columns are questions, and a cell is P(yes | only that candidate).

        A cell may also be yes, no, `?`, a word such as "sometimes", or a category; `notes` says what was
        assumed. `prior` and `leak` are each one number, or values in order, or a Series or dict by name; by
        default the prior is the table's `prior` column, or 0.01. `one_of` joins columns of which an item
        shows one: True for all named like "colour: brown", a list of names such as "colour", or a dict of
        each question's columns. `more` sets the other fields; a question in `choices` needs no column.
        """
        return cls(**table_fields(table, prior, leak, one_of, **more))

    @classmethod
    def from_graph(
        cls, graph: Any, prior: Any = PRIOR, leak: Any = LEAK, link: str | float | None = None
    ) -> "NoisyOR":
        """From a networkx DiGraph with edges candidate -> question.

        Nodes may carry "prior" or "leak". `link` is a number for every edge or the name of an edge
        attribute: by default "link" or "weight", and 1 where edges carry nothing.
        """
        from crowdbayes.models.network.formats.graph import graph_fields

        if getattr(graph, "cpds", None):
            return cls.from_pgmpy(graph)
        return cls(**graph_fields(graph, prior, leak, link))

    @classmethod
    def from_pgmpy(cls, model: Any) -> "NoisyOR":
        """From a pgmpy DiscreteBayesianNetwork: roots are candidates, and leaves are noisy-OR questions."""
        from crowdbayes.models.network.formats.from_pgmpy import content_of, pgmpy_fields

        known, net = _latest
        if known != (content := content_of(model)):
            _latest[:] = content, (net := cls(**pgmpy_fields(model)))
        return net  # type: ignore[no-any-return]

    @classmethod
    def from_text(cls, text: str | bytes) -> "NoisyOR":
        """Undo `to_text`."""
        with damage_explained():
            return cls(**text_fields(text))

    @classmethod
    def load(cls, path: str | os.PathLike[str], **fields: Any) -> "NoisyOR":
        """Read a saved network, an XMLBIF file or a key table. `fields`, such as `leak`, override it."""
        if not (path := Path(path)).is_file():
            raise InputError(f"There is no file {path}.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is past the limit of 1 GiB for a network.")
        if path.suffix.lower() in XMLBIF:
            from crowdbayes.models.network.formats.xmlbif import read_xmlbif

            net = cls.from_pgmpy(read_xmlbif(path))
        elif is_text(content := path.read_bytes()):
            net = cls.from_text(content)
        else:
            reading = {name: fields.pop(name) for name in ("prior", "leak", "one_of") if name in fields}
            net = cls.from_table(path, **reading)
        if "one_of" in fields:
            raise InputError(f"{path} holds a network, and one_of is for a key table.")
        return net.replace(**fields) if fields else net

    @staticmethod
    def learn(
        responses: Any,
        gold: Any = None,
        *,
        key: Any = None,
        candidates: int | None = None,
        requires: Mapping[Hashable, Sequence[tuple[Hashable, Hashable]]] | None = None,
    ) -> "NoisyOR":
        """Fit links, leaks, priors, the departure and unlisted rates and the workers' errors, by EM.

        Args:
            responses: A `Responses` table, or a frame or file with its columns.
            gold: Task -> candidate, for all, some or no tasks. "none of these" marks an unlisted item.
            key: A rough key to start from: a network, a table or a file. How far to trust it is learned.
            candidates: With neither gold nor a key, the number of kinds to look for; by default, the number
                that separates the items best.
            requires: Dependent questions, as in `NoisyOR`; by default those of the key.
        """
        learn: Callable[..., NoisyOR] = pkgutil.resolve_name("crowdbayes.inference.learning.network:learn")
        return learn(responses, gold, key, candidates, requires)

    def to_table(self) -> pd.DataFrame:
        """The links, as `from_table` takes them."""
        return pd.DataFrame(self.link, self.candidates, self.questions, copy=True)

    def to_pgmpy(self, fan_in: int = 6) -> Any:
        """A pgmpy network with the same distribution, and at most `fan_in` parents on any node."""
        from crowdbayes.models.network.formats.to_pgmpy import to_pgmpy

        return to_pgmpy(self, fan_in)

    def to_text(self) -> str:
        """The whole network as versioned JSON."""
        return to_text(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_text`, or XMLBIF if the name ends in .xml or .xmlbif. The write is atomic."""
        if (suffix := Path(path).suffix.lower()) in OTHER_FORMATS:
            raise InputError(
                f"A network saves as .json or .xml, not {suffix}; to_table() gives the key alone."
            )
        write = to_text
        if suffix in XMLBIF:
            from crowdbayes.models.network.formats.xmlbif import to_xmlbif as write
        with replacing(path) as scratch:
            scratch.write_text(write(self), encoding="utf-8")

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)


def as_network(net: Any) -> NoisyOR:
    """A `NoisyOR` as it is, or a pgmpy network converted."""
    if isinstance(net, NoisyOR):
        return net
    models = sys.modules.get("pgmpy.models")
    if models and isinstance(net, models.DiscreteBayesianNetwork):
        return NoisyOR.from_pgmpy(net)
    raise InputError(f"A network is a NoisyOR or a pgmpy network, not a {type(net).__name__}.")

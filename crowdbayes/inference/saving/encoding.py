"""Values as JSON and numeric arrays. Decoding builds only the types that are named here."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyro.distributions
import torch
from torch.distributions import Distribution, Independent, constraints
from torch.distributions.utils import lazy_property

from crowdbayes.core.kind import kinds
from crowdbayes.core.workers.copying import Rings
from crowdbayes.inference.posterior_as_prior import Carried
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.paper import Tempered

RECORDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(x for x in vars(pyro.distributions).values() if inspect.isclass(x) and issubclass(x, Distribution)),
        *(Carried, Rings, Tempered),
    )
} | {name: getattr(constraints, name) for name in ("greater_than", "less_than", "interval", "independent")}
RECORDS |= {name: type(getattr(constraints, name)) for name in ("real", "simplex")}


def records() -> dict[str, Any]:
    """By name, the types that a file may hold: the package's, and those of each kind of vote."""
    own = (kind.load(record) for kind in kinds() for record in kind.records)
    return {record.__name__: record for record in own} | RECORDS


class Unsavable(Exception):
    """The value is code, or of a type that the format lacks."""


class Encoder:
    """Turns values into JSON, and collects their `arrays`."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self._ids: list[pd.Index] = []
        self._names = {kind: name for name, kind in records().items()}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) in self._names:
            return self._record(value)
        if isinstance(value, list):
            return [self(entry) for entry in value]
        if type(value) in (tuple, set, frozenset):
            return {"$" + type(value).__name__: self(list(value))}
        if isinstance(value, Mapping):
            plain = all(type(key) is str and not key.startswith("$") for key in value)
            return (
                {key: self(x) for key, x in value.items()} if plain else {"$dict": self(list(value.items()))}
            )
        if isinstance(value, NoisyOR):
            return {"$network": value.to_text()}
        return self._arraylike(value)

    def _arraylike(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return {"$tensor": self(value.detach().cpu().numpy())}
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return {"$objects": self(value.ravel().tolist()), "shape": list(value.shape)}
        if isinstance(value, np.ndarray):
            self.arrays[name := f"array{len(self.arrays)}"] = value
            return {"$array": name}
        if isinstance(value, pd.MultiIndex):
            return {"$levels": self([value.get_level_values(k) for k in range(value.nlevels)])}
        if isinstance(value, pd.Index):
            return {"$ids": self._ids_once(value), "dtype": str(value.dtype), "name": self(value.name)}
        if isinstance(value, pd.Series):
            return {"$series": self._column(value), "index": self(value.index), "name": self(value.name)}
        if isinstance(value, pd.DataFrame):
            columns = [self._column(column) for _, column in value.items()]
            return {"$frame": columns, "index": self(value.index), "columns": self(value.columns)}
        raise Unsavable(type(value).__name__)

    def _column(self, column: pd.Series) -> list[Any]:
        return [self(column.to_numpy()), str(column.dtype)]

    def _ids_once(self, ids: pd.Index) -> Any:
        """Ids go in an array of their own, as JSON text, which the tables that share them all name."""
        same = (k for k, other in enumerate(self._ids) if other.dtype == ids.dtype and other.equals(ids))
        if (k := next(same, len(self._ids))) == len(self._ids):
            self._ids.append(ids)
            self.arrays[f"ids{k}"] = as_bytes(ids.tolist())
        return f"ids{k}"

    def _record(self, value: Any) -> dict[str, Any]:
        kind = type(value)
        if is_dataclass(value):
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
        elif isinstance(value, Independent):
            parts = {
                "base_distribution": value.base_dist,
                "reinterpreted_batch_ndims": value.reinterpreted_batch_ndims,
            }
        else:
            names = [
                name
                for name in inspect.signature(
                    kind.__init__ if isinstance(value, Distribution) else kind
                ).parameters
                if name not in ("self", "validate_args")
            ]
            # Of the ways to state one parameter, such as probs and logits, one is enough.
            ways = [name for name in names if isinstance(getattr(kind, name, None), lazy_property)]
            spare = set(ways) - {next((name for name in ways if name in vars(value)), None)}
            try:
                parts = {name: getattr(value, name) for name in names if name not in spare}
            except AttributeError:
                raise Unsavable(kind.__name__) from None
        return {"$record": self._names[kind], "parts": self(parts)}


def as_bytes(contents: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(contents, default=str).encode(), np.uint8)


def decoded(entry: dict[str, Any], arrays: Mapping[str, np.ndarray], records: Mapping[str, Any]) -> Any:
    """The value of one JSON object, whose own entries are already decoded."""
    tag = next((key for key in entry if key.startswith("$")), "")
    held: Any = entry.get(tag)
    match tag:
        case "$array":
            return arrays[held]
        case "$tensor":
            return torch.tensor(held)
        case "$objects":
            return np.fromiter(held, object, len(held)).reshape(entry["shape"])
        case "$ids":
            ids = json.loads(arrays[held].tobytes()) if isinstance(held, str) else held
            return pd.Index(ids, dtype=entry["dtype"], name=entry.get("name"), tupleize_cols=False)
        case "$levels":
            return pd.MultiIndex.from_arrays(held)
        case "$series":
            return pd.Series(held[0], entry["index"], held[1], entry["name"])
        case "$frame":
            columns = {k: pd.Series(values, dtype=dtype) for k, (values, dtype) in enumerate(held)}
            frame = pd.DataFrame(columns, pd.RangeIndex(len(entry["index"])))
            return frame.set_axis(entry["index"]).set_axis(entry["columns"], axis=1)
        case "$network":
            net = NoisyOR.from_text(held)  # A fit was made under these rates, so they are not learned again.
            return (
                net
                if json.loads(held)["version"] > 1
                else net.replace(departure=net.departure or 0, unlisted=net.unlisted or 0)
            )
        case "$record":
            return records[held](**entry["parts"])
        case "$tuple" | "$set" | "$frozenset" | "$dict":
            return {"$tuple": tuple, "$set": set, "$frozenset": frozenset, "$dict": dict}[tag](held)
    return entry

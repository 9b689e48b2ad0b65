"""`Kind`, and the registry of kinds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.votes import Votes

#: Each is a folder of `crowdbayes.models` that has a `KIND`.
BUILT_IN = ("labels", "ratings", "preferences", "similarities", "responses")

_users_kinds: list["Kind"] = []


@dataclass(frozen=True)
class Kind:
    """All that the package knows of a kind of vote. Making one is enough for it to be read, fitted and saved.

        cb.Kind(name="points", table=Points, models={"default": PointModel})
        cb.fit(cb.read("points.csv", kind="points")).answers

    Any part may be a string, "module:name", which is imported on first use.
    """

    name: str
    #: A subclass of `Votes`.
    table: Any
    #: Subclasses of `TaskModel` by name. A bare table gets the "default".
    models: Mapping[str, Any] = field(default_factory=dict)
    #: A subclass of `Fit`. Without one, the answers are the estimates of the model's outputs.
    result: Any = None
    #: What `fit.answers` is called in `fit.tables()` and as a file.
    answers: str = "answers"
    #: A class with `next(fit, n)`, for a frame of what to ask next.
    planner: Any = None
    #: A function from a result to the headline figures and the parts of its report.
    report: Any = None
    #: Dataclasses and named tuples that a saved fit may hold.
    records: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.table, str) and "." not in self.table:
            return
        if not (
            isinstance(table := self.table_type, type) and issubclass(table, Votes) and table is not Votes
        ):
            raise InputError(f"a kind's table is a subclass of cb.Votes, not {table!r}")
        if table.kind != self.name:
            raise InputError(
                f"the table's kind is {table.kind!r}: use that name, or set kind = {self.name!r}"
            )
        _users_kinds.append(self)

    @staticmethod
    def named(name: str) -> "Kind":
        """The latest kind of this name."""
        by_name = {kind.name.lower(): kind for kind in kinds()}
        if not isinstance(name, str) or name.lower() not in by_name:
            raise InputError(f"{name!r} is not a kind of vote; the kinds are {listed(by_name)}")
        return by_name[name.lower()]

    @staticmethod
    def of(table: Votes) -> "Kind":
        """A table's kind, which is a bare one if none was made for it."""
        known = (kind for kind in kinds()[::-1] if kind.name == table.kind and table.is_a(kind.table_type))
        return next(known, None) or Kind(table.kind, type(table))

    @property
    def table_type(self) -> type[Votes]:
        table: type[Votes] = self.load(self.table)
        return table

    def model(self, name: str = "default") -> Any:
        """The class of one of its models."""
        if name not in self.models:
            raise InputError(
                f"{self.name} have no {name} model: fit a model of them, or name one in cb.Kind(models=...)"
            )
        return self.load(self.models[name])

    def load(self, part: Any) -> Any:
        """The object that a part names. A module with no package is in a built-in kind's own folder."""
        if not isinstance(part, str):
            return part
        return resolve_name(part if "." in part else f"crowdbayes.models.{self.name}.{part}")


def kinds() -> list[Kind]:
    """The built-in kinds, then the user's in the order that they were made."""
    return [*(import_module(f"crowdbayes.models.{name}").KIND for name in BUILT_IN), *_users_kinds]

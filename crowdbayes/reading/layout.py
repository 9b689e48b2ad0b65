"""`Layout`: how a table holds its votes."""

import shlex
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed

ACROSS = ("workers", "tasks", "classes", "counts")
SIDES = ("left", "right", "tie")
#: The roles that a layout takes besides `label`'s other names, in the order in which they print.
ROLES: tuple[str, ...] = (
    "task",
    "left",
    "right",
    "winner",
    "loser",
    "turn",
    "question",
    "worker",
    "label",
    "left_won",
)
ROLES += ("aspect", "count", "gold", "details")
_OPTIONS = {"columns": "--column", "codes": "--code"}


@dataclass(frozen=True, repr=False)
class Layout:
    """How a table holds its votes. `read` works out whatever is left unsaid.

    Wherever there may be several columns or values, give one or a list.

    Args:
        columns: The columns for each role. Several for `task`, `left` or `right` name it together, and
            several for `label` are a question each. "a..z" is a run of columns, and "rater*" stacks those
            that match. "@row" is the row's number, "@file" the file's name, and "@none" nobody.
        kind: The kind of vote.
        across: What the label columns are instead: "workers", "tasks", "classes" (one is ticked) or "counts".
        unpack: Columns whose cells hold lists or records, to be given a row for each entry.
        header: Whether the file has a header. If not, its columns are called 1, 2, 3.
        codes: The labels that mean "left", "right" and "tie".
        missing: The labels that mean no vote.
        where: Keep only the rows that have one of these values, in each of these columns.
        drop: Leave out the rows that have one of these values.
        sheet: The sheet of a workbook.

    >>> print(Layout({"task": ["prompt", "model"], "label": "ann..cy"}, across="workers"))
    --column task=prompt --column task=model --column label=ann..cy --across workers
    """

    columns: Mapping[str, Any] = field(default_factory=dict)
    kind: str | None = None
    across: str | None = None
    unpack: Any = None
    header: bool | None = None
    codes: Mapping[str, Any] = field(default_factory=dict)
    missing: Any = None
    where: Mapping[Any, Any] = field(default_factory=dict)
    drop: Mapping[Any, Any] = field(default_factory=dict)
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name in ("columns", "codes", "where", "drop"):
            vars(self)[name] = {key: _several(value) for key, value in getattr(self, name).items()}
        vars(self)["columns"] = {
            role: self.columns[role] for role in sorted(self.columns, key=_place) if self.columns[role]
        }
        for name in ("unpack", "missing"):
            vars(self)[name] = [] if getattr(self, name) is None else _several(getattr(self, name))
        if self.across not in (None, *ACROSS):
            raise InputError(f"across is one of {listed(ACROSS)}, not {self.across!r}")
        if unknown := [side for side in self.codes if side not in SIDES]:
            raise InputError(f"a code stands for one of {listed(SIDES)}, not {unknown[0]!r}")

    def __getitem__(self, role: str) -> list[Hashable]:
        """The columns for a role, if any."""
        return list(self.columns.get(role, []))

    def but(self, **changes: Any) -> Self:
        """The same with other settings. Those that are mappings are added to."""
        merged: dict[str, Any] = {
            k: {**getattr(self, k), **v} for k, v in changes.items() if isinstance(v, Mapping)
        }
        return replace(self, **changes | merged)

    def over(self, other: Self) -> Self:
        """Another layout, with what this one says in its place."""
        return other.but(**self._said())

    def _said(self) -> dict[str, Any]:
        settings = {setting.name: getattr(self, setting.name) for setting in fields(self)}
        return {name: value for name, value in settings.items() if value or value is False}

    def options(self) -> list[str]:
        """The words that say the same on the command line."""
        words: list[str] = []
        for name, value in self._said().items():
            option = _OPTIONS.get(name, f"--{name}")
            if isinstance(value, bool):
                words.append(option if value else "--no-header")
                continue
            if isinstance(value, dict):
                value = [f"{key}={one}" for key, several in value.items() for one in several]
            words += [word for one in _several(value) for word in (option, str(one))]
        return words

    def __str__(self) -> str:
        return shlex.join(self.options())

    def __repr__(self) -> str:
        return f"Layout({', '.join(f'{name}={_brief(value)!r}' for name, value in self._said().items())})"


class Unclear(InputError):
    """A table that could be read in several ways, or not as it seemed. `layouts` are the likely readings."""

    def __init__(self, reason: str, layouts: list[Layout] | None = None) -> None:
        super().__init__(reason)
        self.layouts = layouts or []

    def __str__(self) -> str:
        return "\n".join([self.args[0], *(f"  layout=cb.{layout!r}" for layout in self.layouts)])


def _place(role: str) -> int:
    return ROLES.index(role) if role in ROLES else len(ROLES)


def _several(value: Any) -> list[Any]:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _brief(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _brief(several) for key, several in value.items()}
    return value[0] if isinstance(value, list) and len(value) == 1 else value

"""Which column plays which role, from its name."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed
from crowdbayes.tables.synonyms import SYNONYMS, plain

Columns = Mapping[str, Hashable]

# A pair's outcome is `label` to the user, whatever it is called here.
_PUBLIC_ROLE = {"winner": "label", "similar": "label", "answer": "label"}


def as_frame(source: Any) -> pd.DataFrame:
    """A pandas frame from a pandas, Polars or Arrow one."""
    if isinstance(source, pd.DataFrame):
        named = [name for name in source.index.names if name not in (None, *source.columns)]
        return source.reset_index(named) if named else source
    if hasattr(source, "__arrow_c_stream__"):
        return pa.table(source).to_pandas(integer_object_nulls=True)
    raise InputError(f"expected a DataFrame, not {type(source).__name__}; crowdbayes.read opens files")


def find(
    names: Iterable[Hashable], roles: Iterable[str], columns: Columns | None = None
) -> dict[str, Hashable]:
    """The column for each role that has one. `columns` overrides, and no column plays two roles."""
    names, roles = list(names), list(roles)
    check_roles([role for role in columns or {} if role not in roles])
    given = {role: named(names, name) for role, name in (columns or {}).items()}
    found = {role: given[key] for role in roles for key in (_PUBLIC_ROLE.get(role), role) if key in given}
    free: dict[str, list[Hashable]] = {}
    for name in names:
        if name not in given.values():
            free.setdefault(plain(name), []).append(name)
    for role in roles:
        match = next((synonym for synonym in SYNONYMS.get(role, [plain(role)]) if synonym in free), None)
        if role not in found and match:
            found[role] = named(free.pop(match), match)
    return found


def check_roles(columns: Iterable[str]) -> None:
    """Refuse a mapping whose keys are not roles."""
    if unknown := [role for role in columns if role not in SYNONYMS]:
        raise InputError(
            f"{listed(unknown)} is not a role: map roles to your columns, as in {{'label': 'my column'}};"
            " the roles are task, worker, label, left, right, question, answer and gold"
        )


def named(names: list[Hashable], wanted: Hashable) -> Hashable:
    """The one column with this name, or with this name but for case and punctuation."""
    matches = [n for n in names if n == wanted] or [n for n in names if plain(n) == plain(wanted)]
    if not matches:
        raise InputError(f"no column is called {wanted!r}; the columns are {listed(names)}")
    if len(matches) > 1:
        raise InputError(f"several columns are called {wanted!r} ({listed(matches)}): rename all but one")
    return matches[0]


def select(source: Any, roles: str, columns: Columns | None, optional: str = "") -> dict[str, pd.Series]:
    """The columns that play these roles, which are separated by spaces."""
    frame = as_frame(source)
    found = find(frame.columns, [*roles.split(), *optional.split()], columns)
    for role in roles.split():
        if role not in found:
            raise missing("label" if role in ("winner", "similar") else role, frame.columns)
    if not len(frame):
        raise InputError("the table has no rows")
    return {role: frame[name] for role, name in found.items()}


def missing(role: str, names: Iterable[Hashable]) -> InputError:
    """The error for a role that no column plays."""
    return InputError(
        f"no {role} column among {listed(names)}:"
        f" name it with columns={{'{role}': NAME}} or --column {role}=NAME"
    )

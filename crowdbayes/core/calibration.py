"""Corrections after the fit: all that a result states beyond its program's own posterior."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed


@dataclass(frozen=True)
class Calibration:
    """A frozen dataclass that corrects one of a result's quantities. Its docstring's first line prints.

    A model or a result lists its own in `calibrations`, and a result applies them with `corrected`.
    """

    name: ClassVar[str]
    #: One of the result's `correctable`.
    corrects: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        cls.name = getattr(cls, "name", cls.__name__.lower())

    def fitted(self, fit: Any) -> Self | None:
        """With the numbers that it takes from this fit, or None where it has nothing to correct."""
        return self

    def __call__(self, fit: Any, value: Any) -> Any:
        raise NotImplementedError

    @property
    def about(self) -> str:
        numbers = ", ".join(f"{name} {x:.3g}" for name, x in vars(self).items() if isinstance(x, int | float))
        return (self.__doc__ or "").partition("\n")[0] + (f" ({numbers})" if numbers else "")

    def __str__(self) -> str:
        return f"{self.name}: {self.about}"


class Calibrations(dict[str, Calibration]):
    """Those that a result applied, by name."""

    def __repr__(self) -> str:
        return (
            "\n".join(f"{name}: {own.about}" for name, own in self.items())
            or "No calibration: these are the program's own results."
        )


#: "default", None, those to keep, or by name what to put in a default's place, if anything.
Wanted = str | Calibration | Iterable[str | Calibration] | Mapping[str, Calibration | None] | None


def chosen(defaults: Mapping[str, Sequence[Calibration]], wanted: Wanted) -> dict[str, list[Calibration]]:
    """By task, from the defaults of each. A calibration under a new name goes to every task."""
    known = {own.name for calibrations in defaults.values() for own in calibrations}
    if isinstance(wanted, Mapping):
        changes: dict[str, Any] = dict(wanted)
    elif wanted in ("default", True):
        changes = {}
    else:
        kept = [wanted] if isinstance(wanted, str | Calibration) else wanted or []
        changes = dict.fromkeys(known) | {x.name if isinstance(x, Calibration) else x: x for x in kept}
    added = [changes[name] for name in changes if name not in known]
    if unknown := [
        name for name in changes if name not in known and not isinstance(changes[name], Calibration)
    ]:
        raise InputError(
            f"this fit has no calibration {listed(unknown)}: it has {listed(sorted(known))}, "
            "and takes an instance of your own"
        )
    return {
        task: [
            change if isinstance(change, Calibration) else own
            for own in calibrations
            if (change := changes.get(own.name, own))
        ]
        + added
        for task, calibrations in defaults.items()
    }

"""A result's calibrations as names and numbers."""

from dataclasses import dataclass
from typing import Any

from crowdbayes.core.results.calibration import Calibration
from crowdbayes.core.results.fit import Fit


@dataclass(frozen=True)
class Unknown(Calibration):
    """Stands for a user's own, which is code: it prints as it did, and corrects nothing more."""

    corrects = ""

    name: str  # type: ignore[misc]
    text: str

    @property
    def about(self) -> str:
        return self.text


def described(fit: Fit) -> list[dict[str, Any]]:
    """Each one as it was chosen, and as it was applied, if it was."""
    known = {type(own) for own in (*fit.model.calibrations, *fit.calibrations)}
    return [
        {"name": own.name, "chosen": vars(own), "applied": applied and vars(applied)}
        if type(own) in known
        else {"name": own.name, "about": (applied or own).about, "applied": applied and {}}
        for own in fit.chosen
        for applied in [fit.applied(own.name)]
    ]


def restore(fit: Fit, entries: list[dict[str, Any]]) -> None:
    known = {own.name: type(own) for own in (*fit.model.calibrations, *fit.calibrations)}
    fit.chosen = []
    for entry in entries:
        name, applied = entry["name"], entry["applied"]
        if "chosen" in entry and name in known:
            fit.chosen.append(known[name](**entry["chosen"]))
            fit._applied[name] = None if applied is None else known[name](**applied)
        elif applied is not None:
            fit.chosen.append(Unknown(name, entry.get("about", "")))

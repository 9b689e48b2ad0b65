"""A result's calibrations as names and numbers."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from crowdbayes.core.calibration import Calibration
from crowdbayes.core.results.fit import Fit
from crowdbayes.inference.saving.encoding import Encoder, Unsavable


@dataclass(frozen=True)
class Missing(Calibration):
    """Stands for a user's own whose class is not defined here: it prints as it did, and corrects no more."""

    name: str = ""  # type: ignore[misc]
    text: str = ""

    @property
    def about(self) -> str:
        return self.text


def described(fit: Fit) -> list[dict[str, Any]]:
    """Each one as it was chosen, and as it was applied, if it was."""
    entries = []
    for own in fit.chosen:
        applied = fit.applied(own.name)
        entry: dict[str, Any] = {"name": own.name, "about": (applied or own).about, "applied": applied and {}}
        with suppress(Unsavable):
            Encoder()(fields := {"chosen": vars(own), "applied": applied and vars(applied)})
            entry |= fields | {"class": type(own).__name__}
        entries.append(entry)
    return entries


def restore(fit: Fit, entries: list[dict[str, Any]]) -> None:
    """A class is looked for among those that the running program has defined."""
    classes = [Calibration]
    for base in classes:
        classes += base.__subclasses__()
    known = {(getattr(own, "name", ""), own.__name__): own for own in classes}
    fit.chosen = []
    for entry in entries:
        name, applied = entry["name"], entry["applied"]
        if own := known.get((name, entry.get("class", ""))):
            fit.chosen.append(own(**entry["chosen"]))
            fit._applied[name] = None if applied is None else own(**applied)
        elif applied is not None:
            fit.chosen.append(Missing(name, entry["about"]))

"""What the page says about any task, and about a composite as a whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from crowdbayes.core.results.fit import Fit
from crowdbayes.core.results.parts import Described, Part, Table

FLAGS = {
    "guessing": "their answers do not follow the item",
    "constant": "nearly always the same answer",
    "inverted": "the opposite of the rest of the crowd",
    "one-sided": "nearly always the same side",
    "copies": "the same answers as certain others, mistakes included; together they count as one voice",
}
TRAITS = {
    "informedness": "the share of their votes that follow the truth and not a habit",
    "agreement": "the share of their votes that match what the other votes imply",
}
ABILITY = "Ability is 1 for a typical worker, 0 for one who guesses, and below 0 for one who inverts."
MOST_COLUMNS = 12


@dataclass
class Section:
    name: str | None
    about: list[str]
    #: Headline figures, each with its caption.
    figures: list[tuple[str, str]] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    notes: list[str] | None = None


def section(fit: Fit, name: str | None = None) -> Section:
    shown_elsewhere = (str(fit.diagnostics), "Expected errors", "Clusters:")
    about = [line for line in fit.summary().splitlines() if not line.startswith(shown_elsewhere)]
    is_own = type(fit) is (fit.kind.load(fit.kind.result) or Fit)
    figures, parts = (fit.kind.load(fit.kind.report) if fit.kind.report and is_own else _estimates)(fit)
    found = Section(name, about, [(f"{len(fit.table):,}", "votes counted"), *figures], parts, fit.table.notes)
    _add_workers(found, fit.workers, fit.traits)
    return found


def _estimates(fit: Fit) -> Described:
    """For a kind with no report of its own, or a model that lacks what its kind's result reads."""
    if type(fit).answers is not Fit.answers:
        return [], [Table(fit.kind.answers.capitalize(), "", fit.answers)]
    sites = fit.outputs or [site for site in fit.sites if site != "ability" and fit.mode(site).ndim <= 1]
    return [], [Table(site, "With a 90% interval.", fit.site(site), site) for site in sites]


def overview(joint: Any) -> Section:
    votes = sum(len(fit.table) for fit in joint.values())
    figures = [(f"{len(joint):,}", "tasks fitted together"), (f"{votes:,}", "votes counted")]
    rows = [(fit.table.kind, fit.table.describe(), len(fit.table.notes)) for fit in joint.values()]
    tasks = pd.DataFrame(rows, pd.Index(map(str, joint), name="task"), ["kind", "size", "notes"])
    return Section(None, [], figures, [Table("Tasks", "Each has its own section below.", tasks)])


def crowd(joint: Any) -> list[Section]:
    """A section on the workers over all tasks, if any task gives them abilities."""
    n_tasks = len(joint.composite.worker_index.tasks)
    if not n_tasks:
        return []
    about = [line for line in joint.summary().splitlines()[:3] if line.startswith("Ability")]
    found = Section("Workers over all tasks", about)
    _add_workers(found, joint.workers, {})
    if 1 < n_tasks <= MOST_COLUMNS:
        implied = "Where a worker has no votes, this is the ability that their other tasks imply."
        found.parts.append(Table("Ability by task", implied, joint.abilities.rename(columns="in {}".format)))
    return [found]


def _add_workers(found: Section, workers: pd.DataFrame, traits: Mapping[str, str]) -> None:
    if "ability" in workers:
        workers = workers.sort_values("low", ascending=False, kind="stable")
    if "flag" in workers:
        flagged = workers[workers["flag"] != ""].sort_values("votes", ascending=False, kind="stable")
        found.figures.append((f"{len(flagged):,} of {len(workers):,}", "workers flagged"))
        if flagged.empty:
            about = "No worker is flagged. One with only a few votes cannot be judged."
            found.parts.append(Table("Flagged workers", about))
        else:
            raised = {
                flag.rpartition(" ")[2] for flags in flagged["flag"].unique() for flag in flags.split("; ")
            }
            meanings = [
                f"{flag.capitalize()}: {meaning}." for flag, meaning in FLAGS.items() if flag in raised
            ]
            about = " ".join([*meanings, "A flag is a reason to look at someone's work, and not proof."])
            columns = [
                name
                for name in ("flag", "votes", "ability", "low", "high", "evidence", "confuses")
                if name in flagged
            ]
            found.parts.append(Table("Flagged workers", about, flagged[columns], "ability"))
    about = f"{ABILITY} The most surely able come first." if "ability" in workers else ""
    about += "".join(
        f" {trait.capitalize()} is {text}."
        for trait, text in {**TRAITS, **traits}.items()
        if trait in workers
    )
    found.parts.append(Table("Workers", about, workers.drop(columns="evidence", errors="ignore"), "ability"))

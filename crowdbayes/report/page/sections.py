"""What the page says about any task, and about a composite as a whole."""

from typing import Any

import pandas as pd

from crowdbayes.core.results.parts import Section, Table
from crowdbayes.report.page.kinds import describe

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
    "side": "their leaning to the left item",
    "tie": "their leaning to ties",
    "readiness": "their leaning to call items similar",
    "bias": "how far above the crowd they rate",
    "noise": "the scatter of their ratings",
}
ABILITY = "Ability is 1 for a typical worker, 0 for one who guesses, and below 0 for one who inverts."
MOST_COLUMNS = 12


def section(fit: Any, name: str | None = None) -> Section:
    shown_elsewhere = (str(fit.diagnostics), "Expected errors", "Clusters:")
    about = [line for line in fit.summary().splitlines() if not line.startswith(shown_elsewhere)]
    figures, parts = describe(fit)
    found = Section(name, about, [(f"{len(fit.table):,}", "votes counted"), *figures], parts, fit.table.notes)
    _add_workers(found, fit.workers)
    return found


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
    _add_workers(found, joint.workers)
    if 1 < n_tasks <= MOST_COLUMNS:
        implied = "Where a worker has no votes, this is the ability that their other tasks imply."
        found.parts.append(Table("Ability by task", implied, joint.abilities.rename(columns="in {}".format)))
    return [found]


def _add_workers(found: Section, workers: pd.DataFrame) -> None:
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
        f" {trait.capitalize()} is {text}." for trait, text in TRAITS.items() if trait in workers
    )
    found.parts.append(Table("Workers", about, workers.drop(columns="evidence", errors="ignore"), "ability"))

"""What a report says about labels."""

from crowdbayes.core.results.parts import NEXT_TASKS, Described, Table, labelled
from crowdbayes.models.labels.planner import ItemPlanner
from crowdbayes.models.labels.result import LabelsFit


def describe(fit: LabelsFit) -> Described:
    labels = fit.items
    blank = [mark for mark in ("tied", "gold") if not labels[mark].any()]
    figures, parts = labelled(labels.drop(columns=blank), labels["confidence"][~labels["gold"]])
    if fit.table.n_classes > 1:
        errors = fit.expected_errors
        caption = f"labels expected to be wrong (90% interval {errors.low:,} to {errors.high:,})"
        figures.append((f"{errors.estimate:,.0f}", caption))
    batch = ItemPlanner().next(fit)
    figures.append((f"{len(batch):,}", "tasks worth another vote"))
    if batch.empty:
        return figures, [*parts, Table("Label next", "No task is worth another vote: you can stop.")]
    about = "One more vote on each, best first. Gain is the errors that the vote should mend."
    if len(batch) > NEXT_TASKS:
        about += f" These are the first {NEXT_TASKS:,} of {len(batch):,}."
    return figures, [*parts, Table("Label next", about, batch.head(NEXT_TASKS))]

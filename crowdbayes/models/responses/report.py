"""What a report says about responses."""

from crowdbayes.core.results.parts import NEXT_TASKS, Described, Table, labelled
from crowdbayes.models.responses.result import ResponsesFit


def describe(fit: ResponsesFit) -> Described:
    figures, parts = labelled(fit.answers, fit.confidence)
    figures.append((f"{(1 - fit.confidence).sum():,.0f}", "labels expected to be wrong"))
    doubtful = fit.answers.nsmallest(NEXT_TASKS, "confidence")
    return figures, [*parts, Table("Label next", "The labels most likely to be wrong.", doubtful)]

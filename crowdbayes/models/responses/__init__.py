"""Answers to a network's questions about an item."""

from crowdbayes.core.kind import Kind

KIND = Kind(
    name="responses",
    table="votes:Responses",
    models={"default": "model:ResponseModel"},
    result="result:ResponsesFit",
    answers="labels",
    report="report:describe",
)

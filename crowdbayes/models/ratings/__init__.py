"""Votes that give an item a number."""

from crowdbayes.core.kind import Kind

KIND = Kind(
    name="ratings",
    table="votes:Ratings",
    models={"default": "model:RatingModel"},
    result="result:RatingsFit",
    answers="ratings",
    report="report:describe",
    records=("scale:Growth",),
)

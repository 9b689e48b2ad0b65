"""Votes that say whether two items are alike."""

from crowdbayes.core.kind import Kind

KIND = Kind(
    name="similarities",
    table="votes:Similarities",
    models={
        "default": "default:SimilarityModel",
        "student-t-similarity": "kernels:StudentTSimilarity",
        "gaussian-similarity": "kernels:GaussianSimilarity",
    },
    result="result:SimilaritiesFit",
    answers="clusters",
    report="report:describe",
)

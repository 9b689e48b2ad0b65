"""Votes that say which of two items is better."""

from crowdbayes.core.kind import Kind

KIND = Kind(
    name="preferences",
    table="votes:Preferences",
    models={
        "default": "default:PreferenceModel",
        "hbtl": "hbtl:HBTL",
        "crowd-bt": "crowd_bt:CrowdBT",
        "bradley-terry": "bradley_terry:BradleyTerry",
    },
    result="result:PreferencesFit",
    answers="ranking",
    planner="planner:PairPlanner",
    report="report:describe",
)

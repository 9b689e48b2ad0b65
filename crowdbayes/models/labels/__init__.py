"""Votes that put an item in a class."""

from crowdbayes.core.kind import Kind

KIND = Kind(
    name="labels",
    table="votes:Labels",
    models={
        "default": "default:LabelModel",
        "glad": "glad:GLAD",
        "dawid-skene": "dawid_skene:DawidSkene",
        "one-coin": "one_coin:OneCoin",
        "mace": "mace:MACE",
        "majority-vote": "majority:MajorityVote",
    },
    result="result:LabelsFit",
    answers="labels",
    planner="planner:ItemPlanner",
    report="report:describe",
    records=("expected_errors:ExpectedErrors",),
)

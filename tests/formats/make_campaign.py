"""Wrote `campaigns/format-2.sqlite`. The sample stands for files in use: never replace it."""

import sys

import pandas as pd

import crowdbayes as cb

key = pd.DataFrame(
    {
        "spots": [1, 0, 0, 1],
        "mane": [0, 0, 0, 0],
        "tail": [1, 1, 1, 0],
        "coat": ["gold", "gold", "grey", "grey"],
    },
    ["leopard", "lion", "puma", "lynx"],
)
items = pd.DataFrame({"task": ["007", 7, "p3"], "url": ["a.jpg", "b.jpg", "c.jpg"]})
with cb.Campaign(key, items, sys.argv[1], budget=90, costs={"mane": 2}) as campaign:
    sheet = campaign.write_round(None, 1).assign(answer="skip")
    campaign.read_round(sheet)
    campaign.read_round(sheet.assign(worker="dee"))
    for worker in ("ann", "bob", 3):
        for question, answer in {
            "spots": False,
            "mane": worker != "bob",
            "tail": True,
            "coat": "gold",
        }.items():
            campaign.tell(worker, "007", question, answer)
    campaign.change_cell("lion", "mane", "90%", note="only the males")
    campaign.add_candidate("tiger", {"coat": "gold", "tail": "yes"})
    campaign.add_question("stripes", {"tiger": "yes"}, cost=3)
    campaign.remove_candidate("lynx")
    campaign.remove_question("tail")
    campaign.correct_answer("bob", "007", "mane", True)
    campaign.withdraw_answer("ann", "007", "spots")
    campaign.exclude_worker("ann")
    campaign.restore_worker("ann")
    campaign.exclude_worker(3)
    campaign.settle(7, "puma")
    campaign.settle("p3", "none of these")
    print(campaign.decisions)
    campaign.unsettle("p3")
    print(campaign.write_round(None, 2, lease=1e10), campaign.responses, campaign.history, sep="\n")

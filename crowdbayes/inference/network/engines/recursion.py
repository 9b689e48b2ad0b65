"""Eq. 4's value without its subtractions: the recursion of subsets.py."""

import numpy as np

from crowdbayes.inference.network.engine import Estimate, NetworkEngine, Refused
from crowdbayes.inference.network.findings import Findings

SECONDS_A_CELL, MOST_SECONDS = 2e-9, 600


class Recursion(NetworkEngine):
    name, kind = "recursion", "exact"

    def seconds(self, findings: Findings) -> float:
        from crowdbayes.inference.network.schedule import schedule

        return schedule(findings.link, findings.count).cost * SECONDS_A_CELL

    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        from crowdbayes.inference.network.schedule import schedule
        from crowdbayes.inference.network.subsets import explain

        plan = schedule(findings.link, findings.count)
        if plan.cost * SECONDS_A_CELL > MOST_SECONDS:
            raise Refused(
                f"{findings.count.sum()} positive responses share too many candidates for the recursion: "
                "use method='auto'."
            )
        found = explain(findings.on, findings.off, findings.link, findings.leak, findings.count, plan)
        if not np.isfinite(found.log_probability + found.d_on.sum() + found.d_off.sum()):
            raise Refused("The evidence is too improbable for the recursion's range: use method='auto'.")
        return Estimate(found.log_probability, findings.on * found.d_on)

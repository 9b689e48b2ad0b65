"""pgmpy's variable elimination, on the part of the network that the positive responses touch."""

import warnings

import numpy as np

from crowdbayes.inference.network.engine import Estimate, NetworkEngine, Refused
from crowdbayes.inference.network.findings import Findings
from crowdbayes.models.network.noisy_or import NoisyOR

MOST_LINKS, MOST_WIDTH = 400, 16


class VariableElimination(NetworkEngine):
    name, kind = "variable-elimination", "exact"

    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        refusal = Refused("The positive responses share too many candidates for variable elimination.")
        if np.count_nonzero(findings.link, axis=0) @ findings.count > MOST_LINKS:
            raise refusal
        import networkx as nx

        with warnings.catch_warnings(
            action="ignore", category=FutureWarning
        ):  # pgmpy warns of its own imports.
            from pgmpy import inference

        link, leak = findings.link.repeat(findings.count, axis=1), findings.leak.repeat(findings.count)
        candidates, questions = [f"c{k}" for k in range(len(link))], [f"q{m}" for m in range(len(leak))]
        model = NoisyOR(candidates, questions, link, findings.on, leak).to_pgmpy(fan_in=3)
        if nx.approximation.treewidth_min_fill_in(nx.Graph(model.moralize().edges))[0] > MOST_WIDTH:
            raise refusal
        solver = inference.VariableElimination(model)

        def true_given(node: str, answered: list[str]) -> float:
            found = solver.query([node], dict.fromkeys(answered, "True"), show_progress=False)
            return float(found.values[0])

        with np.errstate(all="ignore"):
            log_evidence = np.log([true_given(q, questions[:m]) for m, q in enumerate(questions)]).sum()
        if not log_evidence > -650:
            raise Refused("The evidence is too improbable for variable elimination's range.")
        return Estimate(log_evidence, np.array([true_given(node, questions) for node in candidates]))

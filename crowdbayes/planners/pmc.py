"""PMC-Cnts (Deng and Xiang 2025), reconstructed from the BiO-HMC paper's description."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.planners.mc_eva import MCEVA, Plan
from crowdbayes.planners.outlook import Outlook
from crowdbayes.planners.turn import Turn

EDGES_A_QUESTION = 8


@dataclass(frozen=True)
class PMCCnts(MCEVA):
    """Partition the candidate-question graph, and give each part's questions to an MC-EVA agent.

    All agents see every response. The one that expects most from the next few steps takes them, and the
    inquiry stops when no agent's plan pays.

    Args:
        agents: How many parts.
        stint: The most steps that an agent takes before all plan again.
    """

    agents: int = 3
    stint: int = 3

    def plan(self, turn: Turn, outlook: Outlook) -> Plan:
        if "parts" not in turn.memory:
            turn.memory["parts"] = partition(turn.belief.answers(None), self.agents)
        parts = turn.memory["parts"][outlook.questions]
        plans = []
        for part in np.unique(parts):
            own = outlook.only(parts == part)
            order = np.argsort(-own.values(own.weights[None])[0], kind="stable")
            plans.append(self.evaluate(own, order, self.stint, turn.rng))
        return max(plans, key=lambda plan: (plan.gain.max() > 0, plan.gain[: 2 * self.stint].sum()))


def partition(answers: Floats, count: int) -> Ints:
    """Each question's part: the graph's Louvain communities, packed into `count` parts of like size.

    A question's edges go to the candidates whose answers to it differ most from the usual.
    """
    unusual = np.abs(answers - np.median(answers, axis=0)).sum(axis=2).T
    questions = len(unusual)
    graph = nx.empty_graph(questions)
    for question, row in enumerate(unusual):
        strongest = np.argsort(-row, kind="stable")[:EDGES_A_QUESTION].tolist()
        graph.add_weighted_edges_from((question, questions + k, row[k]) for k in strongest if row[k] > 1e-9)
    communities = nx.community.louvain_communities(graph, seed=0) if graph.size() else [set(graph)]
    parts, sizes = np.zeros(questions, np.intp), np.zeros(count)
    for members in sorted(([node for node in c if node < questions] for c in communities), key=len)[::-1]:
        parts[members] = sizes.argmin()
        sizes[sizes.argmin()] += len(members)
    return parts

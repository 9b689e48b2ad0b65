"""A noisy-OR network from a networkx graph."""

from typing import Any

import networkx as nx
import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import check_size
from crowdbayes.models.network.network import Fields


def graph_fields(graph: Any, prior: Any, leak: Any, link: str | float | None) -> Fields:
    if not isinstance(graph, nx.DiGraph) or graph.is_multigraph():
        raise InputError("The graph must be a networkx DiGraph, with edges from candidates to questions.")
    candidates: dict[Any, int] = {}
    questions: dict[Any, int] = {}
    for node, data in graph.nodes(data=True):
        causes = bool(graph.succ[node]) or "prior" in data
        caused = bool(graph.pred[node]) or "leak" in data
        if causes and caused:
            raise InputError(f"{node!r} is both a candidate and a question; a network has two layers.")
        if not (causes or caused or "bipartite" in data):
            raise InputError(f"{node!r} has no edge: give it a prior if a candidate, a leak if a question.")
        layer = candidates if causes or (not caused and data["bipartite"] == 0) else questions
        layer[node] = len(layer)
    check_size(len(candidates), len(questions))

    names = {name for *_, data in graph.edges(data=True) for name in data}
    if link is None:
        link = next((name for name in ("link", "weight") if name in names), 1.0)
        if names and link == 1:
            raise InputError(f"Pass link= a number, or one of the edge attributes {sorted(map(str, names))}.")
    table = np.zeros((len(candidates), len(questions)), dtype=object)
    for candidate, question, data in graph.edges(data=True):
        table[candidates[candidate], questions[question]] = data.get(link) if isinstance(link, str) else link
    if np.isscalar(prior):
        prior = [graph.nodes[node].get("prior", prior) for node in candidates]
    if np.isscalar(leak):
        leak = [graph.nodes[node].get("leak", leak) for node in questions]
    return {"candidates": candidates, "questions": questions, "link": table, "prior": prior, "leak": leak}

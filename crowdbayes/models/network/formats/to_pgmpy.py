"""A noisy-OR network as a pgmpy network with the same joint distribution.

pgmpy's `NoisyORCPD` is a dense table with no leak. So a leak is a root of its own, and a question with many
parents is a chain of small gates. These helper nodes are named "<question>~leak", "<question>~1" and so on.
A candidate that shares its name with a question is the node "<name>~candidate".
"""

from collections import Counter
from collections.abc import Hashable, Sequence

import networkx as nx
import numpy as np
from pgmpy.factors.discrete import NoisyORCPD, TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.choice import last_drawn
from crowdbayes.models.network.network import Network

STATES: list[Hashable] = ["True", "False"]


def to_pgmpy(net: Network, fan_in: int = 6) -> DiscreteBayesianNetwork:
    if fan_in < 2:
        raise InputError("A gate needs a fan_in of at least 2.")
    names = net.candidates.tolist()
    candidates = [f"{name}~candidate" if name in net.questions else name for name in names]
    cpds = [_root(name, STATES, np.array([p, 1 - p])) for name, p in zip(candidates, net.prior, strict=True)]
    for question in net.questions.tolist():
        cpds += _gates(net, candidates, question, fan_in)
    model = DiscreteBayesianNetwork()
    if twice := [name for name, times in Counter(cpd.variable for cpd in cpds).items() if times > 1]:
        raise InputError(f"pgmpy needs a name for each node, but {twice[0]!r} names two: rename one.")
    model.add_nodes_from([cpd.variable for cpd in cpds])
    # pgmpy's own add_edge and add_cpds search the whole network on each call.
    nx.DiGraph.add_edges_from(model, [(up, cpd.variable) for cpd in cpds for up in cpd.variables[1:]])
    model.cpds.extend(cpds)
    nx.set_node_attributes(model, dict.fromkeys(candidates, "candidate"), "role")
    nx.set_node_attributes(model, dict(zip(candidates, names, strict=True)), "candidate")
    model.graph["independent"] = net.independent
    return model


def _root(name: Hashable, states: Sequence[Hashable], chances: Floats) -> TabularCPD:
    return TabularCPD(name, len(states), chances[:, None], state_names={name: list(states)})


def _gates(net: Network, candidates: list[Hashable], question: Hashable, fan_in: int) -> list[TabularCPD]:
    choice, binary = net.choice(question), question not in net.choices
    n = len(choice.options)
    states = STATES if binary else list(choice.options)
    passes_on = np.eye(n)[::-1] if binary else np.eye(n)
    # Each input: its name, its states, and P(option | state).
    inputs = [
        (candidates[k], STATES, np.array([choice.link[k], np.eye(n)[0]]))
        for k in np.flatnonzero(choice.link[:, 1:].any(axis=1))
    ]
    cpds = []
    if choice.leak[1] > 0 or not inputs or not binary:
        cpds.append(_root(f"{question}~leak", states, passes_on @ choice.leak))
        inputs.append((cpds[0].variable, states, passes_on))
    while inputs:
        taken, inputs = inputs[:fan_in], inputs[fan_in:]
        name = f"{question}~{len(cpds)}" if inputs else question
        parents, parent_states, draws = map(list, zip(*taken, strict=True))
        if binary:
            cpds.append(NoisyORCPD(name, [draw[0, 1] for draw in draws], parents))
        else:
            cpds.append(_noisy_max(name, states, dict(zip(parents, parent_states, strict=True)), draws))
        if inputs:
            inputs.insert(0, (name, states, passes_on))
    return cpds


def _noisy_max(
    name: Hashable, states: Sequence[Hashable], parents: dict[Hashable, list[Hashable]], draws: list[Floats]
) -> TabularCPD:
    table = last_drawn(draws).reshape(-1, len(states)).T
    sizes = [len(draw) for draw in draws]
    return TabularCPD(name, len(states), table, list(parents), sizes, state_names={name: states, **parents})

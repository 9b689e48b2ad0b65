"""A noisy-OR network from a pgmpy network. Gates are known by their tables, since pgmpy's files and copies
turn each `NoisyORCPD` into a plain one."""

import re
from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats, check_size, truth_value
from crowdbayes.models.network.choice import YES_OR_NO, Choice, last_drawn
from crowdbayes.models.network.network import Fields

HELPER = re.compile(r".*~(leak|\d+)", re.DOTALL)
ROUNDING = 1e-6  # Files often keep six digits.


def content_of(model: Any) -> tuple[Any, ...]:
    """All that the conversion reads, to tell whether it has changed."""
    if not isinstance(model, nx.DiGraph) or not hasattr(model, "cpds"):
        raise InputError(f"A pgmpy DiscreteBayesianNetwork is needed, not a {type(model).__name__}.")
    tables = [(*c.variables, *map(tuple, c.state_names.values()), c.values.tobytes()) for c in model.cpds]
    return model.graph.get("independent"), list(model.nodes(data="role")), list(model.edges), tables


def pgmpy_fields(model: Any) -> Fields:
    nodes = _Nodes(model)
    roots = [node for node in model if not model.pred[node] and not str(node).endswith("~leak")]
    declared = {node for node in roots if model.nodes[node].get("role") == "candidate"}
    # A root that is always true is the usual way to write a leak.
    candidates = [node for node in roots if node in declared or nodes.table(node)[-1] < 1] or roots
    for node in candidates:
        if nodes.options(node) != YES_OR_NO:
            raise InputError(f"The candidate {node!r} needs the states True and False.")
    questions = [node for node in model if model.pred[node] and not model.succ[node]]
    check_size(len(candidates), len(questions))
    row = {name: k for k, name in enumerate(candidates)}
    link, leak, choices = np.zeros((len(row), len(questions))), np.zeros(len(questions)), {}
    for m, question in enumerate(questions):
        choice = nodes.flatten(question, row)
        link[:, m], leak[m] = choice.link[:, -1], choice.leak[-1]
        if choice.options != YES_OR_NO:
            choices[question] = choice
    prior, independent = np.array([nodes.table(c)[1] for c in row]), model.graph.get("independent", True)
    plain = [node.removesuffix("~candidate") if isinstance(node, str) else node for node in candidates]
    names = [model.nodes[node].get("candidate", name) for node, name in zip(candidates, plain, strict=True)]
    gates = {"link": link, "prior": prior, "leak": leak, "choices": choices}
    return {"candidates": names, "questions": questions, **gates, "independent": independent}


class _Nodes:
    def __init__(self, model: Any) -> None:
        self.model, self.cpds = model, {cpd.variable: cpd for cpd in model.cpds}
        for node in model:
            if node not in self.cpds or set(self.cpds[node].variables[1:]) != set(model.pred[node]):
                raise InputError(f"The node {node!r} needs a CPD over exactly its parents.")

    def states(self, node: Hashable) -> tuple[list[Hashable], bool]:
        """The states with the absent one first, and whether they mean no and yes."""
        states = list(self.cpds[node].state_names[node])
        ours = any(HELPER.fullmatch(str(name)) for name in self.cpds[node].variables)
        meanings = [truth_value(state) for state in states]
        if meanings in ([False, True], [True, False]) and (not ours or states == ["True", "False"]):
            return sorted(states, key=lambda state: bool(truth_value(state))), True
        return states, False

    def options(self, node: Hashable) -> tuple[Hashable, ...]:
        states, binary = self.states(node)
        return YES_OR_NO if binary else tuple(states)

    def table(self, node: Hashable) -> Floats:
        """An axis for each parent and then one for the node, each in the order of `states`."""
        cpd, order = self.cpds[node], []
        for name in cpd.variables:
            given, states = list(cpd.state_names[name]), self.states(name)[0]
            if set(given) != set(states):
                raise InputError(f"{name!r} has the states {states}, but the CPD of {node!r} says {given}.")
            order.append([given.index(state) for state in states])
        table = np.moveaxis(np.asarray(cpd.values, dtype=float)[np.ix_(*order)], 0, -1)
        if not ((table >= -1e-12).all() and np.allclose(table.sum(axis=-1), 1, rtol=0, atol=10 * ROUNDING)):
            raise InputError(f"The CPD of {node!r} must hold probabilities that sum to 1.")
        return np.asarray(table.clip(0, 1))

    def draws(self, node: Hashable) -> list[Floats]:
        """For each parent and then the leak, P(the option that it draws | its state)."""
        table = self.table(node)
        below, n = table.cumsum(axis=-1), table.ndim - 1
        alone = [below[(0,) * i + (slice(None),) + (0,) * (n - 1 - i)] for i in range(n)]
        base = below[(0,) * n]
        ratios = [np.divide(one, base, out=np.zeros(one.shape), where=base > 0) for one in alone]
        draws = [np.diff(ratio.clip(0, 1), prepend=0).clip(0) for ratio in ratios]
        declared = getattr(self.cpds[node], "prob_values", ())
        if len(declared) == n and np.allclose(declared, [draw[-1, -1] for draw in draws], rtol=0, atol=1e-12):
            draws = [np.array([[1, 0], [1 - p, p]]) for p in declared]  # The table has rounded them.
        draws.append(table[(0,) * n][None])
        if not np.allclose(last_drawn(draws)[..., 0, :], table, rtol=0, atol=10 * ROUNDING):
            raise InputError(f"The CPD of {node!r} is not a noisy-OR or noisy-MAX gate.")
        return draws

    def flatten(self, question: Hashable, row: dict[Hashable, int]) -> Choice:
        """One gate over the candidates, from a question and the chain of gates that feeds it."""
        options = self.options(question)
        link, leak = np.tile(np.eye(len(options))[0], (len(row), 1)), np.eye(len(options))[0]
        gates = [question]
        for gate in gates:
            *draws, own = self.draws(gate)
            leak = last_drawn([leak[None], own]).ravel()
            for parent, draw in zip(self.cpds[gate].variables[1:], draws, strict=True):
                private = len(self.model.succ[parent]) == 1
                if parent in row:
                    link[row[parent]] = last_drawn([link[[row[parent]]], draw[1:]]).ravel()
                elif not self.model.pred[parent] and (private or self.table(parent)[-1] == 1):
                    leak = last_drawn([leak[None], self.table(parent)[None] @ draw]).ravel()
                elif private and np.array_equal(draw.round(12), np.eye(len(options))):
                    gates.append(parent)
                else:
                    raise InputError(
                        f"{parent!r} lies between the candidates and {question!r}, but a network has two "
                        "layers: candidates, and the questions that they cause."
                    )
        return Choice(options, link, leak)

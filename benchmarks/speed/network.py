"""All marginals at 45 candidates and 10 positive responses, against pgmpy and pyAgrum.

Each library starts from its own network object and a dict of answers. Each peer gets the faster of two exact
forms of the network: chains of two-parent gates, and gates of up to six parents. Quality is the largest
error in a marginal, against the sum over every subset of the responses in exact fractions.
"""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from math import prod

import numpy as np
from pgmpy.inference import VariableElimination

import crowdbayes as cb
from benchmarks.timing import beside, median_seconds


def case() -> tuple[cb.NoisyOR, dict[str, bool]]:
    key, rng = cb.datasets.random_key(45, 60, per_candidate=(5, 7)), np.random.default_rng(0)
    network = key.replace(link=key.link * rng.uniform(0.5, 0.95, key.link.shape), leak=0.01)
    return network, dict.fromkeys(rng.choice(network.questions, 10, replace=False).tolist(), True)


def by_fractions(network: cb.NoisyOR, evidence: dict[str, bool]) -> np.ndarray:
    total, true = 0, [0] * len(network.prior)
    for chosen in itertools.product([False, True], repeat=len(evidence)):
        subset = [network.question_index(q) for q in itertools.compress(evidence, chosen)]
        on = [
            Fraction(p) * prod(1 - Fraction(x) for x in row[subset] if x)
            for p, row in zip(network.prior, network.link, strict=True)
        ]
        factors = [a + 1 - Fraction(p) for a, p in zip(on, network.prior, strict=True)]
        term = prod(Fraction(x) - 1 for x in network.leak[subset]) * prod(factors)
        total, true = total + term, [t + term * a / f for t, a, f in zip(true, on, factors, strict=True)]
    return np.array([float(t / total) for t in true])


def by_pgmpy(model, candidates, evidence) -> np.ndarray:
    solver, answers = VariableElimination(model), {q: str(a) for q, a in evidence.items()}
    return np.array([solver.query([c], answers, show_progress=False).values[0] for c in candidates])


def to_pyagrum(model):
    import pyagrum as gum

    net = gum.BayesNet()
    for node in model:
        net.add(gum.LabelizedVariable(node, "", ["True", "False"]))
    for cpd in model.cpds:
        for parent in cpd.variables[1:]:
            net.addArc(parent, cpd.variable)
        net.cpt(cpd.variable).fillWith(cpd.values.ravel(order="F").tolist())
    return net


def by_pyagrum(net, candidates, evidence) -> np.ndarray:
    import pyagrum as gum

    solver = gum.LazyPropagation(net)
    solver.setNumberOfThreads(1)  # Its threads only slow a network this small.
    solver.setEvidence({q: str(a) for q, a in evidence.items()})
    solver.setTargets(set(candidates))
    solver.makeInference()
    return np.array([solver.posterior(c)[0] for c in candidates])


def marginals() -> Iterator[dict]:
    network, evidence = case()
    truth, candidates = by_fractions(network, evidence), network.candidates.tolist()
    models = [network.to_pgmpy(fan_in) for fan_in in (2, 6)]
    cb.infer(network, evidence)
    for peer, run, nets in (
        ("pgmpy", by_pgmpy, models),
        ("pyAgrum", by_pyagrum, [to_pyagrum(model) for model in models]),
    ):
        timed = [median_seconds(partial(run, net, candidates, evidence)) for net in nets]
        yield beside(
            "All marginals, 45 candidates, 10 positive responses",
            peer,
            median_seconds(lambda: cb.infer(network, evidence).marginals),
            min(timed, key=lambda pair: pair[0]),
            lambda found: f"error {np.abs(found - truth).max():.0e}",
        )


SECTIONS = [marginals]

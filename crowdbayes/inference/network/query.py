"""`infer`: the posterior over candidates, given responses."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.inference.network.engine import Estimate, NetworkEngine, Refused, Sampler, engines, log_sum
from crowdbayes.inference.network.findings import Findings
from crowdbayes.inference.network.posterior import NetworkPosterior
from crowdbayes.inference.network.responses import read_evidence
from crowdbayes.models.network.noisy_or import as_network
from crowdbayes.seeds import checked_seed

PATIENCE = 10.0
"""The seconds, as the engines estimate them, that "auto" will spend to get a better kind of answer."""
INSTANT = 1e-3


def infer(
    net: Any,
    evidence: Any = None,
    method: str | NetworkEngine = "auto",
    *,
    exactly_one: bool = False,
    samples: int | None = None,
    seed: int = 0,
) -> NetworkPosterior:
    """Each candidate's probability given the evidence, and the evidence's own (Pan et al. 2026, Eq. 4).

    `net` is a `NoisyOR` or a pgmpy network. `evidence` maps questions to answers, or lists
    (question, answer) pairs, in which a question may repeat. A candidate's name with True or False says that
    it is known to be present or absent. Candidates are independent causes unless `exactly_one`; that
    reading has a closed form and needs no engine.

    `method` is an engine object, or "enumeration", "recursion", "inclusion-exclusion",
    "variable-elimination", "importance", "gibbs" or "variational". "auto" takes the cheapest exact engine
    that is affordable, else samples, else approximates; the result's `method` says which.

    >>> from crowdbayes import NoisyOR
    >>> net = NoisyOR.from_table(pd.DataFrame({"spots": [1, 0]}, index=["leopard", "lion"]))
    >>> infer(net, {"spots": True}).marginals.round(2).to_dict()
    {'leopard': 0.91, 'lion': 0.01}
    """
    net, seed = as_network(net), checked_seed(seed)
    named = None if method == "auto" else as_engine(method, samples)
    seen = read_evidence(net, evidence, exactly_one)
    error = np.zeros(len(net.candidates))
    if exactly_one:
        joint = seen.log_joint_alone()
        total = log_sum(joint)
        belief = pd.Series(np.exp(joint - total), net.candidates, name="probability")
        return NetworkPosterior(net, belief, total, 0.0, error, "exactly-one", "exact")

    findings, involved, marginals, log_rest = seen.reduce()
    engine, found = _first_answer(iter([named]) if named else _by_cost(findings, samples), findings, seed)
    marginals[involved], error[involved] = found.marginals.clip(0, 1), found.marginal_error
    return NetworkPosterior(
        net,
        pd.Series(marginals, net.candidates, name="probability", copy=False),
        float(found.log_evidence + log_rest),
        float(found.log_evidence_error),
        error,
        engine.name,
        engine.kind,
        getattr(engine, "samples", None),
    )


def as_engine(method: str | NetworkEngine, samples: int | None = None) -> NetworkEngine:
    if isinstance(method, NetworkEngine):
        return method
    engine = engines().get(str(method).lower().replace("_", "-").replace(" ", "-"))
    if engine is None:
        raise InputError(f"Unknown method {method!r}; choose from auto, {', '.join(engines())}.")
    return engine(samples) if issubclass(engine, Sampler) else engine()


def _by_cost(findings: Findings, samples: int | None) -> Iterator[NetworkEngine]:
    for kind in ("exact", "stochastic", "variational"):
        timed = []
        for engine in (as_engine(name, samples) for name, known in engines().items() if known.kind == kind):
            seconds = engine.seconds(findings)
            if isinstance(engine, Sampler) and samples is None and PATIENCE < seconds < 16 * PATIENCE:
                engine.samples, seconds = int(engine.samples * PATIENCE / seconds), PATIENCE
            if seconds < INSTANT:  # Pricing the rest could take longer, and would load numba.
                yield engine
            elif seconds <= PATIENCE or (seconds < np.inf and kind != "exact" and samples):
                timed.append((seconds, engine))
        yield from (engine for _, engine in sorted(timed, key=lambda pair: pair[0]))


def _first_answer(
    choices: Iterator[NetworkEngine], findings: Findings, seed: int
) -> tuple[NetworkEngine, Estimate]:
    refusal = Refused("No engine can take this evidence.")
    for engine in choices:
        if not findings.link.size:
            return engine, Estimate(0.0, np.empty(0))
        try:
            return engine, engine.run(findings, np.random.default_rng(seed))
        except Refused as error:
            refusal = error
    raise refusal

"""Each inference engine's error and time, on one network and one set of responses."""

import contextlib
import copy
import time
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.inference.network.engine import NetworkEngine, Refused, Sampler, engines
from crowdbayes.inference.network.posterior import NetworkPosterior
from crowdbayes.inference.network.query import as_engine, infer
from crowdbayes.models.network.noisy_or import NoisyOR, as_network

COLUMNS = [
    "method",
    "kind",
    "samples",
    "error",
    "stated_error",
    "log_evidence",
    "log_evidence_error",
    "seconds",
    "note",
]


def compare_inference(
    net: Any,
    evidence: Any,
    methods: Iterable[str | NetworkEngine] | None = None,
    samples: int | Iterable[int] = (300, 3_000, 30_000),
    seed: int = 0,
) -> pd.DataFrame:
    """A row for each engine, and for a stochastic one given by name, a row for each number of samples.

    `error` is the largest absolute error in a marginal, and `log_evidence_error` the error in the log
    evidence, both against an exact answer or, where none is affordable, against what "auto" gives from other
    draws; `attrs["reference"]` names it. `stated_error` is the largest that the engine itself reports. An
    engine that refuses has its reason in `note`. `seconds` leaves out imports and compilation.
    """
    net = as_network(net)
    if isinstance(evidence, Iterable) and not hasattr(evidence, "items"):
        evidence = list(evidence)
    counts = list(samples) if isinstance(samples, Iterable) else [samples]
    chosen: list[NetworkEngine] = []
    for method in engines() if methods is None else [methods] if isinstance(methods, str) else methods:
        engine = as_engine(method)
        several = isinstance(method, str) and isinstance(engine, Sampler)
        chosen += [as_engine(method, n) for n in counts] if several else [engine]
    chosen.sort(key=lambda engine: engine.kind)
    reference = infer(net, evidence, seed=seed + 1)
    frame = pd.DataFrame([_row(net, evidence, e, reference, seed) for e in chosen], columns=COLUMNS)
    frame.attrs["reference"] = reference.method
    return frame.astype({"samples": "Int64"})


def _row(
    net: NoisyOR, evidence: Any, engine: NetworkEngine, reference: NetworkPosterior, seed: int
) -> dict[str, Any]:
    row = {"method": engine.name, "kind": engine.kind, "samples": getattr(engine, "samples", None)}
    try:
        _warm_up(engine)
        began = time.perf_counter()
        found = infer(net, evidence, engine, seed=seed)
        seconds = time.perf_counter() - began
    except Refused as refusal:
        return row | {"note": str(refusal)}
    return row | {
        "error": np.abs(found.marginals - reference.marginals).max(),
        "stated_error": found.error.max(),
        "log_evidence": found.log_evidence,
        "log_evidence_error": abs(found.log_evidence - reference.log_evidence),
        "seconds": seconds,
        "note": "" if reference.exact else f"against {reference.method}, +/- {reference.error.max():.1g}",
    }


def _warm_up(engine: NetworkEngine) -> None:
    if isinstance(engine, Sampler):
        engine = copy.copy(engine)
        engine.samples = 100
    with contextlib.suppress(Refused):
        infer(NoisyOR.from_table([[0.5]], prior=0.5), {0: True}, engine)

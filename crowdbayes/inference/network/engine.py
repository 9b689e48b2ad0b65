"""The contract between `infer` and its engines. A new engine is one subclass, in a file under engines/."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from functools import cache
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.inference.network.findings import Findings
from crowdbayes.models.network.checks import Floats

Exactness = Literal["exact", "stochastic", "variational"]


class Refused(InputError):
    """The engine cannot give a trustworthy answer on this evidence, though another may."""


class Estimate(NamedTuple):
    """Errors are standard errors from a stochastic engine, and bounds from the others."""

    log_evidence: float
    marginals: Floats
    log_evidence_error: float = 0.0
    marginal_error: Floats | float = 0.0


class NetworkEngine(ABC):
    name: ClassVar[str] = "custom"
    kind: ClassVar[Exactness]

    @abstractmethod
    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        """log P(findings) and each candidate's posterior, or raise `Refused`."""

    def seconds(self, findings: Findings) -> float:
        """Roughly how long `run` takes. "auto" considers only the engines that give a finite time."""
        return np.inf


class Sampler(NetworkEngine):
    """A stochastic engine, whose effort is set by `samples`."""

    kind = "stochastic"
    samples = 20_000

    def __init__(self, samples: int | None = None) -> None:
        if samples is not None:
            if not 1 <= samples <= 10**8:
                raise InputError(f"samples must be from 1 to 100,000,000, not {samples}.")
            self.samples = int(samples)

    def pool(self, runs: list[tuple[float, Floats]]) -> Estimate:
        """One estimate from independent runs, each a log unbiased estimate of the evidence and marginals."""
        logs, marginals = map(np.array, zip(*runs, strict=True))
        n, total = len(logs), log_sum(logs)
        if np.isfinite(logs).sum() < 2:
            raise Refused("Too few samples explained the evidence: take more.")
        # The jackknife, since the plain formula claims certainty when one run has nearly all the weight.
        others = np.where(np.eye(n, dtype=bool), -np.inf, logs)
        totals = np.logaddexp.reduce(others, axis=1)
        means = np.exp(others - totals[:, None]) @ marginals
        # A mode that no run reached shows no spread, so add the variance of as many tosses of a coin.
        unseen = 0.25 / self.samples
        errors = (np.sqrt((n - 1) * left_out.var(axis=0) + unseen) for left_out in (totals, means))
        return Estimate(total - np.log(n), np.exp(logs - total) @ marginals, *errors)


@cache
def engines() -> dict[str, type[NetworkEngine]]:
    """Every engine under engines/, by name."""
    package = importlib.import_module(f"{__package__}.engines")
    found = {}
    for entry in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        for value in vars(importlib.import_module(entry.name)).values():
            if (
                isinstance(value, type)
                and issubclass(value, NetworkEngine)
                and value.__module__ == entry.name
            ):
                found[value.name] = value
    return found


def log_sum(logs: Floats) -> float:
    return float(np.logaddexp.reduce(logs))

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

Kind = Literal["exact", "stochastic", "variational"]


class Refused(InputError):
    """The engine cannot give a trustworthy answer on this evidence, though another may."""


class Estimate(NamedTuple):
    """Errors are standard errors from a stochastic engine, and bounds from the others."""

    log_evidence: float
    marginals: Floats
    log_evidence_error: float = 0.0
    marginal_error: Floats | float = 0.0


class Engine(ABC):
    name: ClassVar[str] = "custom"
    kind: ClassVar[Kind]

    @abstractmethod
    def run(self, findings: Findings, rng: np.random.Generator) -> Estimate:
        """log P(findings) and each candidate's posterior, or raise `Refused`."""

    def seconds(self, findings: Findings) -> float:
        """Roughly how long `run` takes. "auto" considers only the engines that give a finite time."""
        return np.inf


class Sampler(Engine):
    """A stochastic engine, whose effort is set by `samples`."""

    kind = "stochastic"
    samples = 20_000

    def __init__(self, samples: int | None = None) -> None:
        if samples is not None:
            if not 1 <= samples <= 10**8:
                raise InputError(f"samples must be from 1 to 100,000,000, not {samples}.")
            self.samples = int(samples)


@cache
def engines() -> dict[str, type[Engine]]:
    """Every engine under engines/, by name."""
    package = importlib.import_module(f"{__package__}.engines")
    found = {}
    for entry in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        for value in vars(importlib.import_module(entry.name)).values():
            if isinstance(value, type) and issubclass(value, Engine) and value.__module__ == entry.name:
                found[value.name] = value
    return found


def log_sum(logs: Floats) -> float:
    return float(np.logaddexp.reduce(logs))


def pool(log_evidence: Floats, marginals: Floats) -> Estimate:
    """One estimate from independent runs, each weighted by its unbiased estimate of the evidence."""
    n, total = len(log_evidence), log_sum(log_evidence)
    if np.isfinite(log_evidence).sum() < 2:
        raise Refused("Too few samples explained the evidence: take more.")
    weight = np.exp(log_evidence - total)
    mean = weight @ marginals
    # The jackknife, since the plain formula claims certainty when one run has nearly all the weight.
    others = np.where(np.eye(n, dtype=bool), -np.inf, log_evidence)
    totals = np.logaddexp.reduce(others, axis=1)
    means = np.exp(others - totals[:, None]) @ marginals
    return Estimate(
        total - np.log(n), mean, totals.std() * (n - 1) ** 0.5, means.std(axis=0) * (n - 1) ** 0.5
    )

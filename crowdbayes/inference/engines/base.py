"""The contract of an engine."""

from typing import Protocol

from crowdbayes.core.composite import Composite
from crowdbayes.core.results.posterior import Posterior
from crowdbayes.inference.optimize.mode import Progress


class Engine(Protocol):
    def run(self, model: Composite, progress: Progress) -> Posterior:
        """Fit the model. The caller has already seeded and isolated Pyro."""
        ...

"""The contract of an engine."""

from typing import Protocol

from crowdbayes.core.composite import Composite
from crowdbayes.inference.optimize.mode import Progress
from crowdbayes.inference.posterior import Posterior


class Engine(Protocol):
    def run(self, model: Composite, progress: Progress) -> Posterior:
        """Fit the model. The caller has already seeded and isolated Pyro."""
        ...

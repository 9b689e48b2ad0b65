"""The contract of an engine."""

from typing import Protocol

from crowdbayes.inference.mode import Progress
from crowdbayes.inference.posterior import Posterior
from crowdbayes.models.composite import Composite


class Engine(Protocol):
    def run(self, model: Composite, progress: Progress) -> Posterior:
        """Fit the model. The caller has already seeded and isolated Pyro."""
        ...

"""The distribution of a table's votes, with each task's true label summed out."""

from collections.abc import Callable
from typing import ClassVar

import pyro
import torch
from pyro.distributions import Categorical, TorchDistribution
from torch import Size, Tensor

from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.tensors.recording import recording


class LatentClassVotes(TorchDistribution):  # type: ignore[misc]
    """P(a task's votes) = sum over classes k and states s of prevalence[k] share[s] prod P(vote | k, s).

    A state is a kind of task, such as easy or hard, and most models have only one. On a gold task the sum
    over classes has one term. A subclass says what P(vote | k, s) is.
    """

    arg_constraints: ClassVar[dict[str, object]] = {}

    def __init__(self, votes: Batch, prevalence: Tensor | None, shares: tuple[float, ...]) -> None:
        self.votes = votes
        self.log_prevalence = (
            torch.zeros(votes.n_classes) if prevalence is None else prevalence
        ).log_softmax(0)
        self.log_shares = torch.tensor(shares).log()
        super().__init__(Size(), Size([len(votes)]), validate_args=False)

    def summed(self, label: Tensor) -> tuple[Tensor, Callable[[], Tensor]]:
        """The log probability of these votes, and a function for the tasks x classes logits, gold aside."""
        raise NotImplementedError

    def draw(self, truth: Tensor, state: Tensor) -> Tensor:
        """A label for each vote, given the class and the state of its task."""
        raise NotImplementedError

    def observe(self) -> None:
        """Add the votes to the running program, and record what they say of each task's label."""
        self._observed_log_prob, logits = self.summed(self.votes.label)
        pyro.sample("label", self, obs=self.votes.label)
        if recording():
            with pyro.plate("tasks", self.votes.n_tasks), torch.no_grad():
                pyro.deterministic("label_logits", logits(), event_dim=1)

    def log_prob(self, value: Tensor) -> Tensor:
        if value is self.votes.label and hasattr(self, "_observed_log_prob"):
            return self._observed_log_prob
        return self.summed(value)[0]

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        votes = self.votes
        drawn = Categorical(logits=self.log_prevalence).sample([votes.n_tasks])
        self.truth = torch.where(votes.gold >= 0, votes.gold, drawn)
        state = Categorical(logits=self.log_shares).sample([votes.n_tasks])
        return self.draw(self.truth[votes.task], state[votes.task])

"""The distribution of a table's votes, with each task's true label summed out."""

from collections.abc import Callable

import pyro
import torch
from pyro.distributions import Categorical
from torch import Size, Tensor

from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.tensors.distributions import AllVotes
from crowdbayes.core.tensors.recording import recording
from crowdbayes.core.tensors.shapes import gather


class LatentClassVotes(AllVotes):
    """P(a task's votes) = sum over classes k and states s of prevalence[k] share[s] prod P(vote | k, s).

    A state is a kind of task, such as easy or hard, and most models have only one. On a gold task the sum
    over classes has one term. A subclass says what P(vote | k, s) is.
    """

    def __init__(
        self, batch: Size, votes: Batch, prevalence: Tensor | None, shares: tuple[float, ...]
    ) -> None:
        prevalence = torch.zeros(votes.n_classes) if prevalence is None else prevalence
        self.votes, self.log_prevalence = votes, prevalence.log_softmax(-1)
        self.log_shares = torch.tensor(shares).log()
        self._observed: Tensor | None = None
        super().__init__(batch or prevalence.shape[:-1], len(votes))

    def summed(self, label: Tensor) -> tuple[Tensor, Callable[[], Tensor]]:
        """The log probability of these votes, and a function for the tasks x classes logits, gold aside."""
        raise NotImplementedError

    def votes_given(self, truth: Tensor, state: Tensor) -> Tensor:
        """A label for each vote, given the class and the state of its task."""
        raise NotImplementedError

    def observe(self) -> None:
        """Add the votes to the running program, and record what they say of each task's label."""
        self._observed, logits = self.summed(self.votes.label)
        pyro.sample("label", self, obs=self.votes.label)
        if recording():
            with pyro.plate("tasks", self.votes.n_tasks), torch.no_grad():
                pyro.deterministic("label_logits", logits(), event_dim=1)

    def total(self, votes: Tensor) -> Tensor:
        known = self._observed if votes is self.votes.label else None
        return self.summed(votes)[0] if known is None else known

    def draw(self) -> Tensor:
        votes = self.votes
        drawn, state = (
            Categorical(logits=logits.expand(*self.batch, -1)).sample([votes.n_tasks]).movedim(0, -1)
            for logits in (self.log_prevalence, self.log_shares)
        )
        self.truth = torch.where(votes.gold >= 0, votes.gold, drawn)
        return self.votes_given(gather(self.truth, votes.task), gather(state, votes.task))

    def _rows(self, table: Tensor, row: Tensor) -> Tensor:
        """Each vote's row of a table that has the batch's shape, or none."""
        return table.expand(*self.batch, -1, -1).take_along_dim(row[..., None], -2)

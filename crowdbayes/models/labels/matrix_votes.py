"""Votes drawn from a confusion matrix for each worker."""

import torch
from pyro.distributions import Categorical
from torch import Tensor

from crowdbayes.models.batch import Batch
from crowdbayes.models.labels.layout import Layout
from crowdbayes.models.labels.summed_out import SummedOut


class MatrixVotes(SummedOut):
    """P(vote | truth, state) = softmax over votes of logits[worker, vote, state, truth].

    The whole likelihood is one sparse product, whatever the number of votes.
    """

    def __init__(
        self,
        logits: Tensor,
        votes: Batch,
        prevalence: Tensor | None = None,
        shares: tuple[float, ...] = (1.0,),
    ) -> None:
        super().__init__(votes, prevalence, shares)
        self.log_confusion = logits.log_softmax(1)

    def summed(self, label: Tensor) -> tuple[Tensor, Tensor]:
        layout, n_classes = Layout.of(self.votes, label), self.votes.n_classes
        prior = (self.log_shares[:, None] + self.log_prevalence).flatten()
        joint = layout.total_by_task(self.log_confusion.reshape(-1, len(prior))) + prior
        top = joint.detach().amax(1, keepdim=True)
        odds = (joint - top).exp()
        if len(self.log_shares) > 1:  # a product is far quicker than a sum over a short axis
            odds = odds @ torch.eye(n_classes).repeat(len(self.log_shares), 1)
        by_task = (odds @ torch.ones(n_classes)).log() + top[:, 0]
        if len(gold := layout.gold_tasks):
            states = joint.view(len(joint), -1, n_classes)[gold, :, layout.gold[gold]]
            by_task = by_task.index_copy(0, gold, states.logsumexp(1))
        return by_task.sum(), (odds.detach() + 1e-300).log_()

    def draw(self, truth: Tensor, state: Tensor) -> Tensor:
        label: Tensor = Categorical(logits=self.log_confusion[self.votes.worker, :, state, truth]).sample()
        return label

"""Votes drawn from a confusion matrix for each worker."""

from collections.abc import Callable

import torch
from pyro.distributions import Categorical
from torch import Tensor

from crowdbayes.core.tensors.batch import Batch
from crowdbayes.models.labels.latent_class import LatentClassVotes
from crowdbayes.models.labels.vote_matrix import VoteMatrix


class ConfusionVotes(LatentClassVotes):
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

    def summed(self, label: Tensor) -> tuple[Tensor, Callable[[], Tensor]]:
        matrix, n_classes = VoteMatrix.of(self.votes, label, "answer"), self.votes.n_classes
        log_prior = self.log_shares[:, None] + self.log_prevalence
        evidence = matrix.by_task @ self.log_confusion.reshape(-1, log_prior.numel())
        top = evidence.detach().amax(1, keepdim=True)
        odds, prior = (evidence - top).exp_(), log_prior.exp() + 1e-150
        by_task = (odds @ prior.flatten()).log() + top[:, 0]  # far quicker than a sum over a short axis
        if len(gold := matrix.gold_tasks):
            joint = evidence[gold].view(len(gold), -1, n_classes) + log_prior
            by_task = by_task.index_copy(
                0, gold, joint[torch.arange(len(gold)), :, matrix.gold[gold]].logsumexp(1)
            )
        return by_task.sum(), lambda: (odds @ prior.diag_embed().flatten(0, 1)).add_(1e-300).log_()

    def draw(self, truth: Tensor, state: Tensor) -> Tensor:
        label: Tensor = Categorical(logits=self.log_confusion[self.votes.worker, :, state, truth]).sample()
        return label

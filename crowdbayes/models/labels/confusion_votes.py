"""Votes drawn from a confusion matrix for each worker."""

from collections.abc import Callable

import torch
from pyro.distributions import Categorical
from torch import Tensor

from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.tensors.shapes import dot, gather, tiny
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
        super().__init__(logits.shape[:-4], votes, prevalence, shares)
        # With the workers last: torch is slow wherever the last axis is short.
        self.log_confusion = logits.movedim(-4, -1).log_softmax(-4).movedim(-1, -4)

    def summed(self, label: Tensor) -> tuple[Tensor, Callable[[], Tensor]]:
        matrix = VoteMatrix.of(self.votes, label, "answer")
        log_prior = self.log_shares[:, None] + self.log_prevalence[..., None, :]
        evidence = matrix.by_task.along(self.log_confusion.flatten(-4, -3).flatten(-2), -2)
        top = evidence.detach().amax(-1, keepdim=True)
        odds, prior = (evidence - top).exp_(), log_prior.exp() + tiny() ** 0.5
        by_task = dot(odds, prior.flatten(-2)).log() + top[..., 0]  # far quicker than a sum over a short axis
        if len(gold := matrix.gold_tasks):
            joint = gather(evidence, gold, 1).unflatten(-1, log_prior.shape[-2:]) + log_prior[..., None, :, :]
            known = joint.logsumexp(-2)[..., torch.arange(len(gold)), matrix.gold[gold]]
            by_task = by_task.index_copy(-1, gold, known)
        return by_task.sum(-1), lambda: (odds @ prior.diag_embed().flatten(-3, -2)).add_(tiny()).log_()

    def votes_given(self, truth: Tensor, state: Tensor) -> Tensor:
        row = (self.votes.worker.long() * len(self.log_shares) + state) * self.votes.n_classes + truth
        logits = self._rows(self.log_confusion.movedim(-3, -1).flatten(-4, -2), row)
        label: Tensor = Categorical(logits=logits).sample()
        return label

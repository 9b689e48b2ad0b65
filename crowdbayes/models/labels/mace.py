"""MACE: a worker either knows the answer, or spams with a habit of their own."""

import math

import pyro
import torch
from pyro.distributions import Categorical, Normal
from torch import Tensor

from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.tensors.shapes import gather, normal_array
from crowdbayes.models.labels.base import LabelTask
from crowdbayes.models.labels.one_coin_votes import HitOrMissVotes, wrong_class

MOST_CELLS = 1_000_000


class MACE(LabelTask):
    """Hovy et al. 2013, where a worker of negative ability knows the answer and gives another.

    All share one habit past a million cells of workers x classes, or where the design cannot show more.

        cb.fit(cb.MACE(frame)).site("competence")
    """

    mirror = ()

    @property
    def _has_own_habits(self) -> bool:
        return self.shows_habits and self.table.n_workers * self.table.n_classes <= MOST_CELLS

    def form(self) -> str:
        return super().form() + ", with one habit for all workers" * (not self._has_own_habits)

    def program(self, ability: Tensor) -> None:
        """P(vote | truth) = competence * (vote == truth) + (1 - competence) * habit[vote]"""
        votes = self.votes
        slope, level = 3 * ability, pyro.sample("level", Normal(0.0, 1.0)) - 2.5
        manner = torch.stack([level + slope, level - slope, torch.zeros_like(level + slope)], -2).log_softmax(
            -2
        )
        with (workers := pyro.plate("workers", votes.n_workers)):
            pyro.deterministic("competence", manner[..., 0, :].exp(), event_dim=0)
        with workers if self._has_own_habits else pyro.plate("habits", 1):
            habit = pyro.sample("habit", normal_array(0.0, 1.0, (votes.n_classes,)))
        KnowingOrSpamVotes(manner, habit, votes).observe()


class KnowingOrSpamVotes(HitOrMissVotes):
    """`manner` is 3 x workers: the log probabilities of telling the truth, avoiding it and spamming."""

    def __init__(self, manner: Tensor, habit: Tensor, votes: Batch) -> None:
        super().__init__(manner.shape[:-2] or habit.shape[:-2], votes, None, (1.0,))
        self.manner, self.log_habit = manner, habit.log_softmax(-1)
        # The table of workers x classes is far smaller than the votes, unless the habit is shared.
        self.rows = "answer" if habit.shape[-2] == votes.n_workers else "vote"

    def odds(self, label: Tensor) -> tuple[Tensor, Tensor]:
        if self.rows == "answer":
            manner, log_habit = self.manner[..., None], self.log_habit
        else:
            manner, log_habit = (
                gather(self.manner, self.votes.worker)[..., None, :],
                gather(self.log_habit, label),
            )
        tells, avoids, spams = manner.unbind(-3)
        spam = spams + log_habit
        miss = torch.logaddexp(avoids - math.log(max(self.votes.n_classes - 1, 1)), spam)
        return (torch.logaddexp(tells, spam) - miss).flatten(-2)[..., None, :], miss.flatten(-2)[..., None, :]

    def votes_given(self, truth: Tensor, state: Tensor) -> Tensor:
        worker = self.votes.worker.long().expand_as(truth)
        spam = Categorical(logits=self._rows(self.log_habit, worker % self.log_habit.shape[-2])).sample()
        manner = Categorical(logits=self._rows(self.manner.mT, worker)).sample()
        return torch.stack([truth, wrong_class(truth, self.votes.n_classes), spam]).gather(0, manner[None])[0]

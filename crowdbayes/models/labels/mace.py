"""MACE: a worker either knows the answer, or spams with a habit of their own."""

import math

import pyro
import torch
from pyro.distributions import Categorical, Normal
from torch import Tensor

from crowdbayes.core.tensors.batch import Batch
from crowdbayes.models.labels.base import LabelTask
from crowdbayes.models.labels.one_coin_votes import HitOrMissVotes, wrong_class

MOST_CELLS = 1_000_000


class MACE(LabelTask):
    """Hovy et al. 2013, where a worker of negative ability knows the answer and gives another.

    All share one habit past a million cells of workers x classes, or where the design cannot show more.

        cb.fit(cb.MACE(frame)).site("competence")
    """

    mirror = ()

    def program(self, ability: Tensor) -> None:
        """P(vote | truth) = competence * (vote == truth) + (1 - competence) * habit[vote]"""
        votes = self.votes
        slope, level = 3 * ability, pyro.sample("level", Normal(0.0, 1.0)) - 2.5
        manner = torch.stack([level + slope, level - slope, torch.zeros_like(slope)]).log_softmax(0)
        with pyro.plate("workers", votes.n_workers):
            pyro.deterministic("competence", manner[0].exp(), event_dim=0)
        own = self.shows_habits and votes.n_workers * votes.n_classes <= MOST_CELLS
        with pyro.plate("workers", votes.n_workers) if own else pyro.plate("habits", 1):
            habit = pyro.sample("habit", Normal(0.0, 1.0).expand([votes.n_classes]).to_event(1))
        KnowingOrSpamVotes(manner, habit, votes).observe()


class KnowingOrSpamVotes(HitOrMissVotes):
    """`manner` is 3 x workers: the log probabilities of telling the truth, avoiding it and spamming."""

    def __init__(self, manner: Tensor, habit: Tensor, votes: Batch) -> None:
        super().__init__(votes, None, (1.0,))
        self.manner, self.log_habit = manner, habit.log_softmax(1)
        # The table of workers x classes is far smaller than the votes, unless the habit is shared.
        self.rows = "answer" if len(habit) == votes.n_workers else "vote"

    def odds(self, label: Tensor) -> tuple[Tensor, Tensor]:
        if self.rows == "answer":
            manner, log_habit = self.manner[:, :, None], self.log_habit
        else:
            manner, log_habit = self.manner[:, self.votes.worker], self.log_habit[0, label]
        tells, avoids, spams = manner
        spam = spams + log_habit
        miss = torch.logaddexp(avoids - math.log(max(self.votes.n_classes - 1, 1)), spam)
        return (torch.logaddexp(tells, spam) - miss).view(1, -1), miss.view(1, -1)

    def draw(self, truth: Tensor, state: Tensor) -> Tensor:
        worker = self.votes.worker.long()
        spam = Categorical(logits=self.log_habit[worker % len(self.log_habit)]).sample()
        manner = Categorical(logits=self.manner.T[worker]).sample()
        return torch.stack([truth, wrong_class(truth, self.votes.n_classes), spam]).gather(0, manner[None])[0]

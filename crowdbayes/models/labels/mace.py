"""MACE: a worker either knows the answer, or spams with a habit of their own."""

import pyro
import torch
from pyro.distributions import Categorical, Normal
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

from crowdbayes.models.batch import Batch
from crowdbayes.models.labels.base import LabelTask
from crowdbayes.models.labels.one_coin_votes import HitOrMissVotes

MOST_CELLS = 1_000_000


class MACE(LabelTask):
    """Hovy et al. 2013. Competence is a probability, so a worker who inverts counts as one who spams.

    Past a million cells of workers x classes, all workers share one habit.

        cb.fit(cb.MACE(frame)).site("competence")
    """

    def program(self, ability: Tensor) -> None:
        """P(vote | truth) = competence * (vote == truth) + (1 - competence) * habit[vote]"""
        votes = self.votes
        logits = 3 * (self.earned(ability) - 1) + pyro.sample("level", Normal(0.5, 1.0))
        with pyro.plate("workers", votes.n_workers):
            pyro.deterministic("competence", logits.sigmoid(), event_dim=0)
        habits = votes.n_workers if votes.n_workers * votes.n_classes <= MOST_CELLS else 1
        habit = pyro.sample("habit", Normal(0.0, 1.0).expand([habits, votes.n_classes]).to_event(2))
        KnowingOrSpamVotes(logits, habit, votes).observe()


class KnowingOrSpamVotes(HitOrMissVotes):
    """Votes from each worker's logit of competence and the logits of their habit."""

    def __init__(self, competence: Tensor, habit: Tensor, votes: Batch) -> None:
        super().__init__(votes, None, (1.0,))
        self.competence, self.log_habit = competence, habit.log_softmax(1)

    def odds(self, label: Tensor) -> tuple[Tensor, Tensor]:
        worker = self.votes.worker
        row = worker * self.votes.n_classes if len(self.log_habit) > 1 else 0
        log_habit = self.log_habit.flatten().gather(0, row + label)
        strength = softplus(self.competence.gather(0, worker) - log_habit)
        return strength[None], (logsigmoid(-self.competence).gather(0, worker) + log_habit)[None]

    def draw(self, truth: Tensor, state: Tensor) -> Tensor:
        worker = self.votes.worker
        spam = Categorical(logits=self.log_habit[worker % len(self.log_habit)]).sample()
        return torch.where(torch.rand(len(worker)) < self.competence[worker].sigmoid(), truth, spam)

"""The default model for labels."""

import math
from collections.abc import Mapping
from typing import Any

import pyro
import torch
from pyro.distributions import Distribution, Normal
from torch import Tensor
from torch.nn.functional import softplus

from crowdbayes.core.tensors.shapes import as_tensor, normal_array, sample_array
from crowdbayes.models.labels.base import LabelTask, pooled
from crowdbayes.models.labels.confusion_votes import ConfusionVotes
from crowdbayes.models.labels.dependence import Dependence
from crowdbayes.models.labels.one_coin_votes import OneCoinVotes
from crowdbayes.models.labels.tally import beyond_habit, tasks_won

#: A task is hard, middling or easy: the three-point Gauss-Hermite rule for a standard normal.
EASINESS, SHARES = (-math.sqrt(3), 0.0, math.sqrt(3)), (1 / 6, 2 / 3, 1 / 6)
#: Left free, easiness grows until it explains away the workers' differences.
WIDEST_EASINESS = 1.0
#: Prior scales, in logits. The first two are only where a learned spread starts.
BIAS, OWN_CONFUSION, CONFUSION = 0.5, 0.3, 0.2
#: In the prior of the classes' shares, a task that the majority gives to a class counts for this much,
#: less the share of votes that no other checks: taking those at their word would leave no room for errors.
ANCHOR = 0.5


class LabelModel(LabelTask):
    """Worker ability, task easiness, each worker's favourite classes, and confusions between classes.

    Easiness is summed out with the label, and each worker effect is shrunk as far as the votes allow.
    Bias and confusion are left out where a table of workers x classes x classes would outweigh the votes,
    or where the design cannot show them.
    The site "dependence" runs from 0, where votes on a task err independently, to 1, as in most real crowds.
    It sets how far the calibration of that name lowers the stated confidence.

        cb.fit(cb.Labels(frame)).labels
    """

    calibrations = (Dependence(),)

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        super().__init__(votes, priors=priors)
        # Where gold contradicts the majority, the majority says nothing of the classes' shares.
        self._won = tasks_won(self.table, self.voice * beyond_habit(self.table)) * (
            self.rival_start() is None
        )
        self.bulk = self.matrix_bulk(len(SHARES)) if self._has_matrices else 1.0

    @property
    def _has_matrices(self) -> bool:
        return self.shows_habits and self.confusion_cells <= min(max(10 * len(self.table), 20_000), 400_000)

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("label_logits", "dependence", "strength", *["bias"] * self._has_matrices)

    def form(self) -> str:
        leanings = [" + bias", " + confusion" * (self.table.n_classes > 2)] if self._has_matrices else []
        return f"P(vote | truth) = softmax((ability + easiness) * (vote == truth){''.join(leanings)})"

    def prevalence_prior(self) -> Distribution:
        """Held near the majority's shares, or a class drifts off to collect tasks that are merely hard."""
        won, checked = as_tensor(self._won), 1 - self.table.n_tasks / len(self.table)
        return Normal(won.log1p(), (1 + ANCHOR * max(checked, 0) * won).rsqrt())

    def program(self, ability: Tensor) -> None:
        """P(vote | truth) = softmax((ability + easiness) * (vote == truth) + bias + confusion)"""
        votes, n_classes = self.votes, self.table.n_classes
        dependence = pyro.sample("dependence_logit", Normal(0.0, 1.5)).sigmoid()
        pyro.deterministic("dependence", dependence, event_dim=0)
        own_strength = self.typical_strength() * ability
        with pyro.plate("workers", votes.n_workers):
            pyro.deterministic("strength", own_strength, event_dim=0)
        easiness = WIDEST_EASINESS * dependence * torch.tensor(EASINESS)
        # An easy task does not help a worker who guesses, and makes one who inverts more surely wrong.
        strength = own_strength[..., None, :] + easiness[..., None] * own_strength.tanh()[..., None, :]
        if not self._has_matrices:
            OneCoinVotes(strength, votes, self.prevalence(), SHARES).observe()
            return
        lean = pooled("bias", (votes.n_workers, n_classes), typical=BIAS)[..., None]
        if n_classes > 2:  # with two classes, ability and bias are the whole matrix
            shared = sample_array("confusion", normal_array(0.0, CONFUSION, (n_classes, n_classes)))
            own = pooled("own_confusion", (votes.n_workers, n_classes, n_classes), typical=OWN_CONFUSION)
            lean = (
                lean
                + _short_of_truth(_beyond_ability(shared), own_strength)[..., None, :, :]
                + _beyond_ability(own)
            )
        lean = lean.movedim(-3, -1).contiguous()[..., None, :, :]  # votes x states x truths x workers
        logits = lean + strength[..., None, :, None, :] * torch.eye(n_classes)[:, None, :, None]
        ConfusionVotes(logits.movedim(-1, -4), votes, self.prevalence(), SHARES).observe()


def _beyond_ability(confusion: Tensor) -> Tensor:
    """The matrices less their lean towards the diagonal, which would otherwise stand in for ability."""
    diagonal = torch.eye(confusion.shape[-1]) - 1 / confusion.shape[-1]
    lean = confusion.flatten(-2) @ diagonal.flatten() / (len(diagonal) - 1)
    return confusion - lean[..., None, None] * diagonal


def _short_of_truth(confusion: Tensor, strength: Tensor) -> Tensor:
    """The matrix with no wrong class as likely as the true one, so that two classes cannot trade places."""
    typical = strength.norm(dim=-1)[..., None, None] / strength.shape[-1] ** 0.5
    excess = confusion - confusion.diagonal(0, -2, -1)[..., None, :] - 0.8 * typical
    return confusion - softplus(excess, beta=4.0) * (1 - torch.eye(confusion.shape[-1]))

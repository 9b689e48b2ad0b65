"""The BiO-HMC paper's belief: gradient ascent on the likelihood of the responses."""

from collections.abc import Hashable

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Belief
from crowdbayes.inference.network.gradients import gradients
from crowdbayes.inference.network.schedule import schedule
from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.choice import YES_OR_NO
from crowdbayes.models.network.noisy_or import NoisyOR

LOWEST, HIGHEST = 0.0005, 0.99
MOST_CELLS = 2e5  # of the subset table, touched for one gradient: about a millisecond


class GradientBelief(Belief):
    """The outer level of Algorithm 1 (Pan et al. 2026): theta += step * grad log P(the worker's responses).

    theta is each candidate's P(true), from 1/K, and each link, from half of the key's value. A response moves
    only its question's parents and their links. The beliefs are parameters of a fit: they need not sum to
    one, never pass 0.99, and are not the chance of being right.

    Args:
        net: A network of yes-or-no questions.
        noise: Unused, since the algorithm has no noise rate: links absorb it.
        prior_step: The step size for P(true).
        link_step: The step size for links.
        newest_only: Climb the likelihood of the newest response alone, not of the worker's whole record.
        leak: The least leak of any question. The paper has none, and the gradient of a stray yes is about
            1 / leak: much below 0.01, one step takes a wrong candidate from the floor to 0.99.
    """

    def __init__(
        self,
        net: NoisyOR,
        noise: float | None = None,
        prior_step: float = 0.01,
        link_step: float = 0.02,
        newest_only: bool = False,
        leak: float = 0.01,
    ) -> None:
        if net.choices or net.requires:
            raise InputError("The gradient belief takes independent yes-or-no questions: use belief='exact'.")
        if not (prior_step > 0 and link_step >= 0 and 0 < leak < 1):
            raise InputError(f"Steps and leak must be positive; got {prior_step}, {link_step} and {leak}.")
        self.hypotheses = net.candidates.tolist()
        self.options = [YES_OR_NO] * len(net.questions)
        self.groups = net.groups
        self.prior_step, self.link_step, self.newest_only = prior_step, link_step, newest_only
        self.link = net.link / 2
        self._true = np.full(len(net.link), 1 / len(net.link))
        self._leak = np.clip(net.leak, leak, HIGHEST)
        self._records: dict[Hashable, tuple[list[int], list[int]]] = {}

    @property
    def probabilities(self) -> Floats:
        return self._true

    def support(self) -> Floats:
        """P(some member of the group is true), since candidates are independent here."""
        absent = np.ones(len(self._true))
        np.multiply.at(absent, self.groups, 1 - self._true)
        return 1 - absent

    def update(self, worker: Hashable, question: int, answer: int) -> None:
        no, yes = ([], []) if self.newest_only else self._records.setdefault(worker, ([], []))
        (yes if answer else no).append(question)
        parents = self.link[:, question].nonzero()[0]
        if not len(parents):
            return
        # Exact gradients cost 2^(how entangled the yeses are); past a limit, the oldest are forgotten.
        while answer and schedule(self.link[:, yes], np.ones(len(yes), np.int64)).cost > MOST_CELLS:
            del yes[0]
        asked = yes + no
        said_yes = np.arange(len(asked)) < len(yes)
        found = gradients(self._true, self.link[:, asked], self._leak[asked], said_yes, ~said_yes)
        true = self._true[parents] + self.prior_step * found.d_prior[parents]
        link = self.link[parents, question] + self.link_step * found.d_link[parents, asked.index(question)]
        self._true[parents] = true.clip(LOWEST, HIGHEST)
        self.link[parents, question] = link.clip(LOWEST, HIGHEST)

    def answers(self, worker: Hashable) -> Floats:
        no = (1 - self._leak) * (1 - self.link)
        return np.stack([no, 1 - no], axis=2)

    def chance_of_yes(self, worker: Hashable) -> Floats:
        """The paper's beta: sum_k P(yes | only k) P(k)."""
        return np.asarray(self._true @ self.link)

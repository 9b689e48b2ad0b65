"""Simulated workers who answer a whole campaign."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdbayes.collection.campaign import Campaign
from crowdbayes.datasets.crowds import Crowd
from crowdbayes.errors import InputError


@dataclass(frozen=True, eq=False)
class Workforce:
    """Workers 0, 1, 2... who look at items 0, 1, 2..., each with a rate of error of their own.

    A worker takes the next answer from the item's crowd, or skips if none is left. Whether they then get it
    wrong is fixed by the seed for each item and question, so every campaign meets the same workers.

    >>> net = cb.datasets.random_key(6, 10)
    >>> workforce = Workforce(cb.datasets.simulated_crowds(net, 5, noise=0), noise=[0.05, 0.1, 0.1])
    >>> workforce.serve(cb.Campaign(net, range(5))).done
    Done: every item is decided.
    """

    crowds: Sequence[Crowd]
    """By item."""
    noise: Any
    """By worker: the share of their answers that they change to another option."""
    seed: int = 0

    def __post_init__(self) -> None:
        rates = np.asarray(self.noise, dtype=float)
        if rates.ndim != 1 or not len(rates) or not ((rates >= 0) & (rates <= 1)).all():
            raise InputError(
                f"noise needs a rate from 0 to 1 for each of 1 or more workers; got {self.noise}."
            )

    def answerer(self) -> Callable[[int, int, Hashable], Hashable]:
        """A function from worker, item and question to the answer, with every crowd at its beginning."""
        streams: dict[tuple[int, Hashable], Iterator[Hashable]] = {}

        def answer(worker: int, item: int, question: Hashable) -> Hashable:
            crowd = self.crowds[item]
            seen = next(streams.setdefault((item, question), crowd.answers(question)), None)
            # The last number keeps these draws apart from the crowd's own.
            rng = np.random.default_rng([self.seed, item, crowd.net.question_index(question), worker + 1])
            if seen is None or rng.random() >= self.noise[worker]:
                return seen
            others = [option for option in crowd.net.options(question) if option != seen]
            return others[rng.integers(len(others))]

        return answer

    def serve(self, campaign: Campaign) -> Campaign:
        """Bring the workers one at a time, in a new shuffle each time round, until none gets a question."""
        answer, rng, idle = self.answerer(), np.random.default_rng(self.seed), 0
        while idle < 2:  # A poor question is given only to those who ask twice.
            idle += 1
            for worker in rng.permutation(len(self.noise)).tolist():
                if asked := campaign.ask(worker):
                    campaign.tell(worker, asked.item, asked.question, answer(worker, *asked))
                    idle = 0
        return campaign

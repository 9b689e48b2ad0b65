"""Crowds that answer an inquiry: simulated from a key, or replayed from recorded responses."""

import itertools
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crowdbayes.collection.inquiry import Inquiry
from crowdbayes.errors import InputError
from crowdbayes.models.network.item_model import ItemModel
from crowdbayes.models.network.noisy_or import NoisyOR, as_network
from crowdbayes.models.network.traits import NONE_OF_THESE
from crowdbayes.models.responses.codes import as_codes, as_responses
from crowdbayes.tables.ids import locate


@dataclass(frozen=True, eq=False)
class Crowd:
    """The workers who look at one item, as an urn of answers for each question.

    The nth answer to a question is fixed by the seed, whoever gives it and whatever was asked before. So
    every planner meets the same crowd, and a crowd can be used again.

    >>> net = cb.datasets.galaxy_zoo()
    >>> crowd = simulated_crowds(net, 1, noise=0.2)[0]
    >>> crowd.serve(cb.Inquiry(net)).answer == crowd.truth
    True
    """

    net: NoisyOR
    truth: Hashable
    urns: NDArray[Any]
    """Questions x options: each answer's weight; without replacement, its count."""
    replace: bool = True
    seed: tuple[int, ...] = (0,)

    def answers(self, question: Hashable) -> Iterator[Hashable]:
        """The answers that one worker after another gives, until there are none left."""
        index, options = self.net.question_index(question), self.net.options(question)
        urn, rng = self.urns[index], np.random.default_rng([*self.seed, index])
        if not self.replace:
            yield from (options[a] for a in rng.permutation(np.repeat(np.arange(len(urn)), urn.astype(int))))
        elif urn.any():
            edges = np.cumsum(urn)
            while True:
                yield options[edges.searchsorted(rng.random() * edges[-1], side="right")]

    def serve(self, inquiry: Inquiry) -> Inquiry:
        """Bring workers 0, 1, 2... until the inquiry is done, or the planner turns a newcomer away."""
        streams: dict[Hashable, Iterator[Hashable]] = {}
        for worker in itertools.count():
            asked = 0
            while (question := inquiry.ask(worker)) is not None:
                asked += 1
                answer = next(streams.setdefault(question, self.answers(question)), None)
                if answer is None:
                    inquiry.withdraw(question)
                else:
                    inquiry.tell(worker, question, answer)
            if inquiry.done or not asked:
                break
        return inquiry


def simulated_crowds(net: Any, trials: int = 100, noise: float = 0.2, seed: int = 0) -> list[Crowd]:
    """Items drawn from the prior. Workers give the item's trait, or another answer at the noise rate.

    An item's traits are drawn once and seen by all workers: where a cell of the key is a fraction, and where
    the key declares a rate of `departure`. At its `unlisted` rate the truth is "none of these".
    """
    net = as_network(net)
    if not 0 <= noise <= 1 or trials < 1:
        raise InputError(
            f"A simulation needs 1 or more trials and noise from 0 to 1; got {trials} and {noise}."
        )
    model = ItemModel.of(net.replace(departure=net.departure or 0.0, unlisted=net.unlisted or 0.0))
    weights, sizes, rng = model.traits.weights, model.sizes[:, None], np.random.default_rng(seed)
    shows = np.broadcast_to(model.traits.shows, (*weights.shape, model.traits.shows.shape[3]))
    wrong = (np.arange(shows.shape[3]) < sizes) * noise / (sizes - 1)
    names, crowds = [*net.candidates.tolist(), NONE_OF_THESE], []
    truths = rng.choice(len(model.prior), trials, p=model.prior)
    for trial, (k, own) in enumerate(zip(truths, rng.spawn(trials), strict=True)):
        edges = weights[k].cumsum(axis=1)
        traits = (edges > own.random(sizes.shape) * edges[:, -1:]).argmax(axis=1)
        careful = shows[k, np.arange(len(traits)), traits]
        crowds.append(
            Crowd(net, names[k], careful * (1 - noise) + (1 - careful) * wrong, True, (seed, trial))
        )
    return crowds


def replayed_crowds(
    net: Any, responses: Any, truth: pd.Series, replace: bool = False, seed: int = 0
) -> list[Crowd]:
    """One crowd for each task in `truth`, which gives that task's recorded answers in a random order."""
    net, table = as_network(net), as_responses(responses)
    tasks = locate(truth.index, table.tasks)
    if (tasks < 0).all():
        raise InputError("No task in the truth has any responses.")
    urns = np.zeros((table.n_tasks, len(net.questions), net.sizes.max()), dtype=np.int32)
    np.add.at(urns, (table.task, *as_codes(table, net)), 1)
    # Each truth as the network spells it, where it has it: "7" may be 7.
    places = locate(pd.Index(truth), net.candidates)
    labels = [
        net.candidates[place] if place >= 0 else name for place, name in zip(places, truth, strict=True)
    ]
    found = zip(tasks.tolist(), labels, strict=True)
    return [Crowd(net, label, urns[task], replace, (seed, task)) for task, label in found if task >= 0]

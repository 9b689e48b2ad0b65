"""How an item and its responses come about, when exactly one candidate is true."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import Traits, contrary, declared_traits, lattice_shows


@dataclass(frozen=True, eq=False)
class ItemModel:
    """hypothesis ~ prior;  trait[m] ~ weights[hypothesis, m];  a careful answer ~ shows[trait[m]].

    A worker with rates of false yes and false no (a, b) gives the careful answer with probability 1 - a - b,
    and otherwise guesses: yes with odds a : b, or any option of a multiple choice alike.
    """

    prior: Floats
    """(H,) the candidates, then "none of these" where the traits have a row for it."""
    traits: Traits
    sizes: Ints
    """(M,) the number of options."""
    overlap: float = 0.0
    """The log likelihood of responses to n different questions is divided by n ** overlap."""

    @classmethod
    def of(cls, net: NoisyOR) -> "ItemModel":
        sizes = option_counts(net)
        if not net.prior.any():
            raise InputError("Every candidate has a prior of 0.")
        prior = np.append(net.prior / net.prior.sum() * (1 - net.unlisted), net.unlisted)
        if net.learned is not None:
            traits = Traits(net.learned.weights, lattice_shows(sizes))
            if traits.weights.shape != (len(prior), *traits.shows.shape[1:3]):
                raise InputError("The learned part of the network is for other candidates or questions.")
            return cls(prior, traits, sizes, net.learned.overlap)
        key = net.answer_table()
        if not (net.departure or net.unlisted):
            return cls(prior[:-1], Traits(np.ones((*key.shape[:2], 1)), key[:, :, None]), sizes)
        traits = declared_traits(key, sizes)
        traits.weights[:-1] += net.departure * (traits.plainly(contrary(key, sizes)) - traits.weights[:-1])
        return cls(prior, traits, sizes)

    @cached_property
    def means(self) -> Floats:
        """(H, M, A) P(a careful answer | hypothesis)."""
        return self.traits.means()


def option_counts(net: NoisyOR) -> Ints:
    sizes = np.full(len(net.questions), 2)
    for question, choice in net.choices.items():
        sizes[net.question_index(question)] = len(choice.options)
    return sizes

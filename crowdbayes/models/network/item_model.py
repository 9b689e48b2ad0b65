"""How an item and its responses come about, when exactly one candidate is true."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import Traits, contrary, declared_traits, lattice_shows

Unusual = tuple[Floats, Ints, Ints]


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
        if net.departure:
            traits.weights[:-1] *= 1 - net.departure
            traits.weights[:-1, :, 1:] = net.departure * contrary(key, sizes)
        return cls(prior, traits, sizes)

    @cached_property
    def means(self) -> Floats:
        """(H, M, A) P(a careful answer | hypothesis)."""
        return self.traits.means()

    @cached_property
    def unusual(self) -> Unusual:
        return unusual_cells(self.means, self.sizes)

    def about(self, questions: Ints) -> "ItemModel":
        """The model of these questions alone."""
        traits = Traits(self.traits.weights[:, questions], self.traits.shows[:, questions])
        return replace(self, traits=traits, sizes=self.sizes[questions])


def unusual_cells(means: Floats, sizes: Ints) -> Unusual:
    """By hypothesis: its usual chance of a yes, and where its run begins in a list of the other questions.

    On most questions of a large key a candidate has only the leak, so that list is short.
    """
    yes = means[:, :, 1]
    usual = yes.min(axis=1)
    cells = np.flatnonzero((yes != usual[:, None]) | (sizes != 2))
    return usual, cells.searchsorted(np.arange(len(yes) + 1) * len(sizes)), cells % len(sizes)


def option_counts(net: NoisyOR) -> Ints:
    sizes = np.full(len(net.questions), 2)
    for question, choice in net.choices.items():
        sizes[net.question_index(question)] = len(choice.options)
    return sizes

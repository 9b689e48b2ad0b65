"""How an item and its responses come about, when exactly one candidate is true."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.choice import last_drawn
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import Traits, check_entries, contrary, lattice_shows

USUAL_UNLISTED = 0.02

Unusual = tuple[Floats, Ints, Ints]


@dataclass(frozen=True, eq=False)
class ItemModel:
    """hypothesis ~ prior;  trait[m] ~ weights[hypothesis, m];  a careful answer ~ shows[trait[m]].

    A worker's errors then act on the careful answer: see `response.channel`.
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
        sizes = net.sizes
        if not net.prior.any():
            raise InputError("Every candidate has a prior of 0.")
        unlisted = unlisted_share(net)
        prior = np.append(net.prior / net.prior.sum() * (1 - unlisted), unlisted)
        if net.learned is not None:
            traits = Traits(net.learned.weights, lattice_shows(sizes))
            if traits.weights.shape != (len(prior), *traits.shows.shape[1:3]):
                raise InputError("The learned part of the network is for other candidates or questions.")
            return cls(prior, traits, sizes, net.learned.overlap)
        key, shows = _traits_and_leaks(net, sizes)
        if net.departure == 0 == unlisted and np.isin(key, (0, 1)).all():  # every item has its row's traits
            answers = net.answer_table()[:, :, None]
            return cls(prior[:-1], Traits(np.ones(answers.shape[:3]), answers), sizes)
        # An unlisted item shows each option about as often as the candidates do, unless it has no cause.
        usual = (key.sum(axis=0) + contrary(key.mean(axis=0), sizes)) / (len(key) + 1)
        weights = np.concatenate([key, [np.eye(key.shape[2])[0 * sizes] if net.independent else usual]])
        if net.departure:
            weights[:-1] += net.departure * (contrary(key, sizes) - key)
        return cls(prior, Traits(weights, shows[None]), sizes)

    @cached_property
    def means(self) -> Floats:
        """(H, M, A) P(a careful answer | hypothesis)."""
        return self.traits.means()

    @cached_property
    def unusual(self) -> Unusual:
        return unusual_cells(self.means, self.sizes)


def unlisted_share(net: NoisyOR) -> float:
    """Where candidates are independent causes and one is asked for, it is the chance that none is true."""
    if net.unlisted is not None:
        return net.unlisted
    return float(np.prod(1 - net.prior)) if net.independent else USUAL_UNLISTED * room_for_faults(net)


def room_for_faults(net: NoisyOR) -> float:
    """Near 1 where most patterns of answers fit no candidate, and near 0 where each fits one, as in a tree.

    There no response could show an item to be unlisted or to depart, so the key is taken at its word.
    """
    key = net.answer_table()
    covered = np.minimum(key, key.mean(axis=0)).sum(axis=2).prod(axis=1).sum()
    return float(max(1 - covered, 0.1) ** 3)


def _traits_and_leaks(net: NoisyOR, sizes: Ints) -> tuple[Floats, Floats]:
    """(K, M, A) the share of a candidate's items with each option; (M, A, A) what the leak makes of those."""
    width = int(sizes.max())
    check_entries(len(net.candidates) + 1, len(sizes), width)
    key, shows = np.zeros((*net.link.shape, width)), np.zeros((len(sizes), width, width))
    key[..., 0], key[..., 1] = 1 - net.link, net.link
    shows[:, 0, 0], shows[:, 0, 1], shows[:, 1, 1] = 1 - net.leak, net.leak, 1
    for question, choice in net.choices.items():
        m, size = net.question_index(question), len(choice.options)
        key[:, m, :size], shows[m, :size, :size] = (
            choice.link,
            last_drawn([np.eye(size), choice.leak[None]])[:, 0],
        )
    return key, shows


def unusual_cells(means: Floats, sizes: Ints) -> Unusual:
    """By hypothesis: its usual chance of a yes, and where its run begins in a list of the other questions.

    On most questions of a large key a candidate has only the leak, so that list is short.
    """
    yes = means[:, :, 1]
    usual = yes.min(axis=1)
    cells = np.flatnonzero((yes != usual[:, None]) | (sizes != 2))
    return usual, cells.searchsorted(np.arange(len(yes) + 1) * len(sizes)), cells % len(sizes)

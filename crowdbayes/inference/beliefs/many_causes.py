"""The posterior over sets of independent causes, where they are too many to list."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import entr, logsumexp, softmax, xlogy

from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Belief, hopeless_gain
from crowdbayes.inference.beliefs.exact import NOISE
from crowdbayes.inference.beliefs.item import Grid
from crowdbayes.inference.beliefs.set_search import likely_sets, predicted
from crowdbayes.models.network.checks import Floats, Ints, Mask
from crowdbayes.models.network.noisy_or import NoisyOR

MOST_BRANCHES = 1024
#: The most causes that the prior may expect to be in doubt. Past that no one set can be singled out.
MOST_EXPECTED = 10.0


class Chances(NamedTuple):
    """The responses' chances, as questions asked x levels, scaled to at most 1: see `set_search`."""

    asked: Ints
    quiet: Floats
    caused: Floats
    #: The same, with one more yes.
    quiet_yes: Floats
    caused_yes: Floats
    #: By level: its log prior, and the logs of the scales.
    log_levels: Floats


class ManyCauses(Belief):
    """The model of `CauseSets`. Its hypotheses are the sets that are likely now, found anew at each response.

    A heavy set has its exact weight, and the light ones stand in for all those left out. So the belief in the
    leader is a share of the whole posterior, and a set that was unlikely at first can still come to lead.
    """

    def __init__(self, net: NoisyOR, noise: float | None = None, branches: int = MOST_BRANCHES) -> None:
        if (expected := np.minimum(net.prior, 1 - net.prior).sum()) > MOST_EXPECTED:
            raise InputError(
                f"Too many sets of causes are likely for an inquiry: the priors leave {expected:.0f} causes "
                "in doubt. Lower them, use infer() on the responses, "
                "or if exactly one candidate is true, pass exactly_one=True."
            )
        self._net, self._branches, self._names = net, branches, net.candidates.tolist()
        self.options, self._askable = net.all_options, net.unconditional
        self._noise = NOISE if noise is None else Grid.at(noise)
        with np.errstate(divide="ignore"):
            self._log_stay = sparse.csr_array(np.log1p(-net.link).clip(min=-800))
        self._responses: list[tuple[int, int]] = []
        self._log_evidences: list[float] = []
        self._search([], net.prior)
        self._first_care = self._care()
        self._first_need = max(self._doubt(), 1e-9) / max(self._gain[self._askable].max(), 1e-300)

    @property
    def probabilities(self) -> Floats:
        return self._probabilities

    def by_candidate(self) -> dict[Hashable, float]:
        return dict(zip(self._names, self._marginals().tolist(), strict=True))

    def askable(self, worker: Hashable) -> Mask:
        return self._askable

    def update(self, worker: Hashable, question: int, answer: int) -> None:
        chance = self._yes[:, question] if answer else 1 - self._yes[:, question]
        likely = (self._probabilities * chance) @ self._members
        self._search([*self._responses, (question, answer)], likely + 1e-12 * self._net.prior)
        if opened := self._net.unlocks.get((question, answer)):
            self._askable = self._askable.copy()
            self._askable[opened] = True

    def answers(self, worker: Hashable) -> Floats:
        return self.answers_to(worker, np.arange(len(self.options)))

    def answers_to(self, worker: Hashable, questions: Ints) -> Floats:
        return np.stack([1 - (yes := self._yes[:, questions]), yes], axis=2)

    def chances(self, worker: Hashable) -> Floats:
        return np.column_stack([1 - (yes := self._probabilities @ self._yes), yes])

    def information(self, worker: Hashable) -> Floats:
        return self._gain.copy()

    def least_gain(self) -> float:
        """As for `ExactBelief`."""
        care = min(self._care() / max(self._first_care, 1e-300), 1)
        return hopeless_gain(self._doubt() * care**2, self._first_need) if self._responses else 0.0

    def retraced(self, supports: Sequence[Floats]) -> Floats:
        prior, members = self._net.prior, self._members
        log_prior = np.log(np.where(members, prior, 1 - prior)).sum(axis=1)
        by_level, terms = np.log(self._noise.weights) + log_prior[:, None], dict[int, Floats]()
        rows = [np.exp(log_prior)]
        for step, (m, _) in enumerate(self._responses, 1):
            own = self._chances_of([response for response in self._responses[:step] if response[0] == m])
            q = self._q[:, m, None]
            term = np.log(own.quiet * q + own.caused * (1 - q) + 1e-300) + own.log_levels
            term -= np.log(self._noise.weights)
            by_level, terms[m] = by_level + term - terms.get(m, 0), term
            rows.append(np.exp(logsumexp(by_level, axis=1) - self._log_evidences[step]))
        rows[-1] = self._probabilities
        return np.array([np.bincount(self.groups, row, len(row)) for row in rows]).clip(max=1)

    def _search(self, responses: list[tuple[int, int]], likely: Floats) -> None:
        """The likeliest causes go first, so that the sets which matter are never light on the way."""
        net, seen, order = self._net, self._chances_of(responses), np.argsort(-likely, kind="stable")
        prior, link = net.prior[order], net.link[np.ix_(order, seen.asked)]
        rest = np.vstack(
            [np.cumprod((1 - prior[:, None] * link)[::-1], axis=0)[::-1], np.ones(len(seen.asked))]
        )
        with np.errstate(divide="ignore"):
            roots = seen.log_levels + np.log(rest[0] * seen.quiet.T + (1 - rest[0]) * seen.caused.T).sum(
                axis=1
            )
        offsets = np.random.default_rng(len(responses)).random(len(order))
        stay, rest, quiet, caused = map(np.ascontiguousarray, (1 - link, rest, seen.quiet.T, seen.caused.T))
        scaled = np.exp(roots - max(roots.max(), -1e300))
        members, weights, log_total = likely_sets(
            prior, stay, rest, quiet, caused, scaled, offsets, self._branches
        )
        if not len(weights):
            raise InputError(
                "no candidate could give this answer after those before it: raise the noise rate"
            )
        self._responses = responses
        self._log_evidences.append(log_total + roots.max() + np.log(weights.sum()))
        self._take(members[:, np.argsort(order)], weights / weights.sum(), seen)

    def _take(self, members: Mask, weights: Floats, seen: Chances) -> None:
        packed = np.ascontiguousarray(np.packbits(members, axis=1))
        _, first, which = np.unique(
            packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True, return_inverse=True
        )
        merged = np.bincount(which, weights).astype(float)
        order = np.argsort(-merged, kind="stable")
        self._members, self._probabilities = members[first[order]], merged[order]
        self._q = q = np.exp((sparse.csr_array(self._members) @ self._log_stay).toarray())
        rows = (q @ np.random.default_rng(0).random(q.shape[1])).round(9)
        _, first, which = np.unique(rows, return_index=True, return_inverse=True)
        self.groups = first[which]

        self._levels, again = predicted(q, *seen[:-1], softmax(seen.log_levels))
        departure, error = self._net.departure or 0, (self._levels @ self._noise.values)[:, None]
        careful = 1 - (1 - self._net.leak) * (departure + (1 - 2 * departure) * q)
        self._yes = error + (1 - 2 * error) * careful
        self._yes[:, seen.asked] = again.clip(0, 1)
        for name in ("_gain", "hypotheses"):
            vars(self).pop(name, None)

    def _chances_of(self, responses: list[tuple[int, int]]) -> Chances:
        counts = np.zeros((len(self.options), 2))
        np.add.at(counts, tuple(np.array(responses, int).reshape(-1, 2).T), 1)
        asked, error = np.flatnonzero(counts.any(axis=1)), self._noise.values
        # Without the trait, and with it: P(yes), then the chance of the responses.
        yes = np.stack(np.broadcast_arrays(error + (1 - 2 * error) * self._net.leak[asked, None], 1 - error))
        logs = xlogy(counts[asked, 1:], yes) + xlogy(counts[asked, :1], 1 - yes)
        scale = logs.max(axis=0)
        chances, departure = np.exp(logs - scale.clip(min=-1e300)), self._net.departure or 0
        (quiet, caused), (quiet_yes, caused_yes) = (
            x + departure * (x[::-1] - x) for x in (chances, chances * yes)
        )
        log_levels = np.log(self._noise.weights) + scale.sum(axis=0)
        return Chances(asked, quiet, caused, quiet_yes, caused_yes, log_levels)

    @cached_property
    def hypotheses(self) -> list[Hashable]:  # type: ignore[override]
        return [tuple(self._names[k] for k in row.nonzero()[0]) for row in self._members]

    @cached_property
    def _gain(self) -> Floats:
        return np.asarray(
            _entropy(self._probabilities @ self._yes) - self._probabilities @ _entropy(self._yes)
        )

    def _marginals(self) -> Floats:
        return np.asarray((self._probabilities @ self._members).clip(max=1))

    def _doubt(self) -> float:
        return float(entr(self.support()).sum())

    def _care(self) -> float:
        return float(1 - 2 * self._probabilities @ self._levels @ self._noise.values)


def _entropy(yes: Floats) -> Floats:
    """In single precision, which is several times as fast and far finer than any gain worth asking for."""
    yes, no = yes.astype(np.float32), (1 - yes).astype(np.float32)
    return np.asarray(-yes * np.log(yes + 1e-30) - no * np.log(no + 1e-30))

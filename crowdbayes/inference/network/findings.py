"""Responses as arrays: all that an engine sees of a network and its evidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.noisy_or import NoisyOR


class Observation(NamedTuple):
    """By position: a question and its answer, or a cause and whether it is present."""

    node: int
    answer: int
    on_cause: bool = False


@dataclass(frozen=True)
class Findings:
    """Independent candidates, and positive responses that they or the leak must explain.

    Negative responses are already in the priors. Each candidate can cause some response here.
    """

    log_on: Floats
    """By candidate: log P(true)."""
    log_off: Floats
    link: Floats
    """Candidates x responses: P(yes | only that candidate)."""
    leak: Floats
    count: Ints
    """By response: how many times it was given."""

    @cached_property
    def on(self) -> Floats:
        return np.exp(self.log_on)

    @cached_property
    def off(self) -> Floats:
        return np.exp(self.log_off)

    def log_likelihood(self, states: Floats) -> Floats:
        """log P(the responses | which candidates are true), for each 0/1 row of `states`."""
        with np.errstate(divide="ignore"):
            log_no = states @ np.log1p(-self.link).clip(-1e3) + np.log1p(-self.leak)
            return np.asarray(np.log(-np.expm1(log_no)) @ self.count)


@dataclass(frozen=True)
class Evidence:
    """Responses split into a part that factorises over the candidates, and positives, which do not."""

    prior: Floats
    log_silent: Floats
    """By candidate: log P(it causes none of the negative responses), or of 0 if it is ruled out."""
    log_no_leak: float
    """With the log prior of the causes that are known to be present, whose `prior` here is 1."""
    link: Floats
    leak: Floats
    count: Ints

    @classmethod
    def of(cls, net: NoisyOR, observations: Sequence[Observation], exactly_one: bool = False) -> "Evidence":
        counts = Counter((m, a) for m, a, on_cause in observations if not on_cause)
        choices = {net.question_index(question): c for question, c in net.choices.items()}
        no, yes = ([m for m, a in counts if a == answer and m not in choices] for answer in (0, 1))
        no_count = np.array([counts[m, 0] for m in no], dtype=float)
        links, leaks, count = [net.link[:, yes]], [net.leak[yes]], [counts[m, 1] for m in yes]
        with np.errstate(divide="ignore"):
            log_silent = np.log1p(-net.link[:, no]) @ no_count
            log_no_leak = np.log1p(-net.leak[no]) @ no_count
            # Option a of a choice is a "no" to every later option and, given that, a "yes" to a.
            for m, a in (response for response in counts if response[0] in choices):
                draws = np.vstack([choices[m].link, choices[m].leak])
                at_most = draws[:, : a + 1].sum(axis=1)
                log_silent += counts[m, a] * np.log(at_most[:-1])
                log_no_leak += counts[m, a] * np.log(at_most[-1])
                if a > 0:
                    chance = draws[:, a] / np.where(at_most > 0, at_most, 1)
                    links.append(chance[:-1, None])
                    leaks.append(chance[-1:])
                    count.append(counts[m, a])
            prior = net.prior.copy()
            for k, present in ((k, a) for k, a, on_cause in observations if on_cause):
                if not present:
                    log_silent[k] = -np.inf
                elif exactly_one:
                    log_silent[np.arange(len(prior)) != k] = -np.inf
                else:
                    log_no_leak, prior[k] = log_no_leak + np.log(prior[k]), 1
        link, leak = np.hstack(links), np.concatenate(leaks)
        return cls(prior, log_silent, log_no_leak, link, leak, np.array(count, dtype=np.int64))

    def log_joint_alone(self) -> Floats:
        """By candidate: log P(it is the one true candidate, and the responses)."""
        with np.errstate(divide="ignore"):
            log_yes = np.log(self.link + (1 - self.link) * self.leak) @ self.count
            log_prior = np.log(self.prior / self.prior.sum())
        return np.asarray(log_prior + self.log_silent + self.log_no_leak + log_yes)

    def is_possible(self, exactly_one: bool) -> bool:
        if exactly_one:
            return bool(self.log_joint_alone().max() > -np.inf)
        allowed = self.log_silent > -np.inf
        explained = self.link[allowed & (self.prior > 0)].any(axis=0) | (self.leak > 0)
        return bool(self.log_no_leak > -np.inf and allowed[self.prior == 1].all() and explained.all())

    def reduce(self) -> tuple[Findings, Ints, Floats, float]:
        """The hard part; its candidates' positions; the others' marginals; the rest of the log evidence."""
        with np.errstate(divide="ignore"):
            log_on, log_off = np.log(self.prior) + self.log_silent, np.log1p(-self.prior)
        total = np.logaddexp(log_on, log_off)
        log_on, log_off = log_on - total, log_off - total
        edges = (self.link > 0) & (log_on > -np.inf)[:, None] & (self.leak < 1)
        involved, caused = np.flatnonzero(edges.any(axis=1)), edges.any(axis=0)
        link = np.ascontiguousarray(self.link[involved][:, caused])
        findings = Findings(log_on[involved], log_off[involved], link, self.leak[caused], self.count[caused])
        rest = total.sum() + self.log_no_leak + np.log(self.leak[~caused]) @ self.count[~caused]
        return findings, involved, np.exp(log_on), float(rest)

"""Each worker's rates of false yes and false no, under a prior that is learned from all of them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, softmax

from crowdbayes.inference.learning.e_step import CodedResponses
from crowdbayes.models.network.checks import Floats, Ints

_LEVELS = np.array([0.002, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.95])
GRID = np.stack(np.meshgrid(_LEVELS, _LEVELS, indexing="ij"), axis=2).reshape(-1, 2)
_LOG_CHANCES = np.log(np.stack([GRID, 1 - GRID], axis=2).reshape(-1, 4))
SKILL = (1 - GRID.sum(axis=1)) ** 2
"""A response's information is about proportional to this."""

FEWEST_VOTES = 5
"""Workers with fewer are treated as newcomers, and their responses say what to expect of one."""
PRIOR_WORKERS = 4


def tally(evidence: CodedResponses, careful: Floats, sizes: Ints) -> Floats:
    """Responses x 2 x 2: expected counts of (careful answer no, yes) x (response wrong, right).

    A multiple choice counts half to each row, with its errors scaled so that a blind guess is half wrong.
    """
    size, yes, careless = sizes[evidence.question], evidence.answer == 1, np.maximum(1 - careful, 0)
    wrong = careless * size / (2 * size - 2)
    binary = np.where(yes, [careless, 0 * size, 0 * size, careful], [0 * size, careful, careless, 0 * size])
    return np.where(size == 2, binary, np.array([wrong, 1 - wrong] * 2) / 2).T.reshape(-1, 2, 2)


def by_worker(worker: Ints, tallies: Floats, count: int) -> Floats:
    sums = [np.bincount(worker, column, count) for column in tallies.reshape(-1, 4).T]
    return np.stack(sums, axis=1).reshape(-1, 2, 2).astype(float)


@dataclass(frozen=True)
class WorkerPrior:
    population: Floats
    """The share of workers at each point of `GRID`."""
    newcomer: Floats
    """(false yes, false no)."""

    @classmethod
    def around(cls, typical: Floats) -> "WorkerPrior":
        """Before any response: most are near `typical`, a tenth guess, and a few do anything at all."""
        offset = logit(GRID) - logit(np.clip(typical, 0.005, 0.995))
        area = np.outer(*[np.gradient(logit(_LEVELS))] * 2).ravel()
        near = area * np.exp(-(offset.mean(axis=1) ** 2) / 2 - (offset[:, 0] - offset[:, 1]) ** 2 / 2)
        guessing = (SKILL < 0.003) * np.exp(-8 * (GRID[:, 0] - 0.5) ** 2)
        return cls(0.88 * near / near.sum() + 0.1 * guessing / guessing.sum() + 0.02 / len(GRID), typical)

    def learn(self, counts: Floats) -> "WorkerPrior":
        """Empirical Bayes from workers x 2 x 2 `counts`, with this crowd as the prior."""
        votes = _votes(counts)
        regulars = counts[votes >= FEWEST_VOTES]
        regulars = regulars[:: 1 + len(regulars) // 2000]
        likelihood, population = softmax(regulars.reshape(-1, 4) @ _LOG_CHANCES.T, axis=1), self.population
        for _ in range(8):
            found = population * ((1 / (likelihood @ population)) @ likelihood)
            population = (found + PRIOR_WORKERS * self.population) / (len(regulars) + PRIOR_WORKERS)
        expected = (found @ GRID + self.newcomer) / (len(regulars) + 1)
        occasional, weight = counts[votes < FEWEST_VOTES].sum(axis=0), 10 * (1 + len(regulars))
        newcomer = (occasional[:, 0] + weight * expected) / (occasional.sum(axis=1) + weight)
        return WorkerPrior(population, np.clip(newcomer, 1e-3, 1 - 1e-3))

    def judge(self, counts: Floats) -> tuple[Floats, Floats]:
        """Each worker's expected (false yes, false no), and expected `SKILL`."""
        rates = np.tile(self.newcomer, (len(counts), 1))
        skill = np.full(len(counts), self.population @ SKILL)
        regulars = np.flatnonzero(_votes(counts) >= FEWEST_VOTES)
        for rows in np.array_split(regulars, 1 + len(regulars) // 10_000):
            own = counts[rows]
            belief = softmax(own.reshape(-1, 4) @ _LOG_CHANCES.T + np.log(self.population), axis=1)
            # A long record is more exact than the grid.
            rates[rows] = (own[:, :, 0] + 300 * belief @ GRID) / (own.sum(axis=2) + 300)
            skill[rows] = belief @ SKILL
        return np.clip(rates, 1e-3, 1 - 1e-3), skill


def _votes(counts: Floats) -> Floats:
    """Rounded, or the last digit of a sum would decide whether a worker has just enough."""
    return np.asarray(counts.sum(axis=(1, 2)).round(6))

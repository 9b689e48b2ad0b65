"""What gold shows that the votes could not: whose votes the model trusts too much or too little.

On the gold tasks, a multinomial regression corrects the model's log probabilities:

    logit[task, class] = trust * log P(class) + offset[class] + the weights of the workers who chose it

It is fitted under several priors, from one that allows no correction to one that lets a single good worker
outvote the rest, and they are averaged by their marginal likelihood.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import bdtrc, log_softmax

from crowdbayes.core.calibration import Calibration
from crowdbayes.models.labels.gold_temperature import tested_tasks
from crowdbayes.models.labels.tally import softmax, tally
from crowdbayes.models.labels.votes import Labels

#: The weight left on the model, the spreads of the offsets and the workers' weights; and their prior chance.
PRIORS = {
    (1, 0.0, 0.0): 0.6,
    (1, 0.5, 0.0): 0.1,
    (1, 0.3, 0.3): 0.1,
    (0.5, 0.3, 0.6): 0.1,
    (0, 0.3, 1.2): 0.1,
}
#: Gold whose classes are less likely than this in a random sample was picked. Its offsets are then left free.
PICKED, FREE = 0.002, 3.0
#: A class is never ruled out by more than this many logits, so that one slip in the gold does little.
FLOOR = -8.0
#: The regression takes the workers and classes that gold tests most, and so many gold tasks x classes.
MOST_TERMS, MOST_CELLS = 200, 200_000

Correction = tuple[float, float, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class GoldRegression(Calibration):
    """Classes and workers that the gold shows to be trusted too much or too little are reweighted."""

    name, corrects = "gold_regression", "probabilities"

    #: For each prior but the first: its posterior share, its trust, and the offsets and workers' weights.
    corrections: tuple[Correction, ...] = ()
    #: What they have together. The rest belongs to the model as it stands.
    share: float = 0.0

    def fitted(self, fit: Any) -> Self | None:
        found = _corrections(_log_chances(fit), fit.table, fit.model.voice) if len(tested_tasks(fit)) else []
        return replace(self, corrections=tuple(found), share=sum(x[0] for x in found)) if found else None

    def __call__(self, fit: Any, chances: np.ndarray) -> np.ndarray:
        base, table = _log_chances(fit).clip(min=FLOOR), fit.table
        chances *= 1 - self.share
        for share, trust, offsets, weights in self.corrections:
            logits = tally(table, fit.model.voice * weights[table.worker])
            logits += offsets + trust * base
            chances += share * softmax(logits)
        return chances


def _log_chances(fit: Any) -> np.ndarray:
    return np.asarray(log_softmax(fit._logits / fit.corrected("temperature", 1.0), 1))


def _corrections(log_chances: np.ndarray, table: Labels, voice: np.ndarray) -> list[Correction]:
    tasks = np.flatnonzero(table.gold >= 0)
    tasks = tasks[:: 1 + len(tasks) * table.n_classes // MOST_CELLS]
    if np.ptp(table.gold[tasks]) == 0:  # one class shows only that it was picked
        return []
    rows = np.flatnonzero(np.isin(table.task, tasks))
    cell = np.searchsorted(tasks, table.task[rows]) * table.n_classes + table.label[rows]
    cells = len(tasks) * table.n_classes
    votes = sparse.csc_array((voice[rows], (cell, table.worker[rows])), (cells, table.n_workers))
    classes, workers = _most_tested(table.gold[tasks], 1), _most_tested(table.worker[rows], 2)
    offsets = sparse.kron(np.ones((len(tasks), 1)), sparse.eye_array(table.n_classes), "csc")
    base = log_chances[tasks].clip(min=FLOOR)
    design = sparse.hstack([offsets[:, classes], votes[:, workers]], "csr")

    # Gold that was picked by class, as known positives are, shows nothing of the classes' shares.
    picked = _is_lopsided(log_chances.argmax(1), tasks, table.n_classes)
    fits = []
    for trust, offset, weight in PRIORS:
        spread = np.r_[np.full(len(classes), FREE if picked else offset), np.full(len(workers), weight)]
        coefficients, evidence = _regression(
            design @ sparse.diags_array(spread), trust * base, table.gold[tasks]
        )
        fits.append((trust, spread * coefficients, evidence))
    shares = softmax(np.log([[*PRIORS.values()]]) + [evidence for *_, evidence in fits])[0]
    found: list[Correction] = []
    for share, (trust, terms, _) in zip(shares[1:], fits[1:], strict=True):
        by_class, by_worker = np.zeros(table.n_classes), np.zeros(table.n_workers)
        by_class[classes], by_worker[workers] = np.split(terms, [len(classes)])
        found.append((float(share), trust, by_class * (not picked), by_worker))
    return found


def _is_lopsided(labels: np.ndarray, tasks: np.ndarray, n_classes: int) -> bool:
    """Whether the votes put more of these tasks in some class than a random sample would have."""
    own, usual = (np.bincount(x, minlength=n_classes) for x in (labels[tasks], labels))
    return bool(bdtrc(own - 1, len(tasks), usual / len(labels)).min() * n_classes < PICKED)


def _most_tested(codes: np.ndarray, fewest: int) -> np.ndarray:
    times = np.bincount(codes)
    return np.flatnonzero(
        times >= max(fewest, np.sort(times)[-MOST_TERMS - 1 :][0] + 1 if len(times) > MOST_TERMS else 0)
    )


def _regression(design: sparse.csr_array, base: np.ndarray, gold: np.ndarray) -> tuple[np.ndarray, float]:
    """The mode of standard normal coefficients, and the Laplace estimate of the log marginal likelihood."""
    right = np.arange(len(gold)) * base.shape[1] + gold

    def log_chances(coefficients: np.ndarray) -> np.ndarray:
        return np.asarray(log_softmax(base + (design @ coefficients).reshape(base.shape), 1).ravel())

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        residual = np.exp(logs := log_chances(coefficients))
        residual[right] -= 1
        return coefficients @ coefficients / 2 - logs[right].sum(), coefficients + design.T @ residual

    best = minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B")
    weighted = sparse.diags_array(np.exp(log_chances(best.x))) @ design
    by_task = sparse.kron(sparse.eye_array(len(gold)), np.ones((1, base.shape[1])), "csr") @ weighted
    hessian = np.eye(len(best.x)) + (design.T @ weighted - by_task.T @ by_task).toarray()
    return best.x, float(-best.fun - np.linalg.slogdet(hessian)[1] / 2)

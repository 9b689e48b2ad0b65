"""`cb.compare_models`."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.core.results.checking.remaking import remade, set_later
from crowdbayes.core.results.checking.replay import Draw, visit_some
from crowdbayes.core.results.fit import Fit, Result
from crowdbayes.core.task import TaskModel
from crowdbayes.errors import ConvergenceWarning, InputError
from crowdbayes.inference.engines import Engine
from crowdbayes.inference.fitting import fit
from crowdbayes.models.preferences.checking import PreferenceChecker
from crowdbayes.seeds import checked_seed
from crowdbayes.tables.votes import Votes


def compare_models(
    models: Mapping[str, Any], *, folds: int = 5, method: str | Engine = "map", draws: int = 50, seed: int = 0
) -> pd.DataFrame:
    """Models of the same votes, best first, by the log likelihood of votes that they were not fitted to.

    Each is a model, a table, a composite or a fit, and is made and fitted anew for each of the `folds`.
    A held-out vote's chance is its mean over `draws` of the posterior. `log_likelihood` is the total over the
    `votes`, and `difference` is that less the best model's. Each has a standard error, in which the votes on
    a task count together. `log_loss` is for one vote. A lone model may stand beside composites that hold its
    table, and then only that table is scored.

        cb.compare_models({"glad": cb.GLAD(labels), "default": labels})
        cb.compare_models({link: cb.Composite(tasks, link) for link in ("learned", "none")})
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError('pass models by name, as in cb.compare_models({"a": model, "b": other})')
    composites = {name: _as_composite(model) for name, model in models.items()}
    fewest = min(composites.values(), key=lambda composite: len(composite.tasks))
    tables = [task.table for task in fewest.tasks.values()]
    if not isinstance(folds, int) or not 2 <= folds <= min(map(len, tables)):
        raise InputError(f"folds must be a whole number from 2 to the number of votes, not {folds!r}")
    if not isinstance(draws, int) or draws < 1:
        raise InputError(f"draws must be a whole number of 1 or more, not {draws!r}")
    scored = {name: _tasks_of(name, composite, tables) for name, composite in composites.items()}
    groups = [_groups(table) for table in tables]
    random = np.random.default_rng(checked_seed(seed))
    fold = [_folds(group, folds, random) for group in groups]
    chances, converged = {}, {}
    for name, composite in composites.items():
        by_task = dict(zip(scored[name], fold, strict=True))
        chances[name], converged[name] = _held_out(composite, by_task, folds, method, draws, seed)

    logs, kept = _on_equal_terms(tables, list(chances.values()))
    starts = np.cumsum([0, *(group.max() + 1 for group in groups)])
    group = np.concatenate([own + start for own, start in zip(groups, starts, strict=False)])[kept]
    totals = logs.sum(1)
    with np.errstate(invalid="ignore"):
        gaps = logs - logs[totals.argmax()]
        columns = {
            "log_likelihood": totals,
            "se": [_standard_error(row, group) for row in logs],
            "difference": gaps.sum(1),
            "difference_se": [_standard_error(row, group) for row in gaps],
            "log_loss": -totals / len(group),
            "votes": len(group),
            "converged": list(converged.values()),
        }
    table = pd.DataFrame(columns, pd.Index(list(models), name="model", tupleize_cols=False))
    return table.sort_values("log_likelihood", ascending=False, kind="stable")


def _as_composite(model: Any) -> Composite:
    if isinstance(model, Result):
        model._require_program()
        return model.composite
    if isinstance(model, Mapping):
        return Composite(model)
    return model if isinstance(model, Composite) else Composite.alone(model)


def _tasks_of(name: str, composite: Composite, tables: list[Votes]) -> list[str]:
    """The task that has each of these tables."""
    left, found = dict(composite.tasks), []
    for table in tables:
        same = (
            task for task, own in left.items() if own.table is table or own.table.frame.equals(table.frame)
        )
        if (task := next(same, None)) is None:
            raise InputError(
                f"models are compared on the same votes, but {name!r} lacks these: {table.describe()}"
            )
        found.append(task)
        del left[task]
    return found


def _groups(table: Any) -> np.ndarray:
    """Votes that bear on one another: those on a task, or else on one question."""
    return np.asarray(table.task if "task" in table.per_vote else table.choices().question, np.int64)


def _folds(group: np.ndarray, folds: int, random: np.random.Generator) -> np.ndarray:
    """Each group's votes are dealt round, so that a fold leaves it as many as it can."""
    order = np.lexsort([random.random(len(group)), random.permutation(group.max() + 1)[group]])
    return np.argsort(order) % folds


def _held_out(
    composite: Composite, fold: Mapping[str, np.ndarray], folds: int, method: Any, draws: int, seed: int
) -> tuple[np.ndarray, bool]:
    """For each vote, from the fit without its fold: its log chance, and the chance that it is no tie."""
    results, converged = {task: np.empty((2, len(own))) for task, own in fold.items()}, True
    later = {task: set_later(composite.tasks[task]) for task in fold}
    for number in range(folds):
        kept = {task: own != number for task, own in fold.items()}
        tasks = {
            task: _made_anew(x, kept[task], later[task]) if task in kept else x
            for task, x in composite.tasks.items()
        }
        part = Composite(tasks, composite.link, weights=composite.weights, priors=composite.priors)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted: Any = fit(part, method, calibration=None, seed=seed)
        converged &= fitted.diagnostics.converged
        scores = {
            task: _Score(fitted[task] if task else fitted, composite.tasks[task], rows)
            for task, rows in kept.items()
        }
        visit_some(fitted.posterior, draws, *(score.add for score in scores.values()))
        for task, score in scores.items():
            results[task][:, ~kept[task]] = score.log_total - np.log(draws), score.decided / draws
    return np.concatenate(list(results.values()), axis=1), converged


def _made_anew(model: TaskModel, rows: np.ndarray, later: Mapping[str, Any]) -> TaskModel:
    """From its first arguments, so that nothing that it read off the other votes is left in it."""
    given = TaskModel.given_arguments(model)
    arguments = {name: x[rows] if _is_by_vote(x, model.table) else x for name, x in given.items()}
    return remade(model, model.table.take(rows), arguments, later)


def _is_by_vote(value: Any, table: Votes) -> bool:
    if not isinstance(value, np.ndarray | Tensor | pd.Series | pd.DataFrame) or value.shape[:1] != (
        len(table),
    ):
        return False
    return all(len(getattr(table, index)) != len(table) for index in table.indexes)


class _Score:
    """Sums, over draws, the chances that a fit to the `kept` votes gives the others."""

    def __init__(self, fitted: Fit, whole: TaskModel, kept: np.ndarray) -> None:
        part = fitted._checker
        self.checker = type(part)(part.replay.on(whole.table, whole.given_arguments()))
        self.checker.replay.require_every_vote()
        self.held, self.weight = ~kept, np.zeros(len(kept))
        self.weight[kept] = fitted.model.voice
        self.log_units = self.checker.log_units()[self.held]
        self.log_total, self.decided = np.full(len(self.log_units), -np.inf), np.zeros(len(self.log_units))

    def add(self, draw: Draw) -> None:
        checker = self.checker
        log_chance = checker.replay.by_vote(draw, self.weight)[self.held] + self.log_units
        self.log_total = np.logaddexp(self.log_total, log_chance)
        if isinstance(checker, PreferenceChecker) and _ties(checker.table).any():
            self.decided += checker.chance_of_a_winner(draw, self.weight)[self.held]


def _ties(table: Any) -> np.ndarray:
    return np.asarray(table.left_won == 0.5) if table.kind == "preferences" else np.zeros(len(table), bool)


def _on_equal_terms(tables: list[Votes], by_model: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Models x votes, and which votes those are. If any model has no ties, all are scored ties aside."""
    logs, decided = np.stack(by_model, 1)
    ties, kept = np.concatenate([_ties(table) for table in tables]), np.ones(logs.shape[1], bool)
    for rows in np.split(np.arange(len(ties)), np.cumsum([len(table) for table in tables])[:-1]):
        if (decided[:, rows[ties[rows]]] > 1 - 1e-9).any():
            logs[:, rows] -= np.log(decided[:, rows])
            kept[rows] = ~ties[rows]
    if not kept.any():
        raise InputError("every vote is a tie, and one of these models has no ties")
    return logs[:, kept], kept


def _standard_error(by_vote: np.ndarray, group: np.ndarray) -> float:
    """Of the total."""
    sums, count = np.bincount(group, by_vote - by_vote.mean()), len(np.unique(group))
    return float(np.sqrt(sums @ sums * count / (count - 1))) if count > 1 else np.nan

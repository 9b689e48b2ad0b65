"""What a new worker would answer to each question in a table. They are like the worker of a random vote."""

from collections.abc import Callable, Mapping
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from crowdbayes.core.isolation import isolated
from crowdbayes.core.results.checking.checker import Checker
from crowdbayes.core.results.checking.observed import Tangled, TaskTotals
from crowdbayes.core.results.checking.replay import Draw, Replay, visit_some
from crowdbayes.core.results.checking.statistics import one_hot
from crowdbayes.errors import InputError
from crowdbayes.tables.choices import distinct_rows

#: So many workers stand for a larger crowd, and so many draws for a posterior.
STAND_INS = 32
#: Answers that cannot be listed are simulated this often, or until they come to so many numbers.
SIMULATIONS, MOST_NUMBERS = 200, 20_000_000
#: Workers, each with their share of the votes.
StandIns = list[tuple[int, float]]


class NewVotes(NamedTuple):
    """A table by question, and for each real vote the chance of its answer were it left out, if known."""

    frame: pd.DataFrame
    left_out: np.ndarray | None = None


def new_votes(checker: Checker, voice: np.ndarray) -> NewVotes:
    table = checker.table
    asked = {name: getattr(table, name) for name in checker.question}
    codes = pd.factorize(distinct_rows(0 * table.worker, *asked.values()))[0]
    first = np.unique(codes, return_index=True)[1]
    index = _index(table, {name: array[first] for name, array in asked.items()})
    if (options := checker.options()) is None or checker.replay.form is Tangled:
        frame = _simulated(checker, codes).set_axis(index)
        named = {x: name for name, x in (options or {}).items() if isinstance(x, float)}
        return NewVotes(frame.filter(items=named).rename(columns=named) if named else frame)
    if checker.replay.form is TaskTotals:
        chances, left_out = _by_difference(checker.replay, options, first), None
    else:
        chances, left_out = _exact(checker, options, first, voice)
    if not (chances.sum(1) < 1.001).all():
        raise InputError(
            f"{type(checker.replay.model).__name__} gives the answers chances that sum to more than 1: "
            "observe a discrete distribution, and read the answers from self.votes"
        )
    return NewVotes(pd.DataFrame(chances, index, pd.Index(options, tupleize_cols=False)), left_out)


def _index(table: Any, asked: Mapping[str, np.ndarray]) -> pd.Index:
    levels = []
    for name, array in asked.items():
        column = table.per_vote[name]
        cells = column.cells(array, column.ids and getattr(table, column.ids))
        levels.append(
            pd.Index(map(tuple, cells) if column.container else cells, name=name, tupleize_cols=False)
        )
    return pd.MultiIndex.from_arrays(levels) if levels[1:] else levels[0] if levels else pd.RangeIndex(1)


def _exact(
    checker: Checker, options: Mapping[Any, Any], first: np.ndarray, voice: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The sum, over what is hidden, of the belief in it times the chance of each answer given it."""
    replay, table = checker.replay, checker.table
    answer, posterior = getattr(table, table.outcome[0]), replay.posterior
    chances, left_out = np.zeros((len(first), len(options))), np.zeros(len(table))
    alike = checker.question == ["task"] and _tasks_are_alike(replay, next(iter(options.values())))

    def add(draw: Draw, crowd: StandIns) -> None:
        with isolated():
            weight, parts = torch.tensor(voice), list(replay.likelihoods(draw))
            belief, doubt = (
                torch.cat([x.belief(weight[rows], known).exp_() for rows, x in parts])
                for known in (True, False)
            )
            belief = belief[first]
            for column, option in enumerate(options.values()):
                possible, chosen = np.broadcast_to(option, len(table)) >= 0, np.flatnonzero(answer == option)
                if alike:
                    given = _given_any_task(replay, draw, option) / (1 if posterior.at_mode else STAND_INS)
                else:
                    tried = np.where(possible, option, answer)
                    given = sum(
                        share * _given(replay, draw, worker=worker, answer=tried) for worker, share in crowd
                    )  # type: ignore[assignment]
                chances[:, column] += possible[first] * _mixed(belief, given, first)
                left_out[chosen] += _mixed(doubt[chosen], given, chosen)

    _in_rounds(replay, add)
    return chances, left_out


def _by_difference(replay: Replay, options: Mapping[Any, Any], first: np.ndarray) -> np.ndarray:
    """What one more vote on each task would add to that task's total."""
    table = replay.table
    if len(np.unique(table.task[first])) < len(first):
        raise InputError("a task's total cannot predict several questions: observe the votes in a plate")
    rows, new = np.sort(np.r_[np.arange(len(table)), first]), first + np.arange(len(first))
    longer, chances = table.take(rows), np.zeros((len(first), len(options)))

    def add(draw: Draw, crowd: StandIns) -> None:
        before = replay.by_task(draw)
        for (worker, share), (column, option) in product(crowd, enumerate(options.values())):
            longer.worker[new] = worker
            getattr(longer, table.outcome[0])[new] = np.broadcast_to(option, len(table))[first]
            added = replay.on(longer.replace()).by_task(draw) - before
            chances[:, column] += share * np.exp(added[table.task[first]])

    _in_rounds(replay, add)
    return chances


def _in_rounds(replay: Replay, add: Callable[[Draw, StandIns], None]) -> None:
    """The mode with all the stand-ins, or else a draw for each of them."""
    crowd = list(zip(*_stand_ins(replay), strict=True))
    if replay.posterior.at_mode:
        add(replay.posterior.mode, crowd)
    else:
        visit_some(replay.posterior, len(crowd), lambda draw: add(draw, [crowd.pop()]))


def _stand_ins(replay: Replay) -> tuple[np.ndarray, np.ndarray]:
    """Workers evenly spaced through the votes, from the least able to the ablest, and each one's share."""
    table = replay.table
    votes = np.bincount(table.worker, minlength=table.n_workers)
    if table.n_workers <= STAND_INS:
        places = np.arange(table.n_workers if replay.posterior.at_mode else STAND_INS) % table.n_workers
        return places, (votes / np.bincount(places) / len(table))[places]
    order = np.argsort(replay.own(replay.posterior.mode).get("ability", votes), kind="stable")
    places = np.searchsorted(votes[order].cumsum(), (np.arange(STAND_INS) + 0.5) * len(table) / STAND_INS)
    return order[places], np.full(STAND_INS, 1 / STAND_INS)


def _given(replay: Replay, draw: Draw, worker: Any, answer: Any, table: Any = None) -> Tensor:
    """Votes x states x traits: the chances, had these workers given these answers."""
    table = replay.table if table is None else table
    columns = {"worker": worker, table.outcome[0]: answer}
    probe = replay.on(table.replace(**{name: np.full(len(table), x) for name, x in columns.items()}))
    return torch.cat([part.log_given.exp() for _, part in probe.likelihoods(draw)])


def _tasks_are_alike(replay: Replay, option: Any) -> bool:
    """Whether the chance of an answer depends on a task only through its hidden state."""
    with isolated():
        given = _given(replay, replay.posterior.mode, np.bincount(replay.table.worker).argmax(), option)
    return bool((given == given[0]).all())


def _given_any_task(replay: Replay, draw: Draw, option: Any) -> Tensor:
    """The mean over all the workers, in one run: each answers the first task."""
    table = replay.table
    everyone = np.arange(table.n_workers)
    shares = torch.tensor(np.bincount(table.worker, minlength=len(everyone)) / len(table))
    given = _given(replay, draw, everyone, option, table.take(0 * everyone))
    return torch.einsum("w,wht->ht", shares, given)[None]


def _mixed(belief: Tensor, given: Tensor, rows: np.ndarray) -> np.ndarray:
    return torch.einsum("vht,vht->v", belief, given[rows] if len(given) > 1 else given).numpy()


def _simulated(checker: Checker, question: np.ndarray) -> pd.DataFrame:
    """From replicates in which the votes change hands. Few values get chances, and numbers an interval."""
    table, replay, random = checker.table, checker.replay, np.random.default_rng(0)
    if lists := [name for name in table.outcome if table.per_vote[name].container is list]:
        raise InputError(
            f"{lists[0]!r} holds lists, which have no table of chances: use the model's simulate"
        )
    times = int(np.clip(MOST_NUMBERS / len(table), 20, SIMULATIONS))
    by_question, few = one_hot(question, question.max() + 1).T, {x: checker.answers(x) for x in table.outcome}
    counts: dict[str, Any] = {name: 0 for name, answers in few.items() if answers is not None}
    numbers: dict[str, list[np.ndarray]] = {name: [] for name in few.keys() - counts.keys()}
    seeds = count()

    def add(draw: Draw) -> None:
        shuffled = replay.on(table.replace(worker=random.permutation(table.worker)))
        drawn = checker.as_recorded(shuffled.replicate(draw, next(seeds), afresh=False))
        for name in counts:
            counts[name] = counts[name] + by_question @ checker.given(drawn, name)
        for name, kept in numbers.items():
            kept.append(getattr(drawn, name))

    visit_some(replay.posterior, times, add)
    tries = times * np.bincount(question)[:, None]
    frames = {
        name: _chances(counts[name], tries, few[name], table.per_vote[name].container is set)
        if name in counts
        else _interval(np.concatenate(numbers[name]), np.tile(question, times))
        for name in table.outcome
    }
    return pd.concat(frames, axis=1) if table.outcome[1:] else frames[table.outcome[0]]


def _chances(counts: Any, tries: np.ndarray, answers: pd.Index, is_set: bool) -> pd.DataFrame:
    """Half a count more for each, so that no answer is ruled out by luck."""
    dense = counts if isinstance(counts, np.ndarray) else counts.toarray()
    return pd.DataFrame((dense + 0.5) / (tries + (2 if is_set else len(answers)) / 2), columns=answers)


def _interval(values: np.ndarray, question: np.ndarray) -> pd.DataFrame:
    groups = pd.Series(values).groupby(question)
    return pd.DataFrame({"mean": groups.mean(), "low": groups.quantile(0.05), "high": groups.quantile(0.95)})

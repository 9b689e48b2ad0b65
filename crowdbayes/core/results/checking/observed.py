"""Finding the votes among the sites that a program observes."""

from contextlib import suppress
from typing import Any, NamedTuple

import torch
from pyro.distributions import Independent, Unit
from torch import Tensor

from crowdbayes.core.idioms.summing import SummedVotes
from crowdbayes.core.results.mixture import Mixture, taken_apart
from crowdbayes.core.tensors.batch import Batch
from crowdbayes.errors import InputError

Message = dict[str, Any]


class Tangled(NamedTuple):
    """The likelihood under discrete sites that tie tasks together, such as a type for each worker."""

    summed: SummedVotes

    def by_task(self) -> Tensor:
        raise InputError("the model's discrete sites tie its tasks together: use by='vote'")

    def by_vote(self, weight: Tensor) -> Tensor:
        return self.summed.by_vote(weight)


class TaskTotals(NamedTuple):
    """The likelihood of a program that sums each task's class out by itself, as in a `pyro.factor`."""

    totals: Tensor

    def by_task(self) -> Tensor:
        return self.totals


def likelihood(observed: list[Message], votes: Batch, model: str) -> Mixture | Tangled | TaskTotals:
    """Beside sites with an entry for each vote, any other, such as gold or a penalty, is no part of it."""
    terms, totals = [], []
    for site in observed:
        if isinstance(summed := site["fn"], SummedVotes):
            if not summed.plan.cells:  # the discrete sites reach the votes through continuous ones, if at all
                continue
            with suppress(InputError):
                mixture: Mixture = summed.mixture()
                return mixture
            return Tangled(summed)
        term = taken_apart(_unwrapped(site["fn"]), site["value"])
        if isinstance(term, Mixture):
            return term
        if (own := _by_vote(term, site, votes)) is not None:
            terms.append(own)
        elif term.shape == (getattr(votes, "n_tasks", None),):
            totals.append(term)
    if totals and not terms:
        return TaskTotals(torch.stack(totals).sum(0))
    if not terms:
        raise InputError(f"{model} has no term for each vote or task: observe the votes in a plate")
    task = votes.task if hasattr(votes, "n_tasks") else torch.zeros(len(votes))
    return Mixture.of(task, torch.zeros(getattr(votes, "n_tasks", 1), 1), torch.stack(terms, 1).sum(1, True))


def log_slopes(before: list[Message], after: list[Message], step: Tensor, votes: Batch) -> Tensor:
    """By vote, the log derivative of the numbers observed, from two runs whose answers differ by `step`."""
    total = torch.zeros(len(votes))
    for site, nudged in zip(before, after, strict=True):
        fn, value = site["fn"], site["value"]
        if (
            not isinstance(fn, Unit | SummedVotes)
            and value.is_floating_point()
            and not fn.support.is_discrete
        ):
            change = (nudged["value"] - value).abs().nan_to_num()
            logs, moved = (
                _by_vote(x, site, votes) for x in (change.log().nan_to_num(neginf=0), change.sign())
            )
            if logs is not None and moved is not None:
                total += logs - moved * step.abs().log()
    return total.round(decimals=6)


def _unwrapped(fn: Any) -> Any:
    return _unwrapped(fn.base_dist) if isinstance(fn, Independent) else fn


def _by_vote(term: Tensor, site: Message, votes: Batch) -> Tensor | None:
    """Each vote's total, from a site in a plate of votes, or in a matrix of tasks x workers."""
    events = max(term.dim() - len(site["fn"].batch_shape), 0)
    plates = {frame.name: frame.dim - events for frame in site["infer"]["plates"]}
    if isinstance(mask := site["mask"], Tensor):
        term = torch.where(mask[(..., *[None] * events)], term, 0.0)
    if plates.keys() >= {"tasks", "workers"}:
        term = term.movedim((plates["tasks"], plates["workers"]), (0, 1))[votes.task, votes.worker]
    elif "votes" in plates and term.dim():
        term = term.movedim(plates["votes"], 0)
    elif plates.keys() & {"tasks", "workers", "items"}:
        return None
    return term.reshape(len(votes), -1).sum(1) if term.shape[:1] == (len(votes),) else None

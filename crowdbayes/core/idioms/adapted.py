"""A stand-in for a task model, whose program has only continuous latent sites."""

import copy
from collections.abc import Mapping
from typing import Any, Self

import pyro
import torch
from pyro.distributions import Distribution, constraints
from torch import Tensor
from torch.distributions import transform_to

from crowdbayes.core.idioms.summing import Collected, Plan, SummedVotes, record, with_evidence
from crowdbayes.core.idioms.survey import Survey
from crowdbayes.core.parameters import Flat, Supplied, site_name
from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.tensors.recording import recording


class Adapted:
    """The model with its discrete sites summed out. Each is recorded as its probabilities.

    A parameter is held at its value in `fixed`. Otherwise it is a latent site with no prior, in its
    unconstrained form, or with `stored` one in Pyro's store under that prefix.
    """

    def __init__(self, model: TaskModel, survey: Survey, priors: Mapping[str, Distribution]) -> None:
        self.model, self.survey, self.own_priors = model, survey, priors
        self.fixed = dict(model.held)
        self.stored: str | None = None
        #: Where an earlier search ended, by site.
        self.reached: dict[str, Tensor] = {}
        #: Whether the true answers are drawn towards the votes for them, which settles which state is which.
        self.tilted = False
        self.truth = self._truth()
        self._plan: Plan | None = None

    def __getattr__(self, name: str) -> Any:
        if name == "model" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.model, name)

    @property
    def bulk(self) -> float:
        return max(self.model.bulk, max(self.survey.states.values(), default=1) ** 2 / 4)

    def on(self, batch: Batch) -> Self:
        """A sum over states splits only between tasks."""
        splits = all([*plates.values()] == ["tasks"] for plates in self.survey.plates.values())
        part = copy.copy(self)
        part.model, part._plan = self.model.on(batch if splits else Batch(self.model.table)), None
        return part

    def start(self) -> dict[str, Tensor]:
        starts = dict(self.model.start())
        for name, (initial, constraint) in self.survey.parameters.items():
            starts[name] = transform_to(constraint).inv(initial)
        return {name: x for name, x in (starts | self.reached).items() if name not in self.fixed}

    def program(self, ability: Tensor) -> None:
        values = {name: self._parameter(name) for name in self.survey.parameters}
        supplied = Supplied(lambda message: values.get(site_name(message)))
        if not self.survey.states:
            with supplied:
                self.model.program(ability)
            return
        with Collected(self.survey, self.own_priors) as collected, collected.enumerated, supplied:
            self.model.program(ability)
        plan = self._plan = self._plan or Plan(self.survey, collected.tables, self.model.votes)
        tables = plan.flattened(collected.tables)
        known = self._known()
        summed = SummedVotes(
            plan, tables if known is None else with_evidence(plan, tables, self.truth, known)
        )
        pyro.sample([*self.survey.layouts, "votes_summed"][0], summed, obs=torch.zeros(0))
        if recording():
            with torch.no_grad():
                self._record(summed, None if known is None else SummedVotes(plan, tables))

    def _parameter(self, name: str) -> Tensor:
        initial, constraint = self.survey.parameters[name]
        if name not in self.fixed:
            free = transform_to(constraint).inv(initial)
            prior = Flat(free, constraints.independent(constraints.real, free.dim()), free.dim())
            return transform_to(constraint)(pyro.sample(name, prior))  # type: ignore[no-any-return]
        value = self.fixed[name].to(torch.zeros(()))
        if self.stored is not None:
            value = pyro.param(f"model {self.stored}{name}", value.clone(), constraint)
        if recording():
            record(name, value, [], parameter=True)
        return value

    def _truth(self) -> str:
        """The true answers: a discrete site with an entry for each task and a state for each option."""
        table, listed = self.model.table, self.model.outputs
        index, container = table.per_vote[table.outcome[0]]
        if table.outcome[1:] or index is None or container or self._logits in self.survey.recorded:
            return ""
        fitting = [
            name
            for name, states in self.survey.states.items()
            if self.survey.indexes.get(name) == "tasks" and states == len(getattr(table, index))
        ]
        named = [name for name in fitting if name in (listed or ())]
        return [*named, *(fitting if listed is None or self._logits in listed else ()), ""][0]

    @property
    def _logits(self) -> str:
        return f"{self.model.table.outcome[0]}_logits"

    def _known(self) -> Tensor | None:
        """Tasks x states: the log odds that gold, and any tilt, add to the true answers."""
        votes = self.model.votes
        gold = getattr(votes, "gold", torch.tensor([-1])) if self.truth else torch.tensor([-1])
        if not (self.truth and self.tilted) and (gold < 0).all():
            return None
        odds = torch.ones(votes.n_tasks, self.survey.states[self.truth])
        if self.tilted:
            place = votes.task.long(), getattr(votes, votes.outcome[0]).long()
            odds = (0.1 * odds).index_put(place, torch.ones(()), accumulate=True)
        return (odds * ((gold[:, None] < 0) | (gold[:, None] == torch.arange(odds.shape[1])))).log()

    def _record(self, summed: SummedVotes, without_gold: SummedVotes | None) -> None:
        table, marginals = self.model.table, summed.marginals()
        for name, chances in marginals.items():
            shape, own = summed.plan.shapes[name], self.survey.plates[name]
            axes = {own.get(k, f"{name}_{k}"): size for k, size in enumerate(shape) if size > 1 or k in own}
            if name in self.survey.indexes:
                axes = {self.survey.indexes[name]: len(chances)}
            options = [str(table.per_vote[table.outcome[0]].ids)] * (name == self.truth)
            record(name, chances.view(*axes.values(), -1), [*axes, *options], discrete=True)
        if self.truth:
            chances = (marginals if without_gold is None else without_gold.marginals())[self.truth]
            record(self._logits, chances.clamp(min=1e-300).log(), ["tasks"])

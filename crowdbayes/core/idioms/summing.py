"""The handler that turns a program's discrete sites, and all that depends on them, into one observed site."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from pkgutil import resolve_name
from typing import Any, ClassVar

import pyro
import torch
from pyro.distributions import Delta, Distribution, TorchDistribution, constraints
from pyro.poutine.messenger import Messenger
from torch import Tensor
from torch.distributions import biject_to

from crowdbayes.core.idioms.elimination import Elimination, Variable, aligned
from crowdbayes.core.idioms.enumeration import IMPOSSIBLE, Enumerated, Message
from crowdbayes.core.idioms.survey import Survey, read_by
from crowdbayes.core.observed import cells
from crowdbayes.core.parameters import Flat
from crowdbayes.core.tensors.batch import Batch
from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed

#: A vote's log probability under a state that cannot give it, where it is to be divided out again.
REMOTE = -300.0


class Collected(Messenger):  # type: ignore[misc]
    """Keeps the terms that depend on discrete sites from the engine, as `tables` of states x ... x plates."""

    def __init__(self, survey: Survey, priors: Mapping[str, Distribution]) -> None:
        super().__init__()
        self.survey, self.priors = survey, priors
        self.enumerated = Enumerated(survey.depth, survey.expand, priors)
        self.tables: dict[str, Tensor] = {}

    def _pyro_sample(self, message: Message) -> None:
        name, prior = message["name"], message["fn"]
        if name not in self.survey.routes:
            message["stop"] = self.survey.recorded.get(name, False)
        elif message["value"] is not None:
            self.tables[name], message["stop"] = self.enumerated.factor(message)[1], True
        else:  # a continuous site with a mixture as its prior: the engine chooses it, and the sum weighs it
            message["mixture"], transform = prior, biject_to(prior.support)
            shape = self.enumerated.plate_shape(prior.batch_shape)
            shape = shape[
                min(
                    (self.survey.depth + x.dim for x in message["cond_indep_stack"] if x.dim),
                    default=len(shape),
                ) :
            ]
            start = transform(torch.zeros(transform.inverse_shape((*shape, *prior.event_shape))))
            message["fn"] = Flat(start, prior.support, prior.event_dim)

    def _pyro_post_sample(self, message: Message) -> None:
        if (prior := message.get("mixture")) is not None:
            name = message["own_name"]
            self.tables[name] = self.enumerated.factor(message | {"fn": prior})[1] * (name not in self.priors)


class Plan:
    """How one batch's tables are summed."""

    def __init__(self, survey: Survey, tables: Mapping[str, Tensor], votes: Batch) -> None:
        self.survey, self.votes, self.names = survey, votes, list(survey.routes)
        self.shapes = {name: tuple(tables[name].shape[len(survey.routes[name]) :]) for name in self.names}
        self.elimination = Elimination(
            {name: Variable(states, math.prod(self.shapes[name])) for name, states in survey.states.items()},
            [
                {x: read_by(route, self.shapes[x], self.shapes[name], votes) for x, route in routes.items()}
                for name, routes in survey.routes.items()
            ],
        )
        #: By site that observes the answers: each vote's element.
        self.cells = {
            name: torch.as_tensor(cells(self.shapes[name], votes)[layout])
            for name, layout in survey.layouts.items()
        }

    def answers(self) -> tuple[str, Tensor]:
        """The site that observes the votes, and each vote's element of it."""
        if len(self.cells) != 1:
            raise InputError(
                "the program does not observe the votes at one site, so they cannot be told apart"
            )
        return next(iter(self.cells.items()))

    def flattened(self, tables: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """As states x ... x elements, in order."""
        return {x: tables[x].reshape(*tables[x].shape[: len(self.survey.routes[x])], -1) for x in self.names}

    def weighted(self, tables: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """With copied votes weighed down."""
        if (voice := self.votes.voice) is None:
            return dict(tables)
        weights = {
            x: torch.ones(tables[x].shape[-1]).scatter(0, places, voice) for x, places in self.cells.items()
        }
        return {name: table * weights[name] if name in weights else table for name, table in tables.items()}


class SummedVotes(TorchDistribution):  # type: ignore[misc]
    """The votes of one run, given its continuous sites. It has no value of its own to observe."""

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.real_vector

    def __init__(self, plan: Plan, tables: Mapping[str, Tensor]) -> None:
        self.plan, self.unweighted, self.tables = plan, tables, plan.weighted(tables)
        super().__init__(torch.Size(), torch.Size([0]))

    def log_prob(self, value: Tensor) -> Tensor:
        return self.plan.elimination.total([*self.tables.values()])

    def mixture(self) -> Any:
        """A `Mixture` over the states of a task's discrete sites, with each vote's own summed out."""
        plan, survey = self.plan, self.plan.survey
        name, places = plan.answers()
        shared = [x for x in survey.states if survey.indexes.get(x) == "tasks"]
        own = [x for x in survey.states if x not in shared]
        by_vote = [x for x in plan.names if x == name or not set(own).isdisjoint(survey.routes[x])]
        by_task = [x for x in plan.names if x not in by_vote]
        if (
            not shared
            or any(plan.shapes[x] != plan.shapes[name] for x in by_vote)
            or any(plan.shapes[x] != plan.shapes[shared[0]] for x in by_task)
        ):
            raise InputError(f"the discrete sites {listed(survey.states)} do not part by task and by vote")

        def joint(names: list[str], axes: list[str]) -> Tensor:
            total = sum(aligned(self.unweighted[x], [*survey.routes[x]], axes) for x in names)
            return torch.as_tensor(total).expand(*(survey.states[x] for x in axes), -1)

        prior = joint(by_task, shared).flatten(0, -2).log_softmax(0)
        given = joint(by_vote, shared + own)[..., places].reshape(len(prior), -1, len(places))
        return resolve_name("crowdbayes.core.results.mixture:Mixture").of(
            plan.votes.task, prior.T, given.logsumexp(1).T
        )

    def by_vote(self, weight: Tensor) -> Tensor:
        """The log probability of each vote given the others, of which each counts for its `weight`."""
        name, places = self.plan.answers()
        own = self.unweighted[name].clamp(min=REMOTE)
        counted = own * torch.ones(own.shape[-1]).scatter(0, places, weight)
        others = self._posteriors({name: counted}, [name])[0].log() - counted
        return (others.flatten(0, -2).log_softmax(0) + own.flatten(0, -2)).logsumexp(0)[places]

    def marginals(self) -> dict[str, Tensor]:
        """By discrete site, its posterior as elements x states."""
        names, marginals = list(self.plan.survey.states), {}
        for name, joint in zip(names, self._posteriors({}, names), strict=True):
            own = joint.movedim(list(self.plan.survey.routes[name]).index(name), -1)
            marginals[name] = own.reshape(-1, *own.shape[-2:]).sum(0)
        return marginals

    def _posteriors(self, changed: Mapping[str, Tensor], names: list[str]) -> list[Tensor]:
        tables = [changed.get(name, table) for name, table in self.tables.items()]
        found = dict(zip(self.tables, self.plan.elimination.posteriors(tables), strict=True))
        return [found[name] for name in names]


def with_evidence(plan: Plan, tables: Mapping[str, Tensor], name: str, logits: Tensor) -> dict[str, Tensor]:
    """The tables, with elements x states of log odds added to a discrete site."""
    added = aligned(logits.T.clamp(min=IMPOSSIBLE), [name], [*plan.survey.routes[name]])
    return {**tables, name: tables[name] + added}


def record(name: str, value: Tensor, plates: list[str], **role: bool) -> None:
    """A deterministic site whose first axes are in these plates."""
    with ExitStack() as stack:
        for axis, plate in enumerate(plates):
            stack.enter_context(pyro.plate(plate, value.shape[axis], dim=axis - len(plates)))
        delta = Delta(value, event_dim=value.dim() - len(plates)).mask(False)
        pyro.sample(name, delta, obs=value, infer={"_deterministic": True, "role": role})

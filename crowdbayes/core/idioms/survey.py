"""What a program holds besides continuous sites, found by running it a few times."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import torch
from pyro.distributions import Distribution
from pyro.poutine.messenger import Messenger
from pyro.poutine.util import site_is_subsample
from torch import Tensor
from torch.distributions import biject_to

from crowdbayes.core.idioms.enumeration import Enumerated, Message, is_discrete, log_terms, states_of
from crowdbayes.core.observed import as_observed, cells, reading
from crowdbayes.core.parameters import Parameter, Supplied, site_name
from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.batch import BATCH_VOTES, Batch
from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed

#: Random states under which the enumerated run must agree with a plain one.
TRIALS = 4


class Axis(NamedTuple):
    """A site's axis `along` reads a discrete site's axis `of`: in step, or through a column of the votes."""

    of: int
    along: int
    column: str | None


Route = tuple[Axis, ...]


def read_by(route: Route, source: tuple[int, ...], shape: tuple[int, ...], votes: Any) -> Tensor:
    """For each element of a site of this shape, the element that it reads of a discrete site."""
    index = torch.zeros(shape, dtype=torch.long)
    for of, along, column in route:
        position = torch.arange(shape[along]) if column is None else getattr(votes, column).long()
        index += position.view(-1, *[1] * (len(shape) - along - 1)) * math.prod(source[of + 1 :])
    return index.flatten()


@dataclass
class Survey:
    parameters: dict[str, Parameter] = field(default_factory=dict)
    #: By discrete site: its number of states, and the names of its plates along `depth` axes.
    states: dict[str, int] = field(default_factory=dict)
    plates: dict[str, dict[int, str]] = field(default_factory=dict)
    depth: int = 0
    expand: bool = False
    #: By site whose terms depend on discrete sites, those included: how it reads each of them.
    routes: dict[str, dict[str, Route]] = field(default_factory=dict)
    #: Those of them that observe the table's answers, with their layouts.
    layouts: dict[str, str] = field(default_factory=dict)
    #: The deterministic sites, and whether each varies with a discrete one.
    recorded: dict[str, bool] = field(default_factory=dict)
    #: The discrete sites with an entry for each task or worker, and which.
    indexes: dict[str, str] = field(default_factory=dict)


def surveyed(model: TaskModel, priors: Mapping[str, Distribution]) -> Survey:
    """`model` is on its whole table."""
    survey, values = Survey(), dict[str, Tensor]()
    ability = 1 + 0.1 * torch.randn(model.table.n_workers)

    def supply(message: Mapping[str, Any]) -> Tensor:
        if (name := site_name(message)) not in survey.parameters:
            survey.parameters[name] = initial, constraint = Parameter.of(message)
            transform = torch.distributions.transform_to(constraint)
            free = transform.inv(initial)
            values[name] = transform(free + 0.1 * torch.randn_like(free))
        return values[name]

    def run(inner: Messenger, model: TaskModel = model) -> _Trial:
        trial = _Trial(values, priors)
        with torch.no_grad(), trial, inner, Supplied(supply):
            model.program(ability)
        return trial

    large = len(model.table) * model.bulk > BATCH_VOTES
    if not run(Messenger(), model.on(Batch(model.table, slice(1000))) if large else model).assigned:
        return survey
    values = {name: values[name] for name in survey.parameters}
    trials = [run(Messenger()) for _ in range(TRIALS)]
    first = trials[0]
    survey.depth = max(terms.dim() for terms in first.terms().values())
    for name in first.assigned:
        message = first.messages[name]
        survey.states[name] = len(states_of(name, message["fn"]))
        frames = (frame for frame in message["cond_indep_stack"] if frame.vectorized)
        survey.plates[name] = {survey.depth + frame.dim: frame.name for frame in frames}
    for expand in (False, True):
        enumerated = Enumerated(survey.depth, expand, priors)
        try:
            _add_routes(survey, enumerated, run(enumerated), trials, model)
        except (RuntimeError, ValueError, IndexError, AssertionError, KeyError) as error:
            if expand:
                raise InputError(
                    f"{type(model).__name__} cannot sum out {listed(list(survey.states)[:5])}: {error}. "
                    "A discrete site gains axes on the left, so index from the right, as z[..., votes.task] "
                    "does; use no `if` on it; and keep it in a vectorised plate"
                ) from error
        else:
            survey.expand = expand
            break
    return survey


class _Trial(Messenger):  # type: ignore[misc]
    """Gives the continuous sites the same values in each run, and the discrete ones new random states."""

    def __init__(self, values: dict[str, Tensor], priors: Mapping[str, Distribution]) -> None:
        super().__init__()
        self.values, self.priors = values, priors
        self.messages: dict[str, Message] = {}
        self.assigned: dict[str, Tensor] = {}

    def _pyro_sample(self, message: Message) -> None:
        name, prior, message["stop"] = message["name"], message["fn"], True
        if site_is_subsample(message):
            return
        self.messages[name] = message
        if message["value"] is not None:
            return
        if is_discrete(message):
            message["fn"] = prior = self.priors.get(name, prior).expand(prior.batch_shape)
            states = states_of(name, prior)
            self.assigned[name] = torch.randint(len(states), prior.batch_shape)
            message["value"] = states[self.assigned[name]]
            return
        if name not in self.values:
            transform = biject_to(prior.support)
            self.values[name] = transform(0.3 * torch.randn(transform.inverse_shape(prior.shape())))
        message["value"] = self.values[name]

    def terms(self) -> dict[str, Tensor]:
        return {
            name: log_terms(x) for name, x in self.messages.items() if not x["infer"].get("_deterministic")
        }


def _add_routes(
    survey: Survey, enumerated: Enumerated, run: _Trial, trials: list[_Trial], model: TaskModel
) -> None:
    """How each site reads the discrete ones: by the routes under which the plain runs come out right."""
    shapes = {name: enumerated.plate_shape(x.shape) for name, x in trials[0].assigned.items()}
    plain, votes = [trial.terms() for trial in trials], model.votes
    survey.routes, survey.layouts = {}, {}
    sole = {name: plate for name, own in survey.plates.items() for plate in own.values() if len(own) == 1}
    survey.indexes = {name: plate for name, plate in sole.items() if plate in ("tasks", "workers")}
    for name, message in run.messages.items():
        if name not in plain[0]:
            survey.recorded[name] = message["value"].shape != trials[0].messages[name]["value"].shape
            continue
        sources, table = enumerated.factor(message)
        shape = enumerated.plate_shape(table.shape)
        for routes in product(*(_routes(shapes[source], shape, votes) for source in sources)):
            reads = {
                x: read_by(route, shapes[x], shape, votes) for x, route in zip(sources, routes, strict=True)
            }
            if all(
                _agrees(table, reads, trial, terms[name]) for trial, terms in zip(trials, plain, strict=True)
            ):
                break
        else:
            raise ValueError(f"an entry of {name!r} does not follow from a single entry of each")
        if not sources:
            continue
        survey.routes[name] = dict(zip(sources, routes, strict=True))
        if message["is_observed"] and (layout := _layout(message, shape, model)):
            survey.layouts[name] = layout
            for source, column in product(sources, {"task", "worker"} & {*model.table.per_vote}):
                by_vote = reads[source][cells(shape, votes)[layout]]
                size = getattr(votes, f"n_{column}s")
                if math.prod(shapes[source]) == size and torch.equal(by_vote, getattr(votes, column).long()):
                    survey.indexes.setdefault(source, f"{column}s")


def _routes(source: tuple[int, ...], shape: tuple[int, ...], votes: Any) -> Iterator[Route]:
    def axes(of: int) -> Iterator[Axis]:
        if shape[of] == source[of]:
            yield Axis(of, of, None)
        for (column, holds), along in product(votes.per_vote.items(), range(len(shape))):
            ids = holds.ids and not holds.container and len(getattr(votes, holds.ids))
            if ids == source[of] and shape[along] == len(votes):
                yield Axis(of, along, column)

    return product(*(axes(of) for of, size in enumerate(source) if size > 1))


def _agrees(table: Tensor, reads: Mapping[str, Tensor], trial: _Trial, terms: Tensor) -> bool:
    table = table.reshape(*table.shape[: len(reads)], -1)
    states = (trial.assigned[name].flatten()[index] for name, index in reads.items())
    chosen = table[(*states, torch.arange(table.shape[-1]))]
    return chosen.numel() == terms.numel() and torch.allclose(chosen, terms.flatten(), equal_nan=True)


def _layout(message: Message, shape: tuple[int, ...], model: TaskModel) -> str | None:
    """The layout in which a site holds the answers, or failing that has an entry for each vote."""
    observed, counted = as_observed(message)
    readings = (reading(observed, counted, model.table, column) for column in model.table.outcome)
    layouts = [found.layout for found in readings if found] + ["votes"]
    return next((layout for layout in layouts if layout in cells(shape, model.votes)), None)

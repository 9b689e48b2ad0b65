"""Several tasks done by one crowd."""

import copy
import math
from collections.abc import Mapping
from typing import Any, Self

import torch
from pyro.distributions import Distribution
from pyro.distributions.util import deep_to

from crowdbayes.core.kind import Kind
from crowdbayes.core.links import Link, as_link
from crowdbayes.core.scope import Scope
from crowdbayes.core.simulation import Simulation, simulate
from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.worker_index import WorkerIndex
from crowdbayes.errors import InputError
from crowdbayes.tables.votes import Votes


class Composite:
    """Task models that share their workers' abilities through a link (Eq. 13 of the composite tasks paper).

        log p = log link(abilities) + sum over tasks of (log priors + weight * log likelihood)

    `tasks` maps a name to a model, or to a table, which gets the default model of its kind. `link` is
    "learned", "euclidean", "kl", "l1", "rank", "identical", "none" or a `Link`. `priors` replaces the
    distribution at a site of the link ("spread") or of a task ("quality.score").

        cb.Composite({"species": cb.GLAD(labels), "quality": cb.HBTL(duels)})
    """

    #: The arguments and priors that were code, and so are missing from a fit that was saved and opened.
    unsaved: tuple[str, ...] = ()

    def __init__(
        self,
        tasks: Mapping[str, TaskModel | Votes],
        link: str | Link = "learned",
        *,
        weights: Mapping[str, float] | None = None,
        priors: Mapping[str, Distribution] | None = None,
    ) -> None:
        if not isinstance(tasks, Mapping) or not tasks:
            raise InputError('a composite takes at least one task by name, as in Composite({"name": model})')
        self.tasks = {name: copy.copy(_as_task_model(model)) for name, model in tasks.items()}
        self.link = as_link(link)
        self.weights = dict.fromkeys(self.tasks, 1.0) | dict(weights or {})
        for name, weight in self.weights.items():
            if name not in self.tasks:
                raise InputError(f"a weight is given for {name!r}, but the tasks are {list(self.tasks)}")
            if not 0 <= weight < math.inf:
                raise InputError(f"the weight of {name!r} must be a finite number of 0 or more, not {weight}")
        self.priors = {
            self.prefix(name) + site: prior
            for name, model in self.tasks.items()
            for site, prior in model.priors.items()
        } | dict(priors or {})
        self.worker_index = WorkerIndex(
            {name: model for name, model in self.tasks.items() if model.has_ability}
        )
        self._placed: dict[object, Composite] = {}

    @classmethod
    def alone(cls, model: TaskModel | Votes, link: str | Link = "learned") -> Self:
        """One task by itself, whose sites keep their plain names."""
        return cls({"": model}, link)

    @staticmethod
    def prefix(task: str) -> str:
        return "" if task == "" else f"{task}."

    def priors_of(self, task: str) -> dict[str, Distribution]:
        """The overridden priors of one task, under its own names for the sites."""
        prefix = self.prefix(task)
        return {site.removeprefix(prefix): x for site, x in self.priors.items() if site.startswith(prefix)}

    def program(self) -> None:
        """The joint model as an ordinary Pyro program, in torch's default precision and on its device."""
        setting = torch.get_default_dtype(), torch.get_default_device()
        if setting not in self._placed:
            self._placed = {setting: self.on({})}
        self._placed[setting].run()

    def run(self, only: str | None = None) -> None:
        """The program of a copy that `on` made, or its link and `only` one task."""
        abilities, plates = {}, set[str]()
        if self.worker_index.tasks:
            with Scope(None, "", self.priors, 1.0, None, plates):
                ability = self.link.program(self.worker_index)
            abilities = dict(
                zip(self.worker_index.tasks, ability.split(self.worker_index.sizes, -1), strict=True)
            )
        for name, model in self.tasks.items():
            if only in (None, name):
                with Scope(
                    name, self.prefix(name), self.priors, self.weights[name], model.votes.voice, plates
                ):
                    model.program(abilities[name] if model.has_ability else torch.ones(model.table.n_workers))

    def simulate(self, seed: int = 0, given: Mapping[str, Any] | None = None) -> Simulation:
        """Draw the latent sites that are not `given`, then new answers to the questions in the tables."""
        return simulate(lambda: self.on({}).run(), self.tasks, seed, given or {})

    def on(self, batches: Mapping[str, Batch]) -> Self:
        """A copy with tensors of its own, in which the named tasks see one batch of their votes."""
        part = copy.copy(self)
        part._placed = {}
        part.tasks = {
            name: model.on(batches[name] if name in batches else Batch(model.table))
            for name, model in self.tasks.items()
        }
        part.worker_index = self.worker_index.unplaced()
        if (device := torch.get_default_device()).type != "cpu":
            part.priors = deep_to(self.priors, device)
        return part

    def __repr__(self) -> str:
        lines = [f"Composite of {len(self.tasks)} tasks and {len(self.worker_index.workers):,} workers"]
        lines.append(f"  link: {self.link}")
        for name, model in self.tasks.items():
            weight = "" if self.weights[name] == 1 else f" (weight {self.weights[name]:g})"
            lines.append(f"  {name}{weight}: {model}".replace("\n", "\n  "))
        return "\n".join(lines)


def _as_task_model(model: Any) -> TaskModel:
    if isinstance(model, Votes):
        model = Kind.of(model).model()(model)
    if not isinstance(model, TaskModel):
        raise InputError(
            f"expected a model or a table of votes, not a {type(model).__name__}: "
            "use cb.read(...), or a table such as cb.Labels(frame)"
        )
    return model

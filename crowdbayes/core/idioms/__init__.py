"""Ordinary Pyro that the engines do not take as it is: discrete latent sites, parameters and modules."""

from typing import Any, cast

import torch

from crowdbayes.core.composite import Composite
from crowdbayes.core.idioms.adapted import Adapted
from crowdbayes.core.idioms.survey import surveyed
from crowdbayes.core.isolation import isolated
from crowdbayes.core.task import TaskModel
from crowdbayes.core.tensors.batch import Batch


def adapted(composite: Composite) -> tuple[Composite, dict[str, Adapted]]:
    """A copy that has a stand-in for each task that needs one, and those stand-ins by name."""
    stand_ins = {}
    for name, task in composite.tasks.items():
        if not task.is_built_in():
            with isolated(torch.initial_seed(), str(torch.get_default_device())):
                survey = surveyed(own := task.on(Batch(task.table)), composite.priors_of(name))
            if survey.states or survey.parameters:
                stand_ins[name] = Adapted(own, survey, composite.priors_of(name))
    if stand_ins:
        composite = composite.on({})
        composite.tasks |= cast(dict[str, TaskModel], stand_ins)
    return composite, stand_ins


def as_fitted(composite: Composite, posterior: Any) -> Composite:
    """The composite as the engine saw it: discrete sites summed out, and parameters as fitted."""
    composite, stand_ins = adapted(composite)
    for name, task in stand_ins.items():
        fitted = {x: posterior.mode[composite.prefix(name) + x] for x in task.survey.parameters}
        task.fixed = {x: torch.tensor(value) for x, value in fitted.items()}
    return composite

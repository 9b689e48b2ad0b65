"""The searches that come before the engine's, for programs with discrete sites or parameters."""

from torch.distributions import transform_to

from crowdbayes.core.composite import Composite
from crowdbayes.core.idioms.adapted import Adapted
from crowdbayes.inference.engines.map import MAP
from crowdbayes.inference.optimize.mode import Mode, Progress


def settle(model: Composite, stand_ins: dict[str, Adapted], progress: Progress) -> Mode | None:
    """Decides which state of a true answer is which, then fits the parameters and holds them there.

    Gives the parameters' search, if there are any.
    """

    def search(engine: MAP) -> Mode:
        mode = engine.mode(model, progress, jacobian=False)
        values = mode.density.values(mode.z)
        for name, task in stand_ins.items():
            task.reached = {x.local_name: values[x.name] for x in mode.density.latents if x.task == name}
        return mode

    if any(task.truth for task in stand_ins.values()):
        for task in stand_ins.values():
            task.tilted = True
        search(MAP(max_steps=15))
        for task in stand_ins.values():
            task.tilted = False
    if not any(task.survey.parameters.keys() - task.fixed for task in stand_ins.values()):
        return None
    mode = search(MAP())
    for task in stand_ins.values():
        declared = task.survey.parameters.items()
        task.fixed |= {
            x: transform_to(own.constraint)(task.reached[x]) for x, own in declared if x in task.reached
        }
    return mode

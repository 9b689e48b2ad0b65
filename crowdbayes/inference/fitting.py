"""`cb.fit`."""

import inspect
import time
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack, overload

from crowdbayes.core.calibration import Wanted
from crowdbayes.core.composite import Composite
from crowdbayes.core.idioms import adapted
from crowdbayes.core.isolation import isolated
from crowdbayes.core.results.fit import Fit
from crowdbayes.core.results.joint import JointFit, calibrations_of
from crowdbayes.core.results.posterior import Posterior
from crowdbayes.core.task import TaskModel
from crowdbayes.errors import ConvergenceWarning, InputError
from crowdbayes.inference.engines import Engine, PyroSVI, as_engine
from crowdbayes.inference.first_searches import settle
from crowdbayes.inference.optimize.mode import Progress
from crowdbayes.inference.soundness import refuse_unsound
from crowdbayes.seeds import checked_seed
from crowdbayes.tables.votes import Votes

if TYPE_CHECKING:
    import crowdbayes as cb

    #: Spelled out so that editors complete a result whose kind only the file will tell.
    AnyFit: TypeAlias = (
        cb.LabelsFit
        | cb.PreferencesFit
        | cb.RatingsFit
        | cb.SimilaritiesFit
        | cb.ResponsesFit
        | Fit
        | JointFit
    )
else:
    AnyFit = Fit | JointFit

Method = str | Engine
Tasks = Composite | Mapping[str, Votes | TaskModel]


class _Options(TypedDict, total=False):
    guide: Callable[..., Any] | None
    calibration: Wanted
    seed: int
    device: str
    progress: Progress | None


@overload
def fit(
    model: "cb.Labels | TaskModel[cb.Labels]", method: Method = ..., **options: Unpack[_Options]
) -> "cb.LabelsFit": ...
@overload
def fit(
    model: "cb.Preferences | TaskModel[cb.Preferences]", method: Method = ..., **options: Unpack[_Options]
) -> "cb.PreferencesFit": ...
@overload
def fit(
    model: "cb.Ratings | TaskModel[cb.Ratings]", method: Method = ..., **options: Unpack[_Options]
) -> "cb.RatingsFit": ...
@overload
def fit(
    model: "cb.Similarities | TaskModel[cb.Similarities]", method: Method = ..., **options: Unpack[_Options]
) -> "cb.SimilaritiesFit": ...
@overload
def fit(
    model: "cb.Responses | TaskModel[cb.Responses]", method: Method = ..., **options: Unpack[_Options]
) -> "cb.ResponsesFit": ...
@overload
def fit(model: Tasks, method: Method = ..., **options: Unpack[_Options]) -> JointFit: ...
@overload
def fit(model: Votes | TaskModel | Tasks, method: Method = ..., **options: Unpack[_Options]) -> AnyFit: ...
def fit(
    model: Votes | TaskModel | Tasks,
    method: Method = "map",
    *,
    guide: Callable[..., Any] | None = None,
    calibration: Wanted = "default",
    seed: int = 0,
    device: str = "cpu",
    progress: Progress | None = None,
) -> AnyFit:
    """Fit a table with its default model, a task model, or a composite.

    `method` is "map", "svi", "laplace", "nuts" or an engine object. The result's type depends only on the
    kind of vote; a composite's result maps each task's name to such a result. `progress` is called now and
    then with a line of text. The caller's random state and Pyro parameters are left as they were.

    With "svi", `guide` may be any Pyro guide or autoguide: see `cb.engines.PyroSVI`.

    `calibration=None` gives the program's own posterior, with none of the corrections that `fit.calibration`
    lists. A list keeps those that it names, and a dict changes some: `{"dependence": None}`.

        fit = cb.fit(cb.read("votes.csv"))
        fit.labels, fit.workers, fit.diagnostics
    """
    engine, seed = as_engine(method), checked_seed(seed)
    if guide is not None:
        if not isinstance(method, str) or method.lower() != "svi":
            raise InputError('a guide goes with method="svi", or in cb.engines.PyroSVI(guide, ...)')
        engine = PyroSVI(guide)
    if inspect.isfunction(model):
        raise InputError("to fit a Pyro function, call it from program(self, ability) in a cb.TaskModel")
    if isinstance(model, Mapping):
        model = Composite(model)
    composite = model if isinstance(model, Composite) else Composite.alone(model)
    calibrations = calibrations_of(composite, calibration)
    began = time.perf_counter()
    with isolated(seed, device):
        posterior = _posterior(composite, engine, progress or (lambda _: None))
    posterior.diagnostics.seconds = time.perf_counter() - began
    if not posterior.diagnostics.converged:
        warnings.warn(str(posterior.diagnostics), ConvergenceWarning, stacklevel=2)
    joint = JointFit(composite, posterior, calibrations)
    result: AnyFit = joint[""] if list(joint) == [""] else joint
    return result


def _posterior(composite: Composite, engine: Engine, progress: Progress) -> Posterior:
    model, stand_ins = adapted(composite)
    search = settle(model, stand_ins, progress)
    own = any(
        not type(task).program.__module__.startswith("crowdbayes.") for task in composite.tasks.values()
    )
    if own and not isinstance(engine, PyroSVI):
        refuse_unsound(model)
    posterior = engine.run(model, progress)
    if search is not None and not isinstance(engine, PyroSVI):  # which goes on to learn the parameters itself
        posterior.diagnostics.converged &= search.converged
        posterior.diagnostics.details["parameter_steps"] = len(search.losses)
    return posterior

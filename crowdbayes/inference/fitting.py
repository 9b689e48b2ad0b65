"""`cb.fit`."""

import time
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from crowdbayes.core.composite import Composite
from crowdbayes.core.isolation import isolated
from crowdbayes.core.results.joint import JointFit
from crowdbayes.core.task import TaskModel
from crowdbayes.errors import ConvergenceWarning
from crowdbayes.inference.engines import Engine, as_engine
from crowdbayes.inference.optimize.mode import Progress
from crowdbayes.tables.votes import Votes


def fit(
    model: Votes | TaskModel | Composite | Mapping[str, Votes | TaskModel],
    method: str | Engine = "map",
    *,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Any:
    """Fit a table with its default model, a task model, or a composite.

    `method` is "map", "svi", "laplace", "nuts" or an engine object. The result's type depends only on the
    kind of vote; a composite's result maps each task's name to such a result. `progress` is called now and
    then with a line of text. The caller's random state and Pyro parameters are left as they were.

        fit = cb.fit(cb.read("votes.csv"))
        fit.labels, fit.workers, fit.diagnostics
    """
    engine = as_engine(method)
    if isinstance(model, Mapping):
        model = Composite(model)
    composite = model if isinstance(model, Composite) else Composite.alone(model)
    # Once it has freed a block this large, glibc stops handing each run's memory back to be faulted in anew.
    np.empty(4_000_000)
    began = time.perf_counter()
    with isolated(seed, device):
        posterior = engine.run(composite, progress or (lambda _: None))
    posterior.diagnostics.seconds = time.perf_counter() - began
    if not posterior.diagnostics.converged:
        warnings.warn(str(posterior.diagnostics), ConvergenceWarning, stacklevel=2)
    joint = JointFit(composite, posterior)
    return joint[""] if list(joint) == [""] else joint

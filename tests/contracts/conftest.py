import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.core.kind import BUILT_IN
from crowdbayes.datasets import simulated

MODELS = [model for kind in map(cb.Kind.named, BUILT_IN) for model in map(kind.model, kind.models)]


@pytest.fixture(params=MODELS, ids=lambda model: model.__name__)
def model_type(request):
    return request.param


@pytest.fixture(scope="session")
def build():
    """A model of some type on simulated votes, of about `size` tasks or a tenth as many items."""

    def make(model_type, size, n_workers, ties=False):
        ability, random = simulated.abilities(n_workers)[0], np.random.default_rng(0)
        design = simulated.labels(ability, size).votes
        match model_type.takes.kind:
            case "labels":
                return model_type(design)
            case "preferences":
                frame = simulated.preferences(ability, max(size // 10, 5), 6 * size).votes.frame
                return model_type(frame.assign(label=frame.label.mask(ties & (frame.index % 7 == 0))))
            case "similarities":
                return model_type(
                    simulated.similarities(ability, max(size // 10, 6), 6 * size).votes, dimensions=2
                )
            case "ratings":
                value = random.normal(size=size)[design.task] + 0.6 * random.normal(size=len(design))
                return model_type(design.frame.assign(label=value))
        key = pd.DataFrame(np.eye(3), columns=["q0", "q1", "q2"])
        asked = [design.frame.assign(question=f"q{q}", answer=design.label == q) for q in range(3)]
        return model_type(
            pd.concat(asked).drop(columns="label"), cb.NoisyOR.from_table(key).replace(departure=0.05)
        )

    return make

import math

import pandas as pd
import pyro
import pytest
import torch
from pyro.distributions import Normal

import crowdbayes as cb

VOTES = cb.Ratings(pd.DataFrame({"task": range(20), "worker": "ann", "label": 3.0}))


def model(level):
    class Level(cb.TaskModel):
        takes, has_ability = cb.Ratings, False

        def program(self, ability):
            centre = torch.as_tensor(level(pyro.sample("m", Normal(0.0, 1.0))))
            with pyro.plate("votes", len(self.votes)):
                pyro.sample("value", Normal(centre, 1.0), obs=self.votes.value)

    return Level(VOTES)


@pytest.mark.parametrize(
    ("level", "message"),
    [
        (lambda m: math.exp(m.item()), "gradient of 'm' is lost"),
        (lambda m: m + m.detach(), "gradient of 'm' is lost"),
        (lambda m: m + torch.randn(()), "random numbers"),
    ],
)
def test_a_program_that_would_mislead_the_engine_is_refused(level, message):
    with pytest.raises(cb.InputError, match=message):
        cb.fit(model(level))


def test_a_branch_on_a_value_is_no_fault():
    fit = cb.fit(model(lambda m: m if m.item() > -5 else 2 * m))
    assert fit.mode("m") == pytest.approx(60 / 21, abs=0.01)

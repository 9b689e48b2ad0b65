"""The model for responses to a network's questions."""

import pandas as pd

import crowdbayes as cb
from benchmarks import real
from benchmarks.ablations.ablation import AfterFit, dropped, simulated
from crowdbayes.models.responses.model import Overlap


def stated(fit, truth):
    right = (fit.labels == truth[fit.labels.index]).mean()
    return {"accuracy": right, "confidence gap": abs(fit.confidence.mean() - right)}


def real_birds():
    """CUB birds, each half on a key from the other"""
    key = pd.read_csv(real.path("identification/cub200/matrix.csv"), index_col=0)
    votes, truth = (
        pd.read_csv(real.path("identification/cub_s/answers.csv")),
        real.truth("identification/cub_s"),
    )
    votes["answer"], half = votes.pop("p_yes") >= 0.5, votes.task.isin(truth.index[::2])
    for part in (half, ~half):
        yield cb.ResponseModel(votes[~part], cb.NoisyOR.learn(votes[part], truth, key=key)), truth


@simulated(3)
def repeated_questions(crowds):
    """each of 8 traits is asked in 5 ways, and often misseen"""
    traits, truth = crowds.random.random((10, 8)) < 0.5, pd.Series(crowds.random.integers(10, size=300))
    seen = traits[truth] ^ (crowds.random.random((300, 8)) < 0.2)
    key = pd.DataFrame(1 * traits.repeat(5, 1)).add_prefix("q")
    cells = pd.DataFrame(seen.repeat(5, 1), columns=key.columns).rename_axis(index="task", columns="question")
    votes = cells.stack().reset_index(name="answer").assign(worker=lambda x: x.task % 10)
    net = cb.NoisyOR.learn(votes[votes.task < 200], truth[:200], key=key)
    return cb.ResponseModel(votes[votes.task >= 200], net), truth


SECTIONS = [AfterFit("overlap", dropped(Overlap), repeated_questions, stated, (real_birds, stated))]

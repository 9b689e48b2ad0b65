"""Every model with every engine."""

import numpy as np
import pandas as pd
import pyro
import pytest
from pyro.distributions import Bernoulli, Normal

import crowdbayes as cb
from crowdbayes.core.kind import BUILT_IN
from crowdbayes.datasets import simulated

pytestmark = pytest.mark.filterwarnings("ignore::crowdbayes.errors.ConvergenceWarning")

MODELS = {
    model.__name__: model for kind in map(cb.Kind.named, BUILT_IN) for model in map(kind.model, kind.models)
}
ABILITY = simulated.abilities(6, spread=0.2)[0]
ENGINES = {
    "map": cb.engines.MAP(),
    "laplace": cb.engines.Laplace(rank=30, draws=20),
    "svi": cb.engines.SVI(max_steps=50, rank=10, draws=20),
    "minibatch": cb.engines.SVI(batch_size=40, max_steps=50, rank=10, draws=20),
    "nuts": cb.engines.NUTS(draws=10, warmup=10, chains=1, max_tree_depth=3),
}


class OwnModel(cb.TaskModel):
    takes = cb.Preferences

    def program(self, ability):
        votes = self.votes
        with pyro.plate("items", votes.n_items):
            score = pyro.sample("score", Normal(0.0, 1.0))
        with pyro.plate("votes", len(votes)):
            margin = score[votes.left] - score[votes.right]
            pyro.sample("won", Bernoulli(logits=ability[votes.worker] * margin), obs=votes.left_won)


def problem(kind):
    """Easy votes of this kind, and a measure of how well a fit recovers their truth."""
    if kind == "labels":
        votes, truth = simulated.labels(ABILITY, 24, easiness=4)
        return votes, lambda fit: np.mean(fit.labels == truth)
    if kind == "preferences":
        votes, truth = simulated.preferences(ABILITY, 5, 150, spread=3)
        return votes, lambda fit: fit.scores.corr(truth)
    if kind == "similarities":
        votes, truth = simulated.similarities(ABILITY, 6, 120, n_clusters=2, clarity=3)
        return votes, lambda fit: np.mean(
            np.equal.outer(*[fit.clusters.to_numpy()] * 2) == np.equal.outer(*[truth.to_numpy()] * 2)
        )
    design = simulated.labels(ABILITY, 12).votes
    if kind == "ratings":
        noise = np.random.default_rng(0).normal(size=len(design))
        votes = cb.Ratings(design.frame.assign(label=design.task + noise))
        return votes, lambda fit: np.corrcoef(fit.values, np.arange(12))[0, 1]
    frame = pd.concat([design.frame.assign(question=f"q{q}", answer=design.task % 3 == q) for q in range(3)])
    return cb.Responses(frame.drop(columns="label")), lambda fit: np.mean(fit.labels == np.arange(12) % 3)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", [*MODELS, "OwnModel"])
def test_every_model_recovers_the_truth_with_every_engine(name, engine):
    model_type = OwnModel if name == "OwnModel" else getattr(cb, name)  # every built-in model is public
    votes, recovery = problem(model_type.takes.kind)
    options = {"dimensions": 2} if model_type.takes is cb.Similarities else {}
    if name == "ResponseModel":
        options = {"net": cb.NoisyOR.from_table(pd.DataFrame(np.eye(3), columns=["q0", "q1", "q2"]))}
    model = model_type(votes, **options)
    fit = cb.fit(model, ENGINES[engine])
    assert type(fit) is fit.kind.load(fit.kind.result)
    assert fit.answers.equals(fit.tables()[fit.kind.answers])
    assert recovery(fit) > 0.85
    assert list(fit.workers.index) == list(votes.workers)
    if model.has_ability:
        assert (fit.workers.low < fit.workers.high).all()
    if engine == "map":
        drawn = model.simulate(seed=1).table
        assert (type(drawn), len(drawn)) == (type(votes), len(votes))
        assert not drawn.frame.equals(model.simulate(seed=2).table.frame)


@pytest.mark.parametrize(
    "engine",
    [
        "map",
        "laplace",
        cb.engines.SVI(draws=200),
        cb.engines.NUTS(draws=100, warmup=20, chains=1, max_tree_depth=3),
    ],
    ids=["map", "laplace", "svi", "nuts"],
)
def test_intervals_cover_the_truth_of_simulated_votes(engine):
    crowd = simulated.abilities(100)[0]
    labels, duels = (
        simulated.labels(crowd, 200, votes_per_task=10).votes,
        simulated.preferences(crowd, 100, 3000).votes,
    )
    covered = {"ability": [], "duels.score": []}
    for seed in range(1 if isinstance(engine, cb.engines.NUTS) else 3):  # a chain takes twenty seconds
        drawn = cb.Composite({"labels": cb.OneCoin(labels), "duels": cb.HBTL(duels)}).simulate(
            seed, {"spread": 0.5}
        )
        joint = cb.fit(
            {"labels": cb.OneCoin(drawn.tables["labels"]), "duels": cb.HBTL(drawn.tables["duels"])}, engine
        )
        for site, hits in covered.items():
            low, high = joint.posterior.interval(site, of=lambda value: value - value.mean())
            truth = drawn.truth[site] - drawn.truth[site].mean()
            hits.extend((low <= truth) & (truth <= high))
    for hits in covered.values():
        assert 0.85 <= np.mean(hits) <= 0.95


def test_engines_are_compared_with_nuts():
    model = OwnModel(simulated.preferences(ABILITY, 5, 200).votes)
    engines = {"laplace": "laplace", "hasty": cb.engines.MAP(max_steps=1)}
    table = cb.compare_engines(model, engines, reference=cb.engines.NUTS(100, 30, chains=1))
    assert table.error["nuts"] == 0
    assert table.error["laplace"] < 0.4 < table.error["hasty"]
    assert table.width["laplace"] == pytest.approx(1, abs=0.25)

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from pyro.distributions import Normal

import crowdbayes as cb
from crowdbayes.datasets import simulated
from crowdbayes.evaluation.composite_experiments import leaning_wrong, tabulate
from crowdbayes.evaluation.pairwise import majority, order_accuracy, preference_accuracy

ABILITY = simulated.abilities(40, 2, correlation=0.9)
LABELS = simulated.labels(ABILITY[0], 300).votes
DUELS = simulated.preferences(ABILITY[1][5:], 10, 1200).votes
SMALL = simulated.preferences(ABILITY[1][:5], 5, 60).votes


@pytest.fixture(scope="module")
def joint():
    return cb.fit(cb.Composite({"labels": cb.GLAD(LABELS), "duels": cb.HBTL(DUELS)}))


def test_the_learned_link_tells_related_from_unrelated_abilities(joint):
    assert joint.diagnostics.converged
    assert joint.correlation.loc["labels", "duels"] > 0.7
    unrelated = simulated.preferences(simulated.abilities(40, seed=5)[0], 10, 1200).votes
    assert cb.fit({"a": cb.GLAD(LABELS), "b": cb.HBTL(unrelated)}).correlation.loc["a", "b"] < 0.4


def test_a_worker_absent_from_a_task_gets_what_the_others_imply(joint):
    absent = joint.abilities.iloc[:5]
    assert list(joint.workers.tasks[:6]) == [1, 1, 1, 1, 1, 2]
    assert absent.duels.corr(absent.labels) == pytest.approx(1)
    assert absent.duels.std() > 0.1


def test_results_print_and_export_under_the_users_ids(joint):
    assert "Ability correlates" in repr(joint)
    assert "<table" in joint["duels"]._repr_html_()
    assert "HBTL on 1,200 preferences" in repr(joint.composite)
    draws = joint.to_xarray()
    assert draws["duels.score"].dims == ("chain", "draw", "duels.item")
    assert list(draws["duels.item"].values) == list(DUELS.items)


@pytest.mark.parametrize("link", ["euclidean", "kl", "l1", "rank", "identical"])
def test_each_link_draws_abilities_together(link):
    other = simulated.abilities(40, 2, correlation=0, seed=1)[:5]
    tasks = {
        "a": cb.HBTL(SMALL),
        "b": cb.CrowdBT(simulated.preferences(other[0], 5, 40, seed=1).votes),
        "c": cb.HBTL(simulated.preferences(other[1], 5, 40, seed=2).votes),
    }
    linked, apart = (cb.fit(cb.Composite(tasks, name)) for name in (link, "none"))
    assert linked.diagnostics.converged
    disagreement = [
        fit.abilities.rank().var(axis=1).mean() if link == "rank" else fit.abilities.var(axis=1).mean()
        for fit in (linked, apart)
    ]
    assert disagreement[0] < disagreement[1]


def test_labels_rescue_a_ranking_that_most_workers_get_wrong():
    gains = []
    for seed in range(4):
        labels, (duels, truth) = leaning_wrong(40, 12, 250, 15, np.random.default_rng(seed))
        together = cb.fit({"labels": cb.GLAD(labels.votes), "duels": cb.HBTL(duels)})["duels"]
        gains.append(
            order_accuracy(together.scores, truth) - order_accuracy(cb.fit(cb.HBTL(duels)).scores, truth)
        )
    assert np.mean(gains) > 0.2


def test_abilities_that_run_against_each_other_do_not_turn_a_ranking_over():
    ability = simulated.abilities(150, spread=0.6)[0]
    labels = simulated.labels(2 - ability, 60, votes_per_task=60).votes
    duels, truth = simulated.preferences(ability, 20, 2000)
    joint = cb.fit({"labels": cb.GLAD(labels), "duels": cb.HBTL(duels)})
    assert order_accuracy(joint["duels"].scores, truth) > 0.85
    assert joint.correlation.loc["labels", "duels"] < 0.2


@pytest.mark.parametrize(("workers", "items", "votes"), [(4, 300, 6000), (600, 10, 2000)])
def test_the_mode_does_not_slide_between_abilities_and_scores(workers, items, votes):
    table, truth = simulated.preferences(simulated.abilities(workers, spread=0.4)[0], items, votes)
    fit = cb.fit(cb.HBTL(table))
    assert fit.mode("ability").mean() == pytest.approx(1, abs=0.15)
    assert fit.mode("score").std() == pytest.approx(truth.std(), rel=0.35)


def test_priors_and_weights_are_obeyed_and_checked():
    tasks = {
        "a": cb.CrowdBT(SMALL),
        "b": cb.HBTL(SMALL, priors={"score": Normal(0.0, 0.01)}),
        "c": cb.HBTL(SMALL),
    }
    joint = cb.fit(cb.Composite(tasks, "none", weights={"c": 0}, priors={"a.score": Normal(5.0, 1.0)}))
    assert joint["a"].mode("score").mean() == pytest.approx(5, abs=0.05)
    assert np.abs(joint["b"].mode("score")).max() < 0.01
    assert np.abs(joint["c"].mode("score")).max() < 0.01
    for message, attempt in {
        "no latent site is called 'scor'": lambda: cb.fit(cb.HBTL(SMALL, priors={"scor": Normal(0.0, 1.0)})),
        "a weight is given for 'd'": lambda: cb.Composite(tasks, weights={"d": 1}),
        "unknown link": lambda: cb.Composite(tasks, "cosine"),
        "unknown method": lambda: cb.fit(SMALL, "em2"),
        "unknown device": lambda: cb.fit(SMALL, device="tpu"),
        "takes preferences": lambda: cb.HBTL(LABELS),
        "cb.Labels": lambda: cb.fit(LABELS.frame),
        "cannot draw abilities": lambda: cb.Composite(tasks, "l1").simulate(),
    }.items():
        with pytest.raises(cb.InputError, match=message):
            attempt()


def test_workers_match_across_types_but_anonymous_ones_never():
    frame = pd.DataFrame({"worker": [7, 8], "left": "x", "right": "y", "label": "x"})
    text = frame.assign(worker=["7", None])
    worker_index = cb.Composite(
        {name: cb.HBTL(votes) for name, votes in {"a": frame, "b": text, "c": text}.items()}
    ).worker_index
    assert sorted(np.bincount(worker_index.worker_of)) == [1, 1, 1, 3]


def test_a_fit_that_is_cut_short_says_so():
    with pytest.warns(cb.ConvergenceWarning):
        assert not cb.fit(cb.HBTL(DUELS), cb.engines.MAP(max_steps=3)).diagnostics.converged


def test_restarts_give_one_result_at_any_worker_count():
    model = cb.StudentTSimilarity(simulated.similarities(ABILITY[0][:6], 12, 200).votes, dimensions=1)
    plain, one, two = (
        cb.fit(model, cb.engines.MAP(restarts=r, n_jobs=n)) for r, n in [(0, 1), (3, 1), (3, 2)]
    )
    assert one.diagnostics.loss <= plain.diagnostics.loss
    pd.testing.assert_frame_equal(one.embedding, two.embedding)


def test_restarts_run_unchanged_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    model, engine = cb.CrowdBT(SMALL), cb.engines.MAP(restarts=2, n_jobs=2)
    cluster = distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None)
    with cluster, distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        there = cb.fit(model, engine)
    pd.testing.assert_series_equal(there.scores, cb.fit(model, cb.engines.MAP(restarts=2)).scores)


def test_a_fit_is_as_if_alone_and_leaves_the_callers_state():
    def draws(seed=0):
        return cb.fit(cb.CrowdBT(SMALL), cb.engines.Laplace(draws=4), seed=seed).draws("score")

    alone = draws()
    assert not np.array_equal(alone, draws(seed=1))
    with ThreadPoolExecutor(2) as threads:
        for result in threads.map(draws, [0, 0]):
            np.testing.assert_array_equal(result, alone)

    with pyro.get_param_store().scope(), torch.no_grad():
        pyro.param("score", torch.tensor(3.0))
        before = torch.get_rng_state(), np.random.get_state()[1].copy()
        with pyro.poutine.trace() as own, pyro.plate("items", 3):
            np.testing.assert_array_equal(draws(), alone)
        assert list(own.trace.nodes) == ["items"]
        assert dict(pyro.get_param_store()) == {"score": 3.0}
        assert torch.equal(torch.get_rng_state(), before[0])
        assert np.array_equal(np.random.get_state()[1], before[1])
    assert torch.get_default_dtype() == torch.float32


def test_a_small_fit_imports_no_compiler():
    code = (
        "import sys, crowdbayes as cb; from crowdbayes.datasets import simulated as s;"
        "cb.fit(cb.HBTL(s.preferences(s.abilities(4)[0], 4, 30).votes), 'svi');"
        "print(sorted({'torch._dynamo', 'sympy', 'pgmpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_pairwise_accuracy_against_the_majority():
    frame = pd.DataFrame(
        {
            "worker": list("abcabab"),
            "left": list("xyxyzxz"),
            "right": list("yxyzyzx"),
            "label": list("xxyzzxz"),
        }
    )
    verdicts = majority(cb.Preferences(frame))
    assert verdicts.to_numpy().tolist() == [[0, 1, True], [1, 2, False]]
    assert preference_accuracy(np.array([2.0, 1.0, 1.0]), verdicts) == 0.75


def test_only_a_significant_gain_is_starred():
    base = np.linspace(0.5, 0.6, 10)
    methods = {"single": base, "euclidean": base + 0.01, "kl": base - 0.01, "l1": base}
    rows = (
        pd.DataFrame(methods)
        .rename_axis("trial")
        .reset_index()
        .melt("trial", var_name="method", value_name="accuracy")
    )
    cells = tabulate(rows.assign(table="t", set="A", model="HBTL", partner="HBTL"))["t"].iloc[0]
    assert [cell.endswith("*") for cell in cells] == [False, True, False, False]
    assert cells["euclidean"].startswith("0.5600")


def test_the_default_link_fits_32_real_tasks(data):
    files = sorted((data / "composite" / "ukpconvarg1").glob("*.csv"))
    joint = cb.fit({path.stem: cb.HBTL(pd.read_csv(path)) for path in files})
    assert joint.diagnostics.converged
    assert joint.abilities.shape == (3815, 32)
    assert (
        np.mean([preference_accuracy(fit.mode("score"), majority(fit.table)) for fit in joint.values()]) > 0.8
    )

"""Likelihoods for ArviZ, posterior predictive checks and new votes, on models that a user writes."""

import warnings
from typing import ClassVar

import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from pyro.distributions import Bernoulli, Categorical, Dirichlet, Normal
from scipy import stats

import crowdbayes as cb
from crowdbayes.core.results.checking import replay
from crowdbayes.core.results.checking.checks import _verdict
from crowdbayes.core.results.checking.statistics import Check
from crowdbayes.core.results.graphs import Triangles
from crowdbayes.datasets import simulated
from crowdbayes.inference.saving import stored

ABILITY = simulated.abilities(6, spread=0.3)[0]
LABELS = simulated.labels(ABILITY, 30, votes_per_task=4, easiness=2.5).votes
DUELS = simulated.preferences(ABILITY, 8, 600).votes
RANDOM = np.random.default_rng(0)
RATINGS = cb.Ratings(
    LABELS.frame.assign(label=10 * (RANDOM.normal(size=30)[LABELS.task] + RANDOM.normal(size=len(LABELS))))
)
FEW = cb.engines.Laplace(draws=4)


class Levels(cb.TaskModel):
    """Normal all through, so that its posterior and its predictions are known exactly."""

    takes, has_ability = cb.Ratings, False

    def program(self, ability):
        votes = self.votes
        with pyro.plate("tasks", votes.n_tasks):
            level = pyro.sample("level", Normal(0.0, 1.0))
        with pyro.plate("votes", len(votes)):
            pyro.sample("tenth", Normal(cb.gather(level, votes.task), 1.0), obs=votes.value / 10)


class Matrix(cb.TaskModel):
    """Dawid-Skene on a matrix of tasks x workers, which the model keeps for itself."""

    takes, has_ability = cb.Labels, False

    def __init__(self, votes):
        super().__init__(votes)
        self.matrix = torch.full((self.table.n_tasks, self.table.n_workers), -1)
        self.matrix[self.votes.task, self.votes.worker] = self.votes.label.long()

    def program(self, ability):
        n_tasks, n_workers = self.matrix.shape
        with pyro.plate("workers", n_workers):
            confusion = pyro.sample("confusion", Dirichlet(2 + 4 * torch.eye(3)).to_event(1))
        with pyro.plate("tasks", n_tasks, dim=-2):
            truth = pyro.sample("truth", Categorical(torch.ones(3)))
            with pyro.plate("turns", n_workers), pyro.poutine.mask(mask=self.matrix >= 0):
                chances = confusion[torch.arange(n_workers), truth]
                pyro.sample("label", Categorical(chances), obs=self.matrix.clamp(min=0))


class ByHand(cb.TaskModel):
    """The same model, with the class summed out in a factor."""

    takes, has_ability = cb.Labels, False

    def program(self, ability):
        votes = self.votes
        with pyro.plate("workers", votes.n_workers):
            confusion = pyro.sample("confusion", Dirichlet(2 + 4 * torch.eye(3)).to_event(1))
        by_vote = confusion[votes.worker, :, votes.label].log()
        joint = torch.zeros(votes.n_tasks, 3).index_add(0, votes.task, by_vote) - np.log(3)
        with pyro.plate("tasks", votes.n_tasks):
            pyro.factor("votes", joint.logsumexp(-1))


class Spammers(cb.TaskModel):
    takes, has_ability = cb.Preferences, False

    def program(self, ability):
        votes = self.votes
        with pyro.plate("items", votes.n_items):
            score = pyro.sample("score", Normal(0.0, 1.0))
        with pyro.plate("workers", votes.n_workers):
            honest = pyro.sample("honest", Bernoulli(0.7))
        with pyro.plate("votes", len(votes)):
            margin = honest[votes.worker] * (score[votes.left] - score[votes.right])
            pyro.sample("won", Bernoulli(logits=margin), obs=votes.left_won)


class Ticks(cb.Votes):
    schema: ClassVar = {"task": "tasks", "worker": "workers", "label": {"tags"}}


class TickModel(cb.TaskModel):
    takes, has_ability = Ticks, False

    def program(self, ability):
        votes = self.votes
        with pyro.plate("tasks", votes.n_tasks):
            logits = pyro.sample("present", Normal(0.0, 2.0).expand([votes.n_tags]).to_event(1))
        with pyro.plate("votes", len(votes)):
            pyro.sample("label", Bernoulli(logits=logits[votes.task]).to_event(1), obs=votes.label)


@pytest.fixture(scope="module")
def levels():
    return cb.fit(Levels(RATINGS), cb.engines.Laplace(draws=200))


@pytest.fixture(scope="module")
def arviz():
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return pytest.importorskip("arviz")


@pytest.mark.filterwarnings("ignore:Estimated shape")
def test_arviz_finds_the_exact_leave_one_out_density_and_compares_and_plots(levels, arviz):
    data = levels.to_arviz()
    loo = arviz.loo(data, pointwise=True)
    others = np.bincount(RATINGS.task, RATINGS.value)[RATINGS.task] - RATINGS.value
    exact = stats.norm.logpdf(RATINGS.value, others / 4, 10 * np.sqrt(1 + 1 / 4))
    assert loo.elpd_loo == pytest.approx(exact.sum(), abs=2)
    assert np.corrcoef(loo.loo_i, exact)[0, 1] > 0.98
    assert loo.loo_i.worker.values.tolist() == RATINGS.frame.worker.tolist()

    shrunk = cb.fit(Levels(RATINGS, priors={"level": Normal(0.0, 0.01)}), cb.engines.Laplace(draws=40))
    rough = shrunk.to_arviz(replicates=True)
    ranked = arviz.compare({"shrunk": rough, "right": data})
    assert rough.posterior_predictive.votes.std() == pytest.approx(10, rel=0.05)
    assert arviz.plot_ppc(rough, num_pp_samples=2).has_data()
    assert list(ranked.index) == ["right", "shrunk"]
    assert arviz.plot_compare(ranked).has_data() and arviz.plot_khat(loo).has_data()
    forest = arviz.plot_forest(data, coords={"task": ["t03", "t04"]})[0]
    assert "t03" in str(forest.get_yticklabels())


def test_a_composites_votes_lie_end_to_end_and_every_axis_has_ids():
    joint = cb.fit({"kind": cb.DawidSkene(LABELS), "best": cb.HBTL(DUELS)}, FEW)
    terms, own = joint.log_likelihood().votes, joint["best"].log_likelihood().votes
    np.testing.assert_array_equal(terms[..., terms.table == "best"], own)
    assert own.left.values.tolist() == DUELS.frame.left.tolist()
    assert joint["kind"].log_likelihood("task").task.values.tolist() == LABELS.tasks.tolist()
    draws = joint.to_xarray()
    assert (
        draws["kind.confusion"].sel({"kind.worker": "w2", "kind.class": "c1", "kind.other_class": "c0"}).any()
    )
    assert draws.task_carry.table.values.tolist() == ["kind", "best"]
    for by, words in {"task": "preferences have no tasks", "worker": "by 'vote' or by 'task'"}.items():
        with pytest.raises(cb.InputError, match=words):
            joint.log_likelihood(by)


def test_batches_and_gold_leave_a_tasks_term_what_it_is(monkeypatch):
    fit = cb.fit(cb.GLAD(cb.Labels(LABELS.frame, gold={"t00": "c1"})), FEW)
    whole = fit.log_likelihood("task").votes
    monkeypatch.setattr(replay, "BATCH_NUMBERS", 100)
    np.testing.assert_allclose(fit.log_likelihood("task").votes, whole)
    np.testing.assert_allclose(fit.log_likelihood().votes[..., :4].sum("vote"), whole[..., 0])


@pytest.mark.parametrize("model_type", [Matrix, ByHand])
def test_a_class_is_summed_out_of_terms_and_new_votes(model_type):
    fit = cb.fit(model_type(LABELS), calibration=None)
    fit.posterior.n_draws = 2
    confusion, rows = fit.draws("confusion"), LABELS.task == 0
    given = confusion[:, LABELS.worker[rows], :, LABELS.label[rows]]  # votes x draws x classes
    joint = given.prod(0) / 3
    np.testing.assert_allclose(fit.log_likelihood("task").votes[0, :, 0], np.log(joint.sum(1)))
    np.testing.assert_allclose(
        fit.log_likelihood().votes[0, :, 0], np.log(joint.sum(1) / (joint / given[0]).sum(1))
    )
    mode = fit.mode("confusion")
    belief, shares = mode[LABELS.worker[rows], :, LABELS.label[rows]].prod(0), np.bincount(LABELS.worker)
    chances = np.einsum("w,t,wtk->k", shares, belief, mode)
    np.testing.assert_allclose(fit.predictive.loc["t00"], chances / chances.sum())


def test_a_type_for_each_worker_is_summed_out_too():
    table = DUELS.take(slice(None, None, 10))
    fit = cb.fit(Spammers(table), FEW)
    score, own = fit.draws("score")[0], table.worker == table.worker[0]
    honest = 1 / (1 + np.exp((score[table.right] - score[table.left]) * (2 * table.left_won - 1)))[own]
    whole, rest = (0.7 * x.prod() + 0.3 * 0.5 ** len(x) for x in (honest, honest[1:]))
    assert fit.log_likelihood().votes[0, 0, 0] == pytest.approx(np.log(whole / rest))


def test_a_new_number_has_the_exact_mean_and_interval(levels):
    mean, reach = np.bincount(RATINGS.task, RATINGS.value) / 5, 1.645 * 10 * np.sqrt(1 + 1 / 5)
    exact = np.column_stack([mean, mean - reach, mean + reach])
    assert np.abs(levels.predictive[["mean", "low", "high"]] - exact).mean(axis=None) < 0.8


def test_a_users_kind_is_checked_and_predicted():
    """Two tags are ticked together or not at all, which the model cannot know."""
    both = RANDOM.random(len(LABELS)) < np.where(LABELS.task % 2, 0.7, 0.3)
    fit = cb.fit(TickModel(LABELS.frame.assign(label=[["cat", "fox"] if x else [] for x in both])))
    together = {"together": lambda votes: np.mean(votes.label[:, 0] == votes.label[:, 1])}
    checks = fit.check(together, draws=99)
    assert checks.alarm["together"] and not checks.alarm["answers"]
    assert list(fit.predictive) == ["cat", "fox"]
    assert np.corrcoef(fit.predictive.cat, np.bincount(LABELS.task, both))[0, 1] > 0.98


def test_new_votes_follow_a_tasks_own_ambiguity_and_lose_nothing_where_it_has_none():
    random, design = np.random.default_rng(0), simulated.labels(ABILITY, 100, votes_per_task=6).votes
    gains = []
    for chances in (random.dirichlet(np.full(3, 0.3), 100), 0.1 + 0.7 * np.eye(3)[np.arange(100) % 3]):
        label = (chances.cumsum(1)[design.task] < random.random((len(design), 1))).sum(1)
        ours, plain = (
            cb.fit(cb.MajorityVote(design.replace(label=label)), calibration=own).predictive
            for own in ("default", None)
        )
        gains.append((chances * np.log(ours / plain)).sum(axis=1).mean())
    assert gains[0] > 0.04 and abs(gains[1]) < 0.01


def test_planted_misfit_is_found_where_it_is_and_nowhere_else():
    frame = DUELS.frame
    leaning = frame.assign(label=frame.label.mask((frame.worker == "w2") & (frame.index % 3 > 0), frame.left))
    joint = cb.fit({"sound": cb.HBTL(DUELS), "leaning": cb.HBTL(leaning)})
    checks = joint.check(draws=99)
    assert not checks.loc["sound"].alarm.any()
    assert checks.loc["leaning", "workers' sides"][["alarm", "where"]].tolist() == [True, "w2"]
    assert checks.observed["sound", "side bias"] == DUELS.left_won.mean()
    assert checks.alarm.equals((checks.observed < checks.low) | (checks.observed > checks.high))

    ax = cb.report.plot_checks(checks)
    outside = [abs(line.get_xdata()[0]) > 1 for line in ax.lines]
    assert outside == checks.alarm.tolist()
    assert "leaning: workers' sides (w2)" in [label.get_text() for label in ax.get_yticklabels()]


def test_agreement_is_counted_as_by_hand_and_a_copier_is_found():
    votes = simulated.labels(simulated.abilities(8, spread=0.1)[0], 150).votes.frame
    frame = pd.concat([votes, votes[votes.worker == "w3"].assign(worker="w8")])
    checks = cb.fit(cb.MajorityVote(frame)).check(draws=99)
    pairs = frame.merge(frame, on="task").query("worker_x != worker_y")
    by_vote = (pairs.label_x == pairs.label_y).groupby([pairs.task, pairs.worker_x]).mean()
    assert checks.observed["agreement"] == pytest.approx(by_vote.mean())
    assert checks.observed["unanimous"] == pytest.approx((frame.groupby("task").label.nunique() == 1).mean())
    assert checks.loc["pairs of workers", ["alarm", "where"]].tolist() == [True, "w3 and w8"]


def test_an_embeddings_own_simulation_raises_no_alarm():
    design = simulated.similarities(ABILITY, 12, 400).votes
    fit = cb.fit(cb.GaussianSimilarity(cb.GaussianSimilarity(design).simulate().table))
    assert not fit.check(draws=99).alarm.any()


def test_triangles_are_those_that_a_search_finds():
    table = simulated.preferences(0 * ABILITY, 8, 50).votes
    lead = np.zeros((8, 8))
    np.add.at(lead, (table.left, table.right), table.left_won - 0.5)
    met = np.zeros((8, 8))
    met[table.left, table.right] = met[table.right, table.left] = 1
    sides = Triangles(table).sides(table.left_won - 0.5, -1)
    assert sides.shape[1] == np.trace(np.linalg.matrix_power(met, 3)) / 6
    assert np.sum(abs(sides.sum(0)) == 3) == np.trace(np.linalg.matrix_power(1 * (lead > lead.T), 3)) / 3 > 0


def test_looking_at_many_entries_raises_no_more_alarms():
    check, random = Check("shares", float, list("abcdefghijklmnopqrst")), np.random.default_rng(0)
    p = np.array([_verdict(check, random.binomial(20, 0.1, (100, 20)) / 20)[4] for _ in range(300)])
    assert np.mean(p <= 0.01) < 0.025 and 0.4 < np.mean(p <= 0.5) < 0.6


def test_a_loaded_fit_gives_the_same_or_says_why_not(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "MOST_NUMBERS", 10)
    for method in ("map", FEW):
        fit = cb.fit(cb.BradleyTerry(DUELS), method)
        fit.save(tmp_path / "fit.npz")
        again = cb.load(tmp_path / "fit.npz")
        if method == "map":
            pd.testing.assert_frame_equal(again.predictive, fit.predictive)
            pd.testing.assert_frame_equal(again.check(draws=99), fit.check(draws=99))
    with pytest.raises(cb.InputError, match="holds no draws"):
        again.log_likelihood()


def test_bad_input_is_named(levels):
    for arguments, words in [
        ({"draws": 20}, "at least 99 draws"),
        ({"statistics": [np.mean]}, "functions of a table"),
        ({"statistics": {"frame": lambda votes: votes.frame}}, "a number or a Series"),
        ({"seed": -1}, "seed"),
    ]:
        with pytest.raises(cb.InputError, match=words):
            levels.check(**arguments)
    with pytest.raises(cb.InputError, match="takes a fit"):
        cb.report.plot_checks(levels.answers)


def test_held_out_votes_get_their_exact_density():
    """In two folds, each of a task's two ratings is predicted from the other."""
    pair = cb.Ratings(RATINGS.frame.groupby("task").head(2))
    ranked = cb.compare_models({"levels": Levels(pair)}, folds=2, draws=100)
    other = np.bincount(pair.task, pair.value)[pair.task] - pair.value
    exact = stats.norm.logpdf(pair.value, other / 2, 10 * np.sqrt(1 + 1 / 2))
    assert ranked.log_likelihood.item() == pytest.approx(exact.sum(), abs=2)
    by_task = np.bincount(pair.task, exact)
    assert ranked.se.item() == pytest.approx(by_task.std(ddof=1) * np.sqrt(30), rel=0.15)


def test_one_model_written_two_ways_has_one_score_and_none_from_noise():
    """One keeps its own matrix of the votes, in which the held-out ones must be neither absent nor known."""
    noise = cb.Labels(LABELS.frame.assign(label=np.random.default_rng(0).integers(3, size=len(LABELS))))
    losses = cb.compare_models({"matrix": Matrix(noise), "factor": ByHand(noise)}, folds=2, draws=4).log_loss
    assert losses["matrix"] == pytest.approx(losses["factor"], abs=0.03) and losses.min() > np.log(3)


def test_masked_votes_are_refused_and_parameters_are_not_passed_off_as_left_out():
    class Fixed(cb.TaskModel):
        takes, has_ability = cb.Preferences, False

        def __init__(self, votes, ignored=-1):
            super().__init__(votes)
            self.ignored = ignored

        def program(self, ability):
            votes = self.votes
            lean = pyro.param("lean", torch.zeros(())) + pyro.sample("shift", Normal(0.0, 1.0))
            with pyro.plate("votes", len(votes)), pyro.poutine.mask(mask=votes.worker != self.ignored):
                pyro.sample("won", Bernoulli(logits=lean), obs=votes.left_won)

    with pytest.warns(UserWarning, match="lean.*flatter"):
        cb.fit(Fixed(DUELS), FEW).log_likelihood()
    with pytest.raises(cb.InputError, match=f"masks {np.sum(DUELS.worker == 0)} of the votes"):
        cb.compare_models({"masked": Fixed(DUELS, ignored=0)})


def test_an_attribute_that_is_set_afterwards_goes_into_every_fold():
    class Noisy(Levels):
        def __init__(self, votes, noise=10.0):
            super().__init__(votes)
            self.noise = noise

        def program(self, ability):
            mean = pyro.sample("mean", Normal(0.0, 1.0))
            with pyro.plate("votes", len(self.votes)):
                pyro.sample("value", Normal(mean, self.noise), obs=self.votes.value)

    changed = Noisy(RATINGS)
    changed.noise = 50.0
    models = {"narrow": Noisy(RATINGS), "wide": Noisy(RATINGS, 50.0), "changed": changed}
    losses = cb.compare_models(models, folds=2, draws=2).log_loss
    assert losses["changed"] == losses["wide"] > losses["narrow"]

import json

import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from pyro.distributions import Bernoulli, Normal

import crowdbayes as cb
from crowdbayes.datasets import simulated
from crowdbayes.inference.saving import stored

ABILITY = simulated.abilities(12, 3, spread=0.8)
LABELS = simulated.labels(ABILITY[0], 40).votes
DUELS = simulated.preferences(ABILITY[1], 8, 200).votes
PAIRS = simulated.similarities(ABILITY[2], 12, 300, n_clusters=2).votes
RATINGS = cb.Ratings(LABELS.frame.assign(label=LABELS.task % 5 + LABELS.label * 0.5))


class Duels(cb.TaskModel):
    takes = cb.Preferences

    def program(self, ability):
        with pyro.plate("items", self.votes.n_items):
            score = pyro.sample("score", Normal(0.0, 1.0))
        margin = ability[self.votes.worker] * (score[self.votes.left] - score[self.votes.right])
        pyro.sample("won", Bernoulli(logits=margin).to_event(1), obs=self.votes.left_won)


def reopened(fit, folder, **options):
    fit.save(folder / "fit.npz")
    return cb.load(folder / "fit.npz", **options)


def assert_same_tables(fit, again):
    assert fit.tables().keys() == again.tables().keys()
    for name, table in fit.tables().items():
        pd.testing.assert_frame_equal(table, again.tables()[name])
    pd.testing.assert_frame_equal(fit.table.frame, again.table.frame)


def test_a_composite_of_every_kind_loads_whole(tmp_path):
    joint = cb.fit(
        {"labels": LABELS, "duels": DUELS, "pairs": PAIRS, "ratings": RATINGS}, cb.engines.Laplace(20, 20)
    )
    again = reopened(joint, tmp_path)
    assert repr(again) == repr(joint)
    pd.testing.assert_frame_equal(again.abilities, joint.abilities)
    for name in joint:
        assert type(again[name]) is type(joint[name])
        assert_same_tables(joint[name], again[name])


def test_a_sampled_fit_keeps_its_draws_and_ids(tmp_path):
    frame = LABELS.frame.assign(
        task=LABELS.task, worker=LABELS.frame.worker.replace({"w00": "007", "w01": "NA"})
    )
    fit = cb.fit(cb.DawidSkene(frame), cb.engines.Laplace(draws=20))
    again = reopened(fit, tmp_path)
    assert_same_tables(fit, again)
    assert again.to_xarray().equals(fit.to_xarray())


def test_a_large_site_is_kept_as_its_moments(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "MOST_NUMBERS", 1000)
    fit = cb.fit(cb.HBTL(DUELS))
    again = reopened(fit, tmp_path)
    pd.testing.assert_series_equal(again.scores, fit.scores)
    np.testing.assert_allclose(again.draws("score").std(0), fit.draws("score").std(0), rtol=0.2)


def test_a_users_own_model_opens_with_its_class(tmp_path):
    fit = cb.fit(Duels(DUELS))
    assert_same_tables(fit, reopened(fit, tmp_path, models=[Duels]))
    with pytest.raises(cb.InputError, match=r"models=\[Duels\]"):
        cb.load(tmp_path / "fit.npz")


def test_foreign_damaged_pickled_and_future_files_are_refused(tmp_path):
    cb.fit(cb.MajorityVote(LABELS)).save(tmp_path / "good.npz")
    (tmp_path / "cut.npz").write_bytes((tmp_path / "good.npz").read_bytes()[:500])
    (tmp_path / "text.npz").write_text("task,worker,label\n")
    np.savez(tmp_path / "pickled.npz", header=np.array([{}], dtype=object))
    for name in ("cut", "text", "pickled"):
        with pytest.raises(cb.InputError, match="not a saved crowdbayes fit"):
            cb.load(tmp_path / f"{name}.npz")
    header = json.dumps({"format": "crowdbayes fit", "version": 4}).encode()
    np.savez(tmp_path / "future.npz", header=np.frombuffer(header, np.uint8))
    with pytest.raises(cb.InputError, match="upgrade"):
        cb.load(tmp_path / "future.npz")


@pytest.mark.parametrize("model", ["LabelModel", "GLAD", "DawidSkene", "MACE", "OneCoin"])
def test_a_new_batch_is_scored_with_the_learned_abilities(model, tmp_path):
    ability = pd.Series([2.0, 2.0, 2.0, 0.0, 0.0], ["a", "b", "c", "x", "y"])
    fit = reopened(cb.fit(getattr(cb, model)(simulated.labels(ability, 150).votes)), tmp_path)
    batch = pd.DataFrame({"task": "new", "worker": ["a", "x", "y"], "label": ["c0", "c2", "c2"]})
    newcomer = pd.DataFrame({"task": ["other"], "worker": ["z"], "label": ["c2"]})
    scored = fit.score(pd.concat([batch, newcomer]))
    assert scored.labels.to_dict() == {"new": "c0", "other": "c2"}
    assert list(scored.probabilities) == ["c0", "c1", "c2"]
    with pytest.raises(cb.InputError, match="classes that the fit lacks"):
        fit.score(batch.assign(label="c9"))


def test_new_pairs_are_scored_with_the_learned_abilities():
    ability = pd.Series([2.0, 2.0, 2.0, 0.0, 0.0], ["a", "b", "c", "x", "y"])
    fit = cb.fit(simulated.preferences(ability, 10, 1000).votes)
    batch = pd.DataFrame({"worker": ["a", "x", "y"], "left": "p", "right": "q", "label": ["p", "q", "q"]})
    assert fit.score(batch).scores.idxmax() == "p"
    assert cb.fit(cb.Preferences(batch)).scores.idxmax() == "q"


@pytest.mark.parametrize("table", [PAIRS, RATINGS], ids=["similarities", "ratings"])
def test_a_scored_batch_keeps_the_order_of_the_workers(table):
    fit = cb.fit(table)
    scored = fit.score(table.frame.iloc[::4])
    assert scored.workers.ability.corr(fit.workers.ability) > 0.9


class Handicaps(Duels):
    def __init__(self, votes, handicap, link=None, *, priors=None):
        super().__init__(votes, priors=priors)
        self.handicap = torch.as_tensor(handicap)

    def program(self, ability):
        with pyro.plate("items", self.votes.n_items):
            score = pyro.sample("score", Normal(0.0, 1.0)) - self.handicap
        margin = ability[self.votes.worker] * (score[self.votes.left] - score[self.votes.right])
        pyro.sample("won", Bernoulli(logits=margin).to_event(1), obs=self.votes.left_won)


def test_an_array_argument_is_saved_and_follows_its_items_into_a_new_batch(tmp_path):
    handicap = np.linspace(-2, 2, DUELS.n_items)
    again = reopened(cb.fit(Handicaps(DUELS, handicap)), tmp_path, models=[Handicaps])
    np.testing.assert_array_equal(again.model.handicap, handicap)
    batch = DUELS.frame[(DUELS.left > 2) & (DUELS.right > 2)]
    np.testing.assert_array_equal(again.score(batch).model.handicap, handicap[3:])
    strangers = pd.DataFrame({"worker": ["w00"], "left": "p", "right": "q", "label": "p"})
    with pytest.raises(cb.InputError, match="handicap="):
        again.score(strangers)
    assert again.score(strangers, handicap=[0.0, 1.0]).model.handicap.tolist() == [0, 1]


def test_item_priors_are_saved_and_follow_their_items_into_a_new_batch(tmp_path):
    known = torch.linspace(-3, 3, DUELS.n_items)
    again = reopened(cb.fit(cb.HBTL(DUELS, priors={"score": Normal(known, 0.01)})), tmp_path)
    scored = again.score(DUELS.frame[(DUELS.left > 2) & (DUELS.right > 2)])
    np.testing.assert_allclose(scored.mode("score"), known[3:], atol=0.02)


def test_an_argument_that_is_code_is_named_and_not_dropped_in_silence(tmp_path):
    fit = cb.fit(Handicaps(DUELS, np.zeros(DUELS.n_items), link=abs))
    with pytest.warns(UserWarning, match="link was left out"):
        again = reopened(fit, tmp_path, models=[Handicaps])
    assert_same_tables(fit, again)
    with pytest.raises(cb.InputError, match="link"):
        again.score(DUELS)
    assert cb.load(tmp_path / "fit.npz", [Handicaps], arguments={"link": abs}).score(DUELS).scores.size == 8


def test_a_file_holds_its_answers_whatever_the_code_would_now_make_of_them(tmp_path, monkeypatch):
    fit = cb.fit(cb.Labels(LABELS.frame, gold=pd.Series("c0", LABELS.tasks[:5])))
    fit.save(tmp_path / "fit.npz")
    monkeypatch.setattr(type(fit), "logits", lambda self: np.zeros((40, 3)))
    again = cb.load(tmp_path / "fit.npz")
    assert_same_tables(fit, again)
    assert again.calibration["gold_temperature"] == fit.calibration["gold_temperature"]
    assert repr(again.calibration) == repr(fit.calibration)


def test_a_fit_of_5000_votes_takes_under_two_megabytes(tmp_path):
    cb.fit(simulated.labels(simulated.abilities(50)[0], 1000, votes_per_task=5).votes).save(tmp_path / "f")
    assert (tmp_path / "f").stat().st_size < 2e6

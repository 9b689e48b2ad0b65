"""Kinds that a user defines, with answers of several columns, sets and lists."""

import json
from typing import ClassVar

import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from pyro.distributions import Bernoulli, LogNormal, Normal

import crowdbayes as cb
from crowdbayes.core import kind
from crowdbayes.core.workers import high_or_low
from crowdbayes.datasets import simulated

SLOPPY, TAGS = "w0", np.array(["cat", "dog", "fox", "owl"])


class Points(cb.Votes):
    schema: ClassVar = {"task": "tasks", "worker": "workers", "x": float, "y": float}
    outcome = ("x", "y")


class PointModel(cb.TaskModel):
    takes, outputs = Points, ("true_x", "true_y")

    def program(self, ability):
        votes = self.votes
        noise = cb.gather(pyro.sample("noise", LogNormal(0.0, 1.0)) * (-ability).exp(), votes.worker)
        with pyro.plate("tasks", votes.n_tasks):
            x, y = (pyro.sample(name, Normal(0.0, 3.0)) for name in self.outputs)
        with pyro.plate("votes", len(votes)):
            pyro.sample("y", Normal(cb.gather(y, votes.task), noise), obs=votes.y)
            pyro.sample("x", Normal(cb.gather(x, votes.task), noise), obs=votes.x)


class Ticks(cb.Votes):
    schema: ClassVar = {"task": "tasks", "worker": "workers", "label": {"tags"}}


class TickModel(cb.TaskModel):
    takes = Ticks

    def program(self, ability):
        votes = self.votes
        with pyro.plate("tags", votes.n_tags), pyro.plate("tasks", votes.n_tasks):
            present = pyro.sample("present", Normal(0.0, 3.0))
        with pyro.plate("votes", len(votes)):
            logits = ability[votes.worker, None] * present[votes.task]
            pyro.sample("label", Bernoulli(logits=logits).to_event(1), obs=votes.label)


class Orders(cb.Votes):
    schema: ClassVar = {"worker": "workers", "order": ["items"], "seconds": [float]}
    outcome = ("order", "seconds")


@pytest.fixture(autouse=True)
def kinds(monkeypatch):
    monkeypatch.setattr(kind, "_users_kinds", [])
    cb.Kind(name="points", table=Points, models={"default": PointModel})
    cb.Kind(name="ticks", table=Ticks, models={"default": TickModel}, answers="tags")


def design(n_tasks=60):
    return pd.DataFrame(
        [(task, f"w{k}") for task in range(n_tasks) for k in range(6)], columns=["task", "worker"]
    )


def points(seed=0, sloppy=SLOPPY):
    random, frame = np.random.default_rng(seed), design()
    truth = random.normal([0, 2], 2, (60, 2))
    seen = truth[frame.task] + random.normal(0, 0.5, (len(frame), 2))
    seen[frame.worker == sloppy] = random.normal([0, 2], 2, seen[frame.worker == sloppy].shape)
    return frame.assign(x=seen[:, 0], y=seen[:, 1]), truth


def ticks(seed=0, sloppy=SLOPPY):
    random, frame = np.random.default_rng(seed), design()
    truth = random.random((60, 4)) < 0.4
    seen = truth[frame.task] ^ (
        random.random((len(frame), 4)) < np.where(frame.worker == sloppy, 0.5, 0.07)[:, None]
    )
    return frame.assign(label=[TAGS[row].tolist() for row in seen]), truth


def test_an_answer_of_two_columns_is_read_fitted_flagged_saved_and_reported(tmp_path):
    frame, truth = points()
    frame.rename(columns={"worker": "Annotator", "x": "across", "y": "Y"}).to_csv(
        tmp_path / "p.csv", sep=";", index=False
    )
    fit = cb.fit(cb.read(tmp_path / "p.csv", Points, {"x": "across"}))
    plain = frame.groupby("task")[["x", "y"]].mean()
    assert np.abs(fit.answers[["true_x", "true_y"]] - truth).mean(axis=None) < np.abs(plain - truth).mean(
        axis=None
    )
    assert (
        0.8 < ((fit.answers.true_x_low < truth[:, 0]) & (truth[:, 0] < fit.answers.true_x_high)).mean() <= 1
    )
    assert fit.workers.flag[fit.workers.flag != ""].to_dict() == {SLOPPY: "guessing"}

    fit.save(tmp_path / "fit.npz")
    again = cb.load(tmp_path / "fit.npz")
    pd.testing.assert_frame_equal(again.answers, fit.answers)
    pd.testing.assert_frame_equal(again.table.frame.astype({"task": int}), frame, check_dtype=False)
    assert len(again.score(frame[:60]).answers) == 10
    assert all(text in cb.report.render(again) for text in ("true_y", "Agreed with the others"))


def test_a_set_of_tags_joins_a_composite():
    frame, truth = ticks()
    labels = simulated.labels(simulated.abilities(6)[0], 30).votes
    joint = cb.fit({"tags": Ticks(frame), "labels": labels})
    found = joint.answers["tags"].present.unstack("tag")
    assert list(found.columns) == list(TAGS)
    assert ((found > 0) == truth).mean(axis=None) > 0.97
    assert joint.workers.flag[SLOPPY].startswith("tags: guessing")
    assert list(joint["tags"].tables()) == ["tags", "workers"]
    assert "owl" in cb.report.render(joint)


@pytest.mark.parametrize(("table", "crowd"), [(Points, points), (Ticks, ticks)])
def test_honest_workers_are_not_flagged(table, crowd):
    for seed in range(3):
        assert (cb.fit(table(crowd(seed, sloppy=None)[0])).workers.flag == "").all()


@pytest.mark.parametrize(
    "write",
    [
        list,
        str,
        json.dumps,
        lambda tags: str(tuple(tags)),
        "\n".join,
        "; ".join,
        "|".join,
        lambda tags: ",".join(tags).upper(),
    ],
)
def test_a_list_may_be_written_in_any_usual_way(write):
    frame = ticks()[0]
    table = Ticks(frame.assign(label=frame.label.map(write)).sample(frac=1, random_state=0))
    assert [[tag.lower() for tag in tags] for tags in table.frame.label] == frame.label.tolist()


def test_parquet_holds_lists_as_they_are(tmp_path):
    frame = ticks()[0]
    frame.to_parquet(tmp_path / "votes.parquet")
    assert cb.read(tmp_path / "votes.parquet", Ticks).frame.label.tolist() == frame.label.tolist()


def test_a_list_keeps_its_order_and_bad_rows_are_counted():
    frame = pd.DataFrame(
        {
            "worker": ["a", "a", "b", "c", None],
            "order": ["z;x", "z;x", "x;y;z", "", "y"],
            "seconds": ["1;2", "1;2", "3", "4", "5"],
        }
    )
    table = Orders(frame)
    assert table.order.tolist() == [[1, -1, -1], [2, 0, -1], [0, 1, 2]]
    assert table.frame.seconds.tolist() == [[5], [1, 2], [3]]
    assert [note.split()[:3] for note in table.notes] == [
        ["Dropped", "1", "row"],
        ["Dropped", "1", "vote"],
        ["Counted", "1", "vote"],
    ]


def test_a_new_batch_keeps_the_fits_tags():
    frame = ticks()[0]
    fit, late = cb.fit(Ticks(frame)), frame[:6].assign(label=[["owl"]] * 6)
    assert fit.score(late).answers.present.gt(0).tolist() == [False, False, False, True]
    with pytest.raises(cb.InputError, match="tags that the fit lacks"):
        fit.score(late.assign(label="bat"))


def test_several_columns_simulate_under_their_own_names():
    drawn = PointModel(points()[0]).simulate(given={"true_x": -5.0, "true_y": 5.0, "noise": 0.1})
    assert drawn.table.frame[["x", "y"]].mean().tolist() == pytest.approx([-5, 5], abs=0.1)


def test_a_table_with_no_kind_still_fits_and_opens(tmp_path):
    kind._users_kinds.clear()
    with pytest.raises(cb.InputError, match="no default model"):
        cb.fit(Points(points()[0]))
    cb.fit(PointModel(points()[0])).save(tmp_path / "fit.npz")
    kind._users_kinds.clear()
    with pytest.raises(cb.InputError, match=r"models=\[PointModel\]"):
        cb.load(tmp_path / "fit.npz")
    assert len(cb.load(tmp_path / "fit.npz", [PointModel]).answers) == 60


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"task": "tasks", "x": float}, '"worker": "workers"'),
        ({"worker": "workers", "x": int}, "a column holds"),
        ({"worker": "workers", "frame": float}, "'frame' cannot name"),
        ({"worker": "workers", "tags": {"tags"}}, "'tags' cannot name"),
    ],
)
def test_a_bad_schema_is_refused_where_it_is_written(schema, cause):
    with pytest.raises(cb.InputError, match=cause):
        type("Bad", (cb.Votes,), {"schema": schema})


def test_an_output_must_be_a_site():
    with pytest.raises(cb.InputError, match="'depth' in its outputs"):
        cb.fit(type("Deep", (TickModel,), {"outputs": ("depth",)})(ticks()[0]))


@pytest.mark.parametrize("unused", ["score_spread", "side", "bend", "dependence"])
def test_a_site_that_is_no_output_changes_no_result(unused):
    class Padded(cb.TaskModel):
        takes, name = cb.Preferences, "other"

        def program(self, ability):
            votes = self.votes
            pyro.deterministic(self.name, torch.tensor(0.01))
            with pyro.plate("items", votes.n_items):
                score = pyro.sample("score", Normal(0.0, 1.0))
            margin = ability[votes.worker] * (score[votes.left] - score[votes.right])
            with pyro.plate("votes", len(votes)):
                pyro.sample("won", Bernoulli(logits=margin), obs=votes.left_won)

    duels = simulated.preferences(simulated.abilities(5)[0], 6, 60).votes
    plain, padded = (cb.fit(model(duels)) for model in (Padded, type("Named", (Padded,), {"name": unused})))
    for name, table in plain.tables().items():
        pd.testing.assert_frame_equal(padded.tables()[name], table)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["a;b", "a, b"], "not split at ';'"),
        (["a", "a;;b"], "has a gap"),
        (["a", {"a": True, "b": False}], "no plain list"),
        (["a", '{"choices": ["a"]}'], "no plain list"),
        (["a", "['a' 'b']"], "no plain list"),
        (["a", "[1 2]"], "no plain list"),
    ],
)
def test_a_doubtful_list_is_refused(cells, cause):
    with pytest.raises(cb.InputError, match=f"row 1: .*{cause}"):
        Orders(pd.DataFrame({"worker": ["u", "v"], "order": cells, "seconds": 1}))


class Triplets(cb.Votes):
    schema: ClassVar = {
        "anchor": "items",
        "left": "items",
        "right": "items",
        "worker": "workers",
        "label": "items",
    }


class Ranked(cb.Votes):
    schema: ClassVar = {"task": "tasks", "worker": "workers", "label": ["items"]}


@pytest.mark.parametrize("table", [Triplets, Ranked])
def test_a_guesser_is_flagged_where_answers_are_made_of_the_questions_ids(table):
    random, frame = np.random.default_rng(0), design(200)
    shown = random.permuted(np.tile(np.arange(30), (200, 1)), axis=1)[frame.task, :4]
    noise = np.where(frame.worker == SLOPPY, 1e3, 4)[:, None] * random.normal(size=shown.shape)
    if table is Ranked:
        frame["label"] = np.take_along_axis(shown, (shown + noise).argsort(1), 1).tolist()
    else:
        sides = np.where((shown + noise)[:, 1] > (shown + noise)[:, 2], "Left", "right")
        frame = frame.assign(anchor=shown[:, 0], left=shown[:, 1], right=shown[:, 2], label=sides)
    votes = table(frame)
    assert votes.n_items == 30
    assert high_or_low.verdicts(votes, np.ones(len(votes))).flag.tolist() == ["guessing", *[""] * 5]


def test_a_file_with_a_kinds_own_columns_is_of_that_kind():
    assert isinstance(cb.read(points()[0]), Points)
    assert isinstance(cb.read(design().assign(label="cat")), cb.Labels)


def test_a_class_that_is_defined_again_is_the_same_table():
    again = type("Ticks", (cb.Votes,), {"schema": Ticks.schema})
    assert len(cb.fit(again(ticks()[0][:60])).outputs) == 1


def test_a_model_that_observes_something_else_refuses_to_simulate():
    class Squares(cb.TaskModel):
        takes = cb.Ratings

        def program(self, ability):
            pyro.sample(
                "square", Normal(0.0, 1.0).expand([len(self.votes)]).to_event(1), obs=self.votes.value**2
            )

    with pytest.raises(cb.InputError, match="with_outcome"):
        Squares(design().assign(label=3.0)).simulate()

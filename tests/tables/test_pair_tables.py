import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from crowdbayes.errors import InputError
from crowdbayes.models.preferences.votes import Preferences
from crowdbayes.models.similarities.votes import Similarities


def duels(labels, left="x", right="y", **more):
    return pd.DataFrame({"worker": range(len(labels)), "left": left, "right": right, "label": labels, **more})


@pytest.mark.parametrize(
    "labels",
    [
        ["x", "y", None],
        ["X", " y", ""],
        ["x", "y", "NA"],
        ["left", "Right", "tie"],
        ["model_a", "model_b", "tie (bothbad)"],
        ["A", "B", "draw"],
        ["Poem 1", "Poem 2", "equal"],
        ["x", "right", "tie"],
    ],
)
def test_a_winner_is_understood_and_is_never_a_new_item(labels):
    votes = Preferences(duels(labels))
    assert (votes.left_won.tolist(), votes.items.tolist()) == ([1, 0, 0.5], ["x", "y"])


def test_an_items_own_name_outranks_a_word_for_a_side():
    assert Preferences(duels(["A", "tie"], left=["B", "B"], right=["A", "tie"])).left_won.tolist() == [0, 0]
    with pytest.raises(InputError, match="row 1"):
        Preferences(duels(["C", "A"], left=["A", "B"], right="C"))


def test_integer_ids_survive_the_floats_that_ties_bring():
    votes = Preferences(duels([2, None, 1], left=1, right=2))
    assert votes.frame.label.tolist() == [2, None, 1]
    assert Preferences(votes.frame).left_won.tolist() == [0, 0.5, 1]


@pytest.mark.parametrize(("left", "right"), [("x", "y"), ([0, 5], [1, 6])])
def test_a_coding_that_could_mean_either_side_is_refused(left, right):
    with pytest.raises(InputError, match="could mean either side"):
        Preferences(duels([0, 1], left, right))
    votes = Preferences(duels([0, 1], left, right).rename(columns={"label": "left_won"}))
    assert votes.left_won.tolist() == [0, 1]


def test_self_comparisons_are_dropped_and_a_stranger_names_its_row():
    votes = Preferences(duels(["x", "z"], left=["x", "z"], right=["y", "z"]))
    assert votes.items.tolist() == ["x", "y"]
    assert votes.notes == ["Dropped 1 row with an item compared with itself."]
    with pytest.raises(InputError, match="row 1: 'z' in column 'label' is neither"):
        Preferences(duels(["x", "z"]))


def test_a_repeated_pair_counts_once_a_prompt_in_each_order():
    again = duels(["x", "x", "y", "y"], left=list("xyxx"), right=list("yxyy")).assign(worker="judge")
    assert len(Preferences(again)) == 4
    assert "Kept 2 votes" in Preferences(again).notes[0]
    by_prompt = Preferences(again.assign(prompt=[1, 1, 1, 2], label=list("xxxy")))
    assert by_prompt.frame.drop(columns="worker").to_numpy().tolist() == [
        ["x", "y", "x", 1],
        ["x", "y", "y", 2],
        ["y", "x", "x", 1],
    ]
    assert Preferences(by_prompt.frame).frame.equals(by_prompt.frame)
    assert len(Preferences(again.assign(question_id=1, turn=[1, 2, 3, 3]))) == 3


def test_votes_with_no_judge_are_pooled_and_all_count():
    battles = pd.DataFrame(
        {"id": 1, "model_a": "x", "model_b": "y", "winner_model_a": [1, 0, 0], "winner_model_b": [0, 1, 0]}
    )
    votes = Preferences(battles)
    assert (votes.n_workers, votes.left_won.tolist()) == (1, [0, 0.5, 1])


def test_winners_and_losers_plant_no_side_bias():
    votes = Preferences(pd.DataFrame({"worker": range(1000), "winner": "x", "loser": "y"}))
    assert (votes.frame.label == "x").all()
    assert 0.45 < votes.left_won.mean() < 0.55


def test_a_large_table_is_the_same_in_any_order_on_any_threads():
    random, names = np.random.default_rng(0), np.array([f"m{i}" for i in range(30)])
    left = random.integers(30, size=110_000)
    sides = names[[left, (left + random.integers(1, 30, len(left))) % 30]]
    source = duels(np.where(random.random(len(left)) < 0.3, *sides), *sides).assign(worker=left % 7)
    threads = pa.cpu_count()
    pa.set_cpu_count(2)
    try:
        votes = Preferences(source.sample(frac=1, random_state=0))
    finally:
        pa.set_cpu_count(threads)
    pd.testing.assert_frame_equal(votes.frame, Preferences(source.astype(object)).frame)
    assert votes.frame.value_counts().to_dict() == source.value_counts().to_dict()


def test_a_similarity_has_no_order_and_counts_once():
    source = duels(["1", "Same", "no", ""], left=list("xyxx"), right=list("yxyz")).assign(worker="w")
    assert Similarities(source).frame.to_numpy().tolist() == [["w", "x", "y", 1]]
    with pytest.raises(InputError, match="row 0: 3 in column 'label'"):
        Similarities(duels([3]))

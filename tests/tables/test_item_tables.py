from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdbayes.errors import InputError
from crowdbayes.models.labels.votes import Labels
from crowdbayes.models.ratings.votes import Ratings
from crowdbayes.models.responses.votes import Responses
from crowdbayes.tables.rows import sort_rows


def frame(*rows, columns=("task", "worker", "label")):
    return pd.DataFrame(list(rows), columns=columns)


def rows(table):
    return list(table.frame.itertuples(index=False, name=None))


def test_ids_and_classes_that_look_special_are_kept():
    votes = Labels(frame(("007", "NA", "None"), ("7", "NA", "task"), ("NA", "nan", "worker")))
    assert rows(votes) == [("007", "NA", "None"), ("7", "NA", "task"), ("NA", "nan", "worker")]
    assert votes.notes == []


@pytest.mark.parametrize(
    ("labels", "name"), [([1, "1", 1], 1), (["Cat", "cat ", "Cat"], "Cat"), (["2", "2.0", "2"], "2")]
)
def test_spellings_of_one_class_merge_under_the_commonest(labels, name):
    votes = Labels(pd.DataFrame({"task": 1, "worker": [1, 2, 3], "label": labels}))
    assert votes.classes.tolist() == [name]
    assert "Merged spellings" in votes.notes[0]


@pytest.mark.parametrize(
    "convert",
    [
        lambda plain: plain.astype("category"),
        lambda plain: plain.astype(object),
        lambda plain: plain.convert_dtypes(),
        lambda plain: plain.convert_dtypes(dtype_backend="pyarrow"),
        lambda plain: plain.astype({"task": float}),
        lambda plain: plain.set_index(["task", "worker"]),
        lambda plain: pytest.importorskip("polars").from_pandas(plain),
        lambda plain: pytest.importorskip("polars").from_pandas(plain.astype({"worker": "category"})),
    ],
)
def test_column_types_change_nothing(convert):
    plain = frame((10, "b", True), (9, "a", False), (10, "a", True))
    pd.testing.assert_frame_equal(Labels(convert(plain)).frame, Labels(plain).frame)
    assert rows(Labels(convert(plain))) == [(9, "a", False), (10, "a", True), (10, "b", True)]


def test_numbers_as_text_get_the_codes_of_the_numbers():
    plain = frame((10, 2, 11), (9, 10, 2), (-1, 2, 2))
    for name in Labels.per_vote:
        assert (getattr(Labels(plain), name) == getattr(Labels(plain.astype(str)), name)).all()


cell = st.sampled_from(["a", "b", "c", 1, "1", None])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(cell, cell, cell), max_size=25), st.randoms())
def test_one_commonest_vote_counts_in_any_row_order(votes, random):
    votes = [("a", "a", "a"), *votes]
    table = Labels(frame(*votes))
    assert rows(Labels(frame(*random.sample(votes, len(votes))))) == rows(table)
    whole = [[str(part) for part in vote] for vote in votes if None not in vote]
    named = [[str(part) for part in row] for row in rows(table) if not str(row[1]).startswith("anonymous")]
    assert sorted((task, worker) for task, worker, _ in named) == sorted({(t, w) for t, w, _ in whole})
    for task, worker, label in named:
        given = Counter(vote[2] for vote in whole if vote[:2] == [task, worker])
        assert given[label] == max(given.values())
    assert len(table) - len(named) == sum(w is None and None not in (t, c) for t, w, c in votes)


def test_five_repeats_do_not_outvote_three_workers():
    votes = Labels(frame(*[(1, "keen", "cat")] * 5, *[(1, name, "dog") for name in "abc"]))
    assert Counter(votes.frame.label) == {"dog": 3, "cat": 1}
    assert "4 repeated votes" in votes.notes[0]


def test_a_worker_split_between_classes_favours_neither():
    votes = Labels(frame(*[(task, "w", label) for task in range(1000) for label in "ab"]))
    assert 0.45 < votes.label.mean() < 0.55


def test_empty_labels_are_counted_and_missing_workers_are_each_anonymous():
    votes = Labels(
        frame((1, "a", " "), (1, "b", None), (2, None, "x"), (2, "", "x"), (2, "anonymous-1", "y"))
    )
    assert (len(votes), votes.n_workers, votes.tasks.tolist()) == (3, 3, [2])
    assert votes.workers.is_unique
    assert "2 rows with an empty label" in votes.notes[0]
    assert "2 votes with no worker id" in votes.notes[1]


@pytest.mark.parametrize(
    "gold",
    [
        {"2": "DOG", "9": "cat"},
        pd.Series({2.0: "dog", 1.0: None}),
        pd.DataFrame({"Item": ["2"], "note": ["x"], "truth": ["dog"]}),
        pd.DataFrame({"photo number": [2], "species": ["dog"]}),
        pd.DataFrame({"label": ["dog"]}, index=[2]),
    ],
)
def test_gold_matches_across_types_and_spellings(gold):
    assert Labels(frame((1, "a", "cat"), (2, "a", "dog")), gold=gold).gold.tolist() == [-1, 1]


def test_gold_may_name_a_class_that_nobody_chose_and_outranks_a_gold_column():
    votes = frame((1, "a", "cat"), (2, "a", "dog"), (3, "a", "dog")).assign(gold=["cat", "dog", None])
    votes = Labels(votes, gold={1: "ant"})
    assert votes.classes[votes.gold[:2]].tolist() == ["ant", "dog"]
    assert votes.frame.label.tolist() == ["cat", "dog", "dog"]


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ({"x": "cat"}, "gold matches no task"),
        ({1: 0, 2: 1}, "none of the voted"),
        (pd.Series(["cat", "dog"], [1, "1"]), "two different answers"),
    ],
)
def test_gold_that_cannot_be_right_is_refused(gold, message):
    with pytest.raises(InputError, match=message):
        Labels(frame((1, "a", "cat"), (2, "a", "dog")), gold=gold)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (frame(), "no rows"),
        (frame((1, 1, None)), "no usable votes"),
        (frame((1, 1), columns=["task", "label"]), "no worker column among 'task', 'label'"),
        (frame((1, 1, 1, 1), columns=["task", "worker", "label", "label"]), "several columns"),
        (frame((1, 1, ["a"])), "holds lists"),
        ("votes.csv", "expected a DataFrame"),
    ],
)
def test_unusable_frames_get_a_clear_error(source, message):
    with pytest.raises(InputError, match=message):
        Labels(source)


def test_take_replace_and_parts_keep_ids_and_leave_the_original():
    source = frame((1, "a", "cat"), (2, "b", "dog"))
    votes = Labels(source, gold={2: "dog"})
    assert (rows(votes.take([1])), votes.take([1]).task.tolist()) == ([(2, "b", "dog")], [1])
    assert rows(votes.replace(label=[1.0, 1.0])) == [(1, "a", "dog"), (2, "b", "dog")]
    assert rows(Labels.from_parts(**votes.parts())) == rows(votes) == [(1, "a", "cat"), (2, "b", "dog")]


def test_a_table_prints_its_size_and_escapes_html():
    votes = Labels(frame(("<b>", "a", "<i>"), ("<b>", "b", "<I>")))
    assert repr(votes).startswith("Labels(2 votes, 1 task, 2 workers, 1 class)")
    assert "<i>" not in votes._repr_html_().lower()


def test_ratings_average_a_workers_repeats_and_take_gold():
    votes = Ratings(frame((1, "a", "1"), (1, "a", "2,5"), (2, "a", "NA"), (3, "a", -4)), gold={"3": "-3.5"})
    assert rows(votes) == [(1, "a", 1.75), (3, "a", -4)]
    np.testing.assert_equal(votes.gold, [np.nan, -3.5])


@pytest.mark.parametrize("written", [["1,234.5", "2"], ["1.234,5", "2"], ["1 234,5", "2,000"]])
def test_ratings_read_grouped_digits(written):
    assert Ratings(pd.DataFrame({"task": [1, 2], "worker": 1, "label": written})).value.tolist() == [
        1234.5,
        2,
    ]


@pytest.mark.parametrize("written", ["good", "inf", "1,234"])
def test_a_rating_that_is_no_number_or_either_of_two_names_its_row(written):
    with pytest.raises(InputError, match=f"row 1: '{written}'"):
        Ratings(frame((1, "a", "1"), (2, "a", written)))


def test_responses_turn_only_yes_no_questions_into_booleans():
    answers = [(1, "a", "fur", "Yes"), (2, "a", "fur", "0"), (1, "a", "legs", "0"), (2, "a", "legs", "4")]
    votes = Responses(frame(*answers, columns=["task", "worker", "question", "answer"]))
    assert votes.answers.tolist() == [False, True, "0", "4"]
    assert votes.answer.tolist() == [1, 2, 0, 3]


@pytest.mark.parametrize("top", [3, 2**15, 2**30])
def test_packed_sorting_agrees_with_python(top):
    columns = np.random.default_rng(0).integers(-1, top, (3, 200)).astype(np.int32)
    assert np.transpose(sort_rows(*columns)).tolist() == sorted(columns.T.tolist())

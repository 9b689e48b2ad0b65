import numpy as np
import pandas as pd
import pytest

from crowdbayes.errors import InputError
from crowdbayes.reading.sources import read
from crowdbayes.tables.keys import read_key


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("image,rater,class\na,w,cat", "labels"),
        ("task,worker,label\na,w,0\nb,w,1\nc,w,3", "labels"),
        ("task,worker,stars\na,w,1\nb,w,2\nc,w,5", "ratings"),
        ("task;worker;label\na;w;1,5\nb;w;2", "ratings"),
        ("worker,left,right,label\nw,x,y,x", "preferences"),
        ("worker,left,right,label\nw,0,1,1\nv,2,0,0", "preferences"),
        ("model_a,model_b,winner\nx,y,tie", "preferences"),
        ("id,text1,text2,worker,label\n1,p,q,a,entails\n1,p,q,b,neutral", "labels"),
        ("id,text1,text2,worker,label\n1,p,q,a,Text 2\n1,p,q,b,tie", "preferences"),
        ("task,a,b,c,label\n1,x,x,y,x\n2,y,y,y,y", "labels"),
        (
            '[{"prompt": ["Hi"], "model_a": "x", "model_b": "y", "winner": "tie", "judge": "j"}]',
            "preferences",
        ),
        ("judge,winner,loser\nw,x,y", "preferences"),
        ("worker,left,right,label\nw,x,y,1\nv,x,y,0", "similarities"),
        ("user,item1,item2,same\nw,x,y,yes", "similarities"),
        ("task,worker,question,answer\na,w,fur,yes\na,w,fins,no", "responses"),
        ("question_id,question,worker,answer\n1,Why?,w,a\n2,How?,w,b", "labels"),
    ],
)
def test_the_kind_follows_from_the_columns(save, text, kind):
    assert read(save(text)).kind == kind


def crowd(answer):
    random = np.random.default_rng(0)
    task = np.repeat(np.arange(400), 5)
    label = answer(random, random.integers(100, size=400)[task])
    return pd.DataFrame({"task": task, "worker": np.tile(range(5), 400), "label": label})


@pytest.mark.parametrize("accuracy", [0.3, 0.6, 0.9])
def test_many_numbered_classes_stay_classes(accuracy):
    votes = read(crowd(lambda r, true: np.where(r.random(2000) < accuracy, true, r.integers(100, size=2000))))
    assert votes.kind == "labels"
    assert "--kind ratings" in votes.notes[0]


def test_whole_numbers_that_miss_narrowly_are_ratings():
    source = crowd(lambda random, true: true + random.integers(-20, 21, 2000))
    assert read(source).kind == "ratings"
    assert read(source, kind="labels").kind == "labels"


def test_the_kinds_of_real_numeric_files(data):
    files = [path for path in (data / "composite/snow2008").glob("*.csv") if "truth" not in path.name]
    tables = read([*files, data / "categorical/ms/labels.csv", data / "similarity/dogs3/labels.csv"])
    classes = {name for name, table in tables.items() if table.kind == "labels"}
    assert classes == {"snow2008-rte", "snow2008-temp", "snow2008-wsd", "ms-labels"}
    assert [table.kind for table in tables.values()].count("ratings") == 8
    assert tables["dogs3-labels"].kind == "similarities"


def test_na_is_no_class_among_numbers(save):
    assert read(save("task,worker,label\n1,a,0\n1,b,1\n1,c,NA")).classes.tolist() == ["0", "1"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("task,label\n1,a", {}, "no worker column"),
        ("task,who,what\n1,ann,cat\n2,bo,dog", {}, "no label column"),
        ("task,who,what\n1,1,1\n1,2,2\n2,1,1", {}, "no label column"),
        ("worker,label\nann,1.5\nann,2", {}, "no task column"),
        ("worker,left,right\nw,x,y", {}, "no label column"),
        ("id,snippet,worker,label\n1,s,a,x\n2,s,b,x", {}, "'id' never repeats"),
        ("model_a,model_b,label\nx,y,0\nx,y,1", {}, "either side"),
        ("task,worker,label\n1,a,x", {"kind": "votes"}, "not a kind"),
        ("task,worker,label\n1,a,x", {"columns": {"label": "tag"}}, "no column is called 'tag'"),
        ("task,worker,tag\n1,a,x", {"columns": {"tag": "label"}}, "not a role"),
        ("task,worker,label\n1,a,x", {"where": {"worker": "b"}}, "no row has"),
        ("worker,left,right,label\nw,x,y,x", {"gold": {"x": 1}}, "gold goes with"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(save, text, options, message):
    with pytest.raises(InputError, match=message):
        read(save(text), **options)


def test_columns_and_where_override(save):
    path = save("pic,who,label,second look,batch\n1,a,x,y,1\n2,a,x,z,2")
    votes = read(path, columns={"task": "pic", "worker": "WHO", "label": "second look"}, where={"batch": 2})
    assert votes.frame.to_numpy().tolist() == [["2", "a", "z"]]


def test_a_wide_table_leaves_out_what_is_not_a_worker(save):
    votes = read(
        save("Pets\n,caption,Ann,Bo,Cy,majority,gold\np1,Tom,cat,Cat,NA,cat,\np2,Rex,dog,,cat,dog,dog")
    )
    assert votes.frame.to_numpy().tolist() == [
        ["p1", "Ann", "cat"],
        ["p1", "Bo", "cat"],
        ["p2", "Ann", "dog"],
        ["p2", "Cy", "cat"],
    ]
    assert votes.gold.tolist() == [-1, 1]
    assert "'caption', 'majority'" in " ".join(votes.notes)


def test_a_wide_frames_index_names_its_items():
    votes = read(pd.DataFrame({"ann": [1, 0, None], "bo": [1, 0, 1], "cy": [0, 0, 1]}, list("pqr")))
    assert (len(votes), votes.tasks.tolist(), votes.n_workers) == (8, ["p", "q", "r"], 3)


def test_wide_ratings_and_a_row_a_worker(save):
    votes = read(save("item,A,B,C\nx,1.5,1.7,2.2\ny,4.1,3.9,4.4"))
    assert (votes.kind, len(votes), votes.workers.tolist()) == ("ratings", 6, ["A", "B", "C"])
    votes = read(save("respondent,q1,q2\nann,yes,no\nbo,yes,yes"))
    assert (votes.tasks.tolist(), votes.workers.tolist()) == (["q1", "q2"], ["ann", "bo"])


@pytest.mark.parametrize(
    "gold", ["Answers\nItem;Truth\n1;DOG\n2;cat", "1,dog\n2,cat", '{"1": "dog", "2": "cat"}']
)
def test_gold_files_go_through_the_same_reader(save, gold):
    votes = save("task,worker,label\n1,a,cat\n2,a,dog")
    assert read(votes, gold=save(gold, "gold.txt")).gold.tolist() == [1, 0]


def test_several_files_are_named_tasks_or_one_pooled_job(save):
    paths = [
        save("task,worker,label\n1,a,x", "may/votes.csv"),
        save("item,rater,class\n1,b,y", "june/votes.csv"),
    ]
    tables = read(paths, gold={"june-votes": {1: "y"}})
    assert {name: table.gold.tolist() for name, table in tables.items()} == {
        "may-votes": [-1],
        "june-votes": [0],
    }
    assert read(paths, pool=True).frame.to_numpy().tolist() == [["1", "a", "x"], ["1", "b", "y"]]
    with pytest.raises(InputError, match="which of 'may-votes', 'june-votes'"):
        read(paths, gold={1: "y"})
    with pytest.raises(InputError, match="given twice"):
        read([paths[0], paths[0]])


@pytest.mark.parametrize(
    "text",
    [
        "candidate,fur,fins\ndog,1,0\n007,0.25,1",
        "My key\n\n;fur;fins\ndog;1;0\n007;0,25;1",
        "animal,fur,fins\ndog,Yes,no\n007,25%,TRUE",
        "animal,fur,fins\ndog,x,\n007,.25,X",
        "fur,fins,candidate\n1,0,dog\n0.25,1,007",
        "candidate,question,p\ndog,fur,1\n007,fur,0.25\n007,fins,1",
        '{"dog": {"fur": 1, "fins": 0}, "007": {"fur": 0.25, "fins": true}}',
    ],
)
def test_keys_as_people_write_them(save, text):
    expected = pd.DataFrame({"fur": [1, 0.25], "fins": [0.0, 1]}, ["dog", "007"])
    pd.testing.assert_frame_equal(read_key(save(text)), expected, check_names=False)
    pd.testing.assert_frame_equal(read_key(expected), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c,fur,fins\ndog,80,0", "'dog', question 'fur': '80'"),
        ("c,fur\ndog,\uff10.9", "not a probability"),
        ("c,fur\ndog,1\ndog,0", "repeats the candidate 'dog'"),
        ("fur,fins\n0.5,1\n1,0", "must name the candidates"),
    ],
)
def test_a_bad_key_names_the_cell(save, text, message):
    with pytest.raises(InputError, match=message):
        read_key(save(text))

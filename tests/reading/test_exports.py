import json

import pytest

from crowdbayes.errors import InputError
from crowdbayes.reading.sources import read


def rows(table):
    return [" ".join(map(str, row)) for row in table.frame.iloc[:, :4].to_numpy().tolist()]


def gold(table):
    return {
        task: table.classes[known] for task, known in zip(table.tasks, table.gold, strict=True) if known >= 0
    }


def said(table):
    return " ".join(table.notes)


def annotation(worker, flags=(), **values):
    result = [{"from_name": name, "value": value} for name, value in values.items()]
    return {"completed_by": worker, "result": result, **dict.fromkeys(flags, True)}


def test_label_studio_json(save):
    cat, dog = {"choices": ["cat"]}, {"choices": ["dog"]}
    work = [
        annotation(1, pet=cat, cute={"rating": 4}, box={"x": 1, "rectanglelabels": ["cat"]}),
        annotation({"id": 2, "email": "b@example.org"}, cute={"rating": 5}, pet=dog),
        annotation(3, ["was_cancelled"], pet=dog),
        annotation(4, ["ground_truth"], pet=cat),
    ]
    tasks = [
        {
            "id": 7,
            "data": {"image": "a.jpg"},
            "annotations": work,
            "drafts": [annotation(5, pet=dog)],
            "predictions": [annotation(6, pet=dog)],
        },
        {"id": 8, "data": {"image": "b.jpg"}, "annotations": []},
    ]
    tables = read(save(tasks, "export.json"))
    assert {name: rows(table) for name, table in tables.items()} == {
        "cute": ["7 1 4.0", "7 2 5.0"],
        "pet": ["7 1 cat", "7 2 dog"],
    }
    assert gold(tables["pet"]) == {"7": "cat"}
    assert "1 skipped annotation" in said(tables["pet"])
    assert (
        rows(read(save(tasks, "export.json"), columns={"label": "pet", "task": "image"}))[0] == "a.jpg 1 cat"
    )
    with pytest.raises(InputError, match=r"the columns are .*'pet', 'cute'"):
        read(save(tasks, "export.json"), columns={"label": "breed"})


def test_label_studio_pairwise_finds_its_items_or_asks(save):
    def export(data):
        return save(
            [{"id": 1, "data": data, "annotations": [annotation(1, best={"selected": "right"})]}], "e.json"
        )

    assert rows(read(export({"text2": "q", "text1": "p", "prompt": "?"}))) == ["1 p q q"]
    with pytest.raises(InputError, match=r"'old', 'new'.*--column left="):
        read(export({"old": "p", "new": "q"}))
    assert rows(read(export({"old": "p", "new": "q"}), columns={"left": "new", "right": "old"})) == [
        "1 q p p"
    ]


def test_boxes_ticked_together_become_a_question_each(save):
    work = [annotation(1, tags={"choices": ["a", "b"]}), annotation(2, tags={"choices": ["b"]})]
    tables = read(save([{"id": 1, "data": {}, "annotations": work}], "e.json"))
    assert {name: rows(t) for name, t in tables.items()} == {
        "tags: a": ["1 1 yes", "1 2 no"],
        "tags: b": ["1 1 yes", "1 2 yes"],
    }


def install(save, name, project, answers):
    header = ["annotation_id", "annotator", "kind", "created_at", "id", "image", "lead_time"]
    body = [
        [
            i,
            1,
            answer,
            f"day {project}",
            project * 10 + i,
            f"/data/upload/{project}/{project}abcdef{i}-{i}.jpg",
            1,
        ]
        for i, answer in enumerate(answers)
    ]
    return save([header, *body], name)


def test_label_studio_installs_share_items_and_not_annotators(save):
    votes = read([install(save, "ann.csv", 1, "xy"), install(save, "bo.csv", 2, "xx")])
    assert rows(votes) == ["0.jpg ann:1 x", "0.jpg bo:1 x", "1.jpg ann:1 y", "1.jpg bo:1 x"]


def test_two_exports_of_one_install_count_each_annotation_once(save):
    assert len(read([install(save, "may.csv", 1, "xy"), install(save, "june.csv", 1, "xyx")])) == 3


def zooniverse(save, *classifications, name="votes.csv", first=0):
    header = [
        "classification_id",
        "user_name",
        "workflow_id",
        "workflow_version",
        "gold_standard",
        "annotations",
        "subject_ids",
    ]
    body = [
        [first + i, user, 1, version, "true" * (user == "expert"), json.dumps(annotations), subject]
        for i, (user, subject, version, annotations) in enumerate(classifications)
    ]
    return save([header, *body], name)


def asked(value, task="T0", wording="Is it?"):
    return {"task": task, "task_label": wording, "value": value}


def test_zooniverse_tasks_gold_and_repeats(save):
    combo = asked([asked("Yes"), asked([{"choice": "DEER", "answers": {}}], "T1")], "T9")
    tables = read(
        zooniverse(
            save,
            ("ann", 1, "1.1", [combo, asked([{"x": 1, "y": 2, "tool": 0}], "T2")]),
            ("ann", 1, "1.1", [asked("Yes")]),
            (
                "bo",
                1,
                "1.1",
                [asked("unknown answer label"), asked([{"select_label": "Age", "label": "young"}], "T3")],
            ),
            ("expert", 1, "1.1", [asked("No")]),
            ("expert", 2, "1.1", [asked("Yes")]),
        )
    )
    assert {name: rows(table) for name, table in tables.items()} == {
        "T0: Is it?": ["1 ann Yes", "2 expert Yes"],
        "T1: Is it?": ["1 ann DEER"],
        "T3 Age: Is it?": ["1 bo young"],
    }
    assert gold(tables["T0: Is it?"]) == {"1": "No", "2": "Yes"}
    assert all(
        what in said(tables["T0: Is it?"])
        for what in ("1 unknown answer label", "1 drawing", "1 repeated vote")
    )


def test_zooniverse_counts_each_of_several_like_classifications(save):
    same = [asked("Yes"), asked([{"x": 1, "y": 2}], "T2")]
    work = [("ann", 1, "1.1", same), ("ann", 2, "1.1", [asked("No")]), ("bo", 1, "1.1", same)]
    table = read(zooniverse(save, *work))
    assert rows(table) == ["1 ann Yes", "1 bo Yes", "2 ann No"]
    assert "2 drawings" in said(table)


def test_zooniverse_versions_pool_only_while_the_wording_holds(save):
    path = zooniverse(
        save,
        ("a", 1, "16.5", [asked("Yes")]),
        ("b", 1, "16.5", [asked("No")]),
        ("c", 1, "16.6", [asked("No")]),
        ("d", 1, "16.50", [asked("Yes", wording="Is it not?")]),
        ("e", 1, "17.1", [asked("Yes, surely")]),
    )
    assert {name: len(table) for name, table in read(path).items()} == {
        "T0 v16.5: Is it?": 3,
        "T0 v16.50: Is it not?": 1,
        "T0 v17.1: Is it?": 1,
    }
    assert rows(read(path, where={"workflow_version": "16.50"})) == ["1 d Yes"]


def test_zooniverse_anonymous_names_do_not_join_across_files(save):
    votes = [("not-logged-in-a", 1, "1.1", [asked("Yes")]), ("ann", 1, "1.1", [asked("Yes")])]
    paths = [zooniverse(save, *votes, name="one.csv"), zooniverse(save, *votes, name="two.csv", first=5)]
    assert read(paths).workers.tolist() == ["ann", "one:not-logged-in-a", "two:not-logged-in-a"]


def test_toloka(save):
    header = [
        "INPUT:url",
        "OUTPUT:pet",
        "OUTPUT:comment",
        "GOLDEN:pet",
        "ASSIGNMENT:worker_id",
        "ASSIGNMENT:status",
    ]
    body = [
        ["u", "cat", "hm", "", "a", "APPROVED"],
        ["v", "dog", "", "dog", "a", "SUBMITTED"],
        [""] * 6,
        ["u", "dog", "", "", "b", "REJECTED"],
    ]
    votes = read(save([header, *body], "a.tsv"))
    assert (rows(votes), gold(votes)) == (["u a cat", "v a dog"], {"v": "dog"})
    assert "1 row whose ASSIGNMENT:status is 'REJECTED'" in said(votes)
    header = ["INPUT:image_left", "INPUT:image_right", "OUTPUT:result", "ASSIGNMENT:worker_id"]
    assert rows(read(save([header, ["p", "q", "LEFT", "a"], ["p", "q", "RIGHT", "b"]], "b.tsv"))) == [
        "a p q p",
        "b p q q",
    ]


def test_mturk_pairs_numbered_columns_by_number(save):
    numbers = range(1, 12)
    as_text = sorted(numbers, key=str)
    header = [
        "HITId",
        "WorkerId",
        "AssignmentStatus",
        *(f"Input.url_{n}" for n in numbers),
        *(f"Answer.q{n}" for n in as_text),
        "Approve",
        "Reject",
    ]
    work = [*(f"u{n}" for n in numbers), *(f"c{n % 3}" for n in as_text)]
    path = save([header, ["H", "a", "Approved", *work], ["H", "b", "Rejected", *work]])
    assert set(rows(read(path))) == {f"H/{n} a c{n % 3}" for n in numbers}
    assert set(rows(read(path, columns={"task": "Input.url"}))) == {f"u{n} a c{n % 3}" for n in numbers}
    assert "1 row whose AssignmentStatus is 'Rejected'" in said(read(path))


@pytest.mark.parametrize(
    "answer",
    [
        {"Answer.pet": "cat"},
        {"Answer.pet.label": "cat"},
        {"Answer.pet.cat": "true", "Answer.pet.dog": "false"},
        {"Answer.taskAnswers": '[{"pet": {"dog": false, "cat": true}}]'},
        {"Answer.taskAnswers": '[{"pet": {"label": "cat"}, "feedback": "fun"}]'},
    ],
)
def test_mturk_answer_forms(save, answer):
    votes = read(save([["HITId", "WorkerId", "Input.gold", *answer], ["H", "a", "cat", *answer.values()]]))
    assert (rows(votes), gold(votes)) == (["H a cat"], {"H": "cat"})


def test_appen(save):
    header = ["_unit_id", "_id", "_worker_id", "_golden", "_tainted", "pet", "pet_gold", "text"]
    body = [
        [1, 1, "a", "true", "false", "cat", "cat", "p"],
        [2, 2, "a", "false", "false", "dog", "", "q"],
        [2, 3, "b", "false", "true", "cat", "", "q"],
    ]
    votes = read(save([header, *body]))
    assert (rows(votes), gold(votes)) == (["1 a cat", "2 a dog"], {"1": "cat"})
    assert "1 row whose _tainted is 'true'" in said(votes)
    with pytest.raises(InputError, match=r"any of 'pet', 'text'"):
        read(save([row[:6] + row[7:] for row in [header, *body]]))


@pytest.mark.parametrize(
    ("files", "question", "size"),
    [
        ("label_studio/*/*", None, (40, 20, 2, 2, 0)),
        ("zooniverse/supernovae/*", "T0", (7, 7, 1, 2, 0)),
        ("zooniverse/michigan/*", "T3", (240, 150, 21, 10, 9)),
        ("crowdflower/*/*", None, (600, 60, 136, 2, 0)),
        ("mturk/*/*", None, (1300, 260, 13, 5, 0)),
        ("toloka/*/*", "result", (290, 110, 30, 3, 10)),
    ],
)
def test_real_exports(data, files, question, size):
    votes = read(sorted((data / "exports").glob(files)), columns={"label": question} if question else None)
    assert (len(votes), votes.n_tasks, votes.n_workers, votes.n_classes, len(gold(votes))) == size

"""One simulated crowd, saved in many shapes. Each must give the votes that went in, or stop."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.reading.guessing.facts import alphas

RANDOM, N = np.random.default_rng(0), 40
PEOPLE, PETS = ["ann", "bo", "cy", "di"], np.array(["cat", "dog", "fox"])
TRUTH = RANDOM.integers(3, size=N)
CODES = np.where(RANDOM.random((N, 4)) < 0.6, TRUTH[:, None], RANDOM.integers(3, size=(N, 4)))
WIDE = pd.DataFrame(PETS[CODES], pd.Index([f"i{i}" for i in range(N)], name="task"), PEOPLE)
LONG = WIDE.melt(var_name="worker", value_name="label", ignore_index=False).reset_index()
LEVEL = RANDOM.uniform(1, 5, (2, N, 1))
STARS = [
    pd.DataFrame(x.round().clip(1, 5).astype(int), WIDE.index, PEOPLE)
    for x in LEVEL + RANDOM.normal(0, 0.6, (2, N, 4))
]
RATED = [x.melt(var_name="worker", value_name="label", ignore_index=False).reset_index() for x in STARS]
NUMBER = LONG.task.str[1:].astype(int)


def rows(frame, columns=("task", "worker", "label")):
    return sorted(frame[list(columns)].astype(str).to_numpy().tolist())


def lines(records):
    return "\n".join(map(json.dumps, records))


def csv(frame, **options):
    return frame.to_csv(**{"index": frame.index.name is not None} | options)


EACH = WIDE.to_dict("index").items()
SHAPES = {
    "a category beside an unnamed label": csv(
        LONG.rename(columns={"label": "pet"}).assign(category=NUMBER % 3)
    ),
    "an author beside the worker": csv(
        LONG.rename(columns={"worker": "mturk_worker"}).assign(user=NUMBER % 20)
    ),
    "a row id beside an unnamed task": csv(LONG.rename(columns={"task": "snippet"}).assign(id=LONG.index)),
    "a subject who is the worker": csv(LONG.set_axis(["stimulus", "subject", "response"], axis=1)),
    "a second session": csv(pd.concat([LONG.assign(session=1), LONG.assign(session=2)])),
    "rows of instructions": csv(
        pd.concat([LONG, LONG.assign(task="+", label="")]).assign(node_id=np.arange(8 * N) % 41)
    ),
    "a footer": csv(WIDE) + "Total,40,40,40,40\nKappa,0.4,,,\n",
    "no header": csv(LONG[["worker", "task", "label"]], header=False),
    "one-hot": csv(pd.get_dummies(LONG, columns=["label"], prefix="is")),
    "wide, with derived columns": csv(WIDE.assign(final=PETS[TRUTH], n_cat=(CODES == 0).sum(1), remark="")),
    "ids beside the votes": csv(
        WIDE.set_axis([f"Score{j}" for j in range(4)], axis=1).assign(
            **{f"TurkId{j}": PEOPLE[j] for j in range(4)}
        )
    ),
    "records": lines(
        {"id": i, "votes": [{"by_user": w, "choice": x} for w, x in v.items()]} for i, v in EACH
    ),
    "parallel lists": lines({"id": i, "annotators": PEOPLE, "labels": list(v.values())} for i, v in EACH),
    "lists as text": csv(
        pd.DataFrame({"raters": ",".join(PEOPLE), "annotations": WIDE.agg(",".join, axis=1)})
    ),
    "an object by worker": lines({"id": i, "labels": v} for i, v in EACH),
    "workers by class": lines(
        {"id": i, "label_distribution": {c: [w for w in v if v[w] == c] for c in PETS}} for i, v in EACH
    ),
    "Argilla, nested": lines(
        {
            "id": i,
            "fields": {"text": i},
            "responses": {"pet": [{"value": x, "user_id": w} for w, x in v.items()]},
        }
        for i, v in EACH
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_gives_the_same_votes(save, shape):
    assert rows(cb.read(save(SHAPES[shape])).frame) == rows(LONG)


@pytest.mark.parametrize(
    "text",
    [
        csv(pd.crosstab(LONG.task, LONG.label).assign(total=4)),
        csv(LONG[["task", "label"]].value_counts().rename("count").reset_index()),
        json.dumps({i: list(v.values()) for i, v in EACH}),
        csv(LONG[["task", "label"]]),
    ],
    ids=["counts", "a count a row", "lists by task", "no worker"],
)
def test_anonymous_votes(save, text):
    votes = cb.read(save(text))
    assert rows(votes.frame, ["task", "label"]) == rows(LONG, ["task", "label"])
    assert votes.anonymous.all()


@pytest.mark.parametrize(
    "text",
    [
        csv(RATED[0].rename(columns={"label": "pace"}).assign(tone=RATED[1].label)),
        csv(
            pd.concat([RATED[0].assign(criterion="pace"), RATED[1].assign(criterion="tone")]).rename(
                columns={"label": "score"}
            )
        ),
        csv(STARS[0].add_suffix("_pace").join(STARS[1].add_suffix("_tone"))),
    ],
    ids=["columns", "values", "crossed with workers"],
)
def test_two_questions_stay_two(save, text):
    tables = cb.read(save(text))
    assert {name: rows(t.frame.astype({"label": int})) for name, t in tables.items()} == {
        "pace": rows(RATED[0]),
        "tone": rows(RATED[1]),
    }


def test_systems_stay_apart_though_no_worker_sees_two(save):
    both = pd.concat([part.assign(system=k, worker=part.index + 1000 * k) for k, part in enumerate(RATED)])
    assert cb.read(save(csv(both))).n_tasks == 2 * N


def test_a_mean_and_a_stray_number_are_no_workers(save):
    votes = cb.read(
        save(csv(STARS[0].assign(overall=STARS[0].mean(axis=1), length=RANDOM.integers(4, 12, N))))
    )
    assert (votes.kind, votes.workers.tolist()) == ("ratings", PEOPLE)


def test_a_filler_is_no_class(save):
    matrix = np.full((N, 20), -1)
    np.put_along_axis(matrix, RANDOM.random((N, 20)).argsort()[:, :4], CODES, 1)
    votes = cb.read(save(csv(pd.DataFrame(matrix), header=False)))
    assert (len(votes), votes.classes.tolist()) == (4 * N, ["0", "1", "2"])


def test_a_survey_has_a_table_for_each_scale(save):
    asked = pd.concat(
        [WIDE.T.add_prefix("Which is ").add_suffix("?"), STARS[0].T.add_prefix("Rate ")], axis=1
    )
    form = asked.assign(Age=[31, 45, 52, 67]).rename_axis("Email address").reset_index()
    form.insert(0, "Marca temporal", "3/4/2025 10:00:11")
    tables = cb.read(save(csv(form)))
    assert {t.kind: (len(t), t.workers.tolist()) for t in tables.values()} == dict.fromkeys(
        ["labels", "ratings"], (4 * N, PEOPLE)
    )


MANY = pd.DataFrame(PETS[np.where(RANDOM.random((200, 5)) < 0.6, 0, 1)]).add_prefix("by ").rename_axis("item")
MANY[::2] = MANY[::2].replace({"cat": "fox", "dog": "cat"})


@pytest.mark.parametrize(
    ("text", "reason", "right"),
    [
        (csv(LONG.assign(label=PETS[TRUTH[NUMBER]], pet=LONG.label)), "'label' never differs", LONG),
        (csv(LONG.rename(columns={"worker": "model"})), "'model' may or may not be", LONG),
        (csv(LONG.assign(worker=NUMBER % 20)), "'worker' never differs", LONG[["task", "label"]]),
        (csv(WIDE.T.rename_axis("who")), "little more than chance", LONG),
    ],
    ids=["label", "model", "worker", "transposed"],
)
def test_an_unclear_table_stops_and_its_first_offer_is_right(save, text, reason, right):
    with pytest.raises(cb.InputError, match=reason) as error:
        cb.read(save(text))
    assert rows(cb.read(save(text), layout=error.value.layouts[0]).frame, right) == rows(right, right)


def test_a_column_that_is_always_the_majority_is_queried(save):
    with pytest.raises(cb.InputError, match="'verdict' always equals"):
        cb.read(save(csv(MANY.assign(verdict=MANY.mode(axis=1)[0]))))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,worker,item,rank\n1,a,x,1\n1,a,y,2", "rankings"),
        ("task,worker,x,y,label\n1,a,3,4,cat\n1,a,5,6,dog", "marks"),
        ("task,worker,start,end,label\n1,a,0,4,cat\n1,a,5,6,dog", "spans"),
        ("item,oak,elm,fir\na,1,2,3\nb,2,1,3\nc,1,3,2\nd,1,2,3", "rankings"),
        ("image,cat,dog\na,0.2,0.8\nb,0.7,0.3\nc,0.5,0.5\nd,0.1,0.9", "shares"),
        (
            '{"id": 1, "raters": ["a", "b"], "labels": ["x", "x"]}\n'
            '{"id": 2, "raters": ["a"], "labels": ["x", "y"]}',
            "'raters'",
        ),
        ("item,cat,dog\na,0,90000000\nb,90000000,0\nc,0,90000000\nd,1,89999999", "limit"),
    ],
)
def test_refusals(save, text, message):
    with pytest.raises(cb.InputError, match=message):
        cb.read(save(text))


def test_a_zip_with_a_file_for_each_worker_in_an_order_of_their_own(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for seed, name in enumerate(PEOPLE):
            own = WIDE[name].sample(frac=1, random_state=seed).rename("pet").rename_axis("text").reset_index()
            archive.writestr(f"{name}.csv", own.to_csv(index_label="id"))
    assert rows(cb.read(tmp_path / "all.zip").frame) == rows(LONG)


def test_an_items_own_columns_reach_the_results_and_a_workers_do_not(tmp_path):
    frame = LONG.assign(url="http://x/" + LONG.task, confidence=0.5, home=LONG.worker + " town", votes=NUMBER)
    cb.fit(cb.read(frame)).save(tmp_path / "fit.npz")
    labels = cb.load(tmp_path / "fit.npz").tables()["labels"]
    assert labels.url.tolist() == ("http://x/" + labels.index).tolist()
    assert "home" not in labels and labels.columns.is_unique


def test_missing_replaces_the_usual_marks(save):
    path = save("task,worker,label\n1,a,None\n1,b,2\n1,c,skip")
    assert cb.read(path, layout=cb.Layout(missing="skip")).classes.tolist() == ["2", "None"]


def test_a_layout_prints_as_python_too():
    layout = cb.Layout({"task": ["a", "b"], "label": "c d"}, header=False, where={"x": [1, 2]}, missing="-1")
    assert eval(repr(layout), {"Layout": cb.Layout}) == layout
    assert str(layout).endswith("'label=c d' --no-header --missing -1 --where x=1 --where x=2")


def test_alpha_is_krippendorffs():
    """His example of four coders and twelve units has 0.743 for classes and 0.849 for numbers."""
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    unit, value = np.array([(i, int(x)) for coder in coders for i, x in enumerate(coder) if x != "."]).T
    assert alphas(unit, value, 1.0 * value) == pytest.approx((0.743, 0.849), abs=1e-3)


def test_the_thing_judged_is_not_the_vote(save):
    frame = LONG.assign(task=NUMBER // 2, answer=NUMBER % 2, correct=LONG.label == "cat").drop(
        columns="label"
    )
    votes = cb.read(save(csv(frame)))
    assert (len(votes), votes.n_tasks, votes.label.sum()) == (4 * N, N, (CODES == 0).sum())


def test_the_same_ids_for_other_texts_are_not_merged(save):
    one, two = (LONG.assign(text=LONG.task + batch) for batch in "xy")
    assert (
        cb.read(save(csv(pd.concat([one, two.assign(worker=two.worker + "2")[NUMBER < 5]])))).n_tasks == N + 5
    )
    with pytest.raises(cb.InputError, match="another 'text' in each file"):
        cb.read([one, two], pool=True)


def test_a_majority_is_not_gold_unless_it_is_named(save):
    path = save(csv(MANY.assign(gold_label=MANY.mode(axis=1)[0])))
    assert (cb.read(path).gold < 0).all() and (cb.read(path, columns={"gold": "gold_label"}).gold >= 0).all()


def test_one_of_two_lists_is_unpacked_alone(save):
    records = [{"worker": "a", "label": "x"}, {"worker": "b", "label": "y"}]
    path = save(lines({"id": i, "expert_votes": records, "crowd_votes": records} for i in range(3)))
    with pytest.raises(cb.InputError, match="may hold the votes") as error:
        cb.read(path)
    votes = cb.read(path, layout=error.value.layouts[0])
    assert len(votes) == 6 and "repeated" not in " ".join(votes.notes)


def test_counts_of_wins(save):
    votes = cb.read(save("model_a,model_b,wins_a,wins_b,ties\nx,y,3,1,2\ny,z,0,2,0"))
    assert votes.left_won.tolist() == [0, 0.5, 0.5, 1, 1, 1, 0, 0]


def test_a_respondents_own_answers_are_no_tasks(save):
    form = (WIDE.T == "cat").add_suffix(": a cat?").assign(**{"Have you had one?": [True, False] * 2})
    assert cb.read(save(csv(form.rename_axis("respondent")))).n_tasks == N

"""Small made-up files, each of a kind that is easy to misread, and Label Studio's exports."""

import shlex
from pathlib import Path

import pytest
from typer.main import get_command

import crowdbayes as cb
from crowdbayes.cli import app, options

CASES = Path(__file__).parent / "cases"
SYSTEMS = "--column left=Input.system1 --column right=Input.system2"
FRUIT, TWELVE = ("labels", 18, 6, 3, 2), ("labels", 36, 12, 3, 2)
# The file and its options; then each table's kind, votes, tasks or items, workers and classes.
READINGS = {
    "prodigy_choice.jsonl": [("labels", 17, 6, 3, 2)],
    "wide_derived_columns.csv": [("labels", 24, 8, 3, 2)],
    "vote_counts.csv": [("labels", 40, 8, 40, 3)],
    "google_forms.csv": [("ratings", 40, 5, 8, 0)],
    "google_forms.csv --kind labels": [("labels", 40, 5, 8, 5)],
    "aspect_column.csv": [("ratings", 12, 4, 3, 0)] * 2,
    "none_among_numbers.csv": [("labels", 13, 5, 3, 2)],
    "null_among_words.csv": [("labels", 13, 5, 3, 2)],
    "toloka_json_answer.tsv": [("labels", 24, 8, 3, 2)],
    "zooniverse_dropdown.csv": [("labels", 12, 4, 3, 2)] * 2,
    "condition_a_b.csv": [("preferences", 24, 3, 3, 0)],
    "condition_a_b.csv --column left=condition_A --column right=condition_B --column label=is_A_selected": [
        ("preferences", 24, 3, 3, 0)
    ],
    "wide_text_columns.jsonl": [("labels", 24, 8, 3, 2)],
    "wide_text_columns.jsonl --kind labels": [("labels", 24, 8, 3, 2)],
    f"where_twice.csv {SYSTEMS} --where Answer.best=A --where Answer.best=B": [("preferences", 8, 3, 3, 0)],
    "zooniverse_empty_drawing.csv": [("labels", 12, 4, 3, 2)],
    "per_annotator": [FRUIT],
    "doccano_per_user": [FRUIT],
    "nested_responses.jsonl": [FRUIT],
    "argilla_flat.jsonl": [FRUIT],
    "list_in_cell.tsv": [("ratings", 18, 6, 18, 0)],
    "wide_no_id.csv": [("labels", 24, 8, 3, 2)],
    "wide_word_pairs.csv": [("ratings", 18, 6, 3, 0)],
    "qualtrics.csv": [("ratings", 12, 4, 3, 0)],
    "headerless_long.tsv": [FRUIT],
    "headerless_matrix.csv": [("labels", 24, 8, 4, 2)],
    "no_worker_column.csv": [("labels", 18, 6, 18, 2)],
    "no_worker_column.csv --column task=Input.id --column label=Answer.state": [("labels", 18, 6, 18, 2)],
    "one_hot_label.csv": [FRUIT],
    "grouped_patterns.csv": [("labels", 255, 85, 3, 2)],
    f"mturk_pairs_stray.csv {SYSTEMS} --code tie=s": [("preferences", 12, 3, 3, 0)],
    "toloka_pairs_1_2.tsv --column left=INPUT:system_a --column right=INPUT:system_b --code left=1": [
        ("preferences", 9, 3, 3, 0)
    ],
    "graded_winner.csv": [("preferences", 5, 3, 1, 0)],
    "soft_left_won.csv": [("preferences", 4, 3, 1, 0)],
    "prolific.csv": [("labels", 36, 12, 9, 2)],
    "prodigy_binary.jsonl": [TWELVE],
    "argilla.jsonl": [TWELVE],
    "appen_unanimous_question.csv": [TWELVE],
    "appen_unanimous_question.csv --column label=sentiment --column label=spam": [TWELVE] * 2,
    "mturk_radio_group.csv": [("labels", 36, 12, 3, 3)],
    "mturk_two_questions.csv": [TWELVE] * 2,
    "mturk_pair_and_typos.csv": [("preferences", 36, 24, 3, 0), TWELVE, TWELVE],
    "zooniverse_nothing_here.csv": [("labels", 36, 12, 3, 3)],
    "cyrillic.csv": [("labels", 4, 2, 2, 2)],
    "arena_with_category.csv": [("preferences", 24, 3, 1, 0)],
    "prompt_by_model.csv": [("ratings", 24, 8, 3, 0)],
}
INSPECT = get_command(app).commands["inspect"]


def inspected(line):
    file, *words = shlex.split(line)
    return cb.inspect(CASES / file, options.layout(INSPECT.make_context("inspect", [file, *words]).params))


def votes(reading):
    return [table.frame.astype(str).to_numpy().tolist() for table in reading.tables.values()]


@pytest.mark.parametrize("line", READINGS)
def test_each_is_read_rightly_and_again_by_its_printed_layout(line):
    reading = inspected(line)
    assert [
        (
            t.kind,
            len(t),
            len(t.items if t.kind == "preferences" else t.tasks),
            t.n_workers,
            getattr(t, "n_classes", 0),
        )
        for t in reading.tables.values()
    ] == READINGS[line]
    assert votes(inspected(f"{line.split()[0]} {next(iter(reading.layouts.values()))}")) == votes(reading)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ls_min_no_answers_one_field.json", "holds no answers: 'text'"),
        ("ls_min_no_answers.json", "holds no answers: 'text_1', 'text_2'"),
        ("multilabel_rows.csv", "these are tags"),
        ("multilabel_hash.csv", "these are tags"),
        ("ranked_rows.csv", "rankings"),
        ("zooniverse_only_drawings.csv", "only drawings"),
        ("zooniverse_mark_subtasks.csv", "only drawings"),
        (f"mturk_pairs_stray.csv {SYSTEMS}", r"codes=\{'tie': 's'\}"),
        *((f"label_studio/{name}.json", "no choices") for name in ("ranker", "spans", "boxes", "textarea")),
        *((f"label_studio/{name}.csv", "no choices") for name in ("ranker", "spans", "boxes")),
    ],
)
def test_what_cannot_be_read_is_refused(line, message):
    with pytest.raises(cb.InputError, match=message):
        inspected(line)


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("prodigy_choice.jsonl", ["1 row whose answer is 'reject'", "'ripe'", "'raw'"]),
        ("prodigy_binary.jsonl", ["'INSULT'", "'accept'"]),
        ("null_among_words.csv", ["2 rows whose label is 'null'"]),
        ("wide_derived_columns.csv", ["not votes: 'batch_no', 'label_gold', 'n_ripe', 'n_raw', 'label_maj'"]),
        ("vote_counts.csv", ["'apple'", "'pear'", "'plum'"]),
        ("aspect_column.csv", ["clarity: ratings", "brevity: ratings"]),
        ("appen_unanimous_question.csv", ["Left out 'spam'"]),
        ("zooniverse_dropdown.csv", ["T0: Ripe or raw?: labels", "T1: Fruit: labels"]),
        ("zooniverse_empty_drawing.csv", ["drawings", "Ripe or raw?"]),
        ("zooniverse_nothing_here.csv", ["'Nothing here'"]),
        ("mturk_pair_and_typos.csv", ["better: preferences", "typo1: labels"]),
        ("wide_word_pairs.csv", ["cup | jar", "not votes: 'Raters (mean)'"]),
        ("qualtrics.csv", ["How clear is clip 0?", "ann"]),
        ("doccano_per_user", ["ann", "keeps its 'text'"]),
        ("label_studio/single.csv", ["does not mark ground truth"]),
        ("label_studio/textarea.csv", ["chosen or typed"]),
        ("label_studio/unanimous_and_rating.csv", ["Left out 'toxic'"]),
    ],
)
def test_inspection_says(file, said):
    shown = str(inspected(file))
    assert [part for part in said if part not in shown] == []


def test_winners_in_codes():
    def won(line):
        table = inspected(line).votes
        return sorted(zip(table.frame.left, table.frame.right, table.left_won, strict=True))

    assert won("graded_winner.csv") == [
        ("elm", "fir", 1),
        ("elm", "oak", 0),
        ("fir", "oak", 0),
        ("oak", "elm", 0.5),
        ("oak", "elm", 1),
    ]
    assert [share for *_, share in won("soft_left_won.csv")] == [0.7, 0.2, 0.6, 0.9]
    assert [share for *_, share in won(f"mturk_pairs_stray.csv {SYSTEMS} --code tie=s")].count(0.5) == 2
    for file in ("condition_a_b.csv", "soft_left_won.csv"):
        assert cb.fit(inspected(file).votes).ranking.index.tolist() == ["oak", "elm", "fir"]


@pytest.mark.parametrize(
    "project",
    [
        "agreement_name",
        "choice_and_reason",
        "code_text",
        "colliding",
        "multiple",
        "number",
        "own_id",
        "pairwise",
        "per_item",
        "rating",
        "spans_and_choice",
        "taxonomy",
        "unanimous_and_rating",
        "uploads_same_name",
    ],
)
def test_label_studios_flat_forms_give_the_votes_of_its_json(project):
    def by_item(form):
        """Tasks are named by their data, since the flat forms may lack their ids."""
        found = []
        for table in inspected(f"label_studio/{project}{form}").tables.values():
            frame = table.frame.astype(str)
            found.append(
                sorted(
                    map(
                        sorted, frame.drop(columns="task").agg(" ".join, axis=1).groupby(frame.task).agg(list)
                    )
                )
            )
        return found

    oracle = by_item(".json")
    assert sum(map(len, oracle[0])) == (18 if project == "uploads_same_name" else 36)
    assert by_item(".min.json") == oracle
    assert by_item(".csv") == (oracle[:1] if project == "unanimous_and_rating" else oracle)

import io
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.cli import main
from crowdbayes.cli.output import folder_names
from crowdbayes.cli.terminal import progress
from crowdbayes.tables.files import read_frame

TRUTH = {"007": "cat", "7": "dog", "=1+1": "cat", "NA": "dog"}
LABELS = "task,worker,label\n" + "".join(f"{t},{w},{label}\n" for t, label in TRUTH.items() for w in "abc")
DUELS = "worker,left,right,label\n" + "".join(f"{w},x,y,x\n{w},z,y,y\n{w},z,x,x\n" for w in "abd")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in a folder with two files of votes, and give what it printed or its error."""
    monkeypatch.chdir(tmp_path)
    Path("pets.csv").write_text(LABELS)
    Path("duels.csv").write_text(DUELS)

    def command(line, fails=False, name="aggregate"):
        monkeypatch.setattr(sys, "argv", ["crowdbayes", name, *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        assert bool(stopped.value.code) == fails, stopped.value.code
        return stopped.value.code if fails else capsys.readouterr().out

    return command


def files():
    return {path.as_posix(): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_labels_come_back_under_their_ids(run):
    printed = run("pets.csv --out new/out --no-report")
    assert "12 votes" in printed and "Wrote labels.csv, workers.csv in" in printed
    assert read_frame("new/out/labels.csv").set_index("task").label.to_dict() == TRUTH
    assert "\n'=1+1," in Path("new/out/labels.csv").read_text()


def test_several_files_are_one_composite(run):
    Path("gold.csv").write_text("task,label\n7,cat\n")
    printed = run(
        "pets.csv duels.csv --out out --gold pets=gold.csv --model glad --model HBTL --link kl --no-report"
    )
    assert "GLAD" in printed and "HBTL" in printed
    assert read_frame("out/pets/labels.csv").set_index("task").label["7"] == "cat"
    assert pd.read_csv("out/duels/ranking.csv").item.tolist() == ["x", "y", "z"]
    assert pd.read_csv("out/workers.csv").worker.tolist() == list("abcd")


def test_the_report_and_what_to_ask_next(run):
    Path("pets.csv").write_text(LABELS + "disputed,a,cat\ndisputed,b,dog\n")
    run("pets.csv duels.csv --out out --next 1")
    assert pd.read_csv("out/pets/next.csv").task.tolist() == ["disputed"]
    assert {"left", "right"} <= set(pd.read_csv("out/duels/next.csv"))
    assert "disputed" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "options", "result"),
    [
        (
            "worker,left,right,label\n" + "".join(f"{w},p,q,1\n{w},q,r,0\n{w},r,s,1\n" for w in "abc"),
            "",
            "clusters",
        ),
        (
            "task,who,n\n1,a,1\n1,b,2\n2,a,5\n2,b,5\n",
            "--kind ratings --column worker=who --column label=n",
            "ratings",
        ),
    ],
)
def test_other_kinds(run, text, options, result):
    Path("votes.csv").write_text(text)
    run(f"votes.csv --out out --no-report {options}")
    assert {path.stem for path in Path("out").glob("*.csv")} - {"embedding"} == {result, "workers"}


def test_a_rerun_replaces_only_its_own_files(run):
    run("pets.csv --out . --no-report")
    before = files()
    run("pets.csv --out . --no-report")
    assert files() == before


@pytest.mark.parametrize(
    ("name", "text"),
    [("report.html", "<h1>My notes</h1>"), ("workers.csv", "worker,votes,paid\na,4,yes\n")],
)
def test_a_users_file_that_looks_like_a_result_is_kept(run, name, text):
    Path(name).write_text(text)
    before = files()
    assert f"{name} is not an earlier result" in run("pets.csv --out .", fails=True)
    assert files() == before


def test_a_result_that_the_user_edited_is_kept(run):
    run("pets.csv --out out --no-report")
    Path("out/labels.csv").write_text(Path("out/labels.csv").read_text().replace("dog", "wolf"))
    before = files()
    assert "labels.csv has changed" in run("pets.csv --out out --no-report", fails=True)
    assert files() == before


def test_a_rerun_leaves_no_stale_result(run):
    run("pets.csv duels.csv --out out --next 2")
    Path("out/notes.txt").write_text("mine")
    run("duels.csv --out out --no-report")
    left = {path.name for path in Path("out").rglob("*")}
    assert left == {".crowdbayes.json", "notes.txt", "ranking.csv", "workers.csv"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("absent.csv --out out", "absent.csv: No such file"),
        ("empty.csv --out deep/out", "empty.csv: the table has no rows"),
        ("workers.csv --out out", "workers.csv: no worker column"),
        ("labels.csv --out .", "labels.csv is an input"),
        ("pets.csv --out . --no-report", "labels.csv is not an earlier result"),
        ("duels.csv pets.csv --out . --gold pets=workers.csv --no-report", "workers.csv is an input"),
        ("duels.csv --out . --no-report", "workers.csv is not an earlier result"),
        ("pets.csv --out duels.csv", "is a file"),
        ("pets.csv --out out --column label", "joined by ="),
        ("pets.csv --out out --model best", "unknown model"),
        ("pets.csv labels.csv --out out --model hbtl", "HBTL takes preferences"),
        ("pets.csv --out out --method guess", "unknown method"),
        ("pets.csv --out out --link chain", "unknown link"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(run, line, message):
    Path("empty.csv").write_text("task,worker,label\n")
    Path("workers.csv").write_text("task,label\n7,dog\n")
    Path("labels.csv").write_text(LABELS)
    before = files()
    error = run(line, fails=True)
    assert message in error and "\n" not in error
    assert files() == before


def test_a_full_disk_leaves_no_output(run, monkeypatch):
    def write_one(frame, path):
        if path.name == "workers.csv":
            raise OSError(28, "No space left on device")
        path.write_text("whole")

    monkeypatch.setattr("crowdbayes.tables.writing.write_csv", write_one)
    before = files()
    assert "No space left" in run("pets.csv --out out --no-report", fails=True)
    assert files() == before


def test_names_from_a_file_cannot_leave_the_folder_or_collide():
    folders = folder_names(["../up", "..", "a/b", "a:b", "A_B", "workers.csv"])
    assert list(folders.values()) == ["_up", "_", "a_b", "a_b-2", "A_B-3", "workers.csv-2"]


def test_a_terminal_gets_a_bar_with_the_latest_line(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress() as say:
        say("step [3]")
    assert "step [3]" in capsys.readouterr().err


def test_a_terminal_that_lacks_a_letter_gets_its_code(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    run("pets.csv --out café猫 --no-report")
    terminal.seek(0)
    assert r"café\u732b" in terminal.read()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", cb.__name__, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "aggregate" in done.stdout and "typer" in imported
    assert not imported & {"torch", "pgmpy"}


CASES = Path(__file__).parents[1] / "reading" / "cases"


def test_an_unclear_file_ends_in_commands_that_work(run, capsys):
    Path("a duel.csv").write_text("left,right,best pick\nx,y,1\ny,z,1\nz,x,2\n")
    run("'a duel.csv' --out out --no-report --column 'label=best pick' --kind preferences", fails=True)
    reason, first, second = capsys.readouterr().err.splitlines()
    assert "either side" in reason and "--code left=2" in second
    run(first.split("aggregate")[1])
    assert pd.read_csv("out/ranking.csv").item.tolist() == ["x", "y", "z"]
    assert not Path("out/report.html").exists()


def test_inspect_counts_what_it_leaves_out_and_writes_nothing(run):
    before = files()
    printed = run("pets.csv --where worker=a --where worker=b", name="inspect")
    assert "8 votes, 4 tasks, 2 workers" in printed and "4 rows whose worker is not 'a' or 'b'" in printed
    assert files() == before


@pytest.mark.parametrize("project", ["single", "multiple", "per_item", "taxonomy", "unanimous_and_rating"])
def test_predictions_are_what_label_studio_would_export(run, project):
    """Where all annotators gave the same result, that is the prediction."""
    export = CASES / "label_studio" / f"{project}.json"
    run(f"{export} --out out --no-report --predictions")
    predicted = {one["task"]: one for one in json.loads(Path("out/predictions.json").read_text())}

    def spelled(results):
        values = [
            {**r, "value": {k: sorted(v) for k, v in r["value"].items()}}
            for r in results
            if r["type"] != "rating"
        ]
        return json.dumps(values, sort_keys=True)

    tasks = json.loads(export.read_text())
    given = {task["id"]: {spelled(work["result"]) for work in task["annotations"]} for task in tasks}
    agreed = {task: results for task, results in given.items() if len(results) == 1}
    assert agreed and agreed == {task: {spelled(predicted[task]["result"])} for task in agreed}
    assert predicted.keys() == given.keys() and all(0 < one["score"] <= 1 for one in predicted.values())


def test_predictions_from_other_files_are_new_tasks(run):
    assert "--to-name" in run("pets.csv --out out --predictions", fails=True)
    run(f"{CASES / 'nested_responses.jsonl'} --out out --no-report --predictions --to-name text")
    first = json.loads(Path("out/predictions.json").read_text())[0]
    assert first["data"] == {"task": "f0", "text": "fruit 0"}
    assert first["predictions"][0]["result"] == [
        {"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": ["ripe"]}}
    ]
    assert pd.read_csv("out/labels.csv").text[0] == "fruit 0"

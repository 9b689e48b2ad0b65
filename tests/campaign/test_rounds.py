import pandas as pd
import pytest
from typer.testing import CliRunner

import crowdbayes as cb
from crowdbayes.cli import app
from crowdbayes.tables.files import read_frame

KEY = pd.DataFrame({"spots": [1, 0, 0], "=mane": [0, 1, 0]}, ["leopard", "lion", "puma"])
ITEMS = pd.DataFrame({"task": ["007", "7", "=1+1"], "url": ["a.jpg", "b.jpg", "c.jpg"]})


@pytest.fixture
def campaign():
    return cb.Campaign(KEY, ITEMS)


def test_a_round_goes_out_and_comes_back_once(campaign, tmp_path):
    sheet = campaign.write_round(tmp_path / "round.csv", 6)
    assert sheet.task.value_counts().tolist() == [2, 2, 2] and set(sheet.url) == set(ITEMS.url)
    assert "'=1+1" in (tmp_path / "round.csv").read_text()
    filled = read_frame(tmp_path / "round.csv").assign(answer=["Yes", " no", "1", "skip", "", "FALSE"])
    filled.assign(question=filled.question.str.upper()).rename(columns=str.upper).to_csv(
        tmp_path / "filled.csv", sep=";", index=False
    )
    assert vars(campaign.read_round(tmp_path / "filled.csv")) == {
        "recorded": 5,
        "repeated": 0,
        "unanswered": 1,
    }
    assert campaign.read_round(filled).recorded == 0
    assert campaign.status.out == 0 and campaign.responses.answer.tolist() == [True, False, True, None, False]
    with pytest.raises(cb.InputError, match="may hold answers"):
        campaign.write_round(tmp_path / "round.csv", 6)


def test_a_round_holds_no_more_than_the_items_need(campaign):
    assert 6 <= len(campaign.write_round(None, 1000)) < 60
    assert campaign.write_round(None, 1000).empty and not campaign.done
    campaign.release()
    assert len(campaign.write_round(None, 5)) == 5


def test_a_round_that_cannot_be_written_promises_nothing(campaign, tmp_path):
    with pytest.raises(OSError):
        campaign.write_round(tmp_path / "absent" / "round.csv", 3)
    assert campaign.status.out == 0 and campaign.write_round(None, 3).task.nunique() == 3


def test_a_bad_row_is_named_and_nothing_is_recorded(campaign, tmp_path):
    (tmp_path / "answers.csv").write_text("task,worker,question,answer\n7,ann,spots,yes\n7,bob,spots,maybe\n")
    with pytest.raises(cb.InputError, match=r"answers.csv.*row 3.*maybe"):
        campaign.read_round(tmp_path / "answers.csv")
    assert campaign.responses.empty


def test_reads_a_platforms_export_without_rejected_work(campaign):
    export = campaign.write_round(None, 3).add_prefix("Input.")
    export = export.assign(
        WorkerId=["A1", "A2", "A3"], AssignmentStatus=["Approved", "Rejected", "Submitted"]
    )
    campaign.read_round(export.assign(**{"HITId": "H", "Answer.answer": "yes"}))
    assert campaign.responses.worker.tolist() == ["A1", "A3"] and campaign.status.out == 0


def test_rounds_end_even_when_one_person_answers_them_all(campaign):
    for _ in range(20):
        if len(sheet := campaign.write_round(None, 6)):
            campaign.read_round(sheet.assign(worker="ann", answer="no"))
    assert campaign.done


def test_the_commands_run_a_campaign(tmp_path, monkeypatch):
    def run(*words, typed=None):
        return CliRunner().invoke(app, ["campaign", *words], typed, catch_exceptions=False).output

    monkeypatch.chdir(tmp_path)
    KEY.rename_axis("candidate").to_csv("key.csv")
    ITEMS.to_csv("items.csv", index=False)
    assert "3 candidates" in run(
        "create", "cats.db", "--key", "key.csv", "--items", "items.csv", "--budget", "2"
    )
    assert "2 questions" in run("write", "cats.db", "round.csv")
    read_frame("round.csv").assign(worker="ann", answer="yes").to_csv("round.csv", index=False)
    assert "Recorded 2 responses" in run("read", "cats.db", "round.csv")
    assert "Nothing is left" in run("status", "cats.db")
    assert "spent 2 of 9" in run("update", "cats.db", "--budget", "9")
    assert "true or false" in run("answer", "cats.db", "--worker", "bob", typed="maybe\ny\nskip\nquit\n")
    for _ in range(2):
        run("export", "cats.db", "--out", "out")
    assert read_frame("out/results.csv").task.tolist() == ITEMS.task.tolist()
    assert read_frame("out/responses.csv").worker.tolist() == ["ann", "ann", "bob", "bob"]
    with pytest.raises(cb.InputError, match="exists"):
        run("create", "cats.db", "--key", "key.csv", "--items", "items.csv")

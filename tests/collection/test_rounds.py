import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import crowdbayes as cb
from crowdbayes.cli import app
from crowdbayes.collection.rounds.matching import Receipt, UnappliedRows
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
    assert campaign.read_round(tmp_path / "filled.csv") == Receipt(recorded=5, unanswered=1)
    assert campaign.read_round(filled).recorded == 0
    assert campaign.status.out == 0 and campaign.responses.answer.tolist() == [True, False, True, None, False]
    with pytest.raises(cb.InputError, match="may hold answers"):
        campaign.write_round(tmp_path / "round.csv", 6)


def test_a_round_holds_no_more_than_the_items_need(campaign):
    assert 6 <= len(campaign.write_round(None, 1000)) < 60
    assert campaign.write_round(None, 1000).empty and not campaign.done
    campaign.release()
    assert len(campaign.write_round(None, 5)) == 5


def test_no_workers_means_anybody(campaign):
    assert campaign.write_round(None, 3, workers=None).worker.tolist() == [None] * 3


def test_a_new_item_that_the_planner_stopped_says_so():
    class Never:
        def choose(self, turn):
            return cb.planners.STOP

    campaign = cb.Campaign(KEY, ITEMS, planner=Never())
    assert campaign.ask("ann") is None and set(campaign.results.status) == {"the planner stopped"}


def test_a_campaign_says_that_it_takes_independent_causes_as_exclusive(tmp_path, monkeypatch):
    net = cb.NoisyOR.from_table(KEY, independent=True)
    with pytest.warns(UserWarning, match="at most one candidate.*no cause.*Inquiry"):
        assert cb.Campaign(net, ITEMS).ask("ann")
    monkeypatch.chdir(tmp_path)
    net.save("net.json")
    ITEMS.to_csv("items.csv", index=False)
    words = ["campaign", "create", "cats.db", "--key", "net.json", "--items", "items.csv"]
    assert CliRunner().invoke(app, words).output.count("at most one candidate") == 1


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


@pytest.fixture
def filled(campaign):
    """Six rows, of which each item has two, answered by nobody in particular."""
    return campaign.write_round(None, 6).assign(answer=["yes", "no", "no", "skip", "no", "yes"])


def as_if_read_once(campaign, sheet):
    """Whether the campaign is one that has seen only this table."""
    fresh = cb.Campaign(KEY, ITEMS)
    fresh.write_round(None, 6)
    fresh.read_round(sheet)
    pd.testing.assert_frame_equal(campaign.responses, fresh.responses)
    pd.testing.assert_frame_equal(campaign.results, fresh.results)
    return campaign.status.spent == fresh.status.spent


@pytest.mark.parametrize("workers", [None, list("abcdef")])
def test_a_changed_answer_on_a_ticket_is_a_correction(campaign, filled, workers):
    campaign.read_round(first := filled.assign(worker=workers))
    mended = first.assign(answer=["no", "no", "skip", "yes", "no", "yes"])
    assert campaign.read_round(mended[::-1]) == Receipt(repeated=3, corrected=3)
    assert as_if_read_once(campaign, mended) and len(campaign.history) == 3
    with pytest.warns(UnappliedRows, match="row 0: .* is no, by a correction"):
        assert len(campaign.read_round(first).unapplied) == 3  # A stale copy undoes nothing.
    assert as_if_read_once(campaign, mended)
    assert campaign.read_round(first, overwrite=True).corrected == 3 and as_if_read_once(campaign, first)


@pytest.mark.filterwarnings("ignore::crowdbayes.collection.rounds.matching.UnappliedRows")
@pytest.mark.parametrize("workers", [list("abcdef"), "ann", ["a", "", "b", "a", "", "b"]])
def test_names_filled_in_later_count_nothing_twice(campaign, filled, workers):
    campaign.read_round(filled)
    named = filled.assign(worker=workers, answer=["no", *filled.answer[1:]])
    for sheet in (
        named,
        named,
        named.assign(worker=None),
        named.assign(ticket=named.ticket.map("{}.0".format)),
    ):
        assert campaign.read_round(sheet).recorded == 0
        assert as_if_read_once(campaign, named)


@pytest.mark.parametrize("typed", ["1200", "1200.0", "1200,0", "1,200", "1 200", "1.2E+03"])
def test_a_ticket_is_known_however_a_spreadsheet_writes_it(campaign, typed):
    row = pd.DataFrame({"ticket": [1200], "task": "7", "question": "spots", "answer": "no"})
    campaign.read_round(row)
    assert campaign.read_round(row.assign(ticket=typed, answer="yes")) == Receipt(corrected=1)


def test_one_ticket_may_go_to_several_people(campaign, filled):
    thrice = filled.iloc[[0, 0, 0]].assign(answer=["yes", "no", "yes"])
    assert campaign.read_round(thrice[:1]).recorded == 1
    assert campaign.read_round(thrice[::-1].iloc[[1, 0, 2]]).recorded == 2
    assert campaign.read_round(thrice.assign(worker=["a", "b", "c"])) == Receipt(named=3)
    grown = pd.concat([thrice, thrice[:1]]).assign(worker=list("abcd"))
    assert "somebody else has answered" in str(campaign.read_round(grown))
    assert dict(campaign.responses[["worker", "answer"]].values) == {"a": 1, "b": 0, "c": 1, "d": 1}


def test_a_mended_name_is_not_taken_for_a_second_person(campaign, filled):
    campaign.read_round(filled.assign(worker=list("xbcdef")))
    mended = filled.assign(worker=list("abcdef"))
    with pytest.warns(UnappliedRows, match="x's answer .* now names a"):
        assert campaign.read_round(mended).recorded == 0
    assert campaign.read_round(mended, overwrite=True).named == 1 and as_if_read_once(campaign, mended)


@pytest.mark.parametrize(("names", "dropped"), [("ABCDEF", []), ("ABCDEF", ["ticket"]), ("uvwxyz", [])])
def test_a_renamed_crowd_counts_once_unless_it_is_new(campaign, filled, names, dropped):
    campaign.read_round(first := filled.assign(worker=list("abcdef")))
    renamed = filled.assign(worker=list(names)).drop(columns=dropped)
    with pytest.warns(UnappliedRows, match="new=True"):
        assert len(campaign.read_round(renamed).unapplied) == 6 and as_if_read_once(campaign, first)
    assert campaign.read_round(renamed, new=True).recorded == 6
    assert campaign.read_round(renamed) == campaign.read_round(first) == Receipt(repeated=6)


def test_no_stranger_counts_on_a_shared_ticket_whose_workers_are_renamed(campaign, filled):
    thrice = filled.iloc[[0, 0, 0]]
    assert campaign.read_round(thrice[:2].assign(worker=["a", "b"])) == Receipt(recorded=2)
    with pytest.warns(UnappliedRows):
        assert len(campaign.read_round(thrice.assign(worker=list("xyz"))).unapplied) == 3
    assert campaign.read_round(thrice.assign(worker=list("xyz")), overwrite=True).named == 2
    assert campaign.responses.worker.tolist() == list("xyz")


def test_a_renamed_workers_second_answer_stays_out(campaign):
    sheet = campaign.write_round(None, 1000).assign(answer="no")
    assert campaign.read_round(sheet.assign(worker="ann")).repeated
    with pytest.warns(UnappliedRows):
        campaign.read_round(sheet.assign(worker="Ann"))
    assert campaign.history.empty and "Ann" not in campaign.workers.index


def test_a_change_with_no_ticket_is_reported_until_told_to_overwrite(campaign, filled):
    campaign.read_round(first := filled.drop(columns="ticket").assign(worker=list("abcdef")))
    mended = first.assign(answer=["no", "", *first.answer[2:]])
    with pytest.warns(UnappliedRows, match="(?s)row 0: a's answer.*row 1: b's answer.*blank"):
        campaign.read_round(mended)
    assert as_if_read_once(campaign, first)
    assert campaign.read_round(mended, overwrite=True).corrected == 2
    assert campaign.responses.answer.tolist() == [False, False, None, False, True]


def test_an_edited_copy_with_neither_tickets_nor_names_is_refused(campaign, filled):
    campaign.read_round(bare := filled.drop(columns="ticket"))
    assert campaign.read_round(bare) == Receipt(repeated=6)
    for edited in (bare.assign(answer="no"), bare.assign(worker=list("abcdef"))):
        with pytest.raises(cb.InputError, match="may be on record already"):
            campaign.read_round(edited)
    assert [campaign.read_round(bare.assign(answer="no"), new=True).recorded for _ in range(2)] == [6, 0]


def test_work_that_is_rejected_or_withdrawn_later_stays_out(campaign, filled):
    campaign.read_round(sheet := filled.assign(worker=list("abcdef"), status="Submitted"))
    assert campaign.read_round(sheet.assign(status=["Rejected"] + ["Approved"] * 5)).corrected == 1
    with pytest.warns(UnappliedRows, match="was withdrawn"):
        campaign.read_round(sheet)
    assert campaign.responses.worker.tolist() == list("bcdef")


def test_a_ticket_on_the_wrong_row_is_refused(campaign, filled):
    with pytest.raises(cb.InputError, match="row 0: ticket 2 was for"):
        campaign.read_round(filled.assign(ticket=[2, 1, 3, 4, 5, 6]))


def test_answers_in_another_column_are_not_passed_over(campaign, filled):
    sheet = filled.assign(verdict=filled.answer, answer="")
    with pytest.raises(cb.InputError, match=r"answer column is empty.*'verdict'"):
        campaign.read_round(sheet)
    assert campaign.status.out == 6 and campaign.read_round(sheet, {"answer": "verdict"}).recorded == 6


@pytest.mark.parametrize("form", ["json", "min.json", "csv"])
@pytest.mark.parametrize("control", ["verdict", "answer", None])
def test_reads_a_round_answered_in_label_studio(campaign, tmp_path, form, control):
    """The layouts are those of Label Studio 1.23, which imports the round's file as it is written."""
    campaign.write_round(tmp_path / "round.csv", 3)
    tasks = pd.read_csv(tmp_path / "round.csv", dtype={"task": str}, keep_default_na=False).to_dict("records")
    whole, flat, said = [], [], ["yes", "no", "yes"]
    for n, (data, choice) in enumerate(zip(tasks, said, strict=True)):
        result = [{"from_name": control, "value": {"choices": [choice]}}] if control else []
        whole.append({"id": 200 + n, "data": data, "annotations": [{"completed_by": 4, "result": result}]})
        kept = {"id": 200 + n, "annotator": 4, "annotation_id": n, "created_at": "2027", "lead_time": 1.5}
        flat.append(data | kept | ({control: choice} if control else {}))
    text = (
        pd.DataFrame(flat).to_csv(index=False)
        if form == "csv"
        else json.dumps(whole if form == "json" else flat)
    )
    (export := tmp_path / f"export.{form}").write_text(text)
    if control is None:
        with pytest.raises(cb.InputError, match="holds no answers"):
            campaign.read_round(export)
    else:
        assert campaign.read_round(export) == Receipt(recorded=3) and campaign.status.out == 0
        told = campaign.responses[["task", "worker", "answer"]].to_numpy().tolist()
        assert told == [["007", "4", True], ["7", "4", False], ["=1+1", "4", True]]


def test_named_rounds_end_when_their_workers_have_no_more_to_give(campaign):
    for _ in range(20):
        if len(sheet := campaign.write_round(None, workers=["ann"])):
            campaign.read_round(sheet.assign(answer="no"))
    assert campaign.done and "these workers have no more to give" in campaign.done.reason
    assert campaign.ask("bob") and not campaign.done


def test_a_file_for_each_worker(campaign, tmp_path):
    workers, path = ["ann", "Ann", "../bob"], tmp_path / "round.csv"
    (taken := tmp_path / "round-.._bob.csv").touch()
    with pytest.raises(cb.InputError, match="may hold answers"):
        campaign.write_round(path, 6, workers, per_worker=True)
    assert list(tmp_path.iterdir()) == [taken] and campaign.status.out == 0
    taken.unlink()
    sheet = campaign.write_round(path, 6, workers, per_worker=True)
    files = [read_frame(file) for file in tmp_path.iterdir()]
    assert sorted(file.worker.unique().tolist() for file in files) == sorted([worker] for worker in workers)
    assert sum(campaign.read_round(file.assign(answer="no")).recorded for file in files) == len(sheet) == 6


def test_the_commands_run_a_campaign(tmp_path, monkeypatch):
    def run(*words, typed=None):
        return CliRunner().invoke(app, ["campaign", *words], typed, catch_exceptions=False).output

    monkeypatch.chdir(tmp_path)
    KEY.rename_axis("candidate").to_csv("key.csv")
    ITEMS.to_csv("items.csv", index=False)
    assert "3 candidates" in run(
        "create", "cats.db", "--key", "key.csv", "--items", "items.csv", "--budget", "2"
    )
    assert "2 questions" in run("write", "cats.db", "round.csv", "--size", "5")
    read_frame("round.csv").assign(worker="ann", answer="yes").to_csv("round.csv", index=False)
    assert "Recorded 2 responses" in run("read", "cats.db", "round.csv")
    assert "Nothing is left to ask: the budget is spent" in run("status", "cats.db")
    assert "spent 2 of 9" in run("update", "cats.db", "--budget", "9")
    assert "true or false" in run("answer", "cats.db", "--worker", "bob", typed="maybe\ny\nskip\nquit\n")
    for _ in range(2):
        run("export", "cats.db", "--out", "out")
    assert read_frame("out/results.csv").task.tolist() == ITEMS.task.tolist()
    assert read_frame("out/responses.csv").worker.tolist() == ["ann", "ann", "bob", "bob"]
    with pytest.raises(cb.InputError, match="exists"):
        run("create", "cats.db", "--key", "key.csv", "--items", "items.csv")


@pytest.mark.parametrize("form", ["json", "min.json", "csv"])
def test_reads_what_label_studio_exported_of_a_round(form):
    key = pd.DataFrame({"spots": [1, 0], "mane": [0, 1], "stripes": [0, 0]}, ["leopard", "lion"])
    campaign = cb.Campaign(
        cb.NoisyOR.from_table(key), pd.DataFrame({"task": ["p1", "p2", "p3"], "url": "p.jpg"})
    )
    export = Path(__file__).parents[1] / f"reading/cases/label_studio/round_verdict.{form}"
    assert campaign.read_round(export).recorded == 6

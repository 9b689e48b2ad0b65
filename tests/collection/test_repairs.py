"""A mended campaign is the one that the mended key and responses would have made from the start."""

import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import crowdbayes as cb
from crowdbayes.cli import app
from crowdbayes.tables.files import read_frame

KEY = pd.DataFrame(
    {
        "spots": [1, 0, 0, 1],
        "mane": [0, 1, 0, 0],
        "tail": [1, 1, 1, 0],
        "coat": ["gold", "gold", "grey", "grey"],
    },
    ["leopard", "lion", "puma", "lynx"],
)
TRUTH = list(KEY.index)


def network(key):
    return cb.NoisyOR.from_table(key, prior=0.25, leak=0.0)


def answers(key=KEY, truth=TRUTH, workers=("ann", "bob", "cy")):
    """Everybody answers everything, and errs on a tenth of the yes-or-no questions."""
    rng = np.random.default_rng(0)
    rows = [
        (item, worker, question, cell if isinstance(cell, str) else bool(cell) ^ (rng.random() < 0.1))
        for item, candidate in enumerate(truth)
        for question, cell in key.loc[candidate].items()
        for worker in workers
    ]
    return pd.DataFrame(rows, columns=["task", "worker", "question", "answer"], dtype=object)


TOLD = answers()


def campaign_of(net, told, path=None, **options):
    campaign = cb.Campaign(net, range(told.task.max() + 1), path, **options)
    campaign.read_round(told)
    return campaign


def assert_same(campaign, oracle):
    assert campaign.net.to_text() == oracle.net.to_text()
    for table in ("responses", "results"):
        pd.testing.assert_frame_equal(getattr(campaign, table), getattr(oracle, table))


def cell(candidate, question, value):
    key = KEY.astype(object)
    key.loc[candidate, question] = value
    return key


FLIPPED = TOLD.assign(answer=[not TOLD.answer[0], *TOLD.answer[1:]])
TIGER = pd.DataFrame({"spots": 0, "mane": 0, "tail": 1, "coat": "gold"}, ["tiger"])
REPAIRS = {
    "change-cell lion spots 30%": (cell("lion", "spots", 0.3), TOLD),
    "change-cell puma coat 'gold or grey'": (cell("puma", "coat", "gold or grey"), TOLD),
    "add-candidate tiger tail=yes coat=gold": (pd.concat([KEY, TIGER]), TOLD),
    "add-candidate tiger mane=no --like lion": (pd.concat([KEY, TIGER]), TOLD),
    "change-cell lynx coat 'red or Grey'": (cell("lynx", "coat", "red or grey"), TOLD),
    "add-candidate tiger coat=red mane=no --like lion": (pd.concat([KEY, TIGER.assign(coat="red")]), TOLD),
    "remove-candidate lion": (KEY.drop("lion"), TOLD),
    "add-question tufts lynx=yes": (KEY.assign(tufts=[0, 0, 0, 1]), TOLD),
    "add-question home leopard=tree lion=plain puma=tree lynx=tree": (
        KEY.assign(home=["tree", "plain", "tree", "tree"]),
        TOLD,
    ),
    "remove-question spots": (KEY.drop(columns="spots"), TOLD[TOLD.question != "spots"]),
    f"correct-answer ann 0 spots {FLIPPED.answer[0]}": (KEY, FLIPPED),
    "withdraw-answer ann 0 spots": (KEY, TOLD[1:]),
    "exclude-worker bob": (KEY, TOLD[TOLD.worker != "bob"]),
}


def shell(command, path):
    verb, *words = shlex.split(command)
    result = CliRunner().invoke(app, ["campaign", verb, str(path), *words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("command", REPAIRS)
def test_results_follow_a_repair_made_elsewhere(command, tmp_path):
    campaign = campaign_of(network(KEY), TOLD, path := tmp_path / "cats.db", costs={"tail": 2})
    spent = campaign.status.spent
    said = shell(f"{command} --note 'seen by Dee'", path).splitlines()[0]
    key, told = REPAIRS[command]
    oracle = campaign_of(network(key), told, costs={"tail": 2})
    assert_same(campaign, oracle)
    assert_same(cb.Campaign(network(KEY), range(4), path, costs={"tail": 2}), oracle)  # the first script
    assert cb.Campaign(network(key), [], path).status.spent == spent
    assert campaign.history.drop(columns="time").to_numpy().tolist() == [
        [command.split()[0].replace("-", "_"), said, "seen by Dee"]
    ]
    assert f"{said} (seen by Dee)" in shell("history", path) and len(campaign.received) == len(TOLD)


def test_repairs_can_be_undone():
    campaign = campaign_of(network(KEY), TOLD)
    campaign.remove_question("coat")
    assert campaign.tell("dee", 0, "coat", "gold") and "dee" not in campaign.workers.index  # It came late.
    campaign.exclude_worker("bob")
    assert campaign.ask("bob") is None and campaign.workers.flag["bob"] == "excluded"
    campaign.withdraw_answer("ann", 0, "spots")
    campaign.settle(1, "lynx")
    campaign.add_question("coat", KEY.coat)
    campaign.restore_worker("bob")
    campaign.correct_answer("ann", 0, "spots", TOLD.answer[0])
    campaign.unsettle(1)
    oracle = campaign_of(network(KEY), TOLD)
    oracle.tell("dee", 0, "coat", "gold")
    assert_same(campaign, oracle)


def test_a_worker_may_answer_again_after_a_withdrawal():
    campaign = campaign_of(network(KEY), TOLD[:1])
    campaign.withdraw_answer("ann", 0, "spots")
    assert campaign.tell("ann", 0, "spots", False) and not campaign.tell("ann", 0, "spots", True)
    assert campaign.responses.answer.tolist() == [False] and campaign.status.spent == 2


def test_an_experts_word_decides_an_item_and_the_decisions_are_kept(tmp_path):
    campaign = campaign_of(network(KEY), TOLD[:2], path := tmp_path / "cats.db")
    campaign.add(["unseen"])
    began = pd.Timestamp.now("UTC").floor("s")
    shell("settle 0 puma", path)
    shell("settle unseen 'None of these'", path)
    assert campaign.results.answer.tolist() == ["puma", "none of these"] and campaign.ask("cy") is None
    assert set(campaign.results.status) == {"settled by an expert"}
    assert str(campaign.done) == "Done: every item is decided."
    shell("unsettle 0", path)
    assert not campaign.done and campaign.ask("cy").item == 0
    decisions = cb.Campaign.open(path).decisions
    assert decisions[["task", "answer"]].to_numpy().tolist() == [
        [0, "puma"],
        ["unseen", "none of these"],
        [0, None],
    ]
    assert decisions.confidence[0] == 1 > decisions.confidence[2] and (decisions.time >= began).all()


def test_the_learned_key_is_reported_and_accepted(world, tmp_path):
    crowd = world(100, [(0.03, 0.03)] * 8)
    typed = crowd.net.to_table()
    typed.loc["c0", "q0"] = 1 - typed.loc["c0", "q0"]
    told = crowd.responses(each=1)
    campaign = campaign_of(crowd.net.replace(link=typed), told, path := tmp_path / "typo.db")
    assert str(campaign.findings[0]) in shell("status", path)
    assert "1 cell: 'q0' for 'c0'" in shell("accept-learned-key", path)
    assert_same(campaign, campaign_of(crowd.net, told))
    assert not campaign.findings


def test_a_learned_key_keeps_what_it_knows_of_the_other_cells():
    old = cb.NoisyOR.learn(TOLD, pd.Series(TRUTH), key=network(KEY))
    campaign = cb.Campaign(old, [0])
    campaign.remove_candidate("leopard")
    campaign.add_question("size", {"lion": "large", "puma": "middling", "lynx": "small"})
    campaign.change_cell("puma", "mane", True)
    for worker in range(4):
        campaign.tell(worker, 0, "mane", True)
        campaign.tell(worker, 0, "size", "middling")
    assert campaign.results.leader[0] == "puma"
    campaign.remove_question("size")
    changed = (campaign.net.learned.weights != old.learned.weights[1:]).any(axis=2)
    assert np.argwhere(changed).tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("repair", "arguments", "message"),
    [
        ("change_cell", ("loin", "mane", 1), "nearest are 'lion'"),
        ("change_cell", ("lion", "mane", 7), "not yes, no, a probability"),
        ("change_cell", ("lion", "coat", {"gold": -1}), "numbers from 0"),
        ("change_cell", ("lion", "coat", "0.5"), "none of the options"),
        ("change_cell", ("lion", "coat", {"red": "a"}), "numbers from 0"),
        ("add_candidate", ("tiger", {"coat": "red", "mane": "x"}), "could mean yes or no"),
        ("add_candidate", ("Lion", {}), "already"),
        ("add_candidate", ("tiger", {"mane": 1}), "options of 'coat'"),
        ("add_question", ("tail", {"lion": "long", "lynx": "short"}), "other options before"),
        ("remove_candidate", ("lynx",), "unsettle it first"),
        ("correct_answer", ("dee", 0, "mane", True), "has not answered"),
        ("correct_answer", ("ann", 0, "spots", "maybe"), "true or false"),
        ("exclude_worker", ("anne",), "nearest are 'ann'"),
        ("settle", (0, "dog"), "Unknown candidate"),
        ("unsettle", (1,), "No expert"),
    ],
)
def test_a_bad_repair_is_named_and_changes_nothing(repair, arguments, message):
    campaign = campaign_of(network(KEY), TOLD[:14])
    campaign.settle(0, "lynx")
    campaign.remove_question("tail")
    before = campaign.net.to_text()
    with pytest.raises(cb.InputError, match=message):
        getattr(campaign, repair)(*arguments)
    assert len(campaign.history) == 2 and campaign.net.to_text() == before


@pytest.mark.parametrize(
    ("value", "shares", "words"),
    [
        ("GREY.", {"gold": 0, "grey": 1}, "to grey"),
        ("gray", {"gold": 0, "grey": 1}, "read 'gray' as 'grey'"),
        ('"bold"', {"gold": 0, "grey": 0, "bold": 1}, "added the option 'bold' to 'coat'"),
        ("red/tan or Red", {"gold": 0, "grey": 0, "red": 0.5, "tan": 0.5}, "added the option 'tan'"),
        ("gold, rarely white", {"gold": 0.9, "grey": 0, "white": 0.1}, "added the option 'white'"),
        ("-", {"gold": 0, "grey": 0, "none": 1}, "added the option 'none'"),
    ],
)
def test_a_repair_adds_an_option_unless_it_is_a_near_miss(value, shares, words):
    campaign = cb.Campaign(KEY, range(2))
    assert words in campaign.change_cell("lion", "coat", value)
    coat = campaign.net.choice("coat")
    assert dict(zip(coat.options, coat.link[1], strict=True)) == pytest.approx(shares)


@pytest.mark.parametrize("learned", [False, True])
def test_tickets_outlive_a_new_option(learned):
    campaign = cb.Campaign(cb.NoisyOR.learn(TOLD, key=KEY) if learned else KEY, range(2))
    sheet = campaign.write_round(None, 2)
    campaign.add_candidate("tiger", {"coat": "red"}, like="leopard")
    assert campaign.status.out == 2 and "coat" in set(sheet.question)
    answered = sheet.assign(worker="ann", answer=np.where(sheet.question == "coat", "red", "yes"))
    assert campaign.read_round(answered).recorded == 2 and "tiger" in set(campaign.results.leader)


def test_the_export_has_the_items_columns_and_why_each_is_undecided(tmp_path):
    items = pd.DataFrame({"task": list("abcd"), "site": "=A1", "status": "night"})
    campaign = cb.Campaign(network(KEY), items, path := tmp_path / "cats.db")
    campaign.settle("a", "lion")
    campaign.tell("ann", "b", "tail", True)
    for worker in range(3):
        for question in KEY:
            campaign.tell(worker, "c", question, None)
    assert campaign.results.status["b"] == "needs more answers"
    assert campaign.ask("bob").item == "b" and campaign.results.status["b"] == "awaiting answers"
    shell(f"export --out {(out := tmp_path / 'out')}", path)
    campaign.withdraw_answer(0, "c", "mane")
    campaign.tell(3, "c", "mane", None)
    campaign.release()
    campaign.budget = 14
    shell(f"export --out {out}", path)  # An amended record may replace its own export.
    results = read_frame(out / "results.csv")
    assert results.status.tolist()[:2] + results.status.tolist()[3:] == [
        "settled by an expert",
        "budget spent",
        "not started",
    ]
    assert results.status.iloc[2] == campaign._scheduler.set_aside(2) != ""
    assert set(results.site) == {"=A1"} and set(results["item status"]) == {"night"}
    assert "'=A1" in (out / "results.csv").read_text()
    assert read_frame(out / "counts.csv").decided.tolist() == list("01000")
    assert campaign.done == True and "budget is spent" in f"{campaign.done}"  # noqa: E712
    campaign_of(network(KEY), TOLD, other := tmp_path / "other.db")
    with pytest.raises(cb.InputError, match="holds votes"):
        shell(f"export --out {out}", other)

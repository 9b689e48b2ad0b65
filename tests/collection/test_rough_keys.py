"""Simulated campaigns on keys that are wrong, and with workers who stop trying."""

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb


def ticks(rng, candidates, questions):
    key = pd.DataFrame(rng.random((candidates, questions)) < 0.35).astype(int)
    return key.add_prefix("q").rename(index="c{}".format)


def serve(key, shown, rng, habits=None, path=None):
    return go_on(cb.Campaign(key, range(len(shown)), path, budget=6000), shown, rng, habits)


def go_on(campaign, shown, rng, habits=None):
    """Eight careful workers answer from what each item shows, unless a habit answers for them."""
    shown, habits, given = shown.astype(bool).to_dict("records"), habits or {}, np.zeros(8, int)
    while not campaign.done:
        for worker in range(8):
            if asked := campaign.ask(worker):
                answer = shown[asked.item][asked.question] ^ (rng.random() < 0.04 + 0.01 * worker)
                if worker in habits:
                    answer = habits[worker](answer, given[worker])
                campaign.tell(worker, *asked, answer)
                given[worker] += 1
    return campaign


def decided_and_right(campaign, truth):
    answers = campaign.results.answer.dropna()
    return len(answers) / len(truth), np.mean(answers == np.asarray(truth)[answers.index])


def test_mostly_empty_photos_are_decided_and_nobody_is_blamed():
    rng = np.random.default_rng(0)
    key = pd.DataFrame(np.eye(7, 6), [*"ABCDEF", "empty"]).add_prefix("is ")
    truth = np.where((rng.random(100) < 0.8) | (np.arange(100) < 10), "empty", rng.choice(key.index[:6], 100))
    campaign = serve(key, key.loc[truth], rng)
    decided, right = decided_and_right(campaign, truth)
    assert decided >= 0.8 and right >= 0.95
    assert (campaign.workers.flag == "").all() and campaign.findings == []


def test_mistyped_cells_in_a_common_row_are_found_and_mended():
    rng = np.random.default_rng(2)
    key = ticks(rng, 12, 20)
    truth = np.where(rng.random(120) < 0.4, "c0", rng.choice(key.index, 120))
    typed, wrong = key.copy(), ["q2", "q7", "q11"]
    typed.loc["c0", wrong] = 1 - key.loc["c0", wrong]
    campaign = serve(typed, key.loc[truth], rng)
    decided, right = decided_and_right(campaign, truth)
    assert decided >= 0.5 and right >= 0.95
    (finding,) = campaign.findings
    found = [cell.question for cell in finding.cells]  # A cell that is never asked cannot be found.
    assert finding.candidate == "c0" and found and set(found) <= set(wrong)
    assert finding.items == pytest.approx((truth == "c0").sum(), abs=4)
    assert f"{finding.items} items look like c0 except for" in str(finding)
    typed.loc["c0", found] = key.loc["c0", found]
    assert campaign.learned_key.to_table().equals(typed.astype(float))
    campaign.accept_learned_key()
    decided, right = decided_and_right(go_on(campaign, key.loc[truth], rng), truth)
    assert decided >= 0.9 and right >= 0.95


def test_items_that_fit_no_row_go_to_the_one_that_was_mistyped():
    rng = np.random.default_rng(0)
    key = ticks(rng, 12, 30)
    truth, typed = np.r_[["c0"] * 20, rng.choice(key.index[1:], 40)], key.copy()
    typed.iloc[0, :4] = 1 - key.iloc[0, :4]
    rows = [(i, w, q, key.at[kind, q]) for i, kind in enumerate(truth) for w in range(2) for q in key]
    learned = cb.NoisyOR.learn(
        pd.DataFrame(rows, columns=["task", "worker", "question", "answer"]), key=typed
    )
    assert ((learned.link[0] > 0.5) == key.iloc[0]).all() and learned.unlisted < 0.1


def test_a_kind_that_the_key_lacks_is_counted_and_described():
    rng = np.random.default_rng(2)
    key = ticks(rng, 11, 24)
    truth = np.where(rng.random(100) < 0.25, "c0", rng.choice(key.index, 100))
    (finding,) = serve(key[1:], key.loc[truth], rng).findings
    assert finding.candidate is None and finding.items == pytest.approx((truth == "c0").sum(), abs=4)
    assert finding.cells and all(
        (cell.seen == "yes") == key.at["c0", cell.question] for cell in finding.cells
    )
    assert "form a kind that the key lacks" in str(finding)


def test_a_key_that_ticks_every_alternative_is_not_confidently_wrong():
    rng = np.random.default_rng(3)
    allowed = rng.random((8, 5, 4)).argsort(2) < rng.integers(1, 4, (8, 5, 1))
    key = pd.DataFrame(allowed.reshape(8, -1)).astype(int).add_prefix("q").rename(index="c{}".format)
    kind = rng.integers(8, size=120)
    shown = np.eye(4)[(allowed[kind] * rng.random((120, 5, 4))).argmax(2)].reshape(120, -1)
    campaign = serve(key, pd.DataFrame(shown, columns=key.columns), rng)
    decided, right = decided_and_right(campaign, key.index[kind])
    assert decided >= 0.3 and right >= 0.9


def test_those_who_skip_everything_or_turn_to_one_answer_are_noticed(tmp_path):
    rng = np.random.default_rng(4)
    key = ticks(rng, 12, 20)
    truth = rng.choice(key.index, 150)
    habits = {0: lambda answer, given: None, 1: lambda answer, given: answer and given < 80}
    campaign = serve(key, key.loc[truth], rng, habits, tmp_path / "c.db")
    assert campaign.workers.flag.sort_index().tolist() == ["skips", "constant", *[""] * 6]
    decided, right = decided_and_right(campaign, truth)
    assert decided >= 0.9 and right >= 0.96
    reopened = cb.Campaign.open(tmp_path / "c.db")
    pd.testing.assert_frame_equal(reopened.workers, campaign.workers)
    pd.testing.assert_frame_equal(reopened.results, campaign.results)


@pytest.mark.parametrize("answer", [True, None])
def test_it_never_turns_everyone_away(answer):
    rng = np.random.default_rng(5)
    key = ticks(rng, 8, 12)
    campaign = serve(key, key[:4], rng, dict.fromkeys(range(8), lambda *_: answer))
    assert (campaign.workers.flag == "").any() and campaign.done.reason
    assert not campaign.results.answer.isin(key.index).any()


ANIMALS = {
    "empty": "",
    "wildebeest": "animal horns mane big dark",
    "zebra": "animal stripes mane big",
    "gazelle": "animal horns",
    "buffalo": "animal horns big",
    "lion": "animal catlike big",
    "leopard": "animal catlike spots",
    "jackal": "animal bushy",
}
TRAPS = pd.Series(ANIMALS).str.get_dummies(" ")


def test_a_long_run_of_empty_photos_does_not_end_the_campaign():
    rng = np.random.default_rng(3)
    truth = np.r_[["empty"] * 40, rng.choice(TRAPS.index, 20)]
    campaign = serve(TRAPS, TRAPS.loc[truth], rng)
    decided, right = decided_and_right(campaign, truth)
    assert decided >= 0.8 and right >= 0.95 and (campaign.workers.flag == "").all()


@pytest.mark.parametrize("missing", ["empty", "wildebeest"])
def test_a_missing_kind_is_not_decided_as_its_neighbour(missing):
    rng = np.random.default_rng(1)
    truth = np.where(rng.random(80) < 0.4, missing, rng.choice(TRAPS.index, 80))
    campaign = serve(TRAPS.drop(missing), TRAPS.loc[truth], rng)
    assert campaign.results.answer[truth == missing].isin(TRAPS.index).mean() <= 0.1
    assert any(finding.candidate is None or finding.doubt > 0.02 for finding in campaign.findings)


def test_one_volunteer_is_not_given_up_on_after_two_empty_photos():
    truth = ["empty"] * 2 + [*TRAPS.index] * 3
    campaign = cb.Campaign(TRAPS, range(len(truth)))
    while asked := campaign.ask("ann") or campaign.ask("ann"):
        campaign.tell("ann", *asked, bool(TRAPS.at[truth[asked.item], asked.question]))
    assert campaign.results.leader.tolist() == truth

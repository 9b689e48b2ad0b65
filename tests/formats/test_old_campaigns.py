"""Files that each release wrote still open, and damaged ones are refused."""

import io
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.collection.rounds.matching import Receipt, UnappliedRows

KEY = pd.DataFrame({"spots": [1, 0, 0], "mane": [0, 1, 0]}, ["leopard", "lion", "puma"])
# What `format-1-rounds.sqlite` has read, in order. Tickets 9 to 12 are out, and 13 came back blank.
ANONYMOUS, NAMED, BARE = (
    pd.read_csv(io.StringIO("\n".join(rows.split())), dtype=str)
    for rows in (
        "ticket,task,question,answer 1,007,spots,yes 2,p2,spots,no 3,p3,spots,no"
        " 4,007,spots,skip 5,p2,spots,no 6,p3,spots,yes",
        "ticket,task,question,worker,answer 7,p3,spots,ann,no 8,p2,mane,ann,no",
        "task,question,answer p2,mane,yes p3,mane,no",
    )
)


@pytest.fixture
def sample(tmp_path):
    return lambda name: Path(shutil.copy(Path(__file__).parent / "campaigns" / f"{name}.sqlite", tmp_path))


def test_a_file_of_format_1_still_opens(sample):
    """The sample holds a learned network, so it pins that format too."""
    with cb.Campaign.open(sample("format-1")) as campaign:
        assert campaign.budget == 50 and campaign.details("007") == {"url": "007.jpg"}
        assert campaign.responses.answer.tolist() == ["gold", True, "gold", True, None]
        assert campaign.results.leader["007"] == "lion" and campaign.results.confidence["007"] > 0.9
        assert campaign.net.answer_table() == pytest.approx(campaign._state.rates.model.means[:-1], abs=0.1)


def test_format_1_keeps_its_rounds_and_offers(sample):
    campaign = cb.Campaign(KEY, ["007", "p2", "p3"], sample("format-1-rounds"), costs={"mane": 2})
    fresh = cb.Campaign(KEY, ["007", "p2", "p3"])
    for table in (ANONYMOUS, NAMED, BARE):
        assert campaign.read_round(table) == Receipt(repeated=len(table))
        fresh.read_round(table)
    pd.testing.assert_frame_equal(campaign.responses, fresh.responses)
    status = campaign.status
    assert (status.out, status.spent, status.budget) == (4, 13, 40) and campaign.ask("bob") == ("p3", "mane")
    assert campaign.write_round(None, 1).ticket.tolist() == [14]

    named = ANONYMOUS.assign(worker=list("abcdef"), answer=["no", *ANONYMOUS.answer[1:]])
    assert campaign.read_round(named) == Receipt(named=6, corrected=1)
    with pytest.warns(UnappliedRows):
        assert campaign.read_round(NAMED.assign(answer="yes")).recorded == 0
    with pytest.raises(cb.InputError, match="may be on record already"):
        campaign.read_round(NAMED.drop(columns="worker"))
    assert campaign.read_round(ANONYMOUS[:1].assign(ticket=11)).recorded == 1 and campaign.status.out == 4


def test_a_file_of_format_2_still_opens(sample):
    with cb.Campaign.open(sample("format-2")) as campaign:
        assert campaign.net.candidates.tolist() == ["leopard", "lion", "puma", "tiger"]
        assert campaign.net.questions.tolist() == ["spots", "mane", "coat", "stripes"]
        assert campaign.net.to_table().mane["lion"] == 0.9
        assert campaign.responses.worker.tolist() == ["dee", "ann", "ann", "bob", "bob", "bob"]
        assert campaign.responses.answer.tolist() == [None, True, "gold", False, True, "gold"]
        assert (
            campaign.results.leader.tolist()[:2] == ["lion", "puma"] and campaign.results.answer["p3"] is None
        )
        assert campaign.workers.flag[3] == "excluded" and campaign.items.url[7] == "b.jpg"
        assert campaign.history.note[1] == "only the males" and campaign.received.ticket[0] == 1
        assert campaign.decisions.answer[0] == "puma" and campaign.status.out == 2


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        *(
            (name, damage)
            for name in ("format-1-rounds", "format-2")
            for damage in (
                "DELETE FROM responses WHERE id = 2",
                "DELETE FROM items WHERE id = 2",
                "DELETE FROM settings WHERE name = 'confidence'",
                "UPDATE settings SET value = '{' WHERE name = 'workers'",
                "UPDATE settings SET value = '\"{}\"' WHERE name = 'network'",
                "UPDATE settings SET value = '7' WHERE name = 'confidence'",
                "UPDATE settings SET value = '[1]' WHERE name = 'costs'",
                "UPDATE settings SET value = '\"x\"' WHERE name = 'budget'",
                "UPDATE items SET details = '[' WHERE id = 0",
                "UPDATE responses SET answer = 2 WHERE id = 3",
                "UPDATE responses SET question = -1 WHERE id = 3",
                "UPDATE responses SET item = 3 WHERE id = 3",
                "DROP TABLE responses",
                "PRAGMA user_version = 0",
            )
        ),
        ("format-1-rounds", "UPDATE offers SET question = 2"),
        ("format-2", "DELETE FROM responses WHERE id = (SELECT max(id) FROM responses)"),
        ("format-2", "UPDATE responses SET answer = 'true' WHERE answer = 'false'"),
        ("format-2", "DELETE FROM amendments"),
        ("format-2", "DELETE FROM lengths WHERE name = 'decisions'"),
        ("format-2", "UPDATE lengths SET length = 0"),
        ("format-2", "UPDATE tickets SET item = 9"),
    ],
)
def test_a_damaged_file_is_refused_and_left_alone(sample, name, damage):
    with closing(sqlite3.connect(path := sample(name))) as db, db:
        db.execute(damage)
    before = path.read_bytes()
    with pytest.raises(cb.InputError, match="damaged"):
        cb.Campaign.open(path)
    assert path.read_bytes() == before


def test_a_cut_or_garbled_file_is_refused_or_reads_the_same(sample):
    def read():
        with cb.Campaign.open(path) as campaign:
            return (
                campaign.net.to_text(),
                campaign.responses.to_csv(),
                campaign.history.to_csv(),
                campaign.budget,
            )

    path, rng = sample("format-2"), np.random.default_rng(0)
    sound, expected = np.fromfile(path, np.uint8), read()
    for size in (1, 100, 5000, len(sound) // 2, len(sound) - 100):
        sound[:size].tofile(path)
        with pytest.raises(cb.InputError, match=r"damaged|not a campaign"):
            read()
    for place in rng.choice(np.flatnonzero(sound[100:]) + 100, 100):
        (sound ^ (np.arange(len(sound)) == place) << rng.integers(8)).astype(np.uint8).tofile(path)
        with suppress(cb.InputError):
            assert read() == expected

"""Keys as people type them, by every way in."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import crowdbayes as cb
from crowdbayes.cli.campaign import app
from crowdbayes.tables.keys import read_key

CATS = """\
animal,Latin name,mane,coat,climbs,notes,prior
lion,Panthera leo,sometimes,plain,no,only males have a mane,60
leopard,Panthera pardus,no,Spotted,yes,,20
cheetah,Acinonyx jubatus,no,spotted,?,,15
serval,Leptailurus serval,,spotted or plain,yes,"small, with long legs",5
"""


def typed(text, **options):
    return cb.NoisyOR.from_table(io.BytesIO(text.encode()), **options)


def column(cells, name="trait", **options):
    """A key of one column beside an ordinary one."""
    return cb.NoisyOR.from_table(
        pd.DataFrame({"big": 1, name: cells}, [f"c{k}" for k in range(len(cells))]), **options
    )


def shares(net, question):
    return dict(zip(net.options(question), net.choices[question].link.T.round(3).tolist(), strict=True))


def told(net, words):
    return any(words in note for note in net.notes)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "cats.csv").write_text(CATS)
    return tmp_path / "cats.csv"


@pytest.mark.parametrize("way", [cb.NoisyOR.from_table, lambda key: cb.Campaign(key, ["photo"]).net])
@pytest.mark.parametrize("form", [str, pd.read_csv, lambda path: pd.read_csv(path, index_col=0)])
def test_every_way_in_reads_the_same_key(path, way, form):
    net = way(form(path))
    assert net.candidates.tolist() == ["lion", "leopard", "cheetah", "serval"]
    assert net.questions.tolist() == ["mane", "coat", "climbs"]
    assert net.to_table()["mane"].tolist() == pytest.approx([0.5, 0, 0, 0.5 / 3])
    assert net.to_table()["climbs"].tolist() == pytest.approx([0, 1, 2 / 3, 1])
    assert shares(net, "coat") == {"plain": [1, 0, 0, 0.5], "Spotted": [0, 1, 1, 0.5]}
    assert net.prior.tolist() == [0.6, 0.2, 0.15, 0.05]
    for words in ("'Latin name', 'notes'", "'sometimes' as 0.5", "2 cells as unknown (1 empty)", "priors"):
        assert words in repr(net)


def test_load_learn_and_the_shell_take_a_typed_key(path, tmp_path):
    net = cb.NoisyOR.load(path, leak=0.02, unlisted=0.1)
    assert net.leak.tolist() == [0.02] * 3 and net.unlisted == 0.1 and net.notes
    assert cb.NoisyOR.from_text(net.to_text()).to_text() == net.to_text()

    rows = [(task, worker, "coat", "spotted") for task in range(3) for worker in "ab"]
    past = pd.DataFrame(rows, columns=["task", "worker", "question", "answer"])
    assert cb.NoisyOR.learn(past, key=path).options("coat") == ("plain", "Spotted")

    (tmp_path / "items.csv").write_text("item\nphoto\n")
    arguments = ["create", str(tmp_path / "c.db"), "--key", str(path), "--items", str(tmp_path / "items.csv")]
    assert "Left out as notes: 'Latin name', 'notes'" in CliRunner().invoke(app, arguments).output


def test_read_key_gives_a_column_for_each_option(path):
    assert read_key(path).columns.tolist() == ["mane", "coat: plain", "coat: Spotted", "climbs"]


def test_a_filtered_frame_keeps_its_names_and_a_numbered_one_its_numbers(path):
    assert cb.NoisyOR.from_table(pd.read_csv(path).iloc[[0, 1, 3]]).candidates[-1] == "serval"
    assert cb.NoisyOR.from_table({"fur": ["yes", "no"], "fins": [0, 1]}).link.tolist() == [[1, 0], [0, 1]]


def test_a_long_key_may_hold_categories_and_priors():
    net = typed("c,question,value\ndog,coat,fur\ndog,prior,3\neel,coat,slime\neel,fins,x\neel,prior,1")
    assert shares(net, "coat") == {"fur": [1, 0], "slime": [0, 1]} and net.prior.tolist() == [0.75, 0.25]


@pytest.mark.parametrize(
    ("text", "link", "words"),
    [
        ("c,p,q\na,x,\nb,,?\nc,x,x", [[1, 0], [0, 0.5], [1, 1]], "2 empty cells as no"),
        ("c,p,q\na,yes,no\nb,,yes\nc,no,yes", [[1, 0], [0.5, 1], [0, 1]], "'b', question 'p'"),
        ("c,p,q\na,x,no\nb,,yes\nc,,yes", [[1, 0], [0, 1], [0, 1]], "2 empty cells as no"),
        ("c,p,q\na,1,0\nb,n/a,?\nc,1,0", [[1, 0], [0.9, 0.1], [1, 0]], "2 cells as unknown"),
        ("c,p,q\na,Usually,?\nb,rarely,?\nc,never,?", [[0.9, 0.5], [0.1, 0.5], [0, 0.5]], "'rarely' as 0.1"),
    ],
)
def test_blanks_unknowns_and_frequencies(text, link, words):
    net = typed(text)
    assert net.link.tolist() == link and told(net, words)


@pytest.mark.parametrize("yes", ["✓", "yes", "+", "1", "✔\N{VARIATION SELECTOR-16}"])
@pytest.mark.parametrize("cross", ["x", "X", "\N{MULTIPLICATION SIGN}"])
def test_a_cross_beside_yeses_is_no_throughout_the_key(yes, cross):
    net = typed("c,p,q,r\na,Y,N,N\nb,N,Y,N".replace("N", cross).replace("Y", yes))
    assert net.link.tolist() == [[1, 0, 0], [0, 1, 0]] and told(net, f"4 cells marked {cross!r} as no")


@pytest.mark.parametrize("marks", ["x-", "x0", "+-", "+\N{MINUS SIGN}", "✓✗", "✅❌", "☑☐", "☒☐"])
def test_other_marks_for_yes_and_no(marks):
    assert column(list(marks)).link[:, 1].tolist() == [1, 0]


@pytest.mark.parametrize(
    "rows",
    ["a,✓,1\nb,x,0\nc,-,0", "a,✓,x\nb,x,", "a,1,x\nb,x,no", "a,✗,\nb,,✗", "a,x,o\nb,o,x", "a,o,-\nb,-,o"],
)
def test_marks_that_could_mean_either_are_refused(rows):
    with pytest.raises(cb.InputError, match=r"candidate .*yes.* no"):
        typed(f"c,p,q\n{rows}")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["brown/grey", "grey", "brown; red"],
            {"brown": [0.5, 0, 0.5], "grey": [0.5, 1, 0], "red": [0, 0, 0.5]},
        ),
        (["brown (rarely grey)", "usually grey"], {"brown": [0.9, 0.1], "grey": [0.1, 0.9]}),
        (["one", "two", "-", "no"], {"none": [0, 0, 1, 1], "one": [1, 0, 0, 0], "two": [0, 1, 0, 0]}),
        (["long", "long", "short", "?"], {"long": [1, 1, 0, 0.667], "short": [0, 0, 1, 0.333]}),
        (["bent (up or down)", "black and white"], {"bent (up or down)": [1, 0], "black and white": [0, 1]}),
    ],
)
def test_a_column_of_categories_is_one_question(cells, expected):
    assert shares(column(cells), "trait") == expected


def test_a_column_that_sums_to_one_is_pointed_out():
    assert told(column([0.7, 0.2, 0.1], "how many"), "name it `prior`")
    (note,) = typed("c,p,q,frequency\na,.9,.1,66%\nb,.1,.9,33%").notes
    assert "'frequency'" in note
    for cells in ([1, 0, 0], [0.5, 0.5, 0], ["usually", "rarely"], [0.7, 0.6]):
        assert not told(column(cells), "prior")


def test_near_spellings_of_a_category_are_pointed_out():
    assert told(column(["spotted", "spotted", "spoted", "plain"]), "'c2', question 'trait', 'spoted'")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Comments", ["", "", ""]),
        ("field_notes", ["shy", "-", "shy"]),
        ("Art", ["Panthera leo", "Equus quagga", "Crocuta crocuta"]),
        ("tip", ["look at the tip of its tail", "", "often seen near open water"]),
        ("Swahili", [f"word {letter}" for letter in "abcdefghij"]),
    ],
)
def test_notes_are_left_out_and_named(name, cells):
    net = column(cells, name)
    assert net.questions.tolist() == ["big"] and told(net, f"notes: {name!r}")


def test_columns_of_yes_and_no_stay_questions_whatever_their_names():
    net = typed("c,notes,prior,colour: brown,colour: grey\na,1,0,1,1\nb,0,1,0,1")
    assert net.questions.tolist() == ["notes", "prior", "colour: brown", "colour: grey"]
    assert not net.choices and told(net, "one_of=True") and told(net, "'prior' as a question")
    assert typed("c,hasFur,hasFins\na,1,0\nb,0,1").notes == ()


@pytest.mark.parametrize(
    ("header", "row", "one_of"),
    [
        ("colour: brown,colour: grey", "", True),
        ("colour::brown,colour::grey", "", ["colour"]),
        ("colour_brown,colour_grey", "", "colour"),
        ("brown,grey", "", {"colour": ["brown", "grey"]}),
        ("brown,grey", "One of,,colour,Colour,\n", False),
        ("colour=brown,colour=grey", "one of,,x,x,\n", False),
    ],
)
def test_columns_are_grouped_when_asked(header, row, one_of):
    net = typed(f"c,big,{header},tail\n{row}a,1,1,1,0\nb,0,0,1,1\nc,1,0,0,1", one_of=one_of)
    assert net.questions.tolist() == ["big", "colour", "tail"] and net.candidates.tolist() == ["a", "b", "c"]
    assert shares(net, "colour") == {"none": [0, 0, 1], "brown": [0.5, 0, 0], "grey": [0.5, 1, 0]}


def test_an_item_that_shows_one_alternative_is_still_its_candidate():
    text = "c,coatRed,coatTan,coatGrey,coatBlack\nfox,1,1,1,0\nrat,0,0,0,1"
    found = cb.infer(typed(text, one_of=True), {"coat": "tan"}, exactly_one=True)
    assert found.marginals["fox"] > 0.99


def test_numbers_are_categories_when_asked():
    assert shares(column([2, 4, 4], "legs", one_of=["legs"]), "legs") == {"2": [1, 0, 0], "4": [0, 1, 1]}


@pytest.mark.parametrize(
    ("name", "cells", "prior"),
    [
        ("prior", [30, 10, 0], [0.75, 0.25, 0]),
        ("Prior", ["50%", "2,5%", "1%"], [0.5, 0.025, 0.01]),
        ("prior (%)", [5, 1, 0.5], [0.05, 0.01, 0.005]),
        ("priors", [0.1, 0.3, np.nan], [0.1, 0.3, 0.2]),
    ],
)
def test_priors(name, cells, prior):
    assert column(cells, name).prior.tolist() == pytest.approx(prior)
    assert column(cells, name, prior=0.2).prior.tolist() == [0.2] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c,p\na,yes\nb,yse\nc,no", "'b', question 'p': 'yse' is not"),
        ("c,p\na,no\nb,yse\nc,no", "'b', question 'p': 'yse' is not"),
        ("c,p\na,yse\nb,ys\nc,no", "'a', question 'p': 'yse' is not"),
        ("c,p\na,\nb,o\nc,o", "'b', question 'p': 'o' is not"),
        ("c,p\na,0.5\nb,0..5\nc,1", "'b', question 'p': '0..5' is not"),
        ("c,has name\na,yes\nb,yse\nc,yes", "'b', question 'has name': 'yse' is not"),
        ("c,p\na,red\nb,yes\nc,tan", "'b', question 'p': 'yes' stands among words"),
        ("c,p,q\na,1,0\nb,,1\nc,,1", "'b', question 'p': '' could mean no or unknown"),
        ("c,p,prior\na,1,common\nb,0,3", "'a', question 'prior': 'common' is not a count"),
        ("c,p,prior\na,1,5%\nb,0,3", "'b', question 'prior': '3' has no % sign"),
        ("c,p,q\none of,q,\na,red,1\nb,tan,0", "two questions named 'q'"),
        ("c,p,prior\na,1,1.200\nb,0,30", "'1.200' may have a thousands separator"),
        ("prior,p,c\n3,1,a\n2,0,b", "it holds priors"),
        ("c,p,q\nCats,,\na,1,0\nb,0,1", "no cell is filled in for 'Cats'"),
        ("c,notes\na,shy\nb,bold", "no questions"),
    ],
)
def test_a_doubtful_key_names_the_cell(text, message):
    with pytest.raises(cb.InputError, match=re.escape(message)):
        typed(text)


def test_one_of_must_name_columns_of_a_table(path, tmp_path):
    with pytest.raises(cb.InputError, match="one_of names 'colour'"):
        cb.NoisyOR.load(path, one_of=["colour"])
    cb.NoisyOR.load(path).save(tmp_path / "cats.json")
    with pytest.raises(cb.InputError, match="is for a key table"):
        cb.NoisyOR.load(tmp_path / "cats.json", one_of=True)


NAMES = ["p", "q", "notes", "prior", "k: a", "k: b", "k: none", "k"]
CELLS = ["", "?", "x", "0", "1", "3", "5%", "none", "rarely", "red", "red/tan", "usually k", "/", "varies"]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.dictionaries(st.sampled_from(NAMES), st.lists(st.sampled_from(CELLS), min_size=3, max_size=3)),
    st.sampled_from(["a", "one of"]),
    st.booleans(),
)
def test_any_typed_key_gives_a_network_or_a_message(columns, first_row, one_of):
    try:
        net = cb.NoisyOR.from_table(pd.DataFrame(columns, [first_row, "b", "c"]), one_of=one_of)
    except cb.InputError as error:
        assert "\n" not in str(error) and "not a number from 0 to 1" not in str(error)
    else:
        assert np.allclose(net.answer_table().sum(axis=2), 1)

import contextlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy.readwrite import XMLBIFReader, XMLBIFWriter

import crowdbayes as cb

SAMPLE = Path(__file__).parents[2] / "formats/networks/network-v1.json"


def test_a_network_saves_and_loads_whole(galaxies, tmp_path):
    galaxies.save(tmp_path / "net.json")
    back = cb.NoisyOR.load(tmp_path / "net.json")
    assert np.array_equal(back.answer_table(), galaxies.answer_table())
    assert np.array_equal(back.prior, galaxies.prior)
    assert back.candidates.equals(galaxies.candidates)
    assert (back.requires, back.departure, back.unlisted) == (galaxies.requires, 0.02, 0.1)
    assert cb.NoisyOR.load(tmp_path / "net.json", unlisted=0.5).unlisted == 0.5


def test_a_learned_key_keeps_its_uncertainty():
    rows = [(t, w, q, (t + q) % 2 == 0) for t in range(6) for w in "abc" for q in range(3)]
    responses = pd.DataFrame(rows, columns=["task", "worker", "question", "answer"])
    network = cb.NoisyOR.learn(responses, pd.Series(["even", "odd"] * 3))
    back = cb.NoisyOR.from_text(network.to_text())
    np.testing.assert_equal(vars(back.learned), vars(network.learned))


def test_names_keep_their_types():
    names = [7, "7", "007", "NA", ("a", 1), 2.5]
    network = cb.NoisyOR(names, [True, False], np.full((6, 2), 0.5), 0.1, 0.0)
    back = cb.NoisyOR.from_text(network.to_text())
    assert (back.candidates.tolist(), back.questions.tolist()) == (names, [True, False])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_opens(encoding, tmp_path):
    (tmp_path / "net.txt").write_text(SAMPLE.read_text("utf-8"), encoding, newline="\r\n")
    assert cb.NoisyOR.load(tmp_path / "net.txt").to_text() == cb.NoisyOR.load(SAMPLE).to_text()


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_a_damaged_file_gives_a_network_or_a_clear_error(data):
    holder = saved = json.loads(SAMPLE.read_bytes())
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 4))):
            break
        holder = holder[key]
    holder[key] = data.draw(st.sampled_from([None, -1, 1e400, 10**30, "x", [], [[]], {}, {"a": 1}, True]))
    with contextlib.suppress(cb.InputError):
        assert np.isfinite(cb.infer(cb.NoisyOR.from_text(json.dumps(saved))).marginals).all()


def test_xmlbif_goes_both_ways(galaxies, make, tmp_path):
    path = tmp_path / "net.xml"
    for network in (galaxies, cb.datasets.galaxy_zoo(), make(0, k=30, m=12, density=0.9)[0]):
        network.save(path)
        assert XMLBIFReader(str(path)).get_model().check_model()
        back = cb.NoisyOR.load(path)
        assert back.candidates.equals(network.candidates)
        assert [back.options(q) for q in back.questions] == [network.options(q) for q in network.questions]
        assert back.answer_table() == pytest.approx(network.answer_table(), abs=1e-12)
    XMLBIFWriter(network.to_pgmpy()).write(path)
    theirs = cb.NoisyOR.load(path).to_table().loc[network.candidates, network.questions]
    assert theirs.to_numpy() == pytest.approx(network.link, abs=1e-12)


def test_a_key_table_loads(tmp_path):
    (tmp_path / "key.csv").write_text("animal;spots;mane\nleopard;0.9;0\nlion;0;0.5\n")
    network = cb.NoisyOR.load(tmp_path / "key.csv", leak=0.02)
    assert (network.link.tolist(), network.leak.tolist()) == ([[0.9, 0], [0, 0.5]], [0.02, 0.02])


def test_bad_files_get_one_clear_line_and_nothing_is_written(galaxies, tmp_path):
    with pytest.raises(cb.InputError, match=r"saves as \.json or \.xml"):
        galaxies.save(tmp_path / "net.csv")
    with pytest.raises(cb.InputError, match="no file"):
        cb.NoisyOR.load(tmp_path / "net.csv")
    for name, text in [("a.xml", "<BIF>"), ("b.xml", "<BIF/>"), ("c.json", galaxies.to_text()[:200])]:
        (tmp_path / name).write_text(text, "utf-8")
        with pytest.raises(cb.InputError, match=r"not valid XMLBIF|damaged"):
            cb.NoisyOR.load(tmp_path / name)

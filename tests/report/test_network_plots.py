import matplotlib.pyplot as plt
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.report.network import plot_inference_error, plot_network


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_a_small_network_shows_its_links_and_posterior():
    network = cb.NoisyOR.from_table(pd.DataFrame({"spots": [1, 0], "big": 0.5}, ["leopard", "$\\lion$"]))
    ax = plot_network(network, {"spots": True})
    ax.figure.canvas.draw()
    assert len(ax.collections[0].get_segments()) == 3
    assert ax.get_yticklabels()[0].get_text() == "leopard  91%"


def test_a_large_network_is_drawn_as_its_key_on_the_given_axes():
    ax = plt.figure().add_subplot()
    assert plot_network(cb.datasets.random_key(100, 5000), ax=ax) is ax
    assert ax.images[0].get_array().max(axis=1).min() == 1


def test_error_is_drawn_against_samples(make):
    frame = cb.compare_inference(*make(0), methods=["recursion", "importance"], samples=[100, 1000])
    line = plot_inference_error(frame).lines[0]
    assert line.get_xydata().tolist() == frame[["samples", "error"]].dropna().to_numpy().tolist()
    with pytest.raises(cb.InputError, match="no answer from a stochastic"):
        plot_inference_error(frame.head(1))


def labels(ax):
    return [[label.get_text() for label in side.get_yticklabels()] for side in (ax, *ax.child_axes)]


def test_a_large_network_shows_what_the_evidence_touches():
    net = cb.datasets.random_key(134, 405)
    yes, no = net.questions[net.link[3] > 0][:2]
    ax = plot_network(net, [(yes, True), (yes, False), (no, False), ("c100", True)])
    candidates, questions = labels(ax)
    parents = net.candidates[net.to_table()[[yes, no]].any(axis=1)]
    assert {name.split()[0] for name in candidates} == {*parents, "c100"} and "c100  present" in candidates
    assert {f"{yes}: yes, no", f"{no}: no", *net.questions[net.link[100] > 0]} == set(questions)
    assert "Not drawn" not in ax.get_xlabel()


def test_evidence_that_does_not_fit_is_counted(monkeypatch):
    monkeypatch.setattr("crowdbayes.report.network.MOST_OBSERVED", 5)
    net = cb.datasets.random_key(134, 405)
    ax = plot_network(net, dict.fromkeys(net.questions, False) | {"q404": True})
    assert "q404: yes" in labels(ax)[1] and "400 answered questions" in ax.get_xlabel()

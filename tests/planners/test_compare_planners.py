import io

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import typer
from scipy import stats
from typer.testing import CliRunner

import crowdbayes as cb
from crowdbayes.cli.reproduce_bio_hmc import bio_hmc
from crowdbayes.evaluation.planner_summary import curves, summarise
from crowdbayes.report.inquiry import plot_belief, plot_planners

NET = cb.datasets.random_key(10, 15)
PLANNERS = [cb.planners.InformationGain(), cb.planners.Random()]


@pytest.fixture(scope="module")
def runs():
    return cb.compare_planners(NET, PLANNERS, trials=300, confidence=0.8, per_trial=True)


def test_confidence_is_honest_and_the_default_is_cheaper(runs):
    table = summarise(runs)
    assert table["accuracy"].to_numpy() == pytest.approx(table["confidence"].to_numpy(), abs=0.05)
    assert table.loc["InformationGain", "responses_high"] < table.loc["Random", "responses_low"]


def test_intervals_match_scipy(runs):
    own, row = runs[runs["planner"] == "Random"], summarise(runs).loc["Random"]
    wilson = stats.binomtest(int(own["right"].sum()), len(own)).proportion_ci(method="wilson")
    student = stats.ttest_1samp(own["responses"], 0).confidence_interval()
    ours = row[["accuracy_low", "accuracy_high", "responses_low", "responses_high"]]
    assert ours.tolist() == pytest.approx([*wilson, *student])


def test_curves_run_from_chance_to_the_summary(runs):
    curve = curves(runs).groupby("planner")[["accuracy", "confidence"]]
    assert curve.first().to_numpy() == pytest.approx(0.1)
    assert curve.last().to_numpy() == pytest.approx(summarise(runs)[["accuracy", "confidence"]].to_numpy())


def small_comparison(**options):
    table = cb.compare_planners(NET, PLANNERS, trials=30, **options)
    return table.drop(columns=table.filter(like="seconds"))


def test_any_worker_count_gives_the_same_table():
    pd.testing.assert_frame_equal(small_comparison(jobs=2), small_comparison(jobs=1))


def test_a_dask_cluster_gives_the_same_table(on_dask):
    pd.testing.assert_frame_equal(on_dask(small_comparison), small_comparison())


def test_planners_of_one_class_keep_their_own_rows():
    twins = [cb.planners.InformationGain(), cb.planners.InformationGain(repeat=False)]
    table = cb.compare_planners(NET, twins, trials=10)
    assert table.loc["InformationGain", "workers"] > table.loc["InformationGain 2", "workers"]


def test_plots_draw_what_they_are_given(runs):
    key = pd.DataFrame({"p": [1, 0]}, index=[r"$\bad$", "_b"])
    inquiry = cb.Inquiry(cb.NoisyOR.from_table(key, leak=0, departure=0, unlisted=0), noise=0.2)
    inquiry.tell("ann", "p", True)
    ax = plot_belief(inquiry)
    assert ax.lines[0].get_ydata() == pytest.approx([0.5, 0.8])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == key.index.tolist()
    ax.figure.savefig(io.BytesIO())
    table = summarise(runs)
    assert plot_planners(table).containers[0][0].get_xdata() == [table["responses"].iloc[0]]
    assert plot_planners(runs).lines[1].get_ydata()[-1] == pytest.approx(table["accuracy"].iloc[1])
    plt.close("all")


def test_the_command_writes_the_table_and_figures(tmp_path):
    app = typer.Typer()
    app.command()(bio_hmc)
    arguments = ["--out", str(tmp_path), "--trials", "1", "--jobs", "1", "--network", "4x9"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert "simulated" in result.output
    table = pd.read_csv(tmp_path / "table1.csv", index_col="planner")
    assert table.loc["BiO-HMC", "responses"] > table.loc["Information gain", "responses"]
    assert {"hsr", "accuracy"} <= set(table) and (tmp_path / "figure5.png").stat().st_size > 10_000

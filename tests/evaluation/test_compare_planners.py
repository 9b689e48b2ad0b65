import io
import itertools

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


def test_campaigns_are_compared_on_the_same_items_and_workers():
    entries = {
        "default": {},
        "again": cb.planners.NearestFirst(),
        "other": {"planner": cb.planners.Random(), "order": cb.planners.Evenly()},
    }
    costs = dict.fromkeys(NET.questions, 2)
    table = cb.compare_planners(NET, entries, trials=20, noise=[0.05, 0.1] * 3, campaign=True, costs=costs)
    assert table.columns.equals(cb.compare_planners(NET, PLANNERS, trials=1).columns)
    table = table.drop(columns=table.filter(like="seconds"))
    assert table.loc["default"].equals(table.loc["again"])
    assert table.loc["default", "responses"] < table.loc["other", "responses"]
    assert (table["accuracy"] >= 0.9).all() and (table["cost"] == 2 * table["responses"]).all()


def test_a_campaign_runs_on_given_crowds_and_counts_items_that_its_budget_leaves():
    crowds = cb.datasets.simulated_crowds(NET, 10, noise=0)
    runs = cb.compare_planners(NET, PLANNERS[:1], crowds, campaign=True, budget=40, per_trial=True)
    assert runs["responses"].sum() == 40 and runs["right"][~runs["undecided"]].all()
    assert runs.iloc[-1][["undecided", "cost", "workers"]].tolist() == [True, 0, 0]


@pytest.mark.parametrize("options", [{"noise": [0.1, 0.2]}, {"order": cb.planners.Evenly()}])
def test_what_only_a_campaign_takes_is_refused_for_inquiries(options):
    with pytest.raises(cb.InputError, match="campaign=True"):
        cb.compare_planners(NET, PLANNERS, **options)


def seen(crowds, question):
    """What each item shows, which must be the same to every careful worker."""
    answers = pd.DataFrame([itertools.islice(crowd.answers(question), 4) for crowd in crowds])
    assert (answers.nunique(axis=1) == 1).all()
    return answers[0]


def test_a_simulated_item_has_fixed_traits():
    key = pd.DataFrame({"mane": [0.3, 0], "spots": [0, 1]}, ["lion", "leopard"])
    net = cb.NoisyOR.from_table(key, leak=0)
    crowds = cb.datasets.simulated_crowds(net, 1000, noise=0)
    truth = pd.Series([crowd.truth for crowd in crowds])
    assert seen(crowds, "mane")[truth == "lion"].mean() == pytest.approx(0.3, abs=0.06)
    assert seen(crowds, "spots").equals((truth == "leopard").rename(0))

    crowds = cb.datasets.simulated_crowds(net.replace(departure=0.2, unlisted=0.1), 1000, noise=0)
    truth = pd.Series([crowd.truth for crowd in crowds])
    assert (truth == "none of these").mean() == pytest.approx(0.1, abs=0.03)
    assert seen(crowds, "spots")[truth == "lion"].mean() == pytest.approx(0.2, abs=0.06)

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import binomtest

import crowdbayes as cb
from crowdbayes.datasets import simulated
from crowdbayes.report.style import flatten


def texts(labels):
    return [label.get_text() for label in labels]


def test_the_ranking_draws_the_best_items_with_their_intervals(joint):
    best = joint["preferences"].ranking.head(5)
    ax = cb.report.plot_ranking(joint["preferences"], top=5)
    bars, dots = ax.collections
    assert texts(ax.get_yticklabels()) == list(best.index)
    assert ax.yaxis_inverted()
    np.testing.assert_allclose(np.array(bars.get_segments())[..., 0], best[["low", "high"]])
    np.testing.assert_allclose(dots.get_offsets()[:, 0], best["score"])
    assert "first 5 of 20" in ax.get_title()


def test_ratings_are_ranked_by_value(ratings):
    assert texts(cb.report.plot_ranking(ratings).get_yticklabels()) == [f"t{t}" for t in range(7, -1, -1)]


def test_groups_that_do_not_compare_are_ruled_off(two_groups):
    ax = cb.report.plot_ranking(two_groups)
    assert "2 groups" in ax.get_title()
    assert [line.get_ydata()[0] for line in ax.lines] == [3.5]


def test_a_large_ranking_is_thinned_and_unnamed():
    votes, _ = simulated.preferences(simulated.abilities(5)[0], 2500, 20_000)
    fit = cb.fit(cb.BradleyTerry(votes))
    ax = cb.report.plot_ranking(fit, top=None)
    drawn = ax.collections[1].get_offsets()[:, 0]
    assert len(drawn) == 2000 and len(ax.get_yticks()) < 20
    assert (drawn[0], drawn[-1]) == (fit.scores.max(), fit.scores.min())


def test_flattening_keeps_the_distances_within_a_plane():
    random = np.random.default_rng(0)
    points = 3 + random.normal(size=(30, 2)) @ random.normal(size=(2, 6))
    cluster = np.arange(30) % 4
    np.testing.assert_allclose(pdist(flatten(points, cluster)), pdist(points))
    assert flatten(points[:, :1], cluster).shape == (30, 2)
    assert not flatten(0 * points, cluster).any()


def test_flattening_keeps_many_clusters_apart():
    cluster = np.arange(100) % 10
    points = np.eye(10)[cluster] + np.random.default_rng(0).normal(0, 0.02, (100, 10))
    same = pdist(cluster[:, None]) == 0
    distance = pdist(flatten(points, cluster))
    assert distance[~same].min() > 2 * distance[same].max()


def test_the_embedding_has_a_colour_for_each_cluster(joint):
    ax = cb.report.plot_embedding(joint["similarities"])
    assert [len(dots.get_offsets()) for dots in ax.collections] == [6, 6, 6]
    assert len({tuple(dots.get_facecolor()[0]) for dots in ax.collections}) == 3
    assert texts(ax.texts) == list(joint["similarities"].clusters.index)


def test_abilities_across_tasks_mark_those_that_are_only_implied(joint):
    ax = cb.report.plot_abilities(joint)
    workers, tasks = texts(ax.get_xticklabels()), texts(ax.get_yticklabels())
    np.testing.assert_allclose(ax.images[0].get_array(), joint.abilities.loc[workers, tasks].T)
    assert workers[-1] == "w00"
    implied = {(workers[int(x)], tasks[int(y)]) for x, y in ax.collections[0].get_offsets()}
    assert implied == {("w11", "preferences"), ("w11", "similarities")}


def test_one_task_s_flagged_workers_stand_out(joint):
    ax = cb.report.plot_abilities(joint["labels"])
    ((place, ability),) = ax.collections[-1].get_offsets()
    assert texts(ax.get_xticklabels())[int(place)] == "w00" and ability < 0


def test_calibration_counts_what_is_right_apart_from_gold(crowd):
    votes, truth = crowd["labels"]
    fit = cb.fit(cb.Labels(votes.frame, gold=truth[:50]))
    ax = cb.report.plot_calibration(fit, truth[::-1], bins=1)
    right = int((fit.labels == truth)[50:].sum())
    assert ax.lines[-1].get_xydata()[0] == pytest.approx([fit.confidence[50:].mean(), right / 150])
    wilson = binomtest(right, 150).proportion_ci(0.9, "wilson")
    assert ax.collections[0].get_segments()[0][:, 1] == pytest.approx(wilson, abs=1e-4)
    with pytest.raises(cb.InputError, match="apart from its gold"):
        cb.report.plot_calibration(fit, truth[:50])


def test_calibration_matches_numbers_with_their_text():
    fit = cb.fit(cb.MajorityVote(pd.DataFrame({"task": ["1", "2"], "worker": "w", "label": ["0", "1"]})))
    assert cb.report.plot_calibration(fit, {1: 0, 2: 0, 3: 1}).lines[-1].get_ydata() == [0.5]


@pytest.mark.filterwarnings("ignore::crowdbayes.errors.ConvergenceWarning")
def test_convergence_shows_what_each_engine_has(two_groups):
    model = cb.BradleyTerry(two_groups.table)
    stopped = cb.fit(model, cb.engines.SVI(max_steps=1))
    ax = cb.report.plot_convergence(stopped)
    assert list(ax.lines[0].get_ydata()) == stopped.diagnostics.losses
    assert ax.get_title() == "SVI DID NOT CONVERGE"
    changes = cb.report.plot_convergence(two_groups).lines[0].get_ydata()[1:]
    np.testing.assert_allclose(changes, np.abs(np.diff(two_groups.diagnostics.losses)))
    ax = cb.report.plot_convergence(
        cb.fit(model, cb.engines.NUTS(draws=8, chains=2, warmup=4, max_tree_depth=3))
    )
    assert [len(line.get_ydata()) for line in ax.lines] == [8, 8]


def test_names_are_never_formulas():
    names = [r"$\nonsense$", r"\$a$ and $b^$", "_under", "x" * 500 + "\n.png"]
    rows = [(w, a, b, a) for w in names for k, a in enumerate(names) for b in names[k + 1 :]]
    frame = pd.DataFrame(rows, columns=["worker", "left", "right", "label"])
    joint = cb.fit({names[0]: cb.Preferences(frame), names[1]: cb.Similarities(frame.assign(label=1))})
    figure, axes = plt.subplots(3)
    plots = [cb.report.plot_ranking, cb.report.plot_embedding, cb.report.plot_abilities]
    for plot, fit, ax in zip(plots, [*joint.values(), joint], axes, strict=True):
        assert plot(fit, ax=ax) is ax
    figure.canvas.draw()  # would raise on a formula that does not parse
    assert texts(axes[0].get_yticklabels())[-1].endswith("x .png")


def test_the_wrong_fit_gets_a_clear_error(joint, crowd):
    with pytest.raises(cb.InputError, match=r"fit\[name\]: 'labels'"):
        cb.report.plot_ranking(joint)
    with pytest.raises(cb.InputError, match="similarities, not a LabelsFit"):
        cb.report.plot_embedding(joint["labels"])
    with pytest.raises(cb.InputError, match="has abilities"):
        cb.report.plot_abilities(cb.fit(cb.BradleyTerry(crowd["preferences"].votes)))
    with pytest.raises(cb.InputError, match="is a class of the fit"):
        cb.report.plot_calibration(joint["labels"], crowd["labels"].truth + "?")
    assert plt.get_fignums() == []

import json
import re
import subprocess
import sys

import pandas as pd
import pyro
import pytest
from pyro.distributions import Normal

import crowdbayes as cb


def tables(html):
    """Each table's data by its title, the first where titles repeat."""
    found = re.findall(
        r'<h2>([^<]*)</h2>\s*<p[^>]*>[^<]*</p>\s*<div class="table"><script[^>]*>([^<]*)<', html
    )
    return {
        title: pd.DataFrame({column["name"]: column["values"] for column in json.loads(data)["columns"]})
        for title, data in reversed(found)
    }


def labels(rows, **options):
    return cb.Labels(pd.DataFrame(rows, columns=["task", "worker", "label"]), **options)


def test_labels_come_with_their_doubts_and_bad_workers(joint):
    fit = joint["labels"]
    shown = tables(html := cb.report.render(fit))
    assert list(shown["Labels"]["label"]) == list(fit.labels)
    assert list(shown["Labels"]["confidence"]) == pytest.approx(list(fit.confidence), abs=1e-5)
    assert list(shown["Label next"]["task"]) == list(cb.planners.ItemPlanner().next(fit).index)
    assert shown["Flagged workers"][["worker", "flag"]].to_numpy().tolist() == [["w00", "inverted"]]
    assert f"<b>{fit.expected_errors.estimate:.0f}</b> labels expected to be wrong" in html
    bands = re.findall(r"<b>(\d+)</b>", html.partition("How sure")[2].partition("</section>")[0])
    assert sum(map(int, bands)) == 200 and int(bands[-1]) == (fit.confidence < 0.5).sum()


def test_a_composite_shows_every_task(joint):
    shown = tables(cb.report.render(joint))
    assert list(shown["Tasks"]["task"]) == list(joint)
    assert list(shown["Ranking"]["item"]) == list(joint["preferences"].ranking.index)
    planned = cb.planners.PairPlanner().next(joint["preferences"], 100)
    assert list(shown["Compare next"]["left"]) == list(planned["left"])
    assert (
        shown["Clusters"].set_index("item")["cluster"].to_dict() == joint["similarities"].clusters.to_dict()
    )
    assert shown["Ability by task"].shape == (12, 4)


def test_unconnected_groups_are_named(two_groups):
    html = cb.report.render(two_groups)
    assert "compare items only within one" in html
    assert list(tables(html)["Ranking"]["group"]) == [0, 0, 0, 1, 1]


def test_ratings_keep_their_digits_on_any_scale(ratings):
    tiny = cb.fit(cb.Ratings(ratings.table.frame.assign(label=lambda frame: frame["label"] * 1e-6)))
    shown = tables(cb.report.render(tiny))["Ratings"]
    assert list(shown["value"]) == pytest.approx(list(tiny.values), abs=1e-8)


def test_responses_are_shown():
    key = pd.DataFrame([[0.9, 0.1], [0.1, 0.9], [0.1, 0.9]], ["cat", "emu", "rhea"], ["fur", "beak"])
    rows = [(t, w, q, q == t) for t in key.columns for q in key.columns for w in "abc"]
    frame = pd.DataFrame(rows, columns=["task", "worker", "question", "answer"])
    shown = tables(cb.report.render(cb.fit(cb.ResponseModel(frame, cb.NoisyOR.from_table(key)))))["Labels"]
    assert shown.set_index("task")["label"].to_dict() == {"beak": "emu or rhea", "fur": "cat"}


def test_a_user_s_own_sites_are_shown(ratings):
    class Means(cb.TaskModel):
        takes, has_ability = cb.Ratings, False

        def program(self, ability):
            with pyro.plate("tasks", self.votes.n_tasks):
                centre = pyro.sample("centre", Normal(0.0, 100.0))
            with pyro.plate("votes", len(self.votes)):
                pyro.sample("rating", Normal(centre[self.votes.task], 1.0), obs=self.votes.value)

    shown = tables(cb.report.render(cb.fit({"own": Means(ratings.table)})))["centre"]
    means = ratings.table.frame.groupby("task")["label"].mean()
    assert list(shown["centre"]) == pytest.approx(list(means), abs=0.02)


@pytest.mark.parametrize("model", [cb.LabelModel, cb.MajorityVote])
def test_one_vote_makes_a_page_that_says_what_was_dropped(model):
    votes = labels([(2**62 + 1, "w", "cat"), (2, "w", None)])
    html = cb.report.render(cb.fit(model(votes)))
    assert f"<li>{votes.notes[0]}</li>" in html
    assert "expected to be wrong" not in html  # one class cannot show that
    assert list(tables(html)["Labels"]["task"]) == [str(2**62 + 1)]


def test_it_says_when_to_stop():
    votes = labels([(0, "w", "cat"), (1, "w", "dog")], gold={0: "cat", 1: "dog"})
    assert "you can stop" in cb.report.render(cb.fit(votes))


def test_it_warns_of_a_fit_that_did_not_converge(crowd, joint):
    with pytest.warns(match="DID NOT CONVERGE"):
        stopped = cb.fit(crowd["labels"].votes, cb.engines.MAP(max_steps=3))
    assert "did not converge" in cb.report.render(stopped)
    assert "did not converge" not in cb.report.render(joint)


def test_the_same_votes_give_the_same_page(two_groups):
    assert cb.report.render(cb.fit(two_groups.table)) == cb.report.render(two_groups)


def test_it_refuses_what_is_not_a_fit(crowd):
    with pytest.raises(cb.InputError, match="not a Labels"):
        cb.report.render(crowd["labels"].votes)


def test_the_page_does_without_matplotlib():
    code = "import sys, crowdbayes.report.page; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

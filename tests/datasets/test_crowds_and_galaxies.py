import itertools

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.datasets.crowds import replayed_crowds, simulated_crowds
from crowdbayes.datasets.galaxies import ANSWERS, TREE, full_vote, galaxy_crowds, galaxy_votes, galaxy_zoo


def catalogue(**counts):
    row = {f"t00_a{number:02}_x_count": counts.get(f"a{number}", 0) for number in range(1, 39)}
    return pd.DataFrame([{"objid": "007", **row}])


def test_the_tree_has_45_distinct_paths_in_both_forms():
    net = galaxy_zoo()
    assert net.link.shape == (45, 24) and len(np.unique(net.link, axis=0)) == 45
    assert galaxy_zoo(choices=True).candidates.equals(net.candidates)


def test_the_paths_are_those_of_the_published_tree(data):
    tree = pd.read_csv(data / "identification" / "gz2" / "tree.csv").fillna("")
    tree["number"] = tree["count_column"].str.extract(r"_a(\d\d)_").astype(int)

    def paths(question):
        if question in ("", "t05", "t06"):  # bulge prominence and odd features end every path
            return [frozenset()]
        rows = tree[tree["question"] == question].itertuples()
        return [rest | {row.number} for row in rows for rest in paths(row.next_question)]

    numbers = np.array([number for answers in TREE.values() for number, _ in answers.values()])
    assert {frozenset(numbers[row > 0]) for row in galaxy_zoo().link} == set(paths("t01"))


def test_the_full_vote_follows_the_plurality_and_replay_spends_each_vote_once():
    votes = galaxy_votes(catalogue(a1=3, a2=5, a4=4, a5=1, a16=3, a26=3, a27=1).iloc[:, ::-1])
    assert full_vote(votes).to_dict() == {"007": "disk, edge-on, boxy bulge"}
    choices, yes_no = (galaxy_crowds(votes, choices, replace=False)[0] for choices in (True, False))
    assert sorted(choices.answers("bulge")) == ["boxy bulge"] * 3 + ["no bulge"]
    assert sorted(yes_no.answers("edge-on")) == [False] * 4 + [True] * 4


@pytest.mark.parametrize(
    "table", [catalogue(), catalogue(a1="many"), catalogue(a1=-1), catalogue(a1=2).iloc[:, :5]], ids=range(4)
)
def test_a_bad_catalogue_is_refused(table):
    with pytest.raises(cb.InputError):
        galaxy_votes(table)


def test_real_galaxies_mostly_agree_with_the_full_vote(data):
    votes = galaxy_votes(data / "identification" / "gz2" / "counts.csv")
    assert votes.columns.tolist() == ANSWERS
    crowds = galaxy_crowds(votes[:20])
    table = cb.compare_planners(galaxy_zoo(), [cb.planners.InformationGain()], crowds, budget=100)
    assert table["decided_accuracy"].item() >= 0.8


@pytest.mark.parametrize("choices", [False, True])
def test_simulated_workers_err_at_the_noise_rate(choices):
    crowd = simulated_crowds(galaxy_zoo(choices), 1, noise=0.3)[0]
    first = crowd.truth.split(", ")[0]
    answers = list(itertools.islice(crowd.answers("shape" if choices else first), 5000))
    assert answers.count(first if choices else True) / 5000 == pytest.approx(0.7, abs=0.02)


def test_a_replay_gives_only_what_was_recorded():
    net = cb.NoisyOR.from_table(pd.DataFrame({"p": [1, 0], "q": [0, 1]}, index=[10, 20]))
    responses = pd.DataFrame(
        {"task": [1, 1, 2], "worker": ["a", "b", "a"], "question": "p", "answer": ["yes", "yes", "no"]}
    )
    first, second = replayed_crowds(net, responses, pd.Series({"1": "10", "2": "20", "3": "20"}))
    assert (first.truth, list(first.answers("p")), list(second.answers("p"))) == (10, [True, True], [False])
    inquiry = first.serve(cb.Inquiry(net, noise=0.3))
    assert inquiry.done and inquiry.leader == 10 and len(inquiry.responses) == 2

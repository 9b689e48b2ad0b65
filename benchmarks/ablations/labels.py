"""The models for labels, and the checks of workers."""

import numpy as np
import pandas as pd

import crowdbayes as cb
from benchmarks import real
from benchmarks.ablations.ablation import Ablation, AfterFit, dropped, edited, replaced, simulated
from benchmarks.crowds import Crowds
from benchmarks.scoring import label_scores
from crowdbayes.core.workers.flags import FlaggedAbility
from crowdbayes.models.labels.dependence import Dependence
from crowdbayes.models.labels.gold_regression import GoldRegression
from crowdbayes.models.labels.gold_temperature import GoldTemperature
from crowdbayes.models.labels.result import Ties


def scores(fit, truth):
    found = label_scores(fit.probabilities, truth)
    return {"accuracy": found["accuracy"], "Brier": found["brier"]}


def stated(fit, truth):
    found = label_scores(fit.probabilities, truth)
    return scores(fit, truth) | {"confidence gap": found["gap"]}


def rare_share(fit, truth):
    return {"stated over true share": fit.probabilities[1].sum() / truth.sum()}


def ties(fit, _):
    return {"ties": fit.tied.sum()}


def flagged_ability(fit, _):
    bad = fit.workers.query("flag in ('guessing', 'constant')")
    return {"ability of those flagged as guessing or constant": bad.ability.mean()}


def effort(fit, truth):
    return scores(fit, truth) | {"steps": fit.diagnostics.steps}


def false_flags(fit, bad):
    flagged = fit.verdicts.flag != ""
    return {"honest workers flagged": flagged.drop(bad).sum()}


def guessers_ability(fit, guessers):
    return {"guessers' ability": fit.mode("ability")[guessers].mean()}


def smaller_sets():
    """The three largest sets would take three quarters of the time."""
    return [(votes, truth) for votes, truth in map(real.labels, real.names()) if len(votes) < 30_000]


def real_sets():
    """14 sets"""
    return ((cb.Labels(votes), truth) for votes, truth in smaller_sets())


def all_real_sets():
    """17 sets"""
    return ((cb.Labels(votes), truth) for votes, truth in map(real.labels, real.names()))


def real_sets_by_dawid_skene():
    """14 sets, Dawid-Skene"""
    return ((cb.DawidSkene(table), truth) for table, truth in real_sets())


def real_gold():
    """12 sets with 50 gold"""
    for votes, truth in [*smaller_sets(), real.labels("llmbar", "judges")]:
        if len(truth) >= 100:
            yield with_gold(votes, truth, truth.sample(50, random_state=0))


def real_workers():
    """6 sets, workers 70% right or better"""
    for votes, truth in map(real.labels, ["bird", "cf", "dog", "ms", "rte", "temp"]):
        right = (votes.label == votes.task.map(truth)).groupby(votes.worker).mean()
        yield cb.Labels(votes), right.index[right < 0.7]


def with_gold(votes, truth, gold):
    return cb.Labels(votes, gold=gold), truth.drop(gold.index)


def wrong_majorities(votes, truth):
    return truth[pd.crosstab(votes.task, votes.label).idxmax(axis=1) != truth]


@simulated(5)
def misleading_tasks(crowds):
    """a fifth of the tasks mislead most workers"""
    truth, votes = pd.Series(crowds.random.integers(2, size=800)), crowds.shifts(800, 7, 30)
    return cb.Labels(
        votes.assign(label=crowds.answers(truth[votes.task], np.where(votes.task % 5, 0.9, 0.4), 2))
    ), truth


@simulated(5)
def rare_class(crowds):
    """one task in 50 is of a rare class, and 15% draw stray votes for it"""
    votes, (rare, hard) = crowds.shifts(4000, 5, 10), crowds.random.random((2, 4000)) < [[0.02], [0.15]]
    chance = np.select([rare, hard], [0.8, 0.15], 0.005)[votes.task]
    return cb.Labels(votes.assign(label=1 * (crowds.random.random(len(votes)) < chance))), rare


@simulated(3)
def two_strangers(crowds):
    """two strangers disagree on each of 20 tasks"""
    apart = pd.DataFrame({"task": 200 + np.arange(40) // 2, "worker": range(30, 70), "label": [0, 1] * 20})
    return cb.GLAD(pd.concat([crowds.labels(200, 2)[0], apart])), None


@simulated(5)
def all_misled(crowds):
    """a fifth of the tasks mislead everyone, 50 gold"""
    votes, seen = crowds.labels(500, 2, accuracy=(0.85, 0.95))
    truth = seen.where(seen.index % 5 > 0, 1 - seen)
    return with_gold(votes, truth, truth[:50])


@simulated(5)
def one_resists(crowds):
    """5 of 6 follow a lure, 50 gold"""
    truth = pd.Series(crowds.random.integers(2, size=400))
    votes, lure = crowds.shifts(400, 6, 6), crowds.answers(truth, 0.5, 2)
    follows = np.where(votes.worker == 5, truth[votes.task], lure[votes.task])
    return with_gold(votes.assign(label=crowds.answers(follows, 0.9, 2)), truth, truth[:50])


def unlucky_gold():
    """5 of 6 follow a lure, in the 2 draws of 300 whose gold falls on divided tasks"""
    return (one_resists.__wrapped__(Crowds(seed)) for seed in (124, 283))


@simulated(3)
def two_idlers(crowds):
    """of 20, one guesses and one is constant"""
    votes = crowds.labels(200, workers=20, accuracy=(0.8, 0.9))[0]
    label = votes.label.mask(votes.worker == 0, crowds.random.integers(3, size=len(votes)))
    return cb.Labels(votes.assign(label=label.mask(votes.worker == 1, 2))), None


@simulated(5)
def answer_sheet(crowds):
    """11 of 30 share an answer sheet"""
    votes, truth = crowds.labels()
    sheet = crowds.answers(truth, 0.5, 3)
    return cb.Labels(votes.assign(label=votes.label.mask(votes.worker < 11, sheet[votes.task]))), truth


def habitual(crowds, classes):
    votes, truth = crowds.labels(classes=classes, each=7, accuracy=(0.8, 0.95))
    guessed = votes.label.mask(votes.worker < 21, crowds.random.integers(classes, size=len(votes)))
    return votes.assign(
        label=guessed.mask((votes.worker < 21) & (crowds.random.random(len(votes)) < 0.8), 0)
    ), truth


@simulated(3)
def bots(crowds):
    """21 of 30 mostly give one answer"""
    votes, truth = habitual(crowds, 2)
    return cb.Labels(votes), truth


@simulated(3)
def bots_by_dawid_skene(crowds):
    """21 of 30 mostly give one answer, Dawid-Skene"""
    votes, truth = habitual(crowds, 3)
    return cb.DawidSkene(votes), truth


@simulated(5)
def batches(crowds):
    """batches mostly of one class"""
    truth = pd.Series(crowds.answers(np.arange(1000) // 50 % 2, 0.9, 2))
    teams = crowds.shifts(20, 3, 60).rename(columns={"task": "batch"})
    votes = pd.DataFrame({"task": truth.index, "batch": truth.index // 50}).merge(teams).drop(columns="batch")
    return cb.Labels(votes.assign(label=crowds.answers(truth[votes.task], 0.9, 2))), truth


@simulated(5)
def lone_votes(crowds):
    """one vote a task, 3 of 20 constant"""
    votes, truth = crowds.labels(1000, 2, 1, 20, accuracy=(0.85, 0.95))
    return cb.Labels(votes.assign(label=votes.label.mask(votes.worker < 3, 0))), truth


@simulated(3)
def hard_tasks(crowds):
    """a third of the tasks draw guesses that favour a rare class"""
    votes, truth = crowds.labels(
        3000, 5, workers=10, accuracy=(0.85, 0.95), shares=[0.35, 0.3, 0.2, 0.145, 0.005]
    )
    guesses = crowds.random.choice(5, len(votes), p=[0.1, 0.1, 0.1, 0.35, 0.35])
    return cb.Labels(votes.assign(label=votes.label.mask(votes.task % 3 == 0, guesses))), truth


@simulated(2)
def many_guessers(crowds):
    """250 of 1,000 guess"""
    votes, truth = crowds.shifts(5000, 10, 1000), crowds.random.integers(3, size=5000)
    accuracy = np.array([1 / 3, 0.6, 0.7, 0.8])[votes.worker % 4]
    return cb.Labels(votes.assign(label=crowds.answers(truth[votes.task], accuracy, 3))), range(0, 1000, 4)


def three_of_five_invert(crowds, gold):
    votes, truth = crowds.labels(300, 2, 5, 5, accuracy=(0.85, 0.95))
    return with_gold(votes.assign(label=(votes.label + (votes.worker < 3)) % 2), truth, truth[:gold])


@simulated(5)
def most_invert(crowds):
    """3 of 5 invert, 10 gold"""
    return three_of_five_invert(crowds, gold=10)


@simulated(5)
def corrections(crowds):
    """gold is 30 corrections"""
    votes, truth = crowds.labels(1000, 2, 3)
    return with_gold(votes, truth, wrong_majorities(votes, truth)[:30])


@simulated(5)
def few_corrections(crowds):
    """gold is 6 corrections"""
    votes, truth = crowds.labels(500, 2, 3, 20)
    return with_gold(votes, truth, wrong_majorities(votes, truth)[:6])


@simulated(5)
def lone_corrections(crowds):
    """one vote a task, gold is 20 corrections"""
    votes, truth = crowds.labels(500, 2, 1, 20)
    return with_gold(votes, truth, wrong_majorities(votes, truth)[:20])


@simulated(5)
def one_sound_judge(crowds):
    """5 of 6 follow a lure, gold is 50 lured tasks"""
    truth = pd.Series(crowds.random.integers(2, size=400))
    votes, lure = crowds.shifts(400, 6, 6), crowds.answers(truth, 0.6, 2)
    follows = np.where(votes.worker == 5, truth[votes.task], lure[votes.task])
    return with_gold(votes.assign(label=crowds.answers(follows, 0.95, 2)), truth, truth[lure != truth][:50])


@simulated(10)
def two_camps(crowds):
    """3 of 5 invert, 5 gold"""
    return three_of_five_invert(crowds, gold=5)


@simulated(5)
def known_positives(crowds):
    """gold is 95 of one class and 5 of the other"""
    votes, truth = crowds.labels(1000, 2, 3)
    return with_gold(votes, truth, pd.concat([truth[truth == 0][:95], truth[truth == 1][:5]]))


@simulated(3)
def muddler(crowds):
    """one worker swaps two of 3 classes"""
    votes, _ = crowds.labels(600, workers=12, accuracy=(0.85, 0.95))
    return cb.Labels(
        votes.assign(label=votes.label.mask(votes.worker == 0, votes.label.replace({0: 1, 1: 0})))
    ), []


SETS, GOLD, FLAGS = (real_sets, scores), (real_gold, scores), (real_workers, false_flags)
ALL = all_real_sets, stated
L = "models.labels"

# One line for each, however long.
# ruff: noqa: E501
SECTIONS = [
    AfterFit("dependence", dropped(Dependence), misleading_tasks, stated, ALL),
    AfterFit("dependence_tally", edited(f"{L}.dependence.Dependence.discounted", "self.tally", "0"), misleading_tasks, stated, ALL),
    AfterFit("dependence_overlap", edited(f"{L}.dependence.Dependence.discounted", "self.overlap", "0"), misleading_tasks, stated, ALL),
    AfterFit("dependence_lure", edited(f"{L}.dependence.Dependence.__call__", "self.lure", "0"), misleading_tasks, stated, ALL),
    AfterFit("dependence_cap", replaced(f"{L}.dependence._capped", lambda x, _: x), rare_class, rare_share, ALL),
    AfterFit("ties", dropped(Ties), two_strangers, ties, (real_sets, ties)),
    AfterFit("gold_temperature", dropped(GoldTemperature), all_misled, stated, (real_gold, stated)),
    AfterFit("gold_regression", dropped(GoldRegression), one_resists, stated, (real_gold, stated)),
    AfterFit("flagged_ability", dropped(FlaggedAbility), two_idlers, flagged_ability, (real_workers, flagged_ability)),
    Ablation("copy_rings", replaced("core.workers.copying.suspects", lambda *_: []), answer_sheet, scores, SETS),
    Ablation("beyond_habit", edited(f"{L}.tally.beyond_habit", "usual < 0", "usual > -2"), bots, scores, SETS),
    Ablation("sorted_by_class", replaced(f"{L}.base.MOST_SORTED", np.inf), batches, scores, SETS),
    Ablation("unchecked_votes", replaced(f"{L}.base.FEWEST_CHECKS", -1), lone_votes, scores, SETS),
    Ablation("prevalence_anchor", replaced(f"{L}.default.LabelModel.prevalence_prior", cb.OneCoin.prevalence_prior), hard_tasks, scores, SETS),
    Ablation("short_of_truth", replaced(f"{L}.default._short_of_truth", lambda x, _: x), hard_tasks, scores, SETS),
    Ablation("beyond_ability", replaced(f"{L}.default._beyond_ability", lambda x: x), many_guessers, guessers_ability, SETS),
    Ablation("dawid_skene_start", replaced(f"{L}.dawid_skene.DawidSkene.start", lambda _: {}), bots_by_dawid_skene, effort, (real_sets_by_dawid_skene, effort)),
    Ablation("gold_restart", replaced(f"{L}.base.LabelTask.rival_start", lambda _: None), most_invert, scores, GOLD),
    Ablation("gold_as_corrections", replaced(f"{L}.votes.are_corrections", lambda _: False), corrections, scores, GOLD),
    Ablation("few_corrections", replaced(f"{L}.corrections.HALF_GAP", np.inf), few_corrections, scores, GOLD),
    Ablation("lone_corrections", replaced(f"{L}.corrections.LONE", np.inf), lone_corrections, scores, GOLD),
    Ablation("gold_sides_with_one", replaced(f"{L}.corrections.STANDS_OUT", np.inf), unlucky_gold, scores, GOLD),
    Ablation("picked_gold_sides_with_one", replaced(f"{L}.corrections.STANDS_OUT", np.inf), one_sound_judge, scores, GOLD),
    Ablation("two_camps", replaced(f"{L}.corrections.CAMP", np.inf), two_camps, scores, GOLD),
    AfterFit("gold_picked_by_class", replaced(f"{L}.gold_regression.PICKED", 0), known_positives, scores, GOLD),
    AfterFit("recognisers", replaced("core.workers.flags.LUCK", 0), muddler, false_flags, FLAGS),
]  # fmt: skip

"""Which workers guess, invert, or always give the same answer, and the evidence for saying so."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc, ndtr

from crowdbayes.core.calibration import Calibration
from crowdbayes.core.workers.copying import Rings
from crowdbayes.core.workers.informedness import FEWEST_VOTES, LEVELS, informedness
from crowdbayes.tables.choices import ALWAYS, joint

#: A flag needs the worker to agree less than the informed crowd does, by this many standard errors, and by
#: so many that chance would explain at most this share of such workers (Benjamini and Hochberg 1995).
SHORTFALL, BY_CHANCE = 2.0, 0.1
#: Whoever recognises some one answer more often than luck would this seldom is not flagged.
LUCK = 0.002
#: Informedness under this is guessing.
GUESSING = 0.2
#: A worker's tasks were sorted if one class has this much more of them than of all the tasks.
SORTED = 0.2
ABILITY = ["ability", "low", "high"]
NAMED = 3
#: An ability nearer to 0 than this is a guesser's.
FAINT = 0.3


class Checked(NamedTuple):
    """Votes beside what the other votes, or gold, make of their questions. Answers are codes from 0."""

    worker: np.ndarray
    answer: np.ndarray
    #: The likeliest answer.
    expected: np.ndarray
    #: The probability of the answer given.
    belief: np.ndarray

    @classmethod
    def of_two_answers(cls, worker: np.ndarray, answer: np.ndarray, belief: np.ndarray) -> "Checked":
        return cls(worker, answer, np.where(belief >= 0.5, answer, 1 - answer), belief)


def judge_workers(
    votes: Checked,
    n_workers: int,
    truths: np.ndarray | None = None,
    same: str = "constant",
    varied: bool = False,
) -> pd.DataFrame:
    """By worker: informedness, agreement, a flag ("", "guessing", "inverted" or `same`), and its evidence.

    `ability`, `low` and `high` are informedness over that of the unflagged crowd. `truths` has the right
    answers' shares, and is not needed where there are two answers. `varied` says that no honest worker
    gets the same answer throughout, as with sides, so that doing so against the others is evidence enough.
    """
    worker, answer, expected, belief = votes
    if truths is None:
        share = (np.where(answer, belief, 1 - belief).sum() + 1) / (len(answer) + 2)
        truths = np.array([1 - share, share])
    posterior = informedness(worker, answer, belief, truths, n_workers)
    mean = posterior @ LEVELS
    cast, agreed = (np.bincount(worker, x, n_workers) for x in (None, answer == expected))
    inverts, guesses = (
        posterior[:, levels].sum(1) for levels in (LEVELS < 0, (LEVELS >= 0) & (LEVELS < GUESSING))
    )
    suspect = (cast >= FEWEST_VOTES) & (inverts + guesses > 0.5)
    # All who do better than guess count alike in the standard, or the lucky would set it.
    shortfall = _shortfall(votes, mean.clip(1e-9, GUESSING), len(truths))
    suspect &= shortfall >= _bar(shortfall[cast >= FEWEST_VOTES])
    cell = joint(worker, answer)
    favourite = np.zeros(n_workers)
    np.maximum.at(favourite, worker, np.bincount(cell)[cell].astype(float))
    if varied:
        suspect |= (
            (favourite >= ALWAYS * cast)
            & (cast - agreed >= np.maximum(cast / 4, FEWEST_VOTES / 2))
            & (cast >= FEWEST_VOTES)
        )
    if suspect.any():
        rows = suspect[worker]
        record = pd.DataFrame({name: column[rows] for name, column in votes._asdict().items()})
        suspect[_recognisers(record, truths)] = False
    flag = np.select(
        [~suspect, favourite >= ALWAYS * cast, inverts > guesses], ["", same, "inverted"], "guessing"
    )

    others = np.where(suspect, 0, cast) + 1e-9
    typical = max(others @ mean / others.sum(), 0.3)
    # The levels are a coarse grid, so none is known better than to their spacing.
    reach = 1.645 * np.sqrt(posterior @ LEVELS**2 - mean**2 + 0.05**2) / typical
    ability, usual = np.where(flag == same, 0, mean / typical), agreed[~suspect].sum() / others.sum()
    evidence = np.full(n_workers, "", dtype=object)
    for k in np.flatnonzero(suspect):
        evidence[k] = (
            f"Agreed with the others on {agreed[k]:,.0f} of {cast[k]:,} votes ({agreed[k] / cast[k]:.0%}), "
            f"where unflagged workers agree on {usual:.0%}."
        ) + (f" Gave one answer {favourite[k]:,.0f} times." if flag[k] == same else "")
    return pd.DataFrame(
        {
            "ability": ability,
            "low": ability - reach,
            "high": ability + reach,
            "informedness": mean,
            "agreement": agreed / np.where(cast, cast, np.nan),
            "flag": flag.astype(object),
            "evidence": evidence,
        }
    )


@dataclass(frozen=True)
class FlaggedAbility(Calibration):
    """Where the prior would belie a flag, the worker's ability is what the flag's own evidence shows."""

    name, corrects = "flagged_ability", "abilities"

    def fitted(self, fit: Any) -> "FlaggedAbility | None":
        flagged = fit.model.rings.constant.any() or np.any(fit.verdicts.get("flag", "") != "")
        return self if fit.model.has_ability and flagged else None

    def __call__(self, fit: Any, abilities: pd.DataFrame) -> pd.DataFrame:
        if "flag" in fit.verdicts:
            ability, flag = abilities["ability"], fit.verdicts["flag"]
            borne_out = ((flag == "guessing") & (ability.abs() < FAINT)) | (
                (flag == "inverted") & (ability < -FAINT)
            )
            abilities.update(fit.verdicts.loc[(flag != "") & ~borne_out, ABILITY])
        abilities.loc[fit.model.rings.constant] = 0.0
        return abilities


def with_copies(workers: pd.DataFrame, rings: Rings) -> pd.DataFrame:
    """The workers, with each ring's flag and evidence: "copies" in place of any other, or "constant"."""
    if (rings.ring < 0).all():
        return workers
    flag, evidence = (
        np.array(workers.get(name, [""] * len(workers)), dtype=object) for name in ("flag", "evidence")
    )
    for k in np.flatnonzero((rings.ring >= 0) & ~(rings.constant & (flag == "constant"))):
        fellows = np.flatnonzero(rings.ring == rings.ring[k])
        names = [str(name) for name in workers.index[fellows[fellows != k][:NAMED]]]
        more = f" and {len(fellows) - 1 - NAMED:,} more" if len(fellows) - 1 > NAMED else ""
        flag[k] = "constant" if rings.constant[k] else "copies" if rings.copies[k] else flag[k]
        evidence[k] += " " * bool(evidence[k]) + (
            f"Gave the same answer as {', '.join(names)}{more} on {rings.shared[k]:,} of the "
            f"{rings.overruled[k]:,} questions where the other workers overruled that answer."
        )
    return workers.assign(flag=flag, evidence=evidence)


def confusions(votes: Checked, n_workers: int, classes: pd.Index) -> np.ndarray:
    """For each worker, in words, the class that they most often take for another, if they do so by habit.

    That is five times or more, on a third of that class's tasks, and twice as often as the crowd does.
    """
    size, wrong = len(classes), votes.answer != votes.expected
    seen = votes.worker.astype(np.int64) * size + votes.expected
    times = pd.Series(seen[wrong] * size + votes.answer[wrong]).value_counts()
    times, words = (
        times[times >= 5].sort_index().sort_values(kind="stable"),
        np.full(n_workers, "", dtype=object),
    )
    row, said = np.divmod(times.index.to_numpy(), size)
    (worker, true), chances = np.divmod(row, size), pd.Series(seen).value_counts()[row].to_numpy()
    by_all = pd.Series(votes.expected[wrong] * size + votes.answer[wrong]).value_counts()[true * size + said]
    crowd = (by_all.to_numpy() - times.to_numpy()) / (np.bincount(votes.expected)[true] - chances + 1)
    for k in np.flatnonzero(times.to_numpy() >= chances * np.maximum(1 / 3, 2 * crowd).clip(max=0.8)):
        words[worker[k]] = (
            f"Said {classes[said[k]]} for {classes[true[k]]} {times.iloc[k]:,} times in {chances[k]:,}."
        )
    return words


def _shortfall(votes: Checked, informed: np.ndarray, n_answers: int) -> np.ndarray:
    """By how many standard errors a worker's answers are believed less than the same from informed ones."""
    worker, answer, _, belief = votes
    weight = informed[worker]
    total = np.bincount(answer, weight, n_answers) + 1e-300
    gap = (np.bincount(answer, weight * belief, n_answers) / total)[answer] - belief
    variance = (np.bincount(answer, weight * gap**2, n_answers) / total)[answer]
    short, noise = (np.bincount(worker, x, len(informed)) for x in (gap, variance))
    return np.asarray(short / np.sqrt(noise + 1e-9))


def _bar(shortfalls: np.ndarray) -> float:
    """The least shortfall that counts among so many workers."""
    ranked = -np.sort(-shortfalls)
    beyond_chance = ndtr(-ranked) * len(ranked) <= BY_CHANCE * np.arange(1, len(ranked) + 1)
    return max(SHORTFALL, ranked[beyond_chance].min(initial=np.inf))


def _recognisers(record: pd.DataFrame, truths: np.ndarray) -> np.ndarray:
    """The workers who give some answer where it is expected far more often than they give it elsewhere."""
    hits = record.assign(hit=record["answer"] == record["expected"]).groupby(["worker", "expected"])["hit"]
    times, chances = hits.sum(), hits.size()
    habit = record.groupby("worker")["answer"].value_counts(normalize=True).reindex(times.index, fill_value=0)
    # Someone who was given mostly tasks of one class is right to have that habit.
    usual = truths[times.index.get_level_values("expected")]
    habit = habit.mask(chances / chances.groupby("worker").transform("sum") > usual + SORTED, usual)
    luck = bdtrc(times - 1, chances, habit.to_numpy()) * chances.groupby("worker").transform("size")
    return np.asarray(times.index.get_level_values("worker")[luck < LUCK])

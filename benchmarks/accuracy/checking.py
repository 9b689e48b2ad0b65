"""Checks and comparisons on simulated crowds, and the chances of held-out votes in real ones."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

import crowdbayes as cb
from benchmarks import real, simulated
from crowdbayes.core.kind import BUILT_IN
from crowdbayes.datasets import simulated as crowds

VOTES, WORKERS = 1500, 20


def table(kind: str, seed: int) -> pd.DataFrame:
    options = {"labels": {"each": 5}, "ratings": {"each": 5}, "preferences": {}, "similarities": {"each": 60}}
    ability = crowds.abilities(WORKERS, spread=0.5, seed=seed)[0]
    return getattr(simulated, kind)(ability, VOTES, **options.get(kind, {}))


def quietly(model, method="map"):
    with warnings.catch_warnings(action="ignore", category=cb.ConvergenceWarning):
        return cb.fit(model, method)


def own_simulations(seeds=(10,), method=("map",)) -> Iterator[dict]:
    """Alarms where a model is fitted to votes that it simulated from its prior."""
    for kind in map(cb.Kind.named, BUILT_IN):
        for model_type in map(kind.model, kind.models):
            model, found = model_type(table(kind.name, 0)), []
            for seed in range(seeds[0]):
                again = model_type(model.simulate(seed).table, **model.given_arguments())
                found.append(quietly(again, method[0]).check(seed=seed).alarm)
            alarms = pd.concat(found)
            yield {
                "model": model_type.__name__,
                "fits": len(found),
                "with an alarm": sum(int(own.any()) for own in found),
                "checks": len(alarms),
                "alarms": ", ".join(alarms.index[alarms]),
            }


def copier(frame, random, share):
    """One worker repeats another's answer on a share of that one's tasks."""
    own = frame[frame.worker == "w00"]
    label = own.label.where(random.random(len(own)) < share, random.permutation(own.label))
    return pd.concat([frame, own.assign(worker="copier", label=label)])


def changed(frame, random, share, value, rows=True):
    return frame.assign(label=frame.label.mask(rows & (random.random(len(frame)) < share), value))


def hard_tasks(frame, random):
    """Votes are right on two tasks in three, and guesses on the third."""
    task = pd.factorize(frame.task)[0]
    return frame.assign(label=np.where(task % 3, task // 3 % 3, random.integers(3, size=len(frame))))


def two_camps(frame, random):
    """Half of the workers see another level in each task."""
    task, camp = pd.factorize(frame.task)[0], frame.worker < "w10"
    return frame.assign(label=frame.label + camp * random.normal(0, 1.5, task.max() + 1)[task])


def in_a_circle(frame, random):
    """The items stand in a circle, and each beats the half that follows it."""
    left, right = (frame[side].str[1:].astype(int) for side in ("left", "right"))
    return changed(frame, random, 0.6, frame.left.where((right - left) % 15 <= 7, frame.right))


#: The model, what is done to its kind's simulated votes, and the check that should find it.
PLANTED = {
    "a copier": (cb.LabelModel, partial(copier, share=1), "pairs of workers"),
    "a copier of 80%": (cb.LabelModel, partial(copier, share=0.8), "pairs of workers"),
    "a third of tasks are guessed": (cb.OneCoin, hard_tasks, "unanimous"),
    "a worker gives one class half the time": (
        cb.OneCoin, lambda f, r: changed(f, r, 0.5, "c0", f.worker == "w00"), "habits"),
    "a guesser": (
        cb.MajorityVote, lambda f, r: changed(f, r, 1, r.permutation(f.label), f.worker == "w00"), "workers"),
    "15% go to one class": (cb.GLAD, lambda f, r: changed(f, r, 0.15, "c0"), "answers"),
    "15% go left": (cb.HBTL, lambda f, r: changed(f, r, 0.15, f.left), "side bias"),
    "a worker goes left half the time": (
        cb.HBTL, lambda f, r: changed(f, r, 0.5, f.left, f.worker == "w00"), "workers' sides"),
    "items in a circle": (cb.PreferenceModel, in_a_circle, "cycles"),
    "two camps of raters": (cb.RatingModel, two_camps, "pairs of workers"),
    "2% slip by 6": (cb.RatingModel, lambda f, r: changed(f, r, 0.02, f.label + 6), "outliers"),
}  # fmt: skip


def planted(seeds=(10,)) -> Iterator[dict]:
    """Crowds with one misfit each: how often its own check raises an alarm, and how often any does."""
    for misfit, (model_type, plant, check) in PLANTED.items():
        found = []
        for seed in range(seeds[0]):
            frame = plant(table(model_type.takes.kind, seed), np.random.default_rng(seed))
            found.append(quietly(model_type(frame)).check(seed=seed).alarm)
        own, any_ = sum(int(x[check]) for x in found), sum(int(x.any()) for x in found)
        yield {"misfit": misfit, "model": model_type.__name__, "check": check, "found": own, "by any": any_}


def comparisons(seeds=(20,)) -> Iterator[dict]:
    """The right model against a simpler one, with new votes from one crowd and truth each time.

    `sd` is that of the difference between these tables, which the standard error should match.
    """
    ability = crowds.abilities(WORKERS, tasks=2, correlation=0.95)
    labels = cb.OneCoin(crowds.labels(ability[0], 200).votes)
    duels = cb.HBTL(crowds.preferences(ability[0], 15, 1000).votes)
    few = cb.HBTL(crowds.preferences(ability[1], 15, 200).votes)
    score = np.random.default_rng(0).normal(size=15)
    rivals = {
        "OneCoin over MajorityVote": lambda a, b, c: (cb.OneCoin(a), cb.MajorityVote(a)),
        "HBTL over BradleyTerry": lambda a, b, c: (cb.HBTL(b), cb.BradleyTerry(b)),
        "the learned link over none": lambda a, b, c: [
            cb.Composite({"a": cb.OneCoin(a), "c": cb.HBTL(c)}, link) for link in ("learned", "none")
        ],
    }
    for name, pair in rivals.items():
        gaps, errors = [], []
        for seed in range(seeds[0]):
            tables = (
                labels.simulate(seed, {"ability": ability[0], "level": 0, "prevalence": 0}).table,
                duels.simulate(seed, {"ability": ability[0], "score": score}).table,
                few.simulate(seed, {"ability": ability[1], "score": score}).table,
            )
            ranked = cb.compare_models(dict(enumerate(pair(*tables))), seed=seed)
            gaps.append(ranked.log_likelihood[0] - ranked.log_likelihood[1])
            errors.append(ranked.difference_se.max())
        first = int(np.sum(np.array(gaps) > 0))
        yield {"models": name, "first": first, "difference": np.mean(gaps), "sd": np.std(gaps, ddof=1)} | {
            "standard error": np.mean(errors)
        }


def real_sets() -> Iterator[tuple[str, list[pd.DataFrame]]]:
    """A set of tags is a table of yes and no for each tag."""
    for name in real.names():
        yield name, [real.votes(f"categorical/{name}")]
    for name in ("brighter_arq/labels", "convabuse/labels", "medical/tags", "hsbrexit/labels"):
        frame = pd.read_csv(real.path(f"tags/{name}.csv.gz"), dtype=str)
        ticks = frame.label.str.get_dummies("|") if "label" in frame else 1 * (frame.iloc[:, 3:] == "1")
        yield (
            f"tags/{name.partition('/')[0]}",
            [frame[["task", "worker"]].assign(label=ticks[x]) for x in ticks],
        )


def losses(frame: pd.DataFrame, by: str) -> list[float]:
    votes, random = cb.Labels(frame), np.random.default_rng(1)
    held = (
        random.random(len(votes)) < 0.2
        if by == "votes"
        else random.permutation(votes.n_workers)[votes.worker] % 5 == 0
    )
    held &= np.bincount(votes.task, ~held)[votes.task] > 0
    train, task, label = votes.take(~held), votes.task[held], votes.label[held]
    counts = np.zeros((votes.n_tasks, votes.n_classes))
    np.add.at(counts, (train.task, train.label), 1)
    shares = (counts.sum(0) + 0.5) / (counts.sum() + votes.n_classes / 2)

    def loss(weights: np.ndarray) -> float:
        return -np.log(weights[task, label] / weights.sum(1)[task]).mean()

    tuned = minimize_scalar(
        lambda size: loss(counts + np.exp(size) * shares), bounds=(-6, 8), method="bounded"
    )
    fit = cb.fit(train)
    return [
        loss(fit.predictive.to_numpy()),
        loss(fit._new_votes.frame.to_numpy()),
        tuned.fun,
        loss(counts + 1),
    ]


def predictive(held=("votes", "workers")) -> Iterator[dict]:
    """Log loss on a fifth of the votes, or of the workers. Counts are smoothed by adding 1, or by adding the
    crowd's shares with the weight that is best on the held-out votes themselves."""
    for by in held:
        for name, frames in real_sets():
            ours, own, tuned, plain = np.mean([losses(frame, by) for frame in frames], 0).tolist()
            yield {f"held-out {by}": name, "predictive": ours, "without vote_counts": own} | {
                "counts, tuned": tuned,
                "counts + 1": plain,
                "best": "yes" if ours < min(tuned, plain) else "no",
            }


SECTIONS = [planted, own_simulations, comparisons, predictive]

"""The label models on real votes, beside the peers."""

import numpy as np
import pandas as pd

import crowdbayes as cb
from benchmarks import real
from benchmarks.scoring import label_scores
from benchmarks.simulated import independent_labels

GOLD, GOLD_DRAWS, REPLAYS = 50, 10, 8
PLANTED_IN = ["bird", "cf", "dog", "ms", "product", "rte", "sp", "temp", "web", "zencrowd_us"]
REPLAYED = ["dog", "rte", "temp", "bird", "sp"]
MEANS = ["accuracy", "brier", "gap"]


def accuracy():
    """The default model on every set. The gap is that between a set's mean confidence and its accuracy."""
    ours = []
    for name in real.names():
        votes, truth = real.labels(name)
        fit = cb.fit(cb.Labels(votes))
        scores, errors = label_scores(fit.probabilities, truth), fit.expected_errors
        held = errors.low <= (1 - scores["accuracy"]) * len(fit.labels) <= errors.high
        ours.append({"set": name, "method": "ours", "expected errors hold": held} | scores)
    own = pd.DataFrame(ours)
    table = pd.concat([own, real.label_peers().eval("gap = abs(confidence - accuracy)")])
    by_set = table.pivot(index="set", columns="method", values="accuracy")
    yield by_set.join(own.set_index("set")[["confidence", "brier", "expected errors hold"]])
    yield table.groupby("method")[MEANS].mean().assign(sets=by_set.count())


def independent():
    """The default model on simulated crowds whose errors are independent."""
    sizes = [(1000, 30, 2, 3, (0.55, 0.9)), (500, 30, 2, 7, (0.5, 0.85)), (1500, 40, 4, 5, (0.3, 0.85))]
    for errors in ("even", "confused"):
        for size in [*sizes, (300, 27, 3, 9, (0.35, 0.7))]:
            votes, truth = independent_labels(*size, confused=errors == "confused")
            scores = label_scores(cb.fit(cb.Labels(votes)).probabilities, truth)
            yield {"errors": errors, "classes": size[2], "votes a task": size[3]} | scores


def gold():
    """Scores on the tasks that are not gold, over random draws of 50 that are."""
    sets = {name: real.labels(name) for name in real.names()} | {"llmbar": real.labels("llmbar", "judges")}
    rows = []
    for name, (votes, truth) in sets.items():
        if len(truth) < 2 * GOLD:
            continue
        before = cb.fit(cb.Labels(votes)).probabilities
        for seed in range(GOLD_DRAWS):
            known = truth.sample(GOLD, random_state=seed)
            after, rest = cb.fit(cb.Labels(votes, gold=known)).probabilities, truth.drop(known.index)
            without = label_scores(before, rest)["accuracy"]
            rows.append({"set": name, "without gold": without} | label_scores(after, rest))
    table = pd.DataFrame(rows).groupby("set").mean()
    table.loc["mean, less llmbar"] = table.drop("llmbar").mean()
    yield table


def unseen():
    """Sets that play no part in any choice of model or constant."""
    from crowdkit.aggregation import GLAD, DawidSkene, MajorityVote, OneCoinDawidSkene

    rows = []
    for name in real.names("unseen"):
        votes, truth = real.labels(name, "unseen")
        stated = {"ours": cb.fit(cb.Labels(votes)).probabilities}
        for peer in (MajorityVote, DawidSkene, OneCoinDawidSkene, GLAD):
            stated[peer.__name__] = peer().fit_predict_proba(votes).fillna(0)
        rows += [{"set": name, "method": k} | label_scores(x, truth) for k, x in stated.items()]
    yield from rows
    yield pd.DataFrame(rows).groupby("method")[MEANS].mean()


def classical():
    """Mean accuracy of each classical model, on the sets where crowd-kit's finishes."""
    peers = real.label_peers().pivot(index="set", columns="method", values="accuracy")
    models = {
        "MV": cb.MajorityVote,
        "OneCoin": cb.OneCoin,
        "DS": cb.DawidSkene,
        "GLAD": cb.GLAD,
        "MACE": cb.MACE,
    }
    for method, model in models.items():
        theirs = peers[method].dropna()
        sets = map(real.labels, theirs.index)
        ours = [label_scores(cb.fit(model(votes)).probabilities, truth)["accuracy"] for votes, truth in sets]
        yield {"model": model.__name__, "sets": len(ours), "ours": np.mean(ours), "crowd-kit": theirs.mean()}


def planted(
    votes: pd.DataFrame, truth: pd.Series, random: np.random.Generator
) -> tuple[pd.DataFrame, pd.Series]:
    """The votes with simulated workers added, 20 to 60 votes each, and each one's kind.

    The bad ones come to a tenth of the crowd. As many honest ones are right 70% to 95% of the time.
    """
    classes, count = np.unique(votes["label"]), max(votes["worker"].nunique() // 27, 1)
    kinds = pd.Series(["guessing", "constant", "inverted", "honest", "honest", "honest"] * count)
    kinds = kinds.rename(lambda k: f"planted {k}")
    added = []
    for worker, kind in kinds.items():
        known = truth.sample(random.integers(20, 61), random_state=random)
        true = np.searchsorted(classes, known)
        slip = random.integers(1, len(classes), len(true))
        label = {
            "guessing": random.integers(len(classes), size=len(true)),
            "constant": np.full(len(true), random.integers(len(classes))),
            "inverted": true + slip,
            "honest": true + slip * (random.random(len(true)) > random.uniform(0.7, 0.95)),
        }[kind]
        added.append(
            pd.DataFrame({"task": known.index, "worker": worker, "label": classes[label % len(classes)]})
        )
    return pd.concat([votes, *added]), kinds


def flags():
    """The share flagged of simulated workers who are added to real sets."""
    random, outcomes = np.random.default_rng(0), []
    for name in PLANTED_IN:
        votes, kinds = planted(*real.labels(name), random)
        flagged = cb.fit(cb.Labels(votes)).workers["flag"][kinds.index] != ""
        outcomes.append(pd.DataFrame({"set": name, "kind": kinds, "flagged": flagged}))
    table = pd.concat(outcomes)
    yield table.pivot_table("flagged", "set", "kind")
    yield table.groupby("kind").flagged.agg(planted="size", flagged="sum", share="mean")


def planned(votes: pd.DataFrame, planner, seed: int, budget: float = 1.0):
    """Reveal two votes a task, then those that the planner asks for, until it stops or the budget is spent.

    Returns the last fit and the share of the votes that it saw.
    """
    votes = votes.sample(frac=1, random_state=seed)
    turn, most = votes.groupby("task").cumcount().to_numpy(), votes["task"].value_counts()
    shown, allowed = most.clip(upper=2), int(budget * len(votes))
    step = min(len(most) // 2, (allowed - shown.sum()) // 8 + 1)
    while True:
        fit = cb.fit(cb.Labels(votes[turn < shown[votes["task"]].to_numpy()]))
        batch = planner.next(fit, min(step, allowed - shown.sum()), exclude=most.index[shown == most])
        if len(batch) <= len(most) // 100:
            return fit, shown.sum() / len(votes)
        shown[batch.index] += 1


def evenly(votes: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    """This share of the votes, spread evenly over the tasks, in the order that `replay` reveals them."""
    votes = votes.sample(frac=1, random_state=seed)
    return votes.iloc[
        np.argsort(votes.groupby("task").cumcount().to_numpy(), kind="stable")[: int(share * len(votes))]
    ]


def share_right(fit, truth: pd.Series) -> float:
    return float((fit.labels[truth.index] == truth).mean())


def replay():
    """Accuracy with half of each set's votes, chosen by `ItemPlanner` or spread evenly."""
    for name in REPLAYED:
        votes, truth = real.labels(name)
        whole, rows = cb.fit(cb.Labels(votes)), []
        for seed in range(REPLAYS):
            half, _ = planned(votes, cb.planners.ItemPlanner(min_gain=0), seed, budget=0.5)
            even = cb.fit(cb.Labels(evenly(votes, 0.5, seed)))
            fits = {"all votes": whole, "half, planned": half, "half, even": even}
            rows.append({key: share_right(fit, truth) for key, fit in fits.items()})
        yield {"set": name, **pd.DataFrame(rows).mean()}


def stopping():
    """Where `ItemPlanner` stops by itself."""
    for name in REPLAYED:
        votes, truth = real.labels(name)
        fit, share = planned(votes, cb.planners.ItemPlanner(), seed=0)
        yield {"set": name, "accuracy": share_right(fit, truth), "share of votes": share}


SECTIONS = [accuracy, independent, gold, unseen, classical, flags, replay, stopping]

"""Every target for labels, beside the peers. Name any of the functions at the end to run only those."""

import sys

import label_sets
import numpy as np
import pandas as pd
from common import DATA

import crowdbayes as cb

GOLD, GOLD_DRAWS, REPLAYS = 50, 10, 8
PLANTED_IN = ["bird", "cf", "dog", "ms", "product", "rte", "sp", "temp", "web", "zencrowd_us"]
REPLAYED = ["dog", "rte", "temp", "bird", "sp"]


def verdict(what: str, value: float, most: float | None = None, least: float | None = None) -> None:
    met = value <= most if least is None else value >= least
    target = f"at most {most}" if least is None else f"at least {least}"
    print(f"{what}: {value:.3f} (target {target}: {'met' if met else 'MISSED'})")


def accuracy() -> None:
    ours = []
    for name in label_sets.NAMES:
        votes, truth = label_sets.real(name)
        fit = cb.fit(cb.Labels(votes))
        scores, errors = label_sets.scores(fit.probabilities, truth), fit.expected_errors
        covered = errors.low <= (1 - scores["accuracy"]) * len(fit.labels) <= errors.high
        ours.append({"set": name, "method": "ours", "items": len(truth), "covered": covered} | scores)
    peers = pd.read_csv(label_sets.FOLDER / "peers.csv").rename(columns={"mean_confidence": "confidence"})
    table = pd.concat([pd.DataFrame(ours), peers]).eval("gap = abs(confidence - accuracy)")
    by_set = table.pivot(index="set", columns="method", values="accuracy")
    own = table[table["method"] == "ours"].set_index("set")
    shown = by_set.join(own[["confidence", "brier"]])
    print(shown.round(3).to_string(), end="\n\n")
    means = table.groupby("method")[["accuracy", "brier", "gap"]].mean().assign(sets=by_set.count())
    print(means.round(3).to_string(), end="\n\n")
    verdict("Mean accuracy", own["accuracy"].mean(), least=0.855)
    verdict("Mean Brier score", own["brier"].mean(), most=0.23)
    verdict("Mean gap between confidence and accuracy", own["gap"].mean(), most=0.065)
    behind = by_set["MV"] - by_set["ours"] > np.maximum(0.01, 1 / own["items"]) + 1e-4
    verdict(f"Sets behind majority vote {list(behind.index[behind])}", behind.sum(), most=0)
    print(f"The 90% interval of expected errors holds on {own['covered'].sum()} of {len(own)} sets")

    gaps = []
    for votes, truth in label_sets.independent_crowds().values():
        scores = label_sets.scores(cb.fit(cb.Labels(votes)).probabilities, truth)
        gaps.append(scores["confidence"] - scores["accuracy"])
    print(f"Confidence less accuracy on simulated independent crowds: {min(gaps):.3f} to {max(gaps):.3f}\n")


def gold() -> None:
    """Scores on the tasks that are not gold, over random draws of those that are."""
    sets = {name: label_sets.real(name) for name in label_sets.NAMES}
    rows = []
    for name, (votes, truth) in (sets | {"llmbar": label_sets.real("llmbar", DATA / "judges")}).items():
        if len(truth) < 2 * GOLD:
            continue
        before = cb.fit(cb.Labels(votes)).probabilities
        for seed in range(GOLD_DRAWS):
            known = truth.sample(GOLD, random_state=seed)
            after, rest = cb.fit(cb.Labels(votes, gold=known)).probabilities, truth.drop(known.index)
            rows.append({"set": name, "before": label_sets.scores(before, rest)["accuracy"]})
            rows[-1] |= label_sets.scores(after, rest)
    table = pd.DataFrame(rows).eval("gap = abs(confidence - accuracy)").groupby("set").mean()
    print(table.round(3), end="\n\n")
    verdict("Accuracy on llmbar", table.at["llmbar", "accuracy"], least=0.8)
    verdict("Most that a set loses", table.eval("before - accuracy").max(), most=0.005)
    verdict("Mean gap on the others", table["gap"].drop("llmbar").mean(), most=0.035)
    print()


def unseen() -> None:
    """Sets that play no part in any choice of model or constant."""
    from crowdkit.aggregation import GLAD, DawidSkene, MajorityVote, OneCoinDawidSkene

    rows = []
    for folder in sorted((DATA / "unseen").iterdir()):
        votes, truth = label_sets.real(folder.name, folder.parent)
        stated = {"ours": cb.fit(cb.Labels(votes)).probabilities}
        for peer in (MajorityVote, DawidSkene, OneCoinDawidSkene, GLAD):
            stated[peer.__name__] = peer().fit_predict_proba(votes).fillna(0)
        rows += [{"set": folder.name, "method": k} | label_sets.scores(x, truth) for k, x in stated.items()]
    table = pd.DataFrame(rows).eval("gap = abs(confidence - accuracy)")
    print(table.pivot(index="set", columns="method", values=["accuracy", "confidence"]).round(3).to_string())
    print((means := table.groupby("method")[["accuracy", "brier", "gap"]].mean()).round(3), end="\n\n")
    verdict("Mean accuracy", means.at["ours", "accuracy"], least=0.75)
    verdict("Mean gap", means.at["ours", "gap"], most=0.07)
    print()


def classical() -> None:
    peers = pd.read_csv(label_sets.FOLDER / "peers.csv").pivot(
        index="set", columns="method", values="accuracy"
    )
    models = {
        "MV": cb.MajorityVote,
        "OneCoin": cb.OneCoin,
        "DS": cb.DawidSkene,
        "GLAD": cb.GLAD,
        "MACE": cb.MACE,
    }
    for method, model in models.items():
        theirs = peers[method].dropna()
        sets = map(label_sets.real, theirs.index)
        ours = [
            label_sets.scores(cb.fit(model(votes)).probabilities, truth)["accuracy"] for votes, truth in sets
        ]
        print(
            f"{model.__name__} on {len(ours)} sets: ours {np.mean(ours):.3f}, crowd-kit {theirs.mean():.3f}"
        )
    print()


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


def flags() -> None:
    random, outcomes = np.random.default_rng(0), []
    for name in PLANTED_IN:
        votes, kinds = planted(*label_sets.real(name), random)
        flagged = cb.fit(cb.Labels(votes)).workers["flag"][kinds.index] != ""
        outcomes.append(pd.DataFrame({"set": name, "kind": kinds, "flagged": flagged}))
    table = pd.concat(outcomes)
    print(table.pivot_table("flagged", "set", "kind", margins=True).drop(columns="All").round(3), end="\n\n")
    honest = table["kind"] == "honest"
    verdict(f"Bad workers caught, of {(~honest).sum()}", table["flagged"][~honest].mean(), least=0.9)
    verdict(f"Honest workers flagged, of {honest.sum()}", table["flagged"][honest].mean(), most=0.02)
    print()


def replay() -> None:
    rows = []
    for name in REPLAYED:
        votes, truth = label_sets.real(name)
        whole = cb.fit(cb.Labels(votes))
        for seed in range(REPLAYS):
            half, _ = label_sets.replay(votes, cb.planners.ItemPlanner(min_gain=0), seed, budget=0.5)
            even = cb.fit(cb.Labels(label_sets.evenly(votes, 0.5, seed)))
            fits = {"all votes": whole, "half, planned": half, "half, even": even}
            rows.append({"set": name} | {key: label_sets.accuracy(fit, truth) for key, fit in fits.items()})
    table = pd.DataFrame(rows).groupby("set").mean()
    print(table.round(3), end="\n\n")
    lost = 100 * (table["all votes"] - table["half, planned"]).mean()
    verdict("Points of accuracy lost with half of each set's votes", lost, most=0.5)


def stopping() -> None:
    rows = {}
    for name in REPLAYED:
        votes, truth = label_sets.real(name)
        fit, share = label_sets.replay(votes, cb.planners.ItemPlanner(), seed=0)
        rows[name] = {
            "accuracy when the planner stops": label_sets.accuracy(fit, truth),
            "share of votes": share,
        }
    print(pd.DataFrame(rows).T.round(3))


if __name__ == "__main__":
    for part in (accuracy, gold, unseen, classical, flags, replay, stopping):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()

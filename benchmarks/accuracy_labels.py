"""Every target for labels, beside the peers. Name any of the functions at the end to run only those."""

import sys

import label_sets
import numpy as np
import pandas as pd

import crowdbayes as cb

GOLD, GOLD_DRAWS, REPLAYS = 50, 2, 8
PLANTED_IN = ["bird", "cf", "dog", "ms", "product", "rte", "sp", "temp", "web", "zencrowd_us"]
REPLAYED = ["dog", "rte", "temp", "bird", "sp"]


def verdict(what: str, value: float, most: float | None = None, least: float | None = None) -> None:
    met = value <= most if least is None else value >= least
    target = f"at most {most}" if least is None else f"at least {least}"
    print(f"{what}: {value:.3f} (target {target}: {'met' if met else 'MISSED'})")


def with_gold(votes: pd.DataFrame, truth: pd.Series, seed: int) -> float:
    """How far confidence is from accuracy on the tasks that are not gold."""
    gold = truth.sample(GOLD, random_state=seed)
    scores = label_sets.scores(cb.fit(cb.Labels(votes, gold=gold)).probabilities, truth.drop(gold.index))
    return abs(scores["confidence"] - scores["accuracy"])


def accuracy() -> None:
    ours, gold_gaps = [], {}
    for name in label_sets.NAMES:
        votes, truth = label_sets.real(name)
        fit = cb.fit(cb.Labels(votes))
        scores, errors = label_sets.scores(fit.probabilities, truth), fit.expected_errors
        covered = errors.low <= (1 - scores["accuracy"]) * len(fit.labels) <= errors.high
        ours.append({"set": name, "method": "ours", "items": len(truth), "covered": covered} | scores)
        if len(truth) >= 3 * GOLD:
            draws = range(GOLD_DRAWS if len(votes) < 50_000 else 1)
            gold_gaps[name] = np.mean([with_gold(votes, truth, seed) for seed in draws])
    peers = pd.read_csv(label_sets.FOLDER / "peers.csv").rename(columns={"mean_confidence": "confidence"})
    table = pd.concat([pd.DataFrame(ours), peers]).eval("gap = abs(confidence - accuracy)")
    by_set = table.pivot(index="set", columns="method", values="accuracy")
    own = table[table["method"] == "ours"].set_index("set")
    shown = by_set.join(own[["confidence", "brier"]]).assign(gap_with_gold=pd.Series(gold_gaps))
    print(shown.round(3).to_string(), end="\n\n")
    means = table.groupby("method")[["accuracy", "brier", "gap"]].mean().assign(sets=by_set.count())
    print(means.round(3).to_string(), end="\n\n")
    verdict("Mean accuracy", own["accuracy"].mean(), least=0.855)
    verdict("Mean Brier score", own["brier"].mean(), most=0.23)
    verdict("Mean gap between confidence and accuracy", own["gap"].mean(), most=0.06)
    verdict(f"The same with {GOLD} gold tasks", np.mean(list(gold_gaps.values())), most=0.04)
    behind = by_set["MV"] - by_set["ours"] > np.maximum(0.01, 1 / own["items"]) + 1e-4
    verdict(f"Sets behind majority vote {list(behind.index[behind])}", behind.sum(), most=0)
    print(f"The 90% interval of expected errors holds on {own['covered'].sum()} of {len(own)} sets")

    gaps = []
    for votes, truth in label_sets.independent_crowds().values():
        scores = label_sets.scores(cb.fit(cb.Labels(votes)).probabilities, truth)
        gaps.append(scores["confidence"] - scores["accuracy"])
    print(f"Confidence less accuracy on simulated independent crowds: {min(gaps):.3f} to {max(gaps):.3f}\n")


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
    for part in (accuracy, classical, flags, replay, stopping):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()

"""Rankings from real votes beside the peers, their intervals, and the planner of pairs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

import crowdbayes as cb
from benchmarks import peers, real
from benchmarks.scoring import concordance, log_loss


def held_out() -> Iterator[dict]:
    """Log loss on a random fifth of the votes, ties aside."""
    for name in real.PREFERENCES:
        train, test = real.held_out(real.votes(f"preference/{name}"))
        fit, noisy = cb.fit(cb.Preferences(train)), peers.NoisyBradleyTerry(train)
        chances = {
            "default": fit.win_probability(test.left, test.right, test.worker),
            "default, scores alone": fit.win_probability(test.left, test.right),
            "`BradleyTerry`": cb.fit(cb.BradleyTerry(train)).win_probability(test.left, test.right),
            "choix": peers.by_scores(peers.choix_scores(train), test),
            "evalica": peers.by_scores(peers.evalica_scores(train), test),
            "crowd-kit BT": peers.by_scores(peers.crowdkit_scores(train), test),
            "crowd-kit NoisyBT": noisy.win_probability(test),
        }
        yield {"set": name} | {who: log_loss(x, test.label == test.left) for who, x in chances.items()}


def readinglevel() -> Iterator[dict]:
    """Share of the truly ordered pairs of readinglevel in the right order."""
    votes, truth = real.votes("preference/readinglevel"), real.truth("preference/readinglevel")
    scores = {
        "default": cb.fit(cb.Preferences(votes)).scores,
        **{
            f"`{model.__name__}`": cb.fit(model(votes)).scores
            for model in (cb.HBTL, cb.CrowdBT, cb.BradleyTerry)
        },
        "choix": peers.choix_scores(votes),
        "evalica": peers.evalica_scores(votes),
        "crowd-kit BT": peers.crowdkit_scores(votes),
        "crowd-kit NoisyBT": peers.NoisyBradleyTerry(votes).scores,
    }
    yield {who: concordance(score, truth) for who, score in scores.items()}


def coverage() -> Iterator[dict]:
    """How often 90% intervals hold simulated truth: 30 items, 3,000 votes, workers with their own tastes."""
    for workers, taste in [(100, 0.0), (10, 0.0), (100, 1.0), (10, 1.0), (4, 1.0)]:
        covered = []
        for seed in range(10):
            random = np.random.default_rng(seed)
            liking = (score := random.normal(size=30)) + taste * random.normal(size=(workers, 30))
            worker, left = random.integers(workers, size=3000), random.integers(30, size=3000)
            right = (left + random.integers(1, 30, size=3000)) % 30
            won = random.random(3000) < expit(liking[worker, left] - liking[worker, right])
            votes = pd.DataFrame(
                {"worker": worker, "left": left, "right": right, "label": np.where(won, left, right)}
            )
            fit = cb.fit(cb.Preferences(votes))
            ranking = fit.ranking.sort_index()
            low, high = fit.bounds("score", of=lambda x: (x - x.mean()) / x.std())
            # Tastes blur the crowd's votes, so the truth is on the scale of a worker drawn at random.
            truth = (score - score.mean()) / np.sqrt(1 + 0.346 * 2 * taste**2)
            rank = pd.Series(truth).rank(ascending=False)
            covered.append(
                [
                    ((ranking.low <= truth) & (truth <= ranking.high)).mean(),
                    ((ranking.best_rank <= rank) & (rank <= ranking.worst_rank)).mean(),
                    ((ranking.score - truth).abs() <= ranking.score.std(ddof=0) * (high - low) / 2).mean(),
                ]
            )
        shares = dict(
            zip(["scores", "ranks", "scores, votes taken as independent"], np.mean(covered, 0), strict=True)
        )
        yield {"workers": workers, "spread of taste": f"{taste:g}", **shares}


def prompts() -> Iterator[dict]:
    """vicuna80: how often 90% intervals hold the scores from all 80 prompts, when those are resampled."""
    votes = pd.read_csv(real.path("judges/vicuna80/labels.csv.gz"))
    for who, own in {"all": votes, "models": votes.query("judge != 'human'")}.items():
        whole, covered = cb.fit(cb.Preferences(own)).scores, []
        by_prompt = [rows for _, rows in own.groupby("question_id")]
        for seed in range(100):
            drawn = np.random.default_rng(seed).integers(len(by_prompt), size=len(by_prompt))
            sample = pd.concat(by_prompt[prompt].assign(question_id=k) for k, prompt in enumerate(drawn))
            ranking = cb.fit(cb.Preferences(sample)).ranking.loc[whole.index]
            covered.append(whole.between(ranking.low, ranking.high).mean())
        yield {"judges": who, "coverage": np.mean(covered)}


def planner() -> Iterator[dict]:
    """Replay of crowdea_cheat: planned votes over the random votes of equal accuracy."""
    table = cb.read(real.path("preference/crowdea_cheat/labels.csv"))
    full = cb.fit(cb.BradleyTerry(table)).scores
    low, high = np.sort([table.left, table.right], axis=0)
    rows = np.lexsort([high, low]).reshape(-1, 20)  # every pair has 20 votes
    pairs = pd.DataFrame({"left": table.items[low[rows[:, 0]]], "right": table.items[high[rows[:, 0]]]})
    lower_won = np.where(table.left == low, table.left_won, 1 - table.left_won)
    majority = np.sign(lower_won[rows].mean(1) - 0.5)

    def accuracy(scores: pd.Series) -> list[float]:
        order = np.sign(scores[pairs.left].to_numpy() - scores[pairs.right].to_numpy())
        return [concordance(scores, full), (order == majority)[majority != 0].mean()]

    def fitted(chosen: np.ndarray):
        return cb.fit(cb.BradleyTerry(table.take(np.sort(chosen))))

    budgets = [1500, 2000, 3000, 4000, 6000, 8000, 11000, 15000, 20000, 30000]
    orders = [np.random.default_rng(100 + seed).permutation(len(table)) for seed in range(12)]
    by_chance = np.mean([[accuracy(fitted(order[:n]).scores) for n in budgets] for order in orders], 0)
    runs = [[accuracy(fit.scores) for fit in _replay(rows, pairs, fitted, seed)] for seed in range(12)]
    for step in (6, 10, 14, 20):
        row: dict = {"planned votes": 400 * step}
        for k, against in enumerate(["the ranking from all votes", "each pair's majority"]):
            ours = np.mean(runs, 0)[step - 1, k]
            needed = np.exp(np.interp(ours, np.maximum.accumulate(by_chance[:, k]), np.log(budgets)))
            row |= {f"accuracy against {against}": ours, f"share of votes ({k + 1})": 400 * step / needed}
        yield row


def _replay(rows: np.ndarray, pairs: pd.DataFrame, fitted, seed: int) -> Iterator:
    """Twenty rounds of 400. Each request draws one of the pair's unused real votes."""
    planner = cb.planners.PairPlanner(accuracy=1.0, tolerance=0.0, seed=seed)
    rows, used = np.random.default_rng(seed).permuted(rows, axis=1), np.zeros(len(rows), int)
    place = {frozenset(pair): k for k, pair in enumerate(pairs.to_numpy())}
    asked = planner.first(np.unique(pairs.to_numpy()), 400)
    for _ in range(20):
        np.add.at(used, [place[frozenset(pair)] for pair in asked.to_numpy()], 1)
        yield (fit := fitted(rows[np.arange(20) < used[:, None]]))
        asked = planner.next(fit, 400, exclude=pairs[used >= 20])


SECTIONS = [held_out, readinglevel, coverage, prompts, planner]

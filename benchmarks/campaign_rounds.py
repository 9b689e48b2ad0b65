"""What rounds cost beside asking live, and how many they take: python benchmarks/campaign_rounds.py

A fifth of the simulated workers guess, and the rest err at a rate from 0.1 to 0.3.
No row goes to a worker whom the campaign has flagged.
"""

import numpy as np

import crowdbayes as cb

#: Whether rows are named, and the size of a round.
WAYS = {"live": (), "named workers": (True,), "anybody": (False,)}
#: Candidates, questions, items, workers and the budget for each item; how items stray; more ways to ask.
WORLDS = [
    ((8, 16, 30, 10, None), {}, {}),
    ((8, 16, 300, 10, None), {}, {}),
    ((45, 60, 100, 20, None), {}, {}),
    ((45, 60, 1000, 50, None), {}, {"named, 3,000 a round": (True, 3000)}),
    ((45, 60, 1000, 50, 10), {}, {}),
    ((45, 60, 400, 30, None), {"departure": 0.03, "unlisted": 0.1}, {}),
]


def world(candidates, questions, items, workers, seed, **faults):
    net = cb.datasets.random_key(candidates, questions, (5, 7), seed)
    noise = np.where(np.arange(workers) % 5, np.random.default_rng(seed).uniform(0.1, 0.3, workers), 0.5)
    crowds = cb.datasets.simulated_crowds(net.replace(**faults), items, 0, seed)
    return cb.NoisyOR.from_table(net.to_table()), cb.datasets.Workforce(crowds, noise, seed)


def in_rounds(campaign, workforce, named, size=None):
    """Unless the rows are `named`, a platform gives each to any worker who has not had that question."""
    answer, rng, had, rounds = workforce.answerer(), np.random.default_rng(0), set(), 0
    everybody = range(len(workforce.noise))
    while len(sheet := campaign.write_round(None, size, workers=everybody if named else ())):
        rounds += 1
        if not named:
            flags, takers = campaign.workers["flag"], []
            welcome = [worker for worker in everybody if not flags.get(worker)]
            for cell in zip(sheet.task, sheet.question, strict=True):
                takers.append(rng.choice([w for w in welcome if (w, *cell) not in had] or welcome))
                had.add((takers[-1], *cell))
            sheet["worker"] = takers
        sheet["worker"] = sheet["worker"].astype(int)
        sheet["answer"] = [answer(row.worker, row.task, row.question) for row in sheet.itertuples()]
        if not campaign.read_round(sheet).recorded:
            break
    return rounds


def outcome(campaign, workforce):
    results = campaign.results
    right = results.answer == [crowd.truth for crowd in workforce.crowds]
    return [results.responses.sum(), results.answer.notna().sum(), right.sum()]


def measure(shape, seeds, ways, **faults):
    """By way of asking: responses, items decided, items right and rounds, each summed over the seeds."""
    *sizes, each = shape
    totals = {}
    for seed in range(seeds):
        net, workforce = world(*sizes, seed, **faults)
        for way, how in ways.items():
            campaign = cb.Campaign(net, range(sizes[2]), budget=each and each * sizes[2])
            rounds = in_rounds(campaign, workforce, *how) if how else 0
            if not how:
                workforce.serve(campaign)
            totals[way] = totals.get(way, 0) + np.array([*outcome(campaign, workforce), rounds])
    return totals


def report(title, totals, seeds):
    print(title, flush=True)
    live = totals["live"][0] / totals["live"][1]
    for way, (responses, decided, right, rounds) in totals.items():
        each = responses / decided
        print(
            f"  {way}: {each:.1f} responses a decided item ({each / live:.2f}x), "
            f"{rounds / seeds:.0f} rounds, {decided / seeds:.0f} decided, {right / decided:.1%} right",
            flush=True,
        )


if __name__ == "__main__":
    for shape, faults, more in WORLDS:
        seeds = int(np.clip(600 // shape[2], 1, 5))
        title = "{} x {}, {} items, {} workers, budget an item {}".format(*shape)
        report(
            f"{title}, {faults or 'exact'}, {seeds} seeds",
            measure(shape, seeds, WAYS | more, **faults),
            seeds,
        )

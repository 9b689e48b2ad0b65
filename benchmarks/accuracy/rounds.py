"""What rounds cost beside asking live, and how many they take."""

from functools import partial

import numpy as np
import pandas as pd

import crowdbayes as cb

#: Whether rows are named, and the size of a round.
WAYS = {"live": (), "named workers": (True,), "anybody": (False,)}
#: Each kind's share of a camera trap's photos, and its traits.
SAVANNA = {
    "empty": (70, ""),
    "wildebeest": (10, "animal horns mane big dark_face"),
    "zebra": (7, "animal stripes mane big"),
    "gazelle": (4, "animal horns"),
    "buffalo": (2, "animal horns big"),
    "giraffe": (1.5, "animal spots big long_neck mane"),
    "elephant": (1.5, "animal big trunk tusks"),
    "warthog": (1, "animal tusks mane"),
    "lion": (0.7, "animal catlike big"),
    "leopard": (0.5, "animal catlike spots"),
    "hyena": (0.8, "animal spots dark_face bushy_tail"),
    "jackal": (0.5, "animal bushy_tail"),
    "ostrich": (0.5, "animal bird big long_neck"),
}


def random_world(candidates, questions, items, workers, seed, **faults):
    net = cb.datasets.random_key(candidates, questions, (5, 7), seed)
    noise = np.where(np.arange(workers) % 5, np.random.default_rng(seed).uniform(0.1, 0.3, workers), 0.5)
    crowds = cb.datasets.simulated_crowds(net.replace(**faults), items, 0, seed)
    return cb.NoisyOR.from_table(net.to_table()), cb.datasets.Workforce(crowds, noise, seed)


def camera_trap(items, seed):
    """Ten workers who err at 0.08. The campaign is not told the shares."""
    rows = [dict.fromkeys(traits.split(), 1) for _, traits in SAVANNA.values()]
    key = pd.DataFrame(rows, list(SAVANNA)).fillna(0)
    net = cb.NoisyOR.from_table(key, prior=[share / 100 for share, _ in SAVANNA.values()], leak=0)
    return key, cb.datasets.Workforce(cb.datasets.simulated_crowds(net, items, 0, seed), [0.08] * 10, seed)


#: A title, the key and workers by seed, the number of seeds, the budget, and more ways to ask.
WORLDS = [
    ("8 x 16, 30 items", partial(random_world, 8, 16, 30, 10), 10, None, {}),
    ("8 x 16, 300 items", partial(random_world, 8, 16, 300, 10), 3, None, {}),
    ("camera trap, 200 items", partial(camera_trap, 200), 10, None, {}),
    ("45 x 60, 100 items", partial(random_world, 45, 60, 100, 20), 3, None, {}),
    (
        "45 x 60, 1,000 items",
        partial(random_world, 45, 60, 1000, 50),
        1,
        None,
        {"named, 3,000 a round": (True, 3000)},
    ),
    ("45 x 60, 1,000 items, a budget of 10,000", partial(random_world, 45, 60, 1000, 50), 1, 10_000, {}),
    (
        "45 x 60, 400 items that depart at 0.03, a tenth unlisted",
        partial(random_world, 45, 60, 400, 30, departure=0.03, unlisted=0.1),
        1,
        None,
        {},
    ),
]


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


def measure(world, seeds, budget, ways):
    """By way of asking: responses, items decided, items right and rounds, each summed over the seeds."""
    totals = {}
    for seed in range(seeds):
        net, workforce = world(seed)
        for way, how in ways.items():
            campaign = cb.Campaign(net, range(len(workforce.crowds)), budget=budget)
            rounds = in_rounds(campaign, workforce, *how) if how else 0
            if not how:
                workforce.serve(campaign)
            totals[way] = totals.get(way, 0) + np.array([*outcome(campaign, workforce), rounds])
    return totals


def cost(worlds=()):
    """Simulated campaigns. On the random keys a fifth of the workers guess, and the rest err at a rate from
    0.1 to 0.3. No row goes to a worker whom the campaign has flagged.
    """
    for title, world, seeds, budget, more in [WORLDS[number] for number in worlds] or WORLDS:
        totals = measure(world, seeds, budget, WAYS | more)
        live = totals["live"][0] / totals["live"][1]
        for way, (responses, decided, right, rounds) in totals.items():
            yield {
                "world": title,
                "seeds": seeds,
                "asking": way,
                "responses a decided item": responses / decided,
                "over live": responses / decided / live,
                "rounds": rounds / seeds,
                "decided": decided / seeds,
                "right": right / decided,
            }


SECTIONS = [cost]

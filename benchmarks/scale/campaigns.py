"""A campaign on a file, as its items grow."""

import tempfile
import time
from pathlib import Path

import numpy as np

import crowdbayes as cb
from benchmarks.accuracy.campaigns import WORKERS, World

RESPONSES = 3000


def ask_and_tell():
    """Mean wall time on simulated items, learning included, with the two sizes taking turns."""
    world, seconds = World(0), {}
    world.traits = np.tile(world.traits, (100, 1))
    with tempfile.TemporaryDirectory() as folder:
        campaigns = {n: cb.Campaign(world.net, range(n), Path(folder, f"{n}.db")) for n in (1000, 100_000)}
        for turn in range(RESPONSES):
            for items, campaign in campaigns.items():
                began, worker = time.perf_counter(), turn % WORKERS
                if asked := campaign.ask(worker):
                    middle = time.perf_counter()
                    campaign.tell(worker, *asked, world.answer(worker, *asked))
                    seconds.setdefault(items, []).append((middle - began, time.perf_counter() - middle))
        for items, campaign in campaigns.items():
            campaign.close()
            ask, tell = 1000 * np.mean(seconds[items][20:], axis=0)  # after the kernels have loaded
            yield {"items": items, "ask (ms)": ask, "tell (ms)": tell}


SECTIONS = [ask_and_tell]

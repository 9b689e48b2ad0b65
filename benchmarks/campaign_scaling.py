"""The time of `ask` and `tell` on a file, at 1,000 and at 100,000 items, with the two taking turns."""

import tempfile
import time
from pathlib import Path

import numpy as np
from campaign_targets import WORKERS, World

import crowdbayes as cb

RESPONSES = 3000

if __name__ == "__main__":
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
            print(f"{items:,} items: ask {ask:.2f} ms, tell {tell:.2f} ms, learning included")

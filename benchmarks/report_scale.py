"""The time to make the HTML report for 100,000 items, and its size. The crowds are simulated."""

import time

import crowdbayes as cb
from crowdbayes.datasets import simulated

ITEMS = 100_000

if __name__ == "__main__":
    ability = simulated.abilities(2000)[0]
    models = {
        "labels": cb.OneCoin(simulated.labels(ability, ITEMS, votes_per_task=3).votes),
        "ranking": cb.BradleyTerry(simulated.preferences(ability, ITEMS, 5 * ITEMS).votes),
    }
    for name, model in models.items():
        fit = cb.fit(model)
        fit.tables()  # the command line has computed these for its CSV files
        began = time.process_time()
        page = cb.report.render(fit)
        print(f"{name}: {time.process_time() - began:.2f} CPU seconds, {len(page.encode()) / 1e6:.1f} MB")

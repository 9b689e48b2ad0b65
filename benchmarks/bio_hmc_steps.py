"""Algorithm 1 at several step sizes: its stated confidence, its accuracy and its count of responses."""

import crowdbayes as cb

NETWORKS = [(4, 9), (6, 12), (10, 15), (20, 40), (45, 60)]
STEPS = [0.01, 0.02, 0.03, 0.05]
TRIALS = 50

planners = {f"step {step}": cb.planners.BiOHMC(prior_step=step) for step in STEPS}
print(f"{TRIALS} simulated crowds at noise 0.2. Inquiries stop at 0.98, or at 30 workers' worth.")
for size in NETWORKS:
    table = cb.compare_planners(cb.datasets.random_key(*size), planners, trials=TRIALS, noise=0.2)
    shown = table[["confidence", "accuracy", "accuracy_low", "accuracy_high", "responses"]]
    print("\n{} x {}".format(*size), shown.round(3).to_string(), sep="\n", flush=True)

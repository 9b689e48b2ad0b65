"""The BiO-HMC paper's Algorithm 1: its step size, and real galaxies."""

import crowdbayes as cb
from benchmarks import real
from crowdbayes.datasets.galaxies import galaxy_crowds, galaxy_votes, galaxy_zoo

NETWORKS = [(4, 9), (6, 12), (10, 15), (20, 40), (45, 60)]
STEPS = [0.01, 0.02, 0.03, 0.05]


def steps():
    """50 simulated crowds at noise 0.2. Inquiries stop at 0.98, or at 30 workers' worth."""
    planners = {f"step {step}": cb.planners.BiOHMC(prior_step=step) for step in STEPS}
    for size in NETWORKS:
        table = cb.compare_planners(cb.datasets.random_key(*size), planners, trials=50, noise=0.2)
        shown = table[["confidence", "accuracy", "accuracy_low", "accuracy_high", "responses"]]
        yield shown.assign(network="{} x {}".format(*size))


def galaxies():
    """200 real galaxies, with answers drawn from their vote counts: at most 30 workers' worth (720).

    Accuracy is agreement with the full vote.
    """
    votes = galaxy_votes(real.path("identification/gz2/counts.csv")).sample(200, random_state=0)
    planners = {
        "BiO-HMC": cb.planners.BiOHMC(),
        "Information gain": cb.planners.InformationGain(),
        "MC-EVA": cb.planners.MCEVA(),
    }
    table = cb.compare_planners(galaxy_zoo(), planners, galaxy_crowds(votes))
    yield table[["accuracy", "decided_accuracy", "confidence", "undecided", "responses"]]


SECTIONS = [steps, galaxies]

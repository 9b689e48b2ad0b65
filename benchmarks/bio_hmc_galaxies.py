"""Algorithm 1 and the default planner on 200 real galaxies, with answers drawn from their vote counts."""

from common import DATA

import crowdbayes as cb
from crowdbayes.datasets.galaxies import galaxy_crowds, galaxy_votes, galaxy_zoo

votes = galaxy_votes(DATA / "identification" / "gz2" / "counts.csv").sample(200, random_state=0)
planners = {
    "BiO-HMC": cb.planners.BiOHMC(),
    "Information gain": cb.planners.InformationGain(),
    "MC-EVA": cb.planners.MCEVA(),
}
table = cb.compare_planners(galaxy_zoo(), planners, galaxy_crowds(votes))
print("Accuracy is agreement with the full vote. At most 30 workers' worth of responses (720).")
print(table[["accuracy", "decided_accuracy", "confidence", "undecided", "responses"]].round(3).to_string())

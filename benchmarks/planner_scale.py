"""CPU milliseconds for each planner's ask and tell, on a small key and a very large one (simulated)."""

import time

import pandas as pd

import crowdbayes as cb
from crowdbayes.datasets.crowds import simulated_crowds
from crowdbayes.evaluation.compare_planners import every_planner

RESPONSES = 12

columns = {}
for candidates, questions in ((45, 60), (1000, 5000)):
    net = cb.datasets.random_key(candidates, questions)
    crowd = simulated_crowds(net, 1)[0]
    cb.Inquiry(net)  # tables shared by all inquiries on a key are built once
    column = columns[f"{candidates} x {questions}"] = {}
    for name, planner in every_planner().items():
        crowd.serve(cb.Inquiry(net, planner, noise=0.2, budget=3))  # load the compiled kernels
        began = time.process_time()
        count = len(crowd.serve(cb.Inquiry(net, planner, noise=0.2, budget=RESPONSES)).responses)
        column[name] = 1000 * (time.process_time() - began) / count
print(pd.DataFrame(columns).round(2))

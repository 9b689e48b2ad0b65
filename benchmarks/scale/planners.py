"""Each planner on a small key and a very large one."""

import crowdbayes as cb
from benchmarks.timing import cpu_seconds
from crowdbayes.evaluation.compare_planners import every_planner

RESPONSES = 12


def ask_and_tell():
    """CPU time for a response, on simulated keys."""
    for size in ((45, 60), (1000, 5000)):
        net = cb.datasets.random_key(*size)
        (crowd,) = cb.datasets.simulated_crowds(net, 1)

        def inquire(planner, budget, net=net, crowd=crowd):
            return len(crowd.serve(cb.Inquiry(net, planner, noise=0.2, budget=budget)).responses)

        for name, planner in every_planner().items():
            inquire(planner, 3)  # builds the key's tables and loads the compiled kernels
            seconds, count = cpu_seconds(inquire, planner, RESPONSES)
            yield {"key": "{:,} x {:,}".format(*size), "planner": name, "ms": 1000 * seconds / count}


SECTIONS = [ask_and_tell]

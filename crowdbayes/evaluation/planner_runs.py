"""One entry of `compare_planners`, run to the end: a row for each item."""

import copy
import time
from typing import Any

import numpy as np

from crowdbayes.collection.campaign import Campaign
from crowdbayes.collection.inquiry import Inquiry
from crowdbayes.collection.ledger import Ledger
from crowdbayes.datasets.crowds import Crowd
from crowdbayes.datasets.workforce import Workforce
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import NONE_OF_THESE


def run_campaign(
    net: NoisyOR, name: str, options: dict[str, Any], workforce: Workforce
) -> list[dict[str, Any]]:
    def campaign(**changes: Any) -> Campaign:
        return Campaign(net, range(len(workforce.crowds)), **copy.deepcopy(options | changes))

    workforce.serve(campaign(costs=None, budget=20)).close()  # compiled kernels load before the clock starts
    began = time.thread_time()
    with workforce.serve(campaign()) as ended:
        seconds, results, record = time.thread_time() - began, ended.results, ended.responses
    prices = Ledger(net, options.get("costs"), None, None).prices
    costs = record["question"].map(lambda q: prices[net.question_index(q)]).groupby(record["task"]).sum()
    workers, rows = record.groupby("task")["worker"].nunique(), []
    for trial, (crowd, result) in enumerate(zip(workforce.crowds, results.itertuples(), strict=True)):
        truth = crowd.truth if crowd.truth in net.candidates else NONE_OF_THESE
        rows.append(
            {
                "planner": name,
                "trial": trial,
                "right": result.leader == truth
                or (isinstance(result.leader, tuple) and truth in result.leader),
                "confidence": result.confidence,
                "undecided": result.answer is None,
                "responses": result.responses,
                "cost": costs.get(trial, 0.0),
                "workers": workers.get(trial, 0),
                "seconds": seconds * result.responses / max(len(record), 1),
            }
        )
    return rows


def run_inquiries(
    net: NoisyOR, name: str, options: dict[str, Any], crowds: list[tuple[int, Crowd]], seed: int
) -> list[dict[str, Any]]:
    def inquiry(trial: int, **changes: Any) -> Inquiry:
        # A user's planner may keep state, which must not depend on how trials are shared out.
        planner = copy.deepcopy(options.get("planner"))
        own_seed = int(np.random.SeedSequence([seed, trial]).generate_state(1)[0])
        arguments: dict[str, Any] = {**options, "planner": planner, "seed": own_seed, **changes}
        return Inquiry(net, **arguments)

    crowds[0][1].serve(inquiry(0, costs=None, budget=10))  # compiled kernels load before the clock starts
    rows = []
    for trial, crowd in crowds:
        began = time.thread_time()
        ended = crowd.serve(inquiry(trial))
        seconds = time.thread_time() - began
        supports = np.array(ended.supports)
        truth, leading = _true_group(ended, crowd), supports == supports.max(axis=1, keepdims=True)
        rows.append(
            {
                "planner": name,
                "trial": trial,
                "right": bool(supports[-1].argmax() == truth),
                "confidence": ended.confidence,
                "undecided": ended.answer is None,
                "responses": len(ended.ledger.responses),
                "cost": ended.spent,
                "workers": len({response.worker for response in ended.ledger.responses}),
                "seconds": seconds,
                "right_path": (truth >= 0) * leading[:, truth] / leading.sum(axis=1),  # ties share credit
                "confidence_path": supports.max(axis=1),
            }
        )
    return rows


def _true_group(inquiry: Inquiry, crowd: Crowd) -> int:
    """For a truth that the network lacks, only the hypothesis after the candidates is right."""
    names = list(inquiry.state.hypotheses)
    for truth in (crowd.truth, (crowd.truth,)):  # the second, where hypotheses are sets of causes
        if truth in names:
            return int(inquiry.state.groups[names.index(truth)])
    return len(inquiry.net.candidates) if inquiry.net.unlisted else -1

"""One entry of `compare_planners`, run to the end: a row for each item."""

import copy
import time
from typing import Any

import numpy as np

from crowdbayes.collection.campaign import Campaign
from crowdbayes.collection.inquiry import Inquiry
from crowdbayes.collection.terms import price_list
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
        seconds, answers, record = time.thread_time() - began, ended.answers, ended.responses
    prices = price_list(net, options.get("costs"))
    costs = record["question"].map(lambda q: prices[net.question_index(q)]).groupby(record["task"]).sum()
    workers, rows = record.groupby("task")["worker"].nunique(), []
    for trial, (crowd, result) in enumerate(zip(workforce.crowds, answers.itertuples(), strict=True)):
        truth = crowd.truth if crowd.truth in net.candidates else NONE_OF_THESE
        right = result.leader == truth or (isinstance(result.leader, tuple) and truth in result.leader)
        spent = costs.get(trial, 0.0), workers.get(trial, 0), seconds * result.responses / max(len(record), 1)
        rows.append(_row(name, trial, right, result, result.responses, *spent))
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
        right, responses = bool(supports[-1].argmax() == truth), ended.ledger.responses
        spent = ended.spent, len({response.worker for response in responses}), seconds
        rows.append(row := _row(name, trial, right, ended, len(responses), *spent))
        row["right_path"] = (truth >= 0) * leading[:, truth] / leading.sum(axis=1)  # ties share credit
        row["confidence_path"] = supports.max(axis=1)
    return rows


def _row(name: str, trial: int, right: bool, result: Any, *spent: float) -> dict[str, Any]:
    row = {"planner": name, "trial": trial, "right": right, "confidence": result.confidence}
    amounts = dict(zip(("responses", "cost", "workers", "seconds"), spent, strict=True))
    return row | {"undecided": result.answer is None} | amounts


def _true_group(inquiry: Inquiry, crowd: Crowd) -> int:
    """For a truth that the network lacks, only the hypothesis after the candidates is right."""
    names = list(inquiry.state.hypotheses)
    for truth in (crowd.truth, (crowd.truth,)):  # the second, where hypotheses are sets of causes
        if truth in names:
            return int(inquiry.state.groups[names.index(truth)])
    return len(inquiry.net.candidates) if inquiry.net.unlisted else -1

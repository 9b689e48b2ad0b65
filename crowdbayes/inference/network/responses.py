"""A user's evidence, checked against the network."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.inference.network.findings import Evidence
from crowdbayes.models.network.noisy_or import NoisyOR

Observation = tuple[int, int]


def read_evidence(net: NoisyOR, evidence: Any, exactly_one: bool) -> Evidence:
    """Evidence is a dict or Series by question, or (question, answer) pairs, which may repeat."""
    try:
        pairs = evidence.items() if isinstance(evidence, Mapping | pd.Series) else evidence
        pairs = [(question, answer) for question, answer in (() if pairs is None else pairs)]
    except (TypeError, ValueError) as error:
        raise InputError("Evidence is a dict of question: answer, or a list of such pairs.") from error
    responses = []
    for question, answer in pairs:
        m = net.question_index(question)
        if pd.isna(answer) is not True:
            responses.append((m, net.answer_index(question, answer)))
    if net.requires:
        _add_implied(net, responses)
    if exactly_one and not net.prior.any():
        raise InputError("Every candidate has prior 0, so none can be the true one.")
    found = Evidence.of(net, responses)
    if not found.is_possible(exactly_one):
        raise InputError(_why_impossible(net, responses, exactly_one))
    return found


def _add_implied(net: NoisyOR, responses: list[Observation]) -> None:
    """A dependent question was answered, so the answer that leads to it was given too."""
    given = defaultdict(set)
    for m, a in responses:
        given[m].add(a)
    for m, _ in responses:
        after = net.requires.get(net.questions[m], ())
        ways = [(net.question_index(q), net.answer_index(q, a)) for q, a in after]
        if not ways or any(a in given[q] for q, a in ways):
            continue
        open_ways = [(q, a) for q, a in ways if not given[q]]
        if len(open_ways) != 1:
            needed = " or ".join(_spell(net, way) for way in ways)
            raise InputError(f"'{net.questions[m]}' is asked only after {needed}; the evidence has none.")
        responses += open_ways
        given[open_ways[0][0]].add(open_ways[0][1])


def _why_impossible(net: NoisyOR, responses: list[Observation], exactly_one: bool) -> str:
    """Name a smallest clashing set: each search finds the response that completes the clash."""
    clash: list[Observation] = []

    def impossible(n: int) -> bool:
        return not Evidence.of(net, clash + responses[:n]).is_possible(exactly_one)

    while len(clash) < 5 and (n := bisect_left(range(len(responses) + 1), True, key=impossible)):
        clash.insert(0, responses[n - 1])
        responses = responses[: n - 1]
    named = " with ".join(_spell(net, response) for response in clash)
    named += "" if impossible(0) else " and others"
    return f"The network gives probability zero to {named}. A leak above 0 and links below 1 would allow it."


def _spell(net: NoisyOR, response: Observation) -> str:
    question = net.questions[response[0]]
    return f"'{question}' = {net.options(question)[response[1]]}"

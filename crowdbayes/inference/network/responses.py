"""A user's evidence, checked against the network."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.inference.network.findings import Evidence, Observation
from crowdbayes.models.network.checks import Positions, truth_value
from crowdbayes.models.network.noisy_or import NoisyOR

#: Ends the name of a candidate that a question shares, as in `to_pgmpy`.
CANDIDATE = "~candidate"


def observations(net: NoisyOR, evidence: Any) -> list[Observation]:
    """Evidence is a dict or Series by question or candidate, or such pairs, which may repeat."""
    try:
        pairs = evidence.items() if isinstance(evidence, Mapping | pd.Series) else evidence
        pairs = [(name, answer) for name, answer in (() if pairs is None else pairs)]
    except (TypeError, ValueError) as error:
        raise InputError("Evidence is a dict of question: answer, or a list of such pairs.") from error
    found = []
    for name, answer in pairs:
        node, on_cause = _node(net, name)
        if pd.isna(answer) is True:
            continue
        if on_cause and truth_value(answer) is None:
            raise InputError(
                f"The candidate {name!r} is present or absent: give true or false, not {answer!r}."
            )
        index = int(bool(truth_value(answer))) if on_cause else net.answer_index(name, answer)
        found.append(Observation(node, index, on_cause))
    return found


def _node(net: NoisyOR, name: Any) -> tuple[int, bool]:
    """Its position, and whether among the candidates. A question has the first claim to a name."""
    if name in net.question_index:
        return net.question_index(name), False
    for own in (name, str(name).removesuffix(CANDIDATE)):
        if own in net.candidate_index:
            return net.candidate_index(own), True
    return Positions([*net.questions, *net.candidates], "question")(name), False  # which raises


def read_evidence(net: NoisyOR, evidence: Any, exactly_one: bool) -> Evidence:
    responses = observations(net, evidence)
    if net.requires:
        _add_implied(net, responses)
    if exactly_one and not net.prior.any():
        raise InputError("Every candidate has prior 0, so none can be the true one.")
    found = Evidence.of(net, responses, exactly_one)
    if not found.is_possible(exactly_one):
        raise InputError(_why_impossible(net, responses, exactly_one))
    return found


def _add_implied(net: NoisyOR, responses: list[Observation]) -> None:
    """A dependent question was answered, so the answer that leads to it was given too."""
    given = defaultdict(set)
    for m, a, _ in (response for response in responses if not response.on_cause):
        given[m].add(a)
    for m, _, on_cause in responses:
        after = () if on_cause else net.requires.get(net.questions[m], ())
        ways = [Observation(net.question_index(q), net.answer_index(q, a)) for q, a in after]
        if not ways or any(way.answer in given[way.node] for way in ways):
            continue
        open_ways = [way for way in ways if not given[way.node]]
        if len(open_ways) != 1:
            needed = " or ".join(_spell(net, way) for way in ways)
            raise InputError(f"'{net.questions[m]}' is asked only after {needed}; the evidence has none.")
        responses += open_ways
        given[open_ways[0][0]].add(open_ways[0][1])


def _why_impossible(net: NoisyOR, responses: list[Observation], exactly_one: bool) -> str:
    """Name a smallest clashing set: each search finds the response that completes the clash."""
    clash: list[Observation] = []

    def impossible(n: int) -> bool:
        return not Evidence.of(net, clash + responses[:n], exactly_one).is_possible(exactly_one)

    while len(clash) < 5 and (n := bisect_left(range(len(responses) + 1), True, key=impossible)):
        clash.insert(0, responses[n - 1])
        responses = responses[: n - 1]
    named = " with ".join(_spell(net, response) for response in clash)
    named += "" if impossible(0) else " and others"
    remedy = " A leak above 0 and links below 1 would allow it." * any(not x.on_cause for x in clash)
    return f"The network gives probability zero to {named}.{remedy}"


def _spell(net: NoisyOR, response: Observation) -> str:
    if response.on_cause:
        return f"'{net.candidates[response.node]}' = {bool(response.answer)}"
    question = net.questions[response.node]
    return f"'{question}' = {net.options(question)[response.answer]}"

"""Choosing a question on a 45 x 60 key, against the same greedy step through pgmpy queries.

The pgmpy model is the cheapest form of the problem that we found: one root with 45 states, and one joint
query for each question. It and its engine are built before the clock starts, as our inquiry is.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from scipy.special import entr

import crowdbayes as cb
from benchmarks.timing import beside, median_seconds

NOISE, RESPONSES, ASKS = 0.2, 10, 2000


def next_question() -> Iterator[dict]:
    net = cb.datasets.random_key(45, 60, (5, 7))
    crowd = cb.datasets.simulated_crowds(net, 1, NOISE)[0]
    told = crowd.serve(cb.Inquiry(net, noise=NOISE, budget=RESPONSES)).responses
    inquiry = cb.Inquiry(net, noise=NOISE)
    for response in told.itertuples(index=False):
        inquiry.tell(*response)
    newcomers = itertools.count(RESPONSES)

    def ours():
        return [inquiry.ask(next(newcomers)) for _ in range(ASKS)][-1]

    table = NOISE + (1 - 2 * NOISE) * net.answer_table()
    nodes = {q: q for q in net.questions} | {f"response {n}": q for n, q in enumerate(told["question"])}
    model = DiscreteBayesianNetwork([("candidate", node) for node in nodes])
    model.add_cpds(TabularCPD("candidate", 45, net.prior[:, None]))
    for node, question in nodes.items():
        model.add_cpds(TabularCPD(node, 2, table[:, net.question_index(question)].T, ["candidate"], [45]))
    engine = VariableElimination(model)
    evidence = {f"response {n}": int(answer) for n, answer in enumerate(told["answer"])}

    def peer():
        gains = {}
        for question in net.questions:
            joint = engine.query(["candidate", question], evidence, show_progress=False).values
            gains[question] = entr(joint.sum(0)).sum() + entr(joint.sum(1)).sum() - entr(joint).sum()
        return gains

    ours()
    (ours_s, choice), (peer_s, gains) = median_seconds(ours), median_seconds(peer, budget=3)
    yield beside(
        "Choosing a question, 45 x 60",
        "the same greedy step through pgmpy queries",
        (ours_s / ASKS, gains[choice]),
        (peer_s, max(gains.values())),
        lambda gain: f"{gain / np.log(2):.4f} bits",
    )


SECTIONS = [next_question]

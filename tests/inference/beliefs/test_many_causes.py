import numpy as np
import pytest

import crowdbayes as cb
from crowdbayes.inference.beliefs.cause_sets import CauseSets
from crowdbayes.inference.beliefs.many_causes import ManyCauses


@pytest.mark.parametrize(("noise", "departure"), [(None, 0.03), (0.1, None)])
def test_with_room_for_every_set_it_is_the_listed_belief(noise, departure):
    net, random = cb.datasets.random_key(6, 10), np.random.default_rng(0)
    net = net.replace(link=0.8 * net.link, prior=[0, 1, 0.1, 0.2, 0.3, 0.6], departure=departure)
    listed, searched = (cb.Inquiry(net, noise=noise, belief=kind) for kind in (CauseSets, ManyCauses))
    for worker in range(15):
        response = worker, random.choice(net.questions), [True, False, None][random.integers(3)]
        for inquiry in (listed, searched):
            inquiry.tell(*response)
    assert searched.belief.to_numpy() == pytest.approx(listed.belief.to_numpy())
    assert searched.state.information(0) == pytest.approx(listed.state.information(0), abs=1e-6)
    assert searched.leader == listed.leader
    assert searched.explain().responses["belief"].tolist() == pytest.approx(
        listed.explain().responses["belief"].tolist()
    )


def test_a_diagnostic_table_finds_causes_that_no_list_would_hold_with_exact_confidence():
    net = cb.datasets.random_key(134, 405).replace(prior=0.01)
    present = [3, 20, 50, 77, 101]
    traits = dict(zip(net.questions, net.link[present].any(axis=0), strict=True))
    inquiry, worker = cb.Inquiry(net, noise=0, exactly_one=False), 0
    while not inquiry.done:
        if (question := inquiry.ask(worker)) is None:
            worker += 1
        else:
            inquiry.tell(worker, question, traits[question])
    assert inquiry.answer == tuple(net.candidates[present])
    # With plain links and no noise, an inquiry's model is that of `infer`.
    evidence = list(zip(inquiry.responses["question"], inquiry.responses["answer"], strict=True))
    leader = [(name, name in inquiry.answer) for name in net.candidates]
    exact = np.exp(cb.infer(net, evidence + leader).log_evidence - cb.infer(net, evidence).log_evidence)
    assert inquiry.confidence == pytest.approx(exact, abs=1e-3)

import itertools
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy.factors.discrete import NoisyORCPD, TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from scipy.linalg import block_diag
from scipy.stats import binom

import crowdbayes as cb
from crowdbayes.inference.network import engines as folder
from crowdbayes.inference.network import query
from crowdbayes.inference.network.engine import Refused, engines
from crowdbayes.inference.network.engines.inclusion_exclusion import InclusionExclusion

EXACT = [name for name, engine in engines().items() if engine.kind == "exact"]
SAMPLERS = [name for name, engine in engines().items() if engine.kind == "stochastic"]


@st.composite
def pgmpy_networks(draw):
    candidates = [f"c{k}" for k in range(draw(st.integers(1, 5)))]
    model, evidence = DiscreteBayesianNetwork(), {}
    model.add_nodes_from(candidates)
    for name in candidates:
        p = draw(st.floats(0.1, 0.9))
        model.add_cpds(TabularCPD(name, 2, [[p], [1 - p]], state_names={name: ["True", "False"]}))
    for name in (f"q{m}" for m in range(draw(st.integers(1, 5)))):
        parents = draw(st.lists(st.sampled_from(candidates), min_size=1, unique=True))
        model.add_edges_from((parent, name) for parent in parents)
        model.add_cpds(NoisyORCPD(name, [draw(st.floats(0.2, 0.9)) for _ in parents], parents))
        if answer := draw(st.sampled_from(["True", "False", None])):
            evidence[name] = answer
    return model, evidence


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(pgmpy_networks())
def test_exact_engines_agree_with_pgmpy(case):
    model, evidence = case
    solver = VariableElimination(model)
    marginals = [solver.query([c], evidence).values[0] for c in model if c.startswith("c")]
    probability = solver.query(list(evidence)).get_value(**evidence) if evidence else 1
    for method in ("auto", "inclusion-exclusion", "recursion", "enumeration"):
        found = cb.infer(model, evidence, method)
        assert found.log_evidence == pytest.approx(np.log(probability), abs=1e-9)
        assert found.marginals.to_numpy() == pytest.approx(marginals, abs=1e-9)


@pytest.mark.parametrize("method", engines())
@pytest.mark.parametrize("seed", range(4))
def test_every_engine_is_within_its_stated_error(method, seed, make, fractions):
    if (method, seed) == ("inclusion-exclusion", 3) and np.finfo(np.longdouble).eps == np.finfo(float).eps:
        pytest.skip("this sum cancels unless a long double is wider than a double")
    network, evidence = make(seed, leak=(0, 0) if seed == 3 else (0.001, 0.2), yes=1 if seed == 3 else 0.6)
    evidence = [*evidence.items(), ("q0", True), ("q0", True)]
    log_evidence, marginals = fractions(network, evidence)
    found = cb.infer(network, evidence, method, samples=4000)
    errors = 4 if found.kind == "stochastic" else 1
    assert found.method == method
    assert abs(found.log_evidence - log_evidence) <= errors * found.log_evidence_error + 1e-9
    assert (abs(found.marginals - marginals) <= errors * found.error + 1e-9).all()
    assert abs(found.marginals - marginals).max() < {"exact": 1e-9, "stochastic": 0.05}.get(found.kind, 0.25)


@pytest.mark.parametrize("method", engines())
def test_every_engine_takes_certainties_and_no_evidence(method, fractions):
    link = [[1, 1, 0, 0], [0, 1, 0.5, 0], [0.3, 0, 1, 0], [1, 0, 0, 0.5]]
    network = cb.NoisyOR.from_table(link, prior=[0, 0.2, 1, 0.1], leak=[0, 0, 0, 1])
    for evidence in ({}, {0: False}, dict.fromkeys(range(4), True)):
        found, (log_evidence, marginals) = (
            cb.infer(network, evidence, method, samples=4000),
            fractions(network, evidence),
        )
        assert found.marginals.to_numpy() == pytest.approx(marginals, abs=0.02)
        assert found.log_evidence == pytest.approx(log_evidence, abs=0.1)


@pytest.mark.parametrize("method", ["auto", "recursion"])
def test_twenty_positives_with_rare_causes_do_not_cancel(method, make, fractions):
    network, evidence = make(0, k=8, m=20, density=0.4, prior=(1e-5, 1e-3), leak=(1e-4, 1e-3), yes=1)
    found, (log_evidence, marginals) = cb.infer(network, evidence, method), fractions(network, evidence)
    assert found.exact
    assert found.log_evidence == pytest.approx(log_evidence, abs=1e-9)
    assert found.marginals.to_numpy() == pytest.approx(marginals, rel=1e-9)


def test_inclusion_exclusion_stays_within_its_bound_or_refuses(make):
    network, evidence = make(1, k=10, m=16, density=0.3, prior=(1e-3, 1e-2), leak=(1e-3, 1e-2), yes=1)
    answered = 0
    for n in range(1, 17):
        part = dict(list(evidence.items())[:n])
        try:
            found = cb.infer(network, part, InclusionExclusion(tolerance=1e-2))
        except Refused:
            continue
        answered += 1
        exact = cb.infer(network, part)
        assert abs(found.log_evidence - exact.log_evidence) <= found.log_evidence_error + 1e-13
        assert (abs(found.marginals - exact.marginals) <= found.error + 1e-13).all()
    assert 3 <= answered < 16
    with pytest.raises(cb.InputError, match="cancels here"):
        cb.infer(network, evidence, "inclusion-exclusion")


def test_sixty_positives_are_exact_when_they_form_a_chain():
    network = cb.NoisyOR.from_table(0.7 * (np.eye(61, 60) + np.eye(61, 60, -1)), prior=0.1, leak=0.01)
    found = cb.infer(network, dict.fromkeys(range(60), True))
    transfer = (1 - 0.99 * np.outer([1, 0.3], [1, 0.3])) * [0.9, 0.1]
    assert found.method == "recursion"
    assert found.log_evidence == pytest.approx(
        np.log(([0.9, 0.1] @ np.linalg.matrix_power(transfer, 60)).sum())
    )


def test_evidence_below_the_smallest_float_is_still_right():
    network = cb.NoisyOR.from_table([[0.9, 0.5]], prior=0.5, leak=0)
    evidence = [(0, False)] * 400 + [(1, True)]
    assert cb.infer(network, evidence).log_evidence == pytest.approx(400 * np.log(0.1) + np.log(0.25))
    with pytest.raises(Refused, match="too improbable"):
        cb.infer(network, evidence, "recursion")


def test_past_the_exact_limit_an_answer_comes_with_its_error(make, monkeypatch):
    network, evidence = make(0, k=600, m=4000, density=0.02, prior=(1e-3, 3e-3), leak=(0.01, 0.02), yes=1)
    evidence = dict(list(evidence.items())[:60])
    found, other = (cb.infer(network, evidence, method, samples=8000) for method in ("auto", "importance"))
    assert found.method == "gibbs"
    assert 0 < found.error.max() < 0.15
    assert abs(found.log_evidence - other.log_evidence) < 4 * np.hypot(
        found.log_evidence_error, other.log_evidence_error
    )
    for method in EXACT:
        with pytest.raises(Refused):
            cb.infer(network, evidence, method)
    monkeypatch.setattr(query, "PATIENCE", 0.01)
    rough = cb.infer(network, evidence)
    assert rough.method == "variational"
    assert abs(rough.marginals - found.marginals).max() < 0.3


@pytest.mark.parametrize("method", SAMPLERS)
def test_standard_errors_match_the_spread_and_seeds_repeat(method, make):
    network, evidence = make(2, k=12, m=8, density=0.35, prior=(1e-3, 1e-2), leak=(1e-4, 1e-3), yes=1)
    exact = cb.infer(network, evidence)
    runs = [cb.infer(network, evidence, method, samples=2000, seed=seed) for seed in range(12)]
    scores = np.array([((run.marginals - exact.marginals) / run.error).dropna() for run in runs])
    assert 0.3 < scores.std() < 1.3
    assert cb.infer(network, evidence, method, samples=2000).marginals.equals(runs[0].marginals)


def test_gibbs_stays_sharp_on_a_network_too_large_for_its_weights(make):
    """Forty unconnected parts, each of which is solved exactly."""
    parts = [make(seed, 20, 10, 0.25, (1e-4, 2e-3), (1e-3, 2e-3), yes=1) for seed in range(40)]
    exact = [cb.infer(*part) for part in parts]
    link = pd.DataFrame(block_diag(*(part.link for part, _ in parts)))
    prior, leak = (np.concatenate([getattr(part, name) for part, _ in parts]) for name in ("prior", "leak"))
    found = cb.infer(
        cb.NoisyOR.from_table(link, prior, leak), dict.fromkeys(link, True), "gibbs", samples=8000
    )
    error = np.abs(found.marginals - np.concatenate([part.marginals for part in exact]))
    assert max(error.max(), found.error.max()) < 0.2
    assert (error < 2 * found.error + 1e-12).mean() > 0.93
    assert abs(found.log_evidence - sum(part.log_evidence for part in exact)) < 3 * found.log_evidence_error


def test_variational_is_exact_on_a_tree_and_its_bounds_hold(make):
    tree = cb.NoisyOR.from_table([[0.9, 0], [0.5, 0.4], [0, 0.7]], prior=0.1)
    rough, exact = (cb.infer(tree, {0: True, 1: True}, method) for method in ("variational", "auto"))
    assert rough.log_evidence == pytest.approx(exact.log_evidence, abs=1e-4)
    assert rough.marginals.to_numpy() == pytest.approx(exact.marginals, abs=1e-4)
    for seed in range(30):
        case = make(seed, prior=(1e-3, 0.9 if seed % 2 else 0.01))
        rough, exact = cb.infer(*case, "variational"), cb.infer(*case)
        assert abs(rough.log_evidence - exact.log_evidence) <= rough.log_evidence_error + 1e-9
        assert (abs(rough.marginals - exact.marginals) <= rough.error + 1e-9).all()


def test_variational_settles_on_a_dense_network():
    """Candidates are all alike, so only the number that are true matters."""
    key, n = pd.DataFrame(np.full((300, 800), 0.3)), np.arange(301)
    found = cb.infer(cb.NoisyOR.from_table(key, 0.003, 0.001), dict.fromkeys(key, True), "variational")
    joint = binom.pmf(n, 300, 0.003) * (1 - 0.999 * 0.7**n) ** 800
    assert found.marginals.sum() == pytest.approx(joint @ n / joint.sum(), rel=0.2)


def test_exactly_one_is_bayes_rule_over_the_rows(make):
    network, evidence = make(3)
    yes = 1 - (1 - network.link) * (1 - network.leak)
    joint = network.prior / network.prior.sum() * np.where(list(evidence.values()), yes, 1 - yes).prod(axis=1)
    found = cb.infer(network, evidence, exactly_one=True)
    assert found.marginals.to_numpy() == pytest.approx(joint / joint.sum())
    assert found.log_evidence == pytest.approx(np.log(joint.sum()))
    assert found.answers.probability.equals(found.marginals.sort_values(ascending=False, kind="stable"))


def test_choices_agree_with_pgmpy_and_with_the_answer_table(galaxies):
    network = galaxies.replace(requires={})
    solver, table = VariableElimination(network.to_pgmpy(fan_in=2)), network.answer_table()
    for (a, shape), (b, edge) in itertools.product(
        *(enumerate(network.options(q)) for q in ("shape", "edge-on"))
    ):
        evidence = {"shape": shape, "edge-on": edge, "has arms": "True"}
        found = cb.infer(network, evidence)
        expected = [solver.query([c], evidence).values[0] for c in network.candidates]
        assert found.marginals.to_numpy() == pytest.approx(expected, abs=1e-9)
        assert np.exp(found.log_evidence) == pytest.approx(solver.query(list(evidence)).get_value(**evidence))
        joint = network.prior * table[:, 0, a] * table[:, 1, b] * table[:, 2, 1]
        assert cb.infer(network, evidence, exactly_one=True).marginals.to_numpy() == pytest.approx(
            joint / joint.sum()
        )


def test_a_dependent_question_implies_the_answers_that_lead_to_it(galaxies):
    whole = cb.infer(galaxies, {"shape": "A disk", "edge-on": False, "has arms": True})
    assert cb.infer(galaxies, {"has arms": "yes"}).log_evidence == pytest.approx(whole.log_evidence)
    with pytest.raises(cb.InputError, match="'edge-on' is asked only after 'shape' = a disk"):
        cb.infer(galaxies, {"shape": "smooth", "has arms": True})


@pytest.mark.parametrize("exactly_one", [False, True])
def test_impossible_evidence_names_the_clash(exactly_one):
    table = pd.DataFrame({"fur": [1, 0], "big": 0.5, "purrs": [1, 0], "flies": 0}, ["cat", "fish"])
    network = cb.NoisyOR.from_table(table, leak=0)
    with pytest.raises(
        cb.InputError, match=r"probability zero to 'fur' = False with 'purrs' = True\. A leak"
    ):
        cb.infer(network, {"fur": False, "big": True, "purrs": True}, exactly_one=exactly_one)
    with pytest.raises(cb.InputError, match=r"probability zero to 'flies' = True\."):
        cb.infer(network, {"big": True, "flies": True}, exactly_one=exactly_one)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"evidence": {"has arm": True}}, "Unknown question 'has arm'; the nearest are 'has arms'"),
        ({"evidence": {"has arms": 0.7}}, "must be true or false"),
        ({"evidence": {"shape": "smoth"}}, "the nearest are 'smooth'"),
        ({"evidence": ["has arms"]}, "Evidence is a dict"),
        ({"method": "magic"}, "choose from auto, enumeration"),
        ({"method": "gibbs", "samples": 0}, "samples must be"),
    ],
)
def test_bad_queries_get_one_clear_line(galaxies, arguments, message):
    with pytest.raises(cb.InputError, match=message):
        cb.infer(galaxies, **arguments)


def test_answers_may_be_spelt_in_many_ways_or_left_blank(make):
    network, _ = make(0)
    plain = cb.infer(network, {"q0": True, "q1": False})
    for evidence in (pd.Series({"q1": 0.0, "q0": 1.0, "q2": np.nan}), [("q0", " YES"), ("q1", np.False_)]):
        assert cb.infer(network, evidence).marginals.equals(plain.marginals)


def test_a_new_engine_is_one_file(tmp_path, monkeypatch, make):
    (tmp_path / "prior.py").write_text(
        "from crowdbayes.inference.network.engine import NetworkEngine, Estimate\n"
        "class Prior(NetworkEngine):\n"
        "    name, kind = 'prior', 'variational'\n"
        "    def run(self, findings, rng): return Estimate(0.0, findings.on, 1e9, 1.0)\n"
    )
    monkeypatch.setattr(folder, "__path__", [*folder.__path__, str(tmp_path)])
    engines.cache_clear()
    try:
        network, evidence = make(0, yes=1)
        assert cb.infer(network, evidence, "prior").marginals.to_numpy() == pytest.approx(network.prior)
    finally:
        engines.cache_clear()
        sys.modules.pop(f"{folder.__name__}.prior")


def test_compare_inference_gives_error_and_time_and_keeps_refusals(make):
    network, evidence = make(1, k=8, m=14, density=0.3, prior=(1e-4, 1e-3), leak=(1e-4, 1e-3), yes=1)
    frame = cb.compare_inference(network, evidence, samples=(200, 10_000)).set_index("method")
    assert set(frame.index) == set(engines())
    assert "cancels" in frame.loc["inclusion-exclusion", "note"]
    assert (frame.loc[["recursion", "variable-elimination"], "error"] < 1e-9).all()
    assert (frame.drop("inclusion-exclusion")["seconds"] > 0).all()
    for method in SAMPLERS:
        few, many = frame.loc[method, "error"]
        assert many < few


@pytest.mark.parametrize("method", engines())
def test_evidence_on_causes_agrees_with_pgmpy(method, make):
    network, answers = make(1)
    network = network.replace(link=0.9 * network.link)
    evidence = answers | {"c0": True, "c2": False}
    solver, states = VariableElimination(network.to_pgmpy()), {x: str(bool(y)) for x, y in evidence.items()}
    others = [solver.query([c], states).get_value(**{c: "True"}) for c in ("c1", "c3", "c4")]
    found = cb.infer(network, evidence, method, samples=4000)
    assert found.marginals[["c0", "c2"]].tolist() == pytest.approx([1, 0])
    assert (abs(found.marginals - np.insert(others, [0, 1], [1, 0])) <= 4 * found.error + 1e-9).all()
    exact = np.log(solver.query(list(states)).get_value(**states))
    assert abs(found.log_evidence - exact) <= 4 * found.log_evidence_error + 1e-9


def test_evidence_on_one_of_several_candidates():
    key = pd.DataFrame({"a": [1, 0.5, 0], "big": [0, 1, 1]}, ["a", "b", "c"])
    net = cb.NoisyOR.from_table(key, prior=[0.2, 0.3, 0.5], leak=0)
    assert cb.infer(net, {"a": True}, exactly_one=True).marginals["a"] == pytest.approx(0.2 / 0.35)
    ruled_out = cb.infer(net, {"a": True, "a~candidate": False}, exactly_one=True)
    assert ruled_out.marginals.tolist() == [0, 1, 0] and np.exp(ruled_out.log_evidence) == pytest.approx(0.15)
    assert np.exp(cb.infer(net, {"c": "yes"}, exactly_one=True).log_evidence) == pytest.approx(0.5)
    with pytest.raises(cb.InputError, match="zero to 'b' = True with 'c' = True"):
        cb.infer(net, {"b": True, "c": True}, exactly_one=True)
    with pytest.raises(cb.InputError, match="zero to 'c' = True with 'big' = False"):
        cb.infer(net, {"c": True, "big": False})
    with pytest.raises(cb.InputError, match="present or absent"):
        cb.infer(net, {"c": "blue"})

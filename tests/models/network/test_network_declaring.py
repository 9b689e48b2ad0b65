import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import NoisyORCPD, TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

import crowdbayes as cb
from crowdbayes.models.network.noisy_or import as_network

KEY = pd.DataFrame({"spots": [0.9, 0], "mane": [0, 0.5]}, ["leopard", "lion"])


def root(name, p):
    return TabularCPD(name, 2, [[p], [1 - p]], state_names={name: ["True", "False"]})


def pgmpy_network(*cpds):
    model = DiscreteBayesianNetwork([(up, cpd.variable) for cpd in cpds for up in cpd.variables[1:]])
    model.add_cpds(*cpds)
    return model


def test_priors_and_leaks_are_matched_by_name():
    network = cb.NoisyOR.from_table(KEY, pd.Series({"lion": 0.3, "leopard": 0.1}), {"mane": 0.2, "spots": 0})
    assert (network.prior.tolist(), network.leak.tolist()) == ([0.1, 0.3], [0, 0.2])
    assert np.array_equal(network.to_table(), KEY)


@pytest.mark.parametrize(
    ("table", "fields", "message"),
    [
        (KEY.replace(0.5, 50), {}, "candidate 'lion', question 'mane': 50.0 is not a probability"),
        (KEY.set_axis(["a", "a"]), {}, "'a' is listed twice"),
        (KEY.iloc[:0], {}, "no candidates"),
        (KEY, {"prior": -1}, "The prior is -1"),
        (KEY, {"prior": [0.1]}, "shape"),
        (KEY, {"prior": {"lion": 0.1}}, "no value for candidate 'leopard'"),
        (KEY, {"leak": {"spot": 0.1}}, "nearest are 'spots'"),
        (KEY, {"choices": {"mane": cb.Choice.from_table(KEY)}}, "sum to 0.9 for 'leopard'"),
        (KEY, {"requires": {"mane": [("spots", True)], "spots": [("mane", True)]}}, "wait on each other"),
    ],
)
def test_bad_declarations_name_the_cause(table, fields, message):
    with pytest.raises(cb.InputError, match=message):
        cb.NoisyOR.from_table(table, **fields)


def test_a_choice_matches_its_rows_by_name():
    coat = pd.DataFrame({"plain": [1, 0.1], "spotted": [0, 0.9]}, ["lion", "leopard"])
    network = cb.NoisyOR.from_table(KEY, choices={"coat": cb.Choice.from_table(coat)})
    assert network.questions.tolist() == ["spots", "mane", "coat"]
    assert network.choice("coat").link.tolist() == [[0.1, 0.9], [1, 0]]


def test_from_graph_reads_edges_and_attributes():
    graph = nx.DiGraph([("leopard", "spots", {"weight": 0.9}), ("lion", "mane", {"weight": 0.5})])
    graph.nodes["lion"]["prior"] = 0.3
    graph.add_node("wings", leak=0.2)
    network = cb.NoisyOR.from_graph(graph)
    assert np.array_equal(network.to_table(), KEY.assign(wings=0))
    assert (network.prior.tolist(), network.leak.tolist()) == ([0.01, 0.3], [0.001, 0.001, 0.2])
    assert cb.NoisyOR.from_graph(nx.DiGraph([("a", "q")])).link.tolist() == [[1]]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph([("a", "q")]), "DiGraph"),
        (nx.DiGraph([("a", "b"), ("b", "q")]), "'b' is both"),
        (nx.DiGraph([("a", "q", {"chance": 0.3})]), "chance"),
        (nx.DiGraph([("a", "q", {"link": 0.3}), ("b", "q")]), "'b' and question 'q' is empty"),
        (nx.DiGraph({"a": ["q"], "alone": []}), "'alone' has no edge"),
    ],
)
def test_ambiguous_graphs_are_refused(graph, message):
    with pytest.raises(cb.InputError, match=message):
        cb.NoisyOR.from_graph(graph)


def test_to_pgmpy_is_exact_and_small_with_a_leak_and_thirty_parents(make):
    network, _ = make(0, k=30, m=2, density=1, prior=(0.01, 0.1))
    model = network.to_pgmpy()
    assert model.check_model()
    assert sum(cpd.values.size for cpd in model.cpds) < 2000
    no = (1 - network.leak[0]) * np.prod(1 - network.prior * network.link[:, 0])
    assert VariableElimination(model).query(["q0"]).get_value(q0="False") == pytest.approx(no, abs=1e-12)
    for copy in (model, model.copy()):
        back = cb.NoisyOR.from_pgmpy(copy)
        assert back.candidates.equals(network.candidates)
        assert back.questions.equals(network.questions)
        for field in ("link", "prior", "leak"):
            assert getattr(back, field) == pytest.approx(getattr(network, field), abs=1e-12)


def test_lone_nodes_and_certain_candidates_survive_pgmpy():
    network = cb.NoisyOR.from_table(KEY.assign(mane=0), prior=[1, 0.2], leak=0)
    assert cb.NoisyOR.from_pgmpy(network.to_pgmpy()).to_text() == network.to_text()


def test_a_candidate_may_share_its_name_with_a_question():
    for network in (cb.datasets.galaxy_zoo(), cb.NoisyOR.from_table([[0.5]])):
        model = network.to_pgmpy()
        back = cb.NoisyOR.from_pgmpy(model)
        assert model.check_model() and set(network.questions) < set(model)
        assert back.candidates.equals(network.candidates) and back.link == pytest.approx(network.link)
    with pytest.raises(cb.InputError, match="'q~leak' names two"):
        cb.NoisyOR(["q~leak"], ["q"], 0.0, 0.1, 0.1).to_pgmpy()


def test_leaks_are_found_as_pgmpy_users_write_them():
    states = {"a": ["True", "False"], "r": ["no", "yes"]}
    model = pgmpy_network(
        root("a", 0.3),
        root("always", 1),
        NoisyORCPD("q", [0.05, 0.8], ["always", "a"]),
        TabularCPD("r", 2, [[0.45, 0.9], [0.55, 0.1]], ["a"], [2], state_names=states),
    )
    network = cb.NoisyOR.from_pgmpy(model)
    assert network.candidates.tolist() == ["a"]
    assert network.link[0] == pytest.approx([0.8, 0.5])
    assert network.leak == pytest.approx([0.05, 0.1])


def test_a_pgmpy_network_that_is_edited_is_read_again():
    model = pgmpy_network(root("a", 0.3), NoisyORCPD("q", [0.8], ["a"]))
    assert as_network(model) is as_network(model)
    model.get_cpds("a").values[:] = [0.6, 0.4]
    assert as_network(model).prior.tolist() == [0.6]


def test_what_is_not_a_two_layer_noisy_or_is_refused():
    a, b, states = root("a", 0.3), root("b", 0.2), {name: ["True", "False"] for name in "abq"}
    both = TabularCPD("q", 2, [[1, 0, 0, 0], [0, 1, 1, 1]], ["a", "b"], [2, 2], state_names=states)
    for model, message in [
        (pgmpy_network(a, b, both), "'q' is not a noisy-OR"),
        (pgmpy_network(a, NoisyORCPD("b", [0.5], ["a"]), NoisyORCPD("q", [0.5], ["b"])), "'b' lies between"),
        (pgmpy_network(a, NoisyORCPD("q", [np.nan], ["a"])), "'q' must hold probabilities"),
        (pgmpy_network(NoisyORCPD("q", [0.5], ["a"])), "'a' needs a CPD"),
        (KEY, "not a DataFrame"),
    ]:
        with pytest.raises(cb.InputError, match=message):
            as_network(model)


def test_candidates_with_the_same_row_are_reported():
    network = cb.NoisyOR.from_table(pd.concat([KEY, KEY.loc[["leopard"]].set_axis(["<b>jaguar"])]))
    assert network.indistinguishable() == [("leopard", "<b>jaguar")]
    for shown in (network, cb.infer(network, {"spots": True})):
        assert "leopard = <b>jaguar" in repr(shown) or "separates leopard, <b>jaguar" in repr(shown)
        assert "&lt;b&gt;jaguar" in shown._repr_html_()
        assert "<b>jaguar" not in shown._repr_html_()


def test_answer_tables_and_conditions(galaxies):
    table = galaxies.answer_table()
    assert table.sum(axis=2) == pytest.approx(1)
    assert galaxies.with_answer_table(table).answer_table() == pytest.approx(table)
    assert galaxies.applies("edge-on", {"shape": "A DISK"})
    assert not galaxies.applies("edge-on", {"shape": "star"})
    assert "shape = a disk 0.9" in repr(galaxies)


def test_random_keys_are_seeded_with_distinct_rows():
    key = cb.datasets.random_key(10, 5, per_candidate=(2, 2), seed=1)
    assert set(key.link.sum(axis=1)) == {2}
    assert not key.indistinguishable()
    assert np.array_equal(key.link, cb.datasets.random_key(10, 5, (2, 2), seed=1).link)
    with pytest.raises(cb.InputError, match="distinct rows"):
        cb.datasets.random_key(11, 5, (2, 2))
    with pytest.raises(cb.InputError, match="past the limit"):
        cb.datasets.random_key(10**5, 10**5)


def test_a_small_query_loads_no_heavy_library():
    code = (
        "import sys, crowdbayes as cb; cb.infer(cb.datasets.random_key(4, 9), {'q0': True});"
        "assert not {'torch', 'pgmpy', 'numba', 'scipy.optimize'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

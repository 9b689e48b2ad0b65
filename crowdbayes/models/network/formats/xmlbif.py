"""XMLBIF files, by way of pgmpy."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from pgmpy.factors.discrete import TabularCPD
from pgmpy.readwrite import XMLBIFReader, XMLBIFWriter

from crowdbayes.errors import InputError
from crowdbayes.models.network.formats.from_pgmpy import HELPER
from crowdbayes.models.network.formats.to_pgmpy import to_pgmpy
from crowdbayes.models.network.network import Network

#: A file says in its name how the candidates are meant.
INDEPENDENT, ONE_CANDIDATE = "independent_causes", "one_candidate"


class _Writer(XMLBIFWriter):  # type: ignore[misc]
    def _make_valid_state_name(self, state: Any) -> str:
        return str(state)  # pgmpy would turn spaces into underscores, though it reads them well.


def to_xmlbif(net: Network) -> str:
    names = {"candidates": net.candidates.map(str), "questions": net.questions.map(str)}
    choices = {str(question): choice for question, choice in net.choices.items()}
    model = to_pgmpy(net.replace(**names, choices=choices, requires={}))
    model.name = INDEPENDENT if net.independent else ONE_CANDIDATE
    writer = _Writer(model)
    # pgmpy sorts the nodes by name, but their order is the order in which questions are declared.
    writer.network[1 : 1 + len(model)] = [writer.variables[node] for node in model]
    return str(writer)


def read_xmlbif(path: Path) -> Any:
    """A pgmpy network."""
    try:
        reader = XMLBIFReader(path=str(path))
        # pgmpy would search the whole network for each table that it adds, so it is given none.
        tables, reader.variable_CPD = reader.variable_CPD, {}
        model = reader.get_model()
        for node, values in tables.items():
            parents = reader.variable_parents[node]
            states = {name: list(map(str, reader.state_names[name])) for name in (node, *parents)}
            size, *sizes = map(len, states.values())
            model.cpds.append(TabularCPD(node, size, values, parents, sizes, states))
    except (ParseError, ValueError, LookupError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise InputError(f"{path} is not valid XMLBIF: {error}.") from error
    # Our older files have no name, and are known by their helper nodes.
    ours = reader.network_name == ONE_CANDIDATE or any(HELPER.fullmatch(node) for node in model)
    model.graph["independent"] = reader.network_name == INDEPENDENT or not ours
    return model

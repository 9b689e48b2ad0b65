"""Networks in files: the package's own format, XMLBIF, and key tables."""

import os
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from crowdbayes.errors import InputError
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.text import FORMAT
from crowdbayes.tables.writing import replacing

XMLBIF = (".xml", ".xmlbif", ".bifxml")
OTHER_FORMATS = (".csv", ".tsv", ".xls", ".xlsx", ".parquet", ".bif", ".uai")
MAX_BYTES = 2**30
#: An XMLBIF file says in its name how the candidates are meant.
INDEPENDENT, ONE_CANDIDATE = "independent_causes", "one_candidate"


def save(network: NoisyOR, path: str | os.PathLike[str]) -> None:
    suffix = Path(path).suffix.lower()
    if suffix in OTHER_FORMATS:
        raise InputError(f"A network saves as .json or .xml, not {suffix}; to_table() gives the key alone.")
    text = _to_xmlbif(network) if suffix in XMLBIF else network.to_text()
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def load(path: str | os.PathLike[str], **fields: Any) -> NoisyOR:
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of 1 GiB for a network.")
    if path.suffix.lower() in XMLBIF:
        network = _from_xmlbif(path)
    # Without its zero bytes, the marker reads the same in each encoding that JSON allows.
    elif f'"{FORMAT}"'.encode() in (content := path.read_bytes()).replace(b"\0", b""):
        network = NoisyOR.from_text(content)
    else:
        reading = {name: fields.pop(name) for name in ("prior", "leak", "one_of") if name in fields}
        network = NoisyOR.from_table(path, **reading)
    if "one_of" in fields:
        raise InputError(f"{path} holds a network, and one_of is for a key table.")
    return network.replace(**fields) if fields else network


def _to_xmlbif(network: NoisyOR) -> str:
    from pgmpy.readwrite import XMLBIFWriter

    class Writer(XMLBIFWriter):  # type: ignore[misc]
        def _make_valid_state_name(self, state: Any) -> str:
            return str(state)  # pgmpy would turn spaces into underscores, though it reads them well.

    model = NoisyOR(
        network.candidates.map(str),
        network.questions.map(str),
        network.link,
        network.prior,
        network.leak,
        {str(question): choice for question, choice in network.choices.items()},
    ).to_pgmpy()
    model.name = INDEPENDENT if network.independent else ONE_CANDIDATE
    writer = Writer(model)
    # pgmpy sorts the nodes by name, but their order is the order in which questions are declared.
    writer.network[1 : 1 + len(model)] = [writer.variables[node] for node in model]
    return str(writer)


def _from_xmlbif(path: Path) -> NoisyOR:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.readwrite import XMLBIFReader

    from crowdbayes.models.network.from_pgmpy import HELPER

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
    return NoisyOR.from_pgmpy(model)

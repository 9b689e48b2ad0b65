"""The network's own file format: JSON, with a version, that holds every field to the last bit."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import check_size
from crowdbayes.models.network.choice import Choice
from crowdbayes.models.network.learned import LearnedPart
from crowdbayes.models.network.network import Fields, Network

FORMAT, VERSION = "crowdbayes-network", 2


def to_text(net: Network) -> str:
    candidates = [
        {"name": name, "prior": prior, "questions": row.nonzero()[0], "links": row[row > 0]}
        for name, prior, row in zip(net.candidates, net.prior, net.link, strict=True)
    ]
    questions = []
    for name, leak in zip(net.questions, net.leak, strict=True):
        questions.append({"name": name, "leak": leak})
        if choice := net.choices.get(name):
            questions[-1] |= {"options": choice.options, "leak": choice.leak, "links": choice.link}
        if name in net.requires:
            questions[-1]["requires"] = net.requires[name]
    fields = {
        "format": encode(FORMAT),
        "version": encode(VERSION),
        # A line each, so that the file reads and diffs well.
        "candidates": "[\n  " + ",\n  ".join(map(encode, candidates)) + "\n ]",
        "questions": "[\n  " + ",\n  ".join(map(encode, questions)) + "\n ]",
        "departure": encode(net.departure),
        "unlisted": encode(net.unlisted),
        "independent": encode(net.independent),
        "learned": encode(net.learned and vars(net.learned)),
    }
    return "{\n" + ",\n".join(f' "{name}": {value}' for name, value in fields.items()) + "\n}\n"


def is_text(content: bytes) -> bool:
    """Without its zero bytes, the marker reads the same in each encoding that JSON allows."""
    return f'"{FORMAT}"'.encode() in content.replace(b"\0", b"")


@contextmanager
def damage_explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"The saved network is damaged: it lacks {error}.") from error
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"The saved network is damaged: {error}.") from error


def text_fields(text: str | bytes) -> Fields:
    saved = json.loads(text)
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError("This is not a saved crowdbayes network.")
    if (version := float(saved["version"])) > VERSION:
        raise InputError(f"The network is in format version {saved['version']}: upgrade crowdbayes.")
    candidates, questions = saved["candidates"], saved["questions"]
    check_size(len(candidates), len(questions))
    link = np.zeros((len(candidates), len(questions)))
    positions = set(range(len(questions)))
    for row, candidate in zip(link, candidates, strict=True):
        columns, links = candidate["questions"], candidate["links"]
        if not len(positions.intersection(columns)) == len(columns) == len(links):
            raise ValueError(f"{candidate['name']!r} needs positions of distinct questions, and a link each")
        row[np.array(columns, dtype=int)] = links
    named = [(hashable(question["name"]), question) for question in questions]
    return {
        "candidates": [hashable(candidate["name"]) for candidate in candidates],
        "questions": [name for name, _ in named],
        "link": link,
        "prior": np.array([candidate["prior"] for candidate in candidates]),
        "leak": np.array([0 if "options" in question else question["leak"] for question in questions]),
        "choices": {
            n: Choice(hashable(q["options"]), q["links"], q["leak"]) for n, q in named if "options" in q
        },
        "requires": {name: hashable(q["requires"]) for name, q in named if "requires" in q},
        # Version 1 wrote 0 for a rate that was not given.
        **{r: saved.get(r) if version > 1 else saved.get(r) or None for r in ("departure", "unlisted")},
        "independent": bool(saved.get("independent")),
        "learned": None if saved.get("learned") is None else LearnedPart.from_dict(saved["learned"]),
    }


def encode(value: Any) -> str:
    """Names and arrays as JSON."""
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InputError(f"The name {value!r} cannot be saved: use text, numbers or tuples of them.")
    return value.tolist()


def hashable(value: Any) -> Any:
    """JSON's lists as tuples, which can be names."""
    if isinstance(value, dict):
        return {name: hashable(part) for name, part in value.items()}
    return tuple(map(hashable, value)) if isinstance(value, list) else value

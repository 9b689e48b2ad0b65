"""The network's own file format: JSON, with a version, that holds every field to the last bit."""

import json
from collections.abc import Hashable
from typing import Any

import numpy as np

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import check_size
from crowdbayes.models.network.choice import Choice
from crowdbayes.models.network.noisy_or import NoisyOR

FORMAT, VERSION = "crowdbayes-network", 2


def to_text(network: NoisyOR) -> str:
    candidates = [
        {"name": name, "prior": prior, "questions": row.nonzero()[0], "links": row[row > 0]}
        for name, prior, row in zip(network.candidates, network.prior, network.link, strict=True)
    ]
    questions = []
    for name, leak in zip(network.questions, network.leak, strict=True):
        questions.append({"name": name, "leak": leak})
        if choice := network.choices.get(name):
            questions[-1] |= {"options": choice.options, "leak": choice.leak, "links": choice.link}
        if name in network.requires:
            questions[-1]["requires"] = network.requires[name]
    fields = {
        "format": _dump(FORMAT),
        "version": _dump(VERSION),
        # A line each, so that the file reads and diffs well.
        "candidates": "[\n  " + ",\n  ".join(map(_dump, candidates)) + "\n ]",
        "questions": "[\n  " + ",\n  ".join(map(_dump, questions)) + "\n ]",
        "departure": _dump(network.departure),
        "unlisted": _dump(network.unlisted),
        "independent": _dump(network.independent),
        "learned": _dump(None if network.learned is None else network.learned.to_dict()),
    }
    return "{\n" + ",\n".join(f' "{name}": {value}' for name, value in fields.items()) + "\n}\n"


def from_text(text: str | bytes) -> NoisyOR:
    try:
        saved = json.loads(text)
        if not isinstance(saved, dict) or saved.get("format") != FORMAT:
            raise InputError("This is not a saved crowdbayes network.")
        if float(saved["version"]) > VERSION:
            raise InputError(f"The network is in format version {saved['version']}: upgrade crowdbayes.")
        return _build(saved)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"The saved network is damaged: it lacks {error}.") from error
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"The saved network is damaged: {error}.") from error


def _build(saved: dict[str, Any]) -> NoisyOR:
    candidates, questions = saved["candidates"], saved["questions"]
    check_size(len(candidates), len(questions))
    link = np.zeros((len(candidates), len(questions)))
    positions = set(range(len(questions)))
    for row, candidate in zip(link, candidates, strict=True):
        columns, links = candidate["questions"], candidate["links"]
        if not len(positions.intersection(columns)) == len(columns) == len(links):
            raise ValueError(f"{candidate['name']!r} needs positions of distinct questions, and a link each")
        row[np.array(columns, dtype=int)] = links
    learned = saved.get("learned")
    if learned is not None:
        from crowdbayes.models.network.learned import Learned

        learned = Learned.from_dict(learned)

    def rate(name: str) -> Any:
        """Version 1 wrote 0 for a rate that was not given."""
        return saved.get(name) if float(saved["version"]) > 1 else saved.get(name) or None

    return NoisyOR(
        candidates=[_name(candidate["name"]) for candidate in candidates],
        questions=[_name(question["name"]) for question in questions],
        link=link,
        prior=np.array([candidate["prior"] for candidate in candidates]),
        leak=np.array([0 if "options" in question else question["leak"] for question in questions]),
        choices={
            _name(q["name"]): Choice(_name(q["options"]), q["links"], q["leak"])
            for q in questions
            if "options" in q
        },
        requires={_name(q["name"]): _name(q["requires"]) for q in questions if "requires" in q},
        departure=rate("departure"),
        unlisted=rate("unlisted"),
        independent=bool(saved.get("independent")),
        learned=learned,
    )


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _plain(value: Hashable) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise InputError(f"The name {value!r} cannot be saved: use text, numbers or tuples of them.")


def _name(value: Any) -> Any:
    return tuple(map(_name, value)) if isinstance(value, list) else value

"""Bring a campaign file of an earlier format up to date, whole or not at all."""

import json
import math
import re
from typing import Any

import numpy as np

from crowdbayes.collection.record.names import ANONYMOUS, REPEAT, Id, as_ticket
from crowdbayes.collection.record.record import KIND
from crowdbayes.collection.record.store import VERSION, Store
from crowdbayes.models.network.formats.text import encode
from crowdbayes.models.network.noisy_or import NoisyOR


def make_current(store: Store) -> None:
    """Check that the file is a sound database and a campaign, and migrate it if it is old."""
    with store.transaction():
        version = store.version()
        if (fault := store.one("PRAGMA integrity_check(1)")) != "ok":
            raise store.damaged(" ".join(str(fault).split()))
    if version < VERSION:
        with store.transaction(write=True, durable=True):
            if store.version() < VERSION:  # Another process may have done it meanwhile.
                try:
                    _from_format_1(store)
                except (ValueError, TypeError, AttributeError, RecursionError) as error:
                    raise store.damaged(str(error).rstrip(".")) from None


def _from_format_1(store: Store) -> None:
    settings, net = _settings(store)
    items = store.run("SELECT id, name, details FROM items ORDER BY id").fetchall()
    responses = store.run("SELECT id, item, question, worker, answer FROM responses ORDER BY id").fetchall()
    offers = store.run("SELECT ticket, item, question, worker, cost, expires FROM offers").fetchall()
    last_ticket = store.one("SELECT max(seq) FROM sqlite_sequence WHERE name = 'offers'") or 0

    questions = [encode(question) for question in net.questions.tolist()]
    answers = [{None: None} | dict(enumerate(map(encode, net.options(q)))) for q in net.questions]
    _require([row[0] for row in items] == list(range(len(items))), "some of its items are missing")
    _require(
        all(isinstance(name, Id) and isinstance(_json(more or "{}"), dict) for _, name, more in items),
        "an item cannot be read",
    )
    _require([row[0] - 1 for row in responses] == list(range(len(responses))), "some responses are missing")
    _require(
        all(row[1] in range(len(items)) and row[2] in range(len(questions)) for row in responses + offers)
        and all(isinstance(worker, Id) and a in answers[q] for _, _, q, worker, a in responses),
        "a response or an offer does not fit its items and network",
    )

    for table in ("settings", "items", "responses", "offers"):
        store.run(f"DROP TABLE {table}")
    store.create_tables(settings)
    store.append("items", [row[1:] for row in items])
    store.append(
        "responses",
        [
            (
                item,
                questions[q],
                worker,
                answers[q][a],
                _ticket(worker, last_ticket),
                settings["costs"][q],
                None,
            )
            for _, item, q, worker, a in responses
        ],
    )
    store.run("INSERT INTO sqlite_sequence VALUES ('tickets', ?)", (last_ticket,))  # No number is used twice.
    store.run_many(
        "INSERT INTO tickets VALUES (?, ?, ?, ?, ?, NULL, ?, NULL)",
        [(ticket, item, questions[q], *rest) for ticket, item, q, *rest in offers],
    )


def _settings(store: Store) -> tuple[dict[str, Any], NoisyOR]:
    stored = {name: _json(value) for name, value in store.run("SELECT name, value FROM settings").fetchall()}
    _require({"network", "confidence", "costs", "workers"} <= stored.keys(), "a setting is missing")
    settings: dict[str, Any] = {"budget": None, **stored, "kind": KIND}
    net, costs = NoisyOR.from_text(settings["network"]), settings["costs"]
    checks = {
        "confidence": lambda chance: 0 < chance < 1,
        "budget": lambda budget: budget is None or isinstance(budget, int | float),
        "costs": lambda costs: len(costs) == len(net.questions) and all(0 < c < math.inf for c in costs),
        "workers": lambda starts: all(np.shape(s) == (2, 2) and np.min(s) >= 0 for s in starts.values()),
    }
    for name, check in checks.items():
        try:
            sound = check(settings[name])  # type: ignore[no-untyped-call]
        except (AttributeError, TypeError, ValueError):
            sound = False
        _require(sound, f"its setting {name!r} makes no sense")
    return settings | {"costs": [float(cost) for cost in costs]}, net


def _ticket(worker: Id, last_ticket: int) -> Id | None:
    """Format 1 kept a response's ticket only in the name that it made up for a worker."""
    made_up = re.fullmatch(rf"{ANONYMOUS}(.+)-\d+|{REPEAT}(.+)", str(worker))
    if made_up is None:
        return None
    ticket = as_ticket(origin := made_up[1] or made_up[2])
    issued = isinstance(ticket, int) and ticket <= last_ticket
    return None if re.fullmatch("[0-9a-f]{8}", origin) and not issued else ticket  # or else a file's digest


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise ValueError(f"{text[:30]!r} is not JSON") from None


def _require(sound: bool, fault: str) -> None:
    if not sound:
        raise ValueError(fault)

"""How a campaign writes down ids, questions and answers."""

import json
import re
from contextlib import suppress
from typing import Any

from crowdbayes.errors import InputError
from crowdbayes.models.network.formats.text import hashable

ANONYMOUS, REPEAT = "anonymous-", "repeat-"
"""How made-up workers begin: of a row with no name, and of a ticket that its worker had answered before."""

Id = int | str


def as_id(value: Any, kind: str) -> Id:
    """A whole number as it is, and anything else as text without outer spaces."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if hasattr(value, "__index__") and not isinstance(value, bool) and abs(int(value)) < 2**63:
        return int(value)
    if not (text := str(value).strip()) or (not isinstance(value, str) and text in ("None", "nan", "<NA>")):
        raise InputError(f"Each {kind} needs an id; got {value!r}.")
    return text


def as_ticket(text: str) -> Id | None:
    """A ticket's number, however a spreadsheet has written it. Other text stays as it is."""
    grouped = re.fullmatch(r"\d{1,3}([,.'\s]\d{3})+", text)
    with suppress(ValueError):
        number = float(re.sub(r"\D", "", text) if grouped else text.replace(",", "."))
        if number.is_integer() and 0 < number < 1e15:
            return int(number)
    return text or None


def decode(text: str | None) -> Any:
    """Undo `encode`. Lists come back as tuples, which can be names."""
    return None if text is None else hashable(json.loads(text))


def spoken(answer: Any) -> str:
    """An answer as a person would write it."""
    return "skip" if answer is None else "yes" if answer is True else "no" if answer is False else str(answer)

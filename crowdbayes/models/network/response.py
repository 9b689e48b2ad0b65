"""How a worker's errors turn the careful answer into the one that they give."""

from typing import Any


def channel(false_yes: Any, false_no: Any, size: Any, answer: Any) -> tuple[Any, Any]:
    """(care, floor), where P(answer) = care * P(a careful worker would give it) + floor.

    A worker who is not careful says yes with odds false_yes : false_no, or any of `size` options alike.
    It is plain arithmetic, so that numbers, arrays and tensors all broadcast.
    """
    guess, many = false_yes + false_no, size > 2
    guess = guess - many * (guess > 1) * (guess - 1)
    either = (answer == 1) * false_yes + (answer == 0) * false_no
    return 1 - guess, (size == 2) * either + many * (answer < size) * guess / size

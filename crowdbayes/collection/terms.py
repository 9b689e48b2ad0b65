"""The terms on which an inquiry or a campaign asks: prices, a budget, a strategy, and what an answer is."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.noisy_or import NoisyOR

SKIPS = ("skip", "skipped", "?")


def price_list(net: NoisyOR, costs: Mapping[Any, float] | None) -> Floats:
    """By question; 1 where no cost is given."""
    if costs is not None and not hasattr(costs, "items"):
        raise InputError("costs is a dict or a Series, from question to price")
    prices = np.ones(len(net.questions))
    for question, price in ({} if costs is None else costs).items():
        prices[net.question_index(question)] = as_price(question, price)
    return prices


def as_price(question: Hashable, price: float) -> float:
    if not 0 < price < math.inf:
        raise InputError(f"the cost of {question!r} must be above 0 and finite; got {price}")
    return float(price)


def as_budget(budget: float | None) -> float | None:
    if budget is not None and not budget >= 0:
        raise InputError(f"budget must be 0 or more; got {budget}")
    return None if budget is None else float(budget)


def funds_left(budget: float | None, spent: float) -> float:
    return math.inf if budget is None else budget * (1 + 1e-9) - spent  # sums of prices round


def as_strategy(given: Any, default: type, what: str, method: str) -> Any:
    """A planner or an order."""
    if given is not None and (isinstance(given, type) or not hasattr(given, method)):
        raise InputError(f"{what} is an object with a {method} method, such as planners.{default.__name__}()")
    return default() if given is None else given


def read_answer(net: NoisyOR, question: Hashable, answer: Any) -> int | None:
    """Its position among the question's options, or None for a skip."""
    if pd.api.types.is_scalar(answer) and pd.isna(answer):
        return None
    try:
        return net.answer_index(question, answer)
    except InputError:
        if str(answer).strip().casefold() in SKIPS:
            return None
        raise

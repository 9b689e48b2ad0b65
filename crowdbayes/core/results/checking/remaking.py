"""Making a model again for other votes."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from torch import Tensor

from crowdbayes.core.isolation import isolated
from crowdbayes.core.task import TaskModel
from crowdbayes.tables.votes import Votes


def remade(
    model: TaskModel, table: Votes, arguments: Mapping[str, Any], later: Mapping[str, Any]
) -> TaskModel:
    with isolated():  # the caller's random state is not spent on a module's first weights
        again = type(model)(table, **arguments)
    vars(again).update(later)
    return again


def set_later(model: TaskModel) -> dict[str, Any]:
    """The numbers, words and arrays that the model's arguments do not give it, as after `model.noise = 5`."""
    fresh = vars(remade(model, model.table, model.given_arguments(), {}))
    return {
        name: value
        for name, value in vars(model).items()
        if isinstance(value, int | float | str | np.generic | np.ndarray | Tensor) and name != "voice"
        if not isinstance(getattr(type(model), name, None), cached_property)
        if name not in fresh or not _same(value, fresh[name])
    }


def _same(one: Any, other: Any) -> bool:
    one, other = (np.asarray(x.detach().cpu() if isinstance(x, Tensor) else x) for x in (one, other))
    if one.dtype.kind == other.dtype.kind == "f":  # it may have been made in another precision
        return one.shape == other.shape and np.allclose(one, other, atol=1e-6, rtol=1e-5, equal_nan=True)
    return bool(np.array_equal(one, other))

"""The model that a bare table gets."""

from importlib import import_module
from typing import Any

from crowdbayes.errors import InputError
from crowdbayes.models.task import TaskModel
from crowdbayes.tables import Votes

DEFAULT_MODELS = {
    "labels": ("labels.default", "LabelModel"),
    "preferences": ("preferences.default", "PreferenceModel"),
    "similarities": ("similarities.default", "SimilarityModel"),
    "ratings": ("ratings", "RatingModel"),
    "responses": ("responses", "ResponseModel"),
}


def as_task_model(model: Any) -> TaskModel:
    if isinstance(model, TaskModel):
        return model
    if not isinstance(model, Votes):
        raise InputError(
            f"expected a model or a table of votes, not a {type(model).__name__}: "
            "use cb.read(...), or a table such as cb.Labels(frame)"
        )
    module, name = DEFAULT_MODELS[model.kind]
    default: TaskModel = getattr(import_module(f"crowdbayes.models.{module}"), name)(model)
    return default

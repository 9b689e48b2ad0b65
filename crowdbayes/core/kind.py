"""The built-in models by name, and the one that a bare table gets."""

from importlib import import_module
from typing import Any

from crowdbayes.core.task import TaskModel
from crowdbayes.errors import InputError
from crowdbayes.tables.votes import Votes

DEFAULT_MODELS = {
    "labels": ("labels.default", "LabelModel"),
    "preferences": ("preferences.default", "PreferenceModel"),
    "similarities": ("similarities.default", "SimilarityModel"),
    "ratings": ("ratings.model", "RatingModel"),
    "responses": ("responses.model", "ResponseModel"),
}
OTHER_MODELS = {
    "GLAD": "labels.glad",
    "DawidSkene": "labels.dawid_skene",
    "OneCoin": "labels.one_coin",
    "MACE": "labels.mace",
    "MajorityVote": "labels.majority",
    "HBTL": "preferences.hbtl",
    "CrowdBT": "preferences.crowd_bt",
    "BradleyTerry": "preferences.bradley_terry",
    "GaussianSimilarity": "similarities.kernels",
    "StudentTSimilarity": "similarities.kernels",
}
MODELS = {name: module for module, name in DEFAULT_MODELS.values()} | OTHER_MODELS


def built_in(name: str) -> type[TaskModel]:
    """Imported on demand: a fit should not wait for the libraries of other models."""
    model: type[TaskModel] = getattr(import_module(f"crowdbayes.models.{MODELS[name]}"), name)
    return model


def as_task_model(model: Any) -> TaskModel:
    if isinstance(model, TaskModel):
        return model
    if not isinstance(model, Votes):
        raise InputError(
            f"expected a model or a table of votes, not a {type(model).__name__}: "
            "use cb.read(...), or a table such as cb.Labels(frame)"
        )
    return built_in(DEFAULT_MODELS[model.kind][1])(model)

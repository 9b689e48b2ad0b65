"""Saved fits: a NumPy .npz archive of numeric arrays, one of which is a JSON header. Nothing is pickled."""

import json
import zipfile
from collections.abc import Iterable
from dataclasses import asdict, is_dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.inference.carrying import options_of
from crowdbayes.inference.posterior import Diagnostics, Posterior
from crowdbayes.inference.results.joint import JointFit
from crowdbayes.inference.sites import Site
from crowdbayes.inference.stored import StoredPosterior, arrays_of
from crowdbayes.models.composite import Composite
from crowdbayes.models.defaults import MODELS, built_in
from crowdbayes.models.links import LINKS, Link
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.task import TaskModel
from crowdbayes.tables import KINDS
from crowdbayes.tables.writing import replacing

FORMAT, VERSION = "crowdbayes fit", 1


def save(composite: Composite, posterior: Posterior, task: str | None, path: str | PathLike[str]) -> None:
    link, arrays = composite.link, arrays_of(posterior)
    contents = {
        "format": FORMAT,
        "version": VERSION,
        "task": task,
        "tasks": [
            _described(name, model, composite.weights[name]) for name, model in composite.tasks.items()
        ],
        "link": {
            "name": type(link).__name__,
            "options": asdict(link) if type(link) in LINKS.values() and is_dataclass(link) else {},
        },
        "sites": [
            {
                "name": name,
                "local_name": site.local_name,
                "task": site.task,
                "plates": list(site.plates.items()),
            }
            | {"latent": site.latent, "arrays": arrays[name]}
            for name, site in posterior.sites.items()
        ],
        "diagnostics": asdict(posterior.diagnostics),
        "draws": {"n_draws": posterior.n_draws, "chains": posterior.chains, "at_mode": posterior.at_mode},
    }
    members: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, pd.Index):
            return {"$ids": value.tolist(), "dtype": str(value.dtype)}
        if isinstance(value, NoisyOR):
            return {"$network": value.to_text()}
        if isinstance(value, np.ndarray):
            members[name := f"array{len(members)}"] = value
            return {"$array": name}
        return value.item() if isinstance(value, np.generic) else str(value)

    header = np.frombuffer(json.dumps(contents, default=encode).encode(), np.uint8)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, header=header, **members)


def load(path: str | PathLike[str], models: Iterable[type[TaskModel]] = ()) -> Any:
    """Open a fit that `fit.save` wrote. No code in the file is run.

    So for a fit of your own task model, pass its class in `models`.
    """
    try:
        with zipfile.ZipFile(path), np.load(path, allow_pickle=False) as archive:

            def decode(entry: dict[str, Any]) -> Any:
                if "$ids" in entry:
                    return pd.Index(entry["$ids"], dtype=entry["dtype"], tupleize_cols=False)
                if "$network" in entry:
                    return NoisyOR.from_text(entry["$network"])
                return archive[entry["$array"]] if "$array" in entry else entry

            contents = json.loads(archive["header"].tobytes(), object_hook=decode)
        if contents["format"] != FORMAT:
            raise ValueError(contents["format"])
        if contents["version"] > VERSION:
            raise InputError(
                f"{path} is a fit of format version {contents['version']}: upgrade crowdbayes to open it"
            )
        return _rebuilt(contents, {model.__name__: model for model in models})
    except InputError:
        raise
    except (zipfile.BadZipFile, EOFError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a saved crowdbayes fit, or it is damaged") from error


def _described(name: str, model: TaskModel, weight: float) -> dict[str, Any]:
    return {
        "name": name,
        "model": type(model).__name__,
        "built_in": type(model).__name__ in MODELS and type(model) is built_in(type(model).__name__),
        "options": options_of(model),
        "scale": {name: getattr(model, name) for name in model.scale},
        "total_votes": model.total_votes,
        "weight": weight,
        "kind": model.table.kind,
        "table": model.table.parts(),
    }


def _rebuilt(contents: dict[str, Any], own_models: dict[str, type[TaskModel]]) -> Any:
    tasks = {}
    for task in contents["tasks"]:
        table = KINDS[task["kind"]].from_parts(**task["table"])
        if not (task["built_in"] or task["model"] in own_models):
            raise InputError(f"this is a fit of your own model: open it with models=[{task['model']}]")
        tasks[task["name"]] = (own_models.get(task["model"]) or built_in(task["model"]))(
            table, **task["options"]
        )
    link = {link.__name__: link for link in LINKS.values()}.get(contents["link"]["name"], Link)
    weights = {task["name"]: task["weight"] for task in contents["tasks"]}
    composite = Composite(tasks, link(**contents["link"]["options"]), weights=weights)
    for model, task in zip(composite.tasks.values(), contents["tasks"], strict=True):
        vars(model).update(
            {name: task["scale"][name] for name in model.scale}, total_votes=task["total_votes"]
        )
    sites = {
        site["name"]: Site(
            site["name"], site["local_name"], site["task"], dict(site["plates"]), site["latent"]
        )
        for site in contents["sites"]
    }
    arrays = {site["name"]: site["arrays"] for site in contents["sites"]}
    posterior = StoredPosterior(sites, arrays, Diagnostics(**contents["diagnostics"]), **contents["draws"])
    joint = JointFit(composite, posterior)
    return joint if contents["task"] is None else joint[contents["task"]]

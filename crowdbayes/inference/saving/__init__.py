"""Saved fits: a NumPy .npz archive of numeric arrays, one of which is a JSON header. Nothing is pickled."""

import json
import warnings
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import asdict, is_dataclass
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from crowdbayes.core.composite import Composite
from crowdbayes.core.kind import Kind, kinds
from crowdbayes.core.links import LINKS, Link
from crowdbayes.core.results.fit import Result
from crowdbayes.core.results.joint import JointFit, calibrations_of
from crowdbayes.core.results.posterior import Diagnostics
from crowdbayes.core.sites import Site
from crowdbayes.core.task import TaskModel
from crowdbayes.errors import InputError
from crowdbayes.inference.fitting import AnyFit
from crowdbayes.inference.saving import calibrations, migrations
from crowdbayes.inference.saving.encoding import Encoder, Unsavable, as_bytes, decoded, records
from crowdbayes.inference.saving.stored import StoredPosterior, arrays_of
from crowdbayes.tables.writing import replacing

FORMAT, VERSION = "crowdbayes fit", 3
ROLES = ("discrete", "parameter")


def save(result: Result, path: str | PathLike[str]) -> None:
    composite, posterior, encode = result.composite, result.posterior, Encoder()
    task, link, arrays = getattr(result, "name", None), composite.link, arrays_of(posterior)
    fits: dict[Any, Any] = dict(result) if isinstance(result, JointFit) else {task: result}
    unsaved = list(composite.unsaved)

    def savable(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        kept = {}
        for name, value in values.items():
            try:
                Encoder()(value)
                kept[name] = value
            except Unsavable:
                unsaved.append(prefix + name)
        return kept

    contents = {
        "format": FORMAT,
        "version": VERSION,
        "task": task,
        "tasks": [
            _described(name, model, composite.weights[name])
            | {"arguments": savable(model.given_arguments(), composite.prefix(name))}
            | {"shown": _shown(fits[name]) if name in fits else {}}
            | {"calibrations": calibrations.described(fits[name]) if name in fits else []}
            for name, model in composite.tasks.items()
        ],
        "priors": savable(composite.priors),
        "unsaved": unsaved,
        "link": {
            "name": type(link).__name__,
            "options": asdict(link) if type(link) in LINKS.values() and is_dataclass(link) else {},
        },
        "sites": [
            {"name": name, "local_name": site.local_name, "task": site.task, "latent": site.latent}
            | {"plates": list(site.plates.items()), "arrays": arrays[name]}
            | {role: True for role in ROLES if getattr(site, role)}
            for name, site in posterior.sites.items()
        ],
        "diagnostics": asdict(posterior.diagnostics),
        "draws": {"n_draws": posterior.n_draws, "chains": posterior.chains, "at_mode": posterior.at_mode},
        "shown": _shown(result) if task is None else {},
    }
    header = as_bytes(encode(contents))
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, header=header, **encode.arrays)  # type: ignore[arg-type]
    if unsaved:
        warnings.warn(
            f"a saved fit holds no code, so {', '.join(unsaved)} was left out: the answers are whole, "
            "and cb.load(..., arguments=, priors=) takes what is missing",
            stacklevel=3,
        )


def load(
    path: str | PathLike[str],
    models: Iterable[type[TaskModel]] = (),
    *,
    arguments: Mapping[str, Any] | None = None,
    priors: Mapping[str, Any] | None = None,
) -> AnyFit:
    """Open a fit that `fit.save` wrote. No code in the file is run.

    So for a fit of your own task model, pass its class in `models`, or make its `Kind` first.
    `arguments` and `priors` give back, by
    name, any that were code and could not be saved; in a composite a name is "task.name".
    """
    own = {model.__name__: model for model in models}
    try:
        with zipfile.ZipFile(path), np.load(path, allow_pickle=False) as archive:
            header = archive["header"].tobytes()
            plain = json.loads(header)
            if plain["format"] != FORMAT:
                raise ValueError(plain["format"])
            if plain["version"] > VERSION:
                raise InputError(
                    f"{path} is a fit of format version {plain['version']}: upgrade crowdbayes to open it"
                )
            for task in plain["tasks"]:
                _model_type(task, own)  # before its kind's records are missed
            known = records() | (migrations.RECORDS if plain["version"] < 3 else {})
            contents = json.loads(header, object_hook=partial(decoded, arrays=archive, records=known))
        if contents["version"] == 1:
            migrations.upgrade_header(contents)
        return _rebuilt(contents, own, arguments or {}, priors or {})
    except InputError:
        raise
    except (zipfile.BadZipFile, EOFError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a saved crowdbayes fit, or it is damaged") from error


def _shown(result: Result) -> dict[str, Any]:
    return {name: getattr(result, name) for name in result.shown}


def _described(name: str, model: TaskModel, weight: float) -> dict[str, Any]:
    return {
        "name": name,
        "model": type(model).__name__,
        "built_in": model.is_built_in(),
        "scale": {name: getattr(model, name) for name in model.scale},
        "rings": model.rings,
        "weight": weight,
        "kind": model.table.kind,
        "table": model.table.parts(),
    }


def _model_type(task: dict[str, Any], own: dict[str, type[TaskModel]]) -> type[TaskModel]:
    name = task["model"]
    named = (kind.model(key) for kind in kinds()[::-1] if kind.name == task["kind"] for key in kind.models)
    fitting = (x for x in named if x.__name__ == name and x.is_built_in() == task["built_in"])
    if (model := own.get(name) or next(fitting, None)) is None:
        raise InputError(f"this is a fit of your own model: open it with models=[{name}]")
    return model


def _model(task: dict[str, Any], own: dict[str, type[TaskModel]], arguments: Mapping[str, Any]) -> TaskModel:
    name, prefix, model_type = task["model"], Composite.prefix(task["name"]), _model_type(task, own)
    given = {key.removeprefix(prefix): value for key, value in arguments.items() if key.startswith(prefix)}
    takes = model_type.takes
    table_type = (
        takes if getattr(takes, "kind", None) == task["kind"] else Kind.named(task["kind"]).table_type
    )
    if missing := {*table_type.per_vote, *table_type.indexes} - task["table"].keys():
        raise InputError(
            f"the saved votes lack {', '.join(sorted(missing))}, which {table_type.__name__} now has"
        )
    try:
        model = model_type(table_type.from_parts(**task["table"]), **task["arguments"] | given)
    except TypeError as error:
        raise InputError(
            f"{name} cannot be made from the saved arguments ({error}): pass arguments="
        ) from error
    vars(model).update({key: task["scale"][key] for key in model.scale if key in task["scale"]})
    model.rings = task["rings"]
    return model


def _rebuilt(
    contents: dict[str, Any],
    own: dict[str, type[TaskModel]],
    arguments: Mapping[str, Any],
    priors: Mapping[str, Any],
) -> AnyFit:
    tasks = {task["name"]: task for task in contents["tasks"]}
    link = {link.__name__: link for link in LINKS.values()}.get(contents["link"]["name"], Link)
    composite = Composite(
        {name: _model(task, own, arguments) for name, task in tasks.items()},
        link(**contents["link"]["options"]),
        weights={name: task["weight"] for name, task in tasks.items()},
        priors=contents["priors"] | dict(priors),
    )
    composite.unsaved = tuple(name for name in contents["unsaved"] if name not in {*arguments, *priors})
    for name, model in composite.tasks.items():
        model.priors = composite.priors_of(name)
    sites = {
        site["name"]: Site(
            site["name"],
            site["local_name"],
            site["task"],
            dict(site["plates"]),
            site["latent"],
            **{role: site.get(role, False) for role in ROLES},
        )
        for site in contents["sites"]
    }
    arrays = {site["name"]: site["arrays"] for site in contents["sites"]}
    posterior = StoredPosterior(sites, arrays, Diagnostics(**contents["diagnostics"]), **contents["draws"])
    joint = JointFit(composite, posterior, calibrations_of(composite))
    vars(joint).update(contents["shown"])
    for name, fit in joint.items():
        if contents["version"] < 3:
            migrations.upgrade_result(fit, tasks[name]["shown"], contents["version"])
        else:
            calibrations.restore(fit, tasks[name]["calibrations"])
        vars(fit).update(tasks[name]["shown"])
    result: AnyFit = joint if contents["task"] is None else joint[contents["task"]]
    return result

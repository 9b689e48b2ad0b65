"""Other modes worth a search: alone, a task sides with the majority, whether or not that is right."""

import math
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from crowdbayes.inference.density import Density
from crowdbayes.inference.optimize.mode import Mode

#: A crowd whose mean ability is further below zero than this share of its size inverts nearly every vote.
MOST_INVERTED = 0.5
#: A majority that is clear by fewer standard errors than this may be two camps that cancel.
FAINT = 4.0
MOST_SEARCHES = 3


def rival_start(density: Density, start: Tensor) -> Tensor | None:
    """The start, changed as the tasks propose, if any does."""
    model = density.model
    proposals = {name: rival for name, task in model.on({}).tasks.items() if (rival := task.rival_start())}
    if not proposals:
        return None
    values = {name: value.clone() for name, value in density.values(start).items()}
    for name, proposal in proposals.items():
        for site, value in proposal.items():
            if site == "ability":
                values[site][model.worker_index.spans[name]] = value
            else:
                values[model.prefix(name) + site] = value
    return density.locate(values)


def best_orientation(mode: Mode, search: Callable[[Density, Tensor], Mode]) -> Mode:
    """Search again in each task where the workers who are able elsewhere seem poor, now trusting them."""
    model = mode.density.model
    untried = {name for name in model.worker_index.tasks if model.tasks[name].mirror is not None}
    for _ in range(MOST_SEARCHES):
        values = mode.density.values(mode.z)
        if (contrary := _most_contrary(mode.density, values["ability"], untried)) is None:
            break
        task, borrowed = contrary
        untried.remove(task)
        entries = model.worker_index.spans[task]
        ability = values["ability"].clone()
        ability[entries] = borrowed
        sites = [model.prefix(task) + site for site in model.tasks[task].mirror or ()]
        sites = [site for site in sites if site in values]
        plain = replace(mode.density, evidence={}, ridges=(), averaged=())
        rival = search(
            plain, plain.locate(values | {"ability": ability} | {site: -values[site] for site in sites})
        )
        after = rival.density.values(rival.z)
        found = after["ability"][entries]
        # A search that comes back to the same answer has only had longer to descend.
        unturned = bool(sites) and sum((values[site] * after[site]).sum() for site in sites) > 0
        # Then it is likelier that the two tasks' abilities really do run against each other.
        upside_down = found.mean() < -MOST_INVERTED * found.square().mean().sqrt()
        if rival.loss >= mode.loss or upside_down or unturned:
            break
        mode = rival
    return mode


def _most_contrary(density: Density, ability: Tensor, tasks: set[str]) -> tuple[str, Tensor] | None:
    """A task whose abilities may run against the others', and its workers' standing in those others."""
    worker_index = density.batches[0].worker_index
    if not density.sites["ability"].latent:
        return None
    # A search refits every task, and among many some will seem contrary by this many standard errors.
    chance = math.sqrt(2 * math.log(len(worker_index.tasks) / 2))
    elsewhere, contrary = worker_index.elsewhere(ability), []
    for task, entries in worker_index.spans.items():
        shared = worker_index.other_tasks[entries] > 0
        if task in tasks and shared.sum() > 2:
            here, there = ability[entries][shared], elsewhere[entries][shared]
            clarity = _clarity(density, ability, entries)
            # Faint votes hardly move abilities from where the link puts them, so they cannot seem contrary.
            faint = "ability" in density.evidence and clarity < FAINT and there.std() > 0
            agreement = torch.corrcoef(torch.stack([here, there]))[0, 1] * len(here) ** 0.5
            if agreement < -chance or (faint and len(worker_index.tasks) <= MOST_SEARCHES + 1):
                standing = shared * 2 * (elsewhere[entries] - there.mean()) / there.std()
                # Of two tasks that disagree, the one whose majority is the less clear goes first.
                contrary.append((clarity, task, standing))
    return min(contrary, key=lambda entry: entry[0])[1:] if contrary else None


def _clarity(density: Density, ability: Tensor, entries: slice) -> float:
    """By how many standard errors the task's workers, taken together, do better than guessing."""
    if "ability" not in density.evidence:
        return (ability[entries].mean() / ability[entries].std()).item()
    precision = density.evidence["ability"].curvature[entries]
    return ((precision * ability[entries]).sum() / (precision.sum() + 1e-12).sqrt()).item()

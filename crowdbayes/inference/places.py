"""The order in which a program's latent numbers get their pseudo-random signs and noise."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.core.sites import Site
from crowdbayes.tables.places import places


def coordinate_places(model: Composite, sites: Mapping[str, Site]) -> Tensor:
    """A permutation of each site's span that renaming the tables' ids leaves as it is.

    With no learned scale, the mode is the same in any order, and the tables are not looked at.
    """
    latents = [site for site in sites.values() if site.latent]
    flat = np.arange(latents[-1].span.stop if latents else 0)
    if not any(site.hyper for site in latents):
        return torch.as_tensor(flat)
    by_task = {name: places(task.table) for name, task in model.tasks.items()}
    entries = [by_task[task]["workers"] + span.start for task, span in model.worker_index.spans.items()]
    for site in latents:
        known = by_task[site.task] if site.task is not None else {"abilities": np.concatenate(entries)}
        # An axis outside any plate is known by its length.
        by_length = {len(place): place for place in known.values()}
        axes = [
            known.get(site.plates.get(axis, ""), by_length.get(length, np.arange(length)))
            for axis, length in enumerate(site.shape)
        ]
        flat[site.span] = flat[site.span].reshape(site.shape)[np.ix_(*axes)].ravel()
    return torch.as_tensor(flat)

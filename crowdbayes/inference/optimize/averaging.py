"""The sites whose mean a fit finds, where a mode would mislead.

At a mode, a passer-by's ability bends to excuse each surprising vote, which makes all the other votes seem
sure. And where votes depend on ability * score, a mode slides towards whichever of the two its prior favours.
Both faults come from leaving out how well the numbers are known. So the potential is averaged over two
opposite points, each number one posterior standard deviation from its centre. In whitened coordinates that is
a two-point estimate of the negative ELBO, and its noise cancels over a site's many numbers.
"""

from crowdbayes.core.sites import Site
from crowdbayes.inference.density import Density

#: A worker, task or item with this many votes is well measured.
PLENTY = 50
#: In a task with fewer workers than this, weighed by their votes, their signs do not cancel.
FEW_WORKERS = 20


def averaged_sites(density: Density) -> tuple[str, ...]:
    """None without a learned scale: such a program keeps the mode that Pyro would find."""
    if not any(site.pooled for site in density.latents):
        return ()
    scaled = scaled_tasks(density)

    def misleads(site: Site) -> bool:
        if site.task is None:
            return len(site.shape) == 1 and (bool(scaled) or is_thin(site, density))
        if site.plates.get(0) == "items":
            return len(site.shape) == 1 and (site.task in scaled or (site.pooled and is_thin(site, density)))
        return site.plates.get(0) in ("tasks", "workers") and not site.pooled and is_thin(site, density)

    return tuple(site.name for site in density.latents if site.normal and misleads(site))


def needs_crossing(density: Density) -> bool:
    """Whether two points would leave a false tie between the errors of abilities and scores."""
    index = density.model.worker_index
    votes = (index.vote_counts[index.spans[task]].astype(float) for task in scaled_tasks(density))
    return any(own.sum() ** 2 < FEW_WORKERS * (own @ own) for own in votes)


def scaled_tasks(density: Density) -> set[str]:
    """The tasks in which ability may multiply a number for each item."""
    if not any(site.pooled for site in density.latents):
        return set()
    tasks = {site.task for site in density.latents if len(site.shape) == 1 and site.plates.get(0) == "items"}
    return {task for task in density.model.worker_index.tasks if task in tasks}


def is_thin(site: Site, density: Density) -> bool:
    """Whether the site has few votes for each of its rows."""
    model = density.model
    votes = model.worker_index.vote_counts.sum() if site.task is None else len(model.tasks[site.task].table)
    return bool(votes < PLENTY * site.shape[0])

"""One run of a program at a point: the handler that sets its latent sites and collects its terms."""

from collections.abc import Mapping
from typing import Any

import torch
from pyro.distributions import Distribution, Normal, Unit
from pyro.distributions.util import scale_and_mask
from pyro.poutine.messenger import Messenger
from pyro.poutine.util import site_is_subsample
from torch import Tensor
from torch.distributions import biject_to

from crowdbayes.core.composite import Composite
from crowdbayes.core.sites import Site, unwrapped
from crowdbayes.errors import InputError
from crowdbayes.inference.coordinates import Coordinates
from crowdbayes.inference.whitening import LocalLikelihood, Whitened, WhitenedNormal, log_volume, whitened


class Reached(Exception):
    """Ends a run once it has the site that was wanted."""


class Run(Messenger):  # type: ignore[misc]
    """One run of the program, with its latent sites set from `free`, or `free` filled from `locating`."""

    def __init__(
        self,
        density: Coordinates,
        batch: Composite,
        free: Mapping[str, Tensor],
        until: str | None,
        locating: Mapping[str, Tensor] | None = None,
    ) -> None:
        super().__init__()
        self.density, self.batch, self.until, self.locating = density, batch, until, locating
        self.free = {site.name: site.part(free[site.name], batch) for site in density.latents}
        self.values: dict[str, Tensor] = {}
        self.messages: dict[str, dict[str, Any]] = {}
        self.log_jacobians: dict[str, Tensor] = {}
        self.curvatures: dict[str, Tensor] = {}
        self.frames: dict[str, Whitened] = {}

    def log_prob(self, name: str) -> Tensor:
        """One site's part of this batch's term. What every batch repeats is shared out among them."""
        message = self.messages[name]
        prior, frame = message["fn"], self.frames.get(name)
        if isinstance(frame, WhitenedNormal) and _is_plain(message):
            total = frame.log_density(self._curvature(name))
        else:
            total = scale_and_mask(prior.log_prob(message["value"]), message["scale"], message["mask"])
            total = total.sum() if total.dim() else total
            if frame is not None:
                total = total + log_volume(prior, self._curvature(name)).sum()
            elif name in self.log_jacobians:
                total = total + self.log_jacobians[name].sum()
        share = self.share(name)
        return total if share == 1 else total * share

    def _curvature(self, name: str) -> Tensor:
        if name != "ability" or not self.density.ridges:
            return self.curvatures[name]
        curvature = self.curvatures[name]
        for ridge in self.density.ridges:
            grown = curvature[ridge.entries] * ridge.growth(self.values)
            curvature = curvature.slice_scatter(grown, 0, ridge.entries.start, ridge.entries.stop)
        return curvature

    def share(self, name: str) -> float:
        message, count = self.messages[name], len(self.density.batches)
        task = message["infer"]["task"]
        if count == 1 or task is None or self.batch.tasks[task].votes.rows == slice(None):
            return 1 / count
        if message["is_observed"] and not isinstance(message["fn"], Unit):
            return 1
        return (
            1 if any(frame.name in ("tasks", "votes") for frame in message["infer"]["plates"]) else 1 / count
        )

    def log_density(self) -> Tensor:
        return torch.stack([self.log_prob(name) for name in self.messages] or [torch.zeros(())]).sum()

    def _pyro_recording(self, message: dict[str, Any]) -> None:
        message["value"] = not torch.is_grad_enabled()

    def _pyro_sample(self, message: dict[str, Any]) -> None:
        message["stop"] = True
        if site_is_subsample(message):
            return
        name = message["name"]
        if not message["is_observed"]:
            site = self.density.sites[name]
            message["value"] = value = self._latent(site, message["fn"])
            self.messages[name] = message.copy()
            if site.normal:  # the gradient at this view is that of all that follows, without the site's prior
                message["value"] = value.view_as(value)
        elif not message["infer"].get("_deterministic"):
            self.messages[name] = message
        if name in self.density.sites:
            self.values[name] = message["value"]
        if name == self.until:
            raise Reached

    def _latent(self, site: Site, prior: Distribution) -> Tensor:
        free = self.free[site.name]
        known = None if self.locating is None else site.part(self.locating[site.name], self.batch)
        if site.name in self.density.evidence:
            evidence = LocalLikelihood(*(site.part(x, self.batch) for x in self.density.evidence[site.name]))
            frame = self.frames[site.name] = whitened(prior, evidence)
            value = frame.value(free if known is None else free.copy_(frame.locate(known)))
            self.curvatures[site.name] = evidence.curvature
        else:
            transform = biject_to(prior.support)
            value = transform(free if known is None else free.copy_(transform.inv(known)))
            if value is not free and (site.hyper or site.interior or self.density.jacobian):
                self.log_jacobians[site.name] = transform.log_abs_det_jacobian(free, value)
        if value.shape != prior.shape():
            raise InputError(
                f"the size of {site.name!r} changes from batch to batch: "
                "declare a latent of each task in pyro.plate('tasks', ...), and none for each vote"
            )
        return value


def _is_plain(message: dict[str, Any]) -> bool:
    """Whether the site's term is just that of its normal."""
    unscaled = not isinstance(message["scale"], Tensor) and message["scale"] == 1
    return unscaled and message["mask"] is None and type(unwrapped(message["fn"])) is Normal

"""One run of a program at a point: the handler that sets its latent sites and collects its terms."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from pyro.distributions import Distribution, LogNormal, Normal, Unit
from pyro.distributions.util import scale_and_mask
from pyro.poutine.messenger import Messenger
from pyro.poutine.util import site_is_subsample
from torch import Tensor
from torch.distributions import Transform, biject_to

from crowdbayes.core.composite import Composite
from crowdbayes.core.sites import Site, unwrapped
from crowdbayes.errors import InputError
from crowdbayes.inference.coordinates import Coordinates
from crowdbayes.inference.whitening import LocalLikelihood, Whitened, WhitenedNormal, log_volume, whitened

SHORT = 4096
LOG_ROOT_TAU = math.log(math.tau) / 2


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
        self.transforms: dict[str, Transform] = {}  # those whose Jacobian counts
        self.curvatures: dict[str, Tensor] = {}
        self.frames: dict[str, Whitened] = {}

    def log_prob(self, name: str) -> Tensor:
        """One site's part of this batch's term. What every batch repeats is shared out among them."""
        message = self.messages[name]
        prior, frame = message["fn"], self.frames.get(name)
        total: Tensor = scale_and_mask(
            prior.log_prob(message["value"]), message["scale"], message["mask"]
        ).sum()
        if frame is not None:
            total = total + log_volume(prior, self._curvature(name)).sum()
        elif name in self.transforms:
            log_jacobian = self.transforms[name].log_abs_det_jacobian(self.free[name], message["value"]).sum()
            total = total + self._jacobian_share(self.density.sites[name]) * log_jacobian
        share = self.share(name)
        return total if share == 1 else total * share

    def _jacobian_share(self, site: Site) -> float:
        return 1.0 if site.hyper or self.density.jacobian else site.interior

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
        """Most sites are normal and short. They are scored together, in the operations that one takes."""
        terms, normals = [], defaultdict(list)
        for name in self.messages:
            if (normal := self._as_normal(name)) is None:
                terms.append(self.log_prob(name))
            else:
                normals[self.share(name), name if normal[0].numel() > SHORT else None].append(normal)
        for (share, _), group in normals.items():
            standard, spread = (
                torch.cat([x.flatten() for x in parts]) if group[1:] else parts[0]
                for parts in zip(*group, strict=True)
            )
            total = (standard * standard).sum() / 2 + spread.log().sum() + standard.numel() * LOG_ROOT_TAU
            terms.append(total * -share)
        return torch.stack(terms or [torch.zeros(())]).sum()

    def _as_normal(self, name: str) -> tuple[Tensor, Tensor] | None:
        """A latent site's term as a standard normal's density over a spread, if it has that form."""
        message = self.messages[name]
        unscaled = not isinstance(message["scale"], Tensor) and message["scale"] == 1
        if message["is_observed"] or not unscaled or message["mask"] is not None:
            return None
        prior = unwrapped(message["fn"])
        if type(prior) is Normal and isinstance(frame := self.frames.get(name), WhitenedNormal):
            return frame.standard, frame.shrinking_by(self._curvature(name))
        if type(prior) is Normal or (
            type(prior) is LogNormal and self._jacobian_share(self.density.sites[name]) == 1
        ):
            return (self.free[name] - prior.loc) / prior.scale, prior.scale
        return None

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
            if value is not free and self._jacobian_share(site):
                self.transforms[site.name] = transform
        if value.shape != prior.shape():
            raise InputError(
                f"the size of {site.name!r} changes from batch to batch: "
                "declare a latent of each task in pyro.plate('tasks', ...), and none for each vote"
            )
        return value

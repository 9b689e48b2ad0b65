"""The handler under which a composite runs each of its parts."""

from collections.abc import Mapping
from typing import Any

from pyro.distributions import Distribution
from pyro.poutine.messenger import Messenger
from pyro.poutine.util import site_is_subsample
from torch import Tensor


class Scope(Messenger):  # type: ignore[misc]
    """Gives a task's sites its prefix, swaps in overridden priors, and weighs its votes."""

    def __init__(
        self,
        task: str | None,
        prefix: str,
        priors: Mapping[str, Distribution],
        weight: float,
        voice: Tensor | None,
        plates: set[str],
    ) -> None:
        super().__init__()
        self.task, self.prefix, self.priors, self.weight = task, prefix, priors, weight
        self.voice, self.plates = voice, plates

    def _pyro_param(self, message: dict[str, Any]) -> None:
        message["infer"]["prefix"] = self.prefix

    def _pyro_sample(self, site: dict[str, Any]) -> None:
        if site_is_subsample(site):
            site["name"] = self.prefix + site["name"]
            site["stop"] = site["name"] in self.plates  # a program may open a plate twice
            self.plates.add(site["name"])
            return
        site["infer"].update(
            task=self.task, prefix=self.prefix, local_name=site["name"], plates=site["cond_indep_stack"]
        )
        if self.prefix:  # Pyro's own guides take plates of one name to be of one size
            site["cond_indep_stack"] = tuple(
                plate._replace(name=self.prefix + plate.name) for plate in site["cond_indep_stack"]
            )
        site["name"] = self.prefix + site["name"]
        if site["is_observed"]:
            site["scale"] = site["scale"] * self.weight
            by_vote = any(plate.name == "votes" for plate in site["infer"]["plates"])
            if by_vote and self.voice is not None and site["fn"].batch_shape[-1:] == self.voice.shape:
                site["scale"] = site["scale"] * self.voice
        elif site["name"] in self.priors:
            site["fn"] = _shaped_like(site["fn"], self.priors[site["name"]])


def _shaped_like(original: Distribution, prior: Distribution) -> Distribution:
    shape = original.shape()
    expanded = prior.expand(shape[: len(shape) - prior.event_dim])
    return expanded.to_event(original.event_dim - prior.event_dim)

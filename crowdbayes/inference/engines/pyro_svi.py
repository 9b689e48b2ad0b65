"""Pyro's own SVI, with any guide."""

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyro
import torch
from pyro import infer, poutine
from pyro.infer import autoguide
from pyro.poutine.util import site_is_subsample
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.core.idioms.adapted import Adapted
from crowdbayes.core.parameters import InPrecision
from crowdbayes.core.results.posterior import Diagnostics, Posterior
from crowdbayes.core.sites import Site
from crowdbayes.errors import InputError
from crowdbayes.inference.engines.map import MAP
from crowdbayes.inference.optimize.mode import Progress

Program = Callable[[], Any]

WINDOW = 50
HALVINGS = 4
#: The most numbers that the draws may take up.
MOST_NUMBERS = 50_000_000


@dataclass(frozen=True)
class PyroSVI:
    """Pyro's SVI on the composite's program, with its discrete sites summed out.

    `guide` is an autoguide's class, a function from the program to a guide, or a guide itself, which takes
    no argument or `ability`. Sites that it leaves out get independent normals. `loss` is by default
    `Trace_ELBO()`. Without an `optimizer` from `pyro.optim` it uses Adam, and halves `learning_rate` whenever
    a window of steps gains less than its own noise; the fourth such window is convergence.

        cb.fit(model, cb.engines.PyroSVI(AutoLowRankMultivariateNormal, loss=Trace_ELBO(4)))
    """

    guide: Callable[..., Any] = autoguide.AutoNormal
    loss: Any = None
    optimizer: Any = None
    learning_rate: float = 0.05
    max_steps: int = 10_000
    draws: int = 400

    def run(self, model: Composite, progress: Progress) -> Posterior:
        mode = MAP(tolerance=0.03).mode(model, progress)
        sites, values = mode.density.sites, mode.density.values(mode.z)
        whole = model.on({})
        stand_ins = {name: task for name, task in whole.tasks.items() if isinstance(task, Adapted)}
        for name, task in stand_ins.items():
            task.stored = whole.prefix(name)
        start = {site.name: values[site.name] for site in mode.density.latents}
        made = _made(self.guide, whole.run, start)
        guide = _whole(made, whole.run, start, sites)
        diagnostics = self._train(whole.run, guide, list(stand_ins.values()), progress)
        if isinstance(made, autoguide.AutoLaplaceApproximation):  # a point, until it is asked for its spread
            guide = made.laplace_approximation()
        count = max(min(self.draws, MOST_NUMBERS // max(sum(x.numel() for x in values.values()), 1)), 2)
        return GuidedPosterior(sites, _draws(whole.run, guide, values, count), diagnostics, count)

    def _train(
        self, program: Program, guide: Program, stand_ins: list[Adapted], progress: Progress
    ) -> Diagnostics:
        optimizer = self.optimizer or pyro.optim.Adam({"lr": self.learning_rate, "betas": (0.9, 0.99)})
        loss = copy.copy(self.loss) or infer.Trace_ELBO()
        if any(task.survey.states for task in stand_ins):
            loss.vectorize_particles = False  # their axis would be that of the states
        svi = infer.SVI(program, guide, optimizer, loss)
        losses: list[float] = []
        halvings = 0
        while halvings < HALVINGS and len(losses) < self.max_steps:
            for task in stand_ins:
                task.tilted = not losses  # a guide may start where all the states are alike
            losses += [svi.step() for _ in range(min(WINDOW, self.max_steps - len(losses)))]
            last, recent = np.array(losses[-2 * WINDOW : -WINDOW]), np.array(losses[-WINDOW:])
            if not np.isfinite(recent[-1]):
                raise InputError(
                    "the ELBO is not finite: lower learning_rate, or keep the guide to the priors' supports"
                )
            noise = max(np.sqrt(np.mean(np.diff(recent) ** 2) / WINDOW), 1e-3) if len(last) else 0
            if len(losses) > 2 * WINDOW and last.mean() - recent.mean() <= noise:
                halvings += 1
                for own in () if self.optimizer else optimizer.optim_objs.values():
                    own.param_groups[0]["lr"] /= 2
            progress(f"step {len(losses)}, ELBO {-recent.mean():,.1f}")
        for task in stand_ins:
            task.tilted = False
        return Diagnostics("SVI", halvings >= HALVINGS, len(losses), float(np.mean(losses[-WINDOW:])), losses)


def _made(given: Any, program: Program, start: Mapping[str, Tensor]) -> Any:
    """The guide itself, where it was given as an autoguide's class or another function of the program."""
    if not callable(given):
        raise InputError(f"a guide is an autoguide's class or a function, not {given!r}")
    if (needs := _needs(given)) in ([], ["ability"]):
        return given
    if needs[1:]:
        raise InputError(f"a guide takes no argument, or ability, or the program; not {', '.join(needs)}")
    if "init_loc_fn" in inspect.signature(given).parameters.keys() - getattr(given, "keywords", ()):
        return given(program, init_loc_fn=autoguide.init_to_value(values=start))
    return given(program)


def _needs(function: Any) -> list[str]:
    """The names of its required arguments."""
    takes = {} if isinstance(function, torch.nn.Module) else inspect.signature(function).parameters
    return [name for name, x in takes.items() if x.default is x.empty and x.kind <= x.POSITIONAL_OR_KEYWORD]


def _whole(given: Any, program: Program, start: Mapping[str, Tensor], sites: Mapping[str, Site]) -> Program:
    """The guide as a function of no arguments that samples the program's continuous sites, and no others."""
    if isinstance(given, poutine.guide.GuideMessenger):
        return given  # type: ignore[no-any-return]
    needs = _needs(given)

    def own(ability: Tensor) -> None:
        with poutine.block(hide_fn=lambda x: x["name"] in summed), InPrecision():
            given(*[ability] * (needs == ["ability"]))

    summed = [name for name, site in sites.items() if site.discrete]
    ability = start.get("ability", torch.ones(()))
    first = poutine.trace(own).get_trace(ability)
    sampled = {name for name, x in first.iter_stochastic_nodes() if not site_is_subsample(x)}
    if unknown := {x for x in sampled - start.keys() if not first.nodes[x]["infer"].get("is_auxiliary")}:
        raise InputError(f"the guide samples {min(unknown)!r}, but the latent sites are {', '.join(start)}")
    if not (missing := [name for name in start if name not in sampled]):
        return partial(own, ability)
    rest = autoguide.AutoNormal(
        poutine.block(program, expose=missing), init_loc_fn=autoguide.init_to_value(values=start)
    )
    rest._pyro_name = "rest of the guide"
    return lambda: own(rest().get("ability", ability))


@torch.no_grad()
def _draws(program: Program, guide: Program, like: Mapping[str, Tensor], count: int) -> dict[str, np.ndarray]:
    draws = {name: np.empty((count, *value.shape)) for name, value in like.items()}
    for row in range(count):
        drawn = poutine.trace(guide).get_trace()
        trace = poutine.trace(poutine.replay(program, drawn)).get_trace()
        for name, kept in draws.items():
            kept[row] = trace.nodes[name]["value"].cpu().numpy()
    return draws


class GuidedPosterior(Posterior):
    """Draws from a guide. A guide has no mode to give, so their mean stands in."""

    def __init__(
        self, sites: dict[str, Site], draws: dict[str, np.ndarray], diagnostics: Diagnostics, count: int
    ) -> None:
        super().__init__(
            sites, {name: np.asarray(x.mean(0)) for name, x in draws.items()}, diagnostics, count, False
        )
        self._draws = draws

    @property
    def chains(self) -> int:
        return 1

    def visit(
        self,
        visitor: Callable[[Mapping[str, np.ndarray]], object],
        site: str | None = None,
        count: int | None = None,
    ) -> None:
        for row in self.rows(count):
            visitor({name: np.asarray(draws[row]) for name, draws in self._draws.items()})

"""An ablation, and the ways to take a part out of the package for a while."""

import inspect
import pkgutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, wraps
from types import CodeType
from unittest import mock

import pandas as pd

import crowdbayes as cb
from benchmarks.crowds import Crowds
from crowdbayes.core.results.joint import JointFit, calibrations_of

Patch = Callable[[], AbstractContextManager]
#: Yields models or tables, each with its truth. Its docstring names it in the table.
Crowd = Callable[[], Iterator[tuple]]
#: From a fit and the truth to figures by name.
Measure = Callable[..., dict[str, float]]


def replaced(target: str, value: object) -> Patch:
    """A name in the package stands for another value."""
    return lambda: mock.patch(f"crowdbayes.{target}", value)


def dropped(calibration: type[cb.Calibration]) -> Patch:
    """As `cb.fit(votes, calibration={name: None})` does."""
    return lambda: mock.patch.object(calibration, "fitted", lambda *_: None)


def edited(target: str, old: str, new: str) -> Patch:
    """A function of the package has other text. This reaches a part that has no name of its own."""

    @contextmanager
    def patch() -> Iterator[None]:
        found = pkgutil.resolve_name(f"crowdbayes.{target}")
        # It may be a cached property, a property or a class method.
        function = next((getattr(found, x) for x in ("func", "fget", "__func__") if hasattr(found, x)), found)
        source, original = inspect.getsource(function), function.__code__
        if source.count(old) != 1:
            raise LookupError(f"{target} must hold {old!r} once")
        module = inspect.getsource(inspect.getmodule(function)).replace(source, source.replace(old, new))
        code = compile(module, original.co_filename, "exec")
        for name in original.co_qualname.split("."):
            code = next(x for x in code.co_consts if isinstance(x, CodeType) and x.co_name == name)
        function.__code__ = code
        try:
            yield
        finally:
            function.__code__ = original

    return patch


def simulated(draws: int) -> Callable[[Callable[[Crowds], tuple]], Crowd]:
    """Makes a crowd of so many seeded draws from a function."""
    return lambda draw: wraps(draw)(lambda: (draw(Crowds(seed)) for seed in range(draws)))


class Ablation:
    """A section of one row. `real` has the real sets on which to try it too, and their measure."""

    def __init__(
        self, name: str, patch: Patch, crowd: Crowd, measure: Measure, real: tuple[Crowd, Measure]
    ) -> None:
        self.__name__, self.__doc__, self.patch = name, None, patch
        self.trials = {"simulated": (crowd, measure), "real": real}

    def __call__(self, on=("simulated", "real")) -> Iterator[dict]:
        row = {"part": self.__name__}
        for column in on:
            crowd, measure = self.trials[column]
            whole = pd.DataFrame(measure(*each) for each in usual_fits(crowd))
            with self.patch():
                without = pd.DataFrame(measure(*each) for each in self.fits(crowd))
            row[column] = f"{crowd.__doc__}: {change(whole, without)}"
        yield row

    @staticmethod
    def fits(crowd: Crowd) -> list[tuple]:
        # Without its part, a fit may never settle.
        with warnings.catch_warnings(action="ignore", category=cb.ConvergenceWarning):
            return [(cb.fit(model, cb.engines.MAP(max_steps=300)), truth) for model, truth in crowd()]


class AfterFit(Ablation):
    """An ablation of what is made of a posterior, which needs no second fit."""

    @staticmethod
    def fits(crowd: Crowd) -> list[tuple]:
        return [
            (JointFit(fit.composite, fit.posterior, calibrations_of(fit.composite))[""], truth)
            for fit, truth in usual_fits(crowd)
        ]


usual_fits = cache(Ablation.fits)


def change(whole: pd.DataFrame, without: pd.DataFrame) -> str:
    """For each measure, the two means and the standard error of their difference."""
    if whole.equals(without):
        return "no change"
    return "; ".join(_change(whole[name].astype(float), without[name].astype(float)) for name in whole)


def _change(whole: pd.Series, without: pd.Series) -> str:
    before, after = whole.mean(), without.mean()
    form = ".3g" if after > 1e4 else ".1f" if before >= 10 else ".3f"
    return f"{whole.name} {before:{form}} → {after:{form}} (±{(without - whole).sem():{form}})"

"""Engines for task models. Each turns a composite's log density into a `Posterior`."""

from crowdbayes.errors import InputError
from crowdbayes.inference.engines.base import Engine
from crowdbayes.inference.engines.laplace import Laplace
from crowdbayes.inference.engines.map import MAP
from crowdbayes.inference.engines.nuts import NUTS
from crowdbayes.inference.engines.pyro_svi import PyroSVI
from crowdbayes.inference.engines.svi import SVI

__all__ = ["MAP", "NUTS", "SVI", "Engine", "Laplace", "PyroSVI", "as_engine"]

ENGINES: dict[str, type[Engine]] = {"map": MAP, "svi": SVI, "laplace": Laplace, "nuts": NUTS}


def as_engine(method: str | Engine) -> Engine:
    if not isinstance(method, str):
        return method
    if method.lower() not in ENGINES:
        raise InputError(f"unknown method {method!r}: choose from {', '.join(ENGINES)}")
    return ENGINES[method.lower()]()

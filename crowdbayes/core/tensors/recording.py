"""Lets a program skip the work that only its results need."""

from pyro.poutine.runtime import effectful


@effectful(type="recording")  # type: ignore[untyped-decorator]
def recording() -> bool:
    """False while an engine is only after the log density, and so reads no deterministic site."""
    return True

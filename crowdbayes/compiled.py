"""The decorator for numba kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, cached beside the source or, from a read-only install, in the user's cache."""
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # Nowhere is writable, as in a locked-down container.
        return cast(Function, numba.njit(function, **options))

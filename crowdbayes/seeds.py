"""Checking a user's seed."""

from numbers import Integral

from crowdbayes.errors import InputError


def checked_seed(seed: object) -> int:
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= int(seed) < 2**63:
        raise InputError(f"a seed is a whole number from 0 to 2**63 - 1, such as seed=0, not {seed!r}")
    return int(seed)

"""Checking a fit of similarities: whether what is like one item is like the other."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crowdbayes.core.results.checking.checker import Checker
from crowdbayes.core.results.checking.statistics import Check, Crowd
from crowdbayes.core.results.graphs import Triangles


class SimilarityChecker(Checker):
    def options(self) -> dict[Any, Any]:
        return {0: 0.0, 1: 1.0}

    def checks(self, crowd: Crowd) -> Iterator[Check]:
        yield from super().checks(crowd)
        if triangles := Triangles(self.table):
            yield Check("open triangles", lambda votes: _open(triangles.sides(votes.table.similar - 0.5, 1)))


def _open(sides: np.ndarray) -> float:
    """The share of triangles in which two pairs are similar and the third is not."""
    return float(np.mean((sides.sum(0) == 1) & sides.all(0)))

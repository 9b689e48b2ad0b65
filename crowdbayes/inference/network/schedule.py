"""The order of work for the subset recursion.

A positive response needs a place in the table of subsets only from its first parent to its last. Taking the
candidates in a good order keeps few responses open at once, and separate components never meet.
"""

from typing import NamedTuple

import numpy as np

from crowdbayes.compiled import kernel
from crowdbayes.models.network.checks import Floats, Ints, Mask

OPEN, FOLD, CLOSE = 0, 1, 2
LARGEST_TABLE = 2**24


class Schedule(NamedTuple):
    steps: Ints
    """A row a step: its kind, the response or candidate, the table's size before it, and the stride."""
    strides: Ints
    """Candidates x responses: the response's stride in the table when the candidate is folded in."""
    cost: float
    """Table cells touched in one pass; infinite if a table would pass `LARGEST_TABLE`."""


def schedule(link: Floats, count: Ints) -> Schedule:
    steps = np.zeros((len(link) + 2 * len(count), 4), dtype=np.int64)
    strides = np.zeros(link.shape, dtype=np.int64)
    edge = link > 0
    n_steps, cost = _plan(edge, edge.sum(axis=0), edge.sum(axis=1) > 0, count, steps, strides)
    return Schedule(steps[:n_steps], strides, cost)


@kernel
def _plan(
    edge: Mask, parents_left: Ints, waiting: Mask, count: Ints, steps: Ints, strides: Ints
) -> tuple[int, float]:
    n_candidates, n_responses = edge.shape
    stride = np.zeros(n_responses, dtype=np.int64)  # 0 unless the response is open
    growth = np.zeros(n_candidates)  # how much wider folding a candidate in would leave the table
    adjacent = np.zeros(n_candidates, dtype=np.int64)
    for k in range(n_candidates):
        for j in range(n_responses):
            if edge[k, j]:
                growth[k] += np.log(count[j] + 1.0) * (1 - 1 / parents_left[j])
    n, size, cost = 0, 1, 0.0
    while True:
        k = -1
        for i in range(n_candidates):
            if waiting[i] and (k < 0 or growth[i] - 1e6 * adjacent[i] < growth[k] - 1e6 * adjacent[k]):
                k = i
        if k < 0:
            return n, cost
        waiting[k] = False
        for j in range(n_responses):
            if not edge[k, j]:
                continue
            change = 1 / parents_left[j] - 1 / max(parents_left[j] - 1, 1)
            if stride[j] == 0:
                n = _record(steps, n, OPEN, j, size, size)
                stride[j], size, change = size, size * (count[j] + 1), change - 1
                if size > LARGEST_TABLE:
                    return 0, np.inf
            strides[k, j] = stride[j]
            parents_left[j] -= 1
            change *= np.log(count[j] + 1.0)
            for i in range(n_candidates):
                if edge[i, j]:
                    growth[i] += change
                    adjacent[i] = 1
        n = _record(steps, n, FOLD, k, size, 0)
        cost += 2.0 * size
        for j in range(n_responses):
            if edge[k, j]:
                cost += size * (count[j] + 1.0) / 2
                if parents_left[j] == 0:
                    n = _record(steps, n, CLOSE, j, size, stride[j])
                    size //= count[j] + 1
                    for i in range(n_responses):
                        if stride[i] > stride[j]:
                            stride[i] //= count[j] + 1
                    stride[j] = 0


@kernel
def _record(steps: Ints, n: int, kind: int, index: int, size: int, stride: int) -> int:
    steps[n, 0], steps[n, 1], steps[n, 2], steps[n, 3] = kind, index, size, stride
    return n + 1

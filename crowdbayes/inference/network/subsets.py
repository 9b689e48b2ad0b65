"""The subtraction-free recursion over subsets of positive responses, and its backward pass.

table[S] is the probability that the causes seen so far explain exactly the responses in S. Folding in a
candidate only multiplies and adds probabilities, so nothing cancels. Repeats of one question share a digit
of the table's index, which counts how many of them are explained.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crowdbayes.compiled import kernel
from crowdbayes.inference.network.schedule import CLOSE, FOLD, OPEN, Schedule
from crowdbayes.models.network.checks import Floats, Ints

KEPT_CELLS = 2**22


class Explained(NamedTuple):
    """log P(every positive response is explained), and its derivatives. If all are finite, all are exact."""

    log_probability: float
    d_on: Floats
    d_off: Floats
    d_link: Floats


def explain(
    on: Floats, off: Floats, link: Floats, leak: Floats, count: Ints, plan: Schedule, links: bool = False
) -> Explained:
    """on + off = 1 by candidate; link is candidates x responses, and below 1 if `links` asks for d_link."""
    steps, model = plan.steps, (on, off, link, leak, count, plan.strides)
    kept = steps[:, 2] * (steps[:, 0] == FOLD)
    widest, total = int(kept.max(initial=1)), int(kept.sum())
    # The backward pass needs every forward table. When they are many, keep a few and recompute between them.
    room = max(KEPT_CELLS, math.isqrt(total * widest))
    cuts = [0, *np.searchsorted(np.cumsum(kept), range(room, total, room)), len(steps)]
    table, spare, tape = np.ones(widest), np.empty(widest), np.empty(min(total, room + widest))
    mass, checkpoints = np.ones(len(count)), []
    for first, last in pairwise(cuts):
        checkpoints.append((steps[first:last], table.copy()))
        _forward(steps[first:last], *model, table, spare, tape, mass)
    d_on, d_off, d_link, rest = np.ones(len(on)), np.ones(len(on)), np.zeros(link.shape), np.ones(widest)
    for i, (part, table) in enumerate(reversed(checkpoints)):
        if i:
            _forward(part, *model, table, spare, tape, mass)
        _backward(part, *model, rest, spare, tape, mass, d_on, d_off, d_link, links)
    with np.errstate(divide="ignore"):
        log_probability = np.log(mass).sum() + (count * np.log(np.where(link.any(axis=0), 1, leak))).sum()
    return Explained(float(log_probability), d_on, d_off, d_link)


@kernel
def _cause(table: Floats, size: int, stride: int, count: int, p: float, backward: bool) -> None:
    """A cause explains each of `count` repeats with probability p; `backward` applies the transpose."""
    for turn in range(count):
        had = turn if backward else count - 1 - turn
        left, stay = count - had, (1 - p) ** (count - had)
        for i in range(left):
            gained = i + 1
            move = p**gained * (1 - p) ** (left - gained)
            if gained < left:
                move *= math.exp(math.lgamma(left + 1) - math.lgamma(gained + 1) - math.lgamma(left - i))
            scale = stay if gained == (1 if backward else left) else 1.0
            for block in range(had * stride, size, stride * (count + 1)):
                # Unsigned, so that numba has no negative indices to check for.
                start, offset = np.uint64(block), np.uint64(gained * stride)
                for s in range(start, start + np.uint64(stride)):
                    if backward:
                        table[s] = scale * table[s] + move * table[s + offset]
                    else:
                        table[s + offset] += move * table[s]
                        table[s] *= scale


# fmt: off
@kernel
def _forward(
    steps: Ints, on: Floats, off: Floats, link: Floats, leak: Floats, count: Ints, strides: Ints,
    table: Floats, spare: Floats, tape: Floats, mass: Floats,
) -> None:
    used = 0
    for step in range(len(steps)):
        kind, i, size, stride = steps[step, 0], steps[step, 1], steps[step, 2], steps[step, 3]
        if kind == OPEN:
            for s in range(size, size * (count[i] + 1)):
                table[s] = 0
            _cause(table, size * (count[i] + 1), stride, count[i], leak[i], kind == CLOSE)
        elif kind == FOLD:
            for s in range(size):
                tape[used + s] = spare[s] = table[s]
            used += size
            for j in range(len(count)):
                if link[i, j] > 0:
                    _cause(spare, size, strides[i, j], count[j], link[i, j], kind == CLOSE)
            for s in range(size):
                table[s] = off[i] * table[s] + on[i] * spare[s]
        else:
            n, total = 0, 0.0
            for block in range(count[i] * stride, size, stride * (count[i] + 1)):
                for s in range(block, block + stride):
                    table[n] = table[s]
                    n, total = n + 1, total + table[s]
            mass[i] = total
            for s in range(n):
                table[s] /= total


@kernel
def _backward(
    steps: Ints, on: Floats, off: Floats, link: Floats, leak: Floats, count: Ints, strides: Ints,
    rest: Floats, spare: Floats, tape: Floats, mass: Floats,
    d_on: Floats, d_off: Floats, d_link: Floats, links: bool,
) -> None:
    """rest[S] is the chance that the later causes explain whatever S lacks, over the evidence."""
    used = 0
    for step in range(len(steps)):
        used += steps[step, 2] * (steps[step, 0] == FOLD)
    for step in range(len(steps) - 1, -1, -1):
        kind, i, size, stride = steps[step, 0], steps[step, 1], steps[step, 2], steps[step, 3]
        if kind == OPEN:
            _cause(rest, size * (count[i] + 1), stride, count[i], leak[i], kind != CLOSE)
        elif kind == FOLD:
            used -= size
            before = tape[used : used + size]
            for s in range(size):
                spare[s] = rest[s]
            for j in range(len(count)):
                if link[i, j] > 0:
                    _cause(spare, size, strides[i, j], count[j], link[i, j], kind != CLOSE)
            absent, present = 0.0, 0.0
            for s in range(size):
                absent, present = absent + before[s] * rest[s], present + before[s] * spare[s]
            d_off[i], d_on[i] = absent, present
            if links:
                _link_derivatives(before, rest, on[i], link[i], count, strides[i], d_link[i], not links)
            for s in range(size):
                rest[s] = off[i] * rest[s] + on[i] * spare[s]
        else:
            n = size // (count[i] + 1)
            for block in range(size - stride, -1, -stride):
                complete = block // stride % (count[i] + 1) == count[i]
                n -= stride * complete
                for s in range(stride - 1, -1, -1):
                    rest[block + s] = rest[n + s] / mass[i] if complete else 0.0


@kernel
def _link_derivatives(
    table: Floats, rest: Floats, on: float, link: Floats, count: Ints, strides: Ints, out: Floats, back: bool
) -> None:
    for j in range(len(count)):
        if link[j] > 0:
            _cause(table, len(table), strides[j], count[j], link[j], back)
    for j in range(len(count)):
        if link[j] > 0:
            total, stride = 0.0, strides[j]
            for had in range(count[j]):
                for block in range(had * stride, len(table), stride * (count[j] + 1)):
                    for s in range(block, block + stride):
                        total += (count[j] - had) * table[s] * (rest[s + stride] - rest[s])
            out[j] = on * total / (1 - link[j])
# fmt: on

"""Variable elimination over arrays of discrete variables, such as a class for each task.

It is Pyro's elimination over plates (Obermeyer et al. 2019), with an index in place of nesting: so a plate of
votes may depend on a plate of tasks, however many votes each task has.
"""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor

from crowdbayes.errors import InputError
from crowdbayes.tables.spelling import listed

#: By variable, in the order of a factor's axes: which of its elements each of the factor's elements reads.
Reads = Mapping[str, Tensor]


class Variable(NamedTuple):
    states: int
    elements: int


class Step(NamedTuple):
    """Adds some factors up by the elements of one variable and sums it out, which leaves a new factor."""

    variable: str
    factors: list[int]
    left: Reads


def aligned(table: Tensor, own: list[str], axes: list[str]) -> Tensor:
    """A table over its `own` variables, with an axis for each of `axes`, in their order."""
    table = table.permute(*(own.index(name) for name in axes if name in own), -1)
    return table[tuple(slice(None) if name in own else None for name in axes)]


class Elimination:
    """An order in which to sum the variables out. A factor is a table of states x ... x states x elements."""

    def __init__(self, variables: Mapping[str, Variable], factors: Sequence[Reads]) -> None:
        self.variables, self.reads, self.steps = variables, list(factors), list[Step]()
        waiting = {name: {k for k, reads in enumerate(factors) if name in reads} for name in variables}
        while waiting:
            cheapest = sorted(waiting, key=lambda name: self._cost(waiting[name]))
            steps = (self._step(name, sorted(waiting[name])) for name in cheapest)
            if (step := next(filter(None, steps), None)) is None:
                raise InputError(
                    f"the discrete sites {listed(waiting)} cannot be summed out together, as the votes tie "
                    "all their entries to one another: make one of them continuous"
                )
            del waiting[step.variable]
            for name in step.left:
                waiting[name] = waiting[name] - set(step.factors) | {len(self.reads)}
            self.steps.append(step)
            self.reads.append(step.left)

    def total(self, factors: Sequence[Tensor]) -> Tensor:
        """The log of the sum, over all states, of the product of the factors' exponentials."""
        ends = zip(self.steps, self._forwards(factors)[1][len(factors) :], strict=True)
        return torch.cat([table for step, table in ends if not step.left]).sum()

    def posteriors(self, factors: Sequence[Tensor]) -> list[Tensor]:
        """For each factor, the joint posterior of the states that it reads, as a table like its own."""
        joints, found = self._forwards(factors)[0], dict[int, Tensor]()
        for place, (name, used, left) in reversed(list(enumerate(self.steps))):
            joint, axes = joints[place].softmax(0) * found.get(len(factors) + place, 1.0), [name, *left]
            for k in used:
                own = joint.movedim([axes.index(x) for x in self.reads[k]], list(range(len(self.reads[k]))))
                own = own.reshape(*own.shape[: len(self.reads[k])], -1, own.shape[-1]).sum(-2)
                found[k] = own.index_select(-1, self.reads[k][name])
        return [found[k] for k in range(len(factors))]

    def _forwards(self, factors: Sequence[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """What each step adds up; and the factors, followed by those that the steps leave."""
        joints, tables = [], list(factors)
        for name, used, left in self.steps:
            joints.append(
                reduce(torch.add, (self._gathered(tables[k], self.reads[k], [name, *left]) for k in used))
            )
            tables.append(joints[-1].logsumexp(0))
        return joints, tables

    def _gathered(self, table: Tensor, reads: Reads, axes: list[str]) -> Tensor:
        """A factor with these axes, added up by the elements of the first."""
        zeros = table.new_zeros(*table.shape[:-1], self.variables[axes[0]].elements)
        return aligned(zeros.index_add(-1, reads[axes[0]], table), list(reads), axes)

    def _cost(self, factors: set[int]) -> int:
        return math.prod(self.variables[name].states for name in {x for k in factors for x in self.reads[k]})

    def _step(self, variable: str, factors: list[int]) -> Step | None:
        """None unless each element of the variable meets a single element of every other."""
        left = {}
        for other in dict.fromkeys(name for k in factors for name in self.reads[k] if name != variable):
            shared = [self.reads[k] for k in factors if other in self.reads[k]]
            own, theirs = (torch.cat([reads[name] for reads in shared]) for name in (variable, other))
            left[other] = own.new_zeros(self.variables[variable].elements).scatter(0, own, theirs)
            if not torch.equal(left[other][own], theirs):
                return None
        return Step(variable, factors, left)

"""The base of every task model."""

import copy
import inspect
from collections.abc import Mapping
from functools import cached_property
from pkgutil import resolve_name
from types import MappingProxyType
from typing import Any, ClassVar, Generic, Self

import numpy as np
from pyro.distributions import Distribution
from pyro.poutine.messenger import unwrap
from torch import Tensor
from typing_extensions import TypeVar

from crowdbayes.core.calibration import Calibration
from crowdbayes.core.simulation import Simulation
from crowdbayes.core.tensors.batch import Batch
from crowdbayes.core.tensors.shapes import as_tensor
from crowdbayes.core.workers.copying import Rings
from crowdbayes.errors import InputError
from crowdbayes.tables.votes import Votes

VotesT = TypeVar("VotesT", bound=Votes, default=Any)


class TaskModel(Generic[VotesT]):
    """A Pyro program for one table of votes, given the ability of each of its workers.

    Ability is 1 for a typical worker, 0 for one who guesses and negative for one who inverts; each model
    applies its own transform. A subclass names the table that it `takes` and writes `program`:

        class Duels(cb.TaskModel):
            takes = cb.Preferences
            outputs = ("score",)

            def program(self, ability):
                votes = self.votes
                with pyro.plate("items", votes.n_items):
                    score = pyro.sample("score", Normal(0.0, 1.0))
                with pyro.plate("votes", len(votes)):
                    gap = cb.gather(score, votes.left) - cb.gather(score, votes.right)
                    margin = cb.gather(ability, votes.worker) * gap
                    pyro.sample("won", Bernoulli(logits=margin), obs=votes.left_won)

    `self.table` is always the whole table. `self.votes` has its arrays as tensors, and is one batch of it
    when the table is large. `priors` replaces the distribution at any latent site, by name.
    """

    takes: ClassVar[type[Any]] = Votes
    has_ability: ClassVar[bool] = True
    #: Its own corrections after the fit, which come before those of its kind's result.
    calibrations: ClassVar[tuple[Calibration, ...]] = ()
    #: The sites to negate, along with ability, for a mirror image that explains the votes as well.
    #: None where there is no such symmetry.
    mirror: ClassVar[tuple[str, ...] | None] = None
    #: How much workers differ in this task, for a model under which the learned link should not learn it.
    ability_spread: ClassVar[float | None] = None
    #: Attributes, read off the table, that give the sites their units. Scoring a new batch keeps them.
    scale: ClassVar[tuple[str, ...]] = ()
    #: Sites outside the plates of tasks and items that belong to one table. A new batch gets its own.
    particular: ClassVar[tuple[str, ...]] = ()
    #: By site, the table's index along each of its last axes that no plate names: {"bias": ("workers",)}.
    axes: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    #: About how many times the usual memory the program needs for each vote. Batches shrink to suit.
    bulk: float = 1.0
    #: Parameters that keep the values of an earlier fit, as they do when it scores a new batch.
    held: Mapping[str, Tensor] = MappingProxyType({})
    table: VotesT
    _arguments: dict[str, Any]

    def __new__(cls, *arguments: Any, **named: Any) -> Self:
        """Notes the arguments, so that a saved fit or a new batch gets the same model."""
        model = super().__new__(cls)
        places = list(inspect.signature(cls.__init__).parameters)[1:]
        given = dict(zip(places, arguments, strict=False)) | named
        model._arguments = {name: x for name, x in given.items() if name not in (places[0], "priors")}
        return model

    def __init__(self, votes: Any, *, priors: Mapping[str, Distribution] | None = None) -> None:
        if isinstance(votes, Votes) and not votes.is_a(self.takes):
            raise InputError(
                f"{type(self).__name__} takes {self.takes.kind}, but was given {votes.kind}"
                + " of another schema" * (votes.kind == self.takes.kind)
            )
        # A plain assignment would hide the declared type from editors.
        vars(self).update(table=votes if isinstance(votes, Votes) else self.takes(votes))
        self.votes = Batch(self.table)
        self.priors = dict(priors or {})
        self.rings = Rings.of(self.table) if self.has_ability else Rings.none(self.table.n_workers)

    @property
    def rings(self) -> Rings:
        """The workers who copy one another. Setting it sets `voice`, each vote's weight."""
        return self._rings

    @rings.setter
    def rings(self, rings: Rings) -> None:
        self._rings, self.voice = rings, rings.voice(self.table)

    @property
    def outputs(self) -> tuple[str, ...] | None:
        """The sites that results may read; a subclass may set it as a plain tuple.

        With None they read only the site that the kind's result is made from, or for a kind with no result of
        its own, the sites in the plates "tasks" and "items".
        """
        return None

    def form(self) -> str:
        """The equation that is fitted to this table: by default the first line of `program`'s docstring."""
        program = unwrap(type(self).program)  # from Pyro's decorators
        return "" if program is TaskModel.program else (program.__doc__ or "").strip().partition("\n")[0]

    def given_arguments(self) -> dict[str, Any]:
        """What the model was made with, by name, but for its votes and priors."""
        return dict(self._arguments)

    def program(self, ability: Tensor) -> None:
        """Sample the latent sites, then observe the votes. `ability` has one entry for each worker."""
        raise NotImplementedError(f"{type(self).__name__} must define program(self, ability)")

    def start(self) -> dict[str, Tensor]:
        """Where a fit begins, by site, for the whole table. Other sites begin at their prior's mean."""
        return {}

    def rival_start(self) -> dict[str, Tensor] | None:
        """A second start, "ability" included, if the first may lead to the wrong mode. The better wins."""
        return None

    def with_outcome(self, drawn: Tensor) -> Votes:
        """The table with the same questions put to the same workers, and answers drawn from the program."""
        outcome, values = self.table.outcome, drawn.cpu().numpy()
        columns = np.moveaxis(values, -1, 0) if outcome[1:] else [values]
        return self.table.replace(**dict(zip(outcome, columns, strict=True)))

    @classmethod
    def is_built_in(cls) -> bool:
        """Such a model is in the engines' own form, and says where to start. A user's is examined first."""
        return cls.__module__.startswith("crowdbayes.")

    def simulate(self, seed: int = 0, given: Mapping[str, Any] | None = None) -> Simulation:
        """Draw the latent sites that are not `given`, then new answers. See `Composite.simulate`."""
        drawn: Simulation = resolve_name("crowdbayes:Composite").alone(self).simulate(seed, given)
        return drawn

    def on(self, batch: Batch) -> Self:
        """This model for one batch of its votes. Cached properties are computed afresh."""
        model = copy.copy(self)
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(model, name)
        model.votes = batch
        if (self.rings.ring >= 0).any():
            batch.voice = as_tensor(self.voice[batch.rows].copy())
        return model

    def __repr__(self) -> str:
        table = self.table
        heading = f"{type(self).__name__} on {len(table):,} {table.kind} from {table.n_workers:,} workers"
        overridden = [f"{site} ~ {prior}" for site, prior in self.priors.items()]
        return "\n  ".join(filter(None, [heading, self.form(), *overridden, str(self.rings)]))

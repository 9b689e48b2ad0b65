"""The ask/tell loop for one item."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.collection.explanation import Explanation, explain
from crowdbayes.collection.ledger import Ledger
from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.belief import Mask
from crowdbayes.inference.beliefs.choosing import BeliefMaker, start_belief
from crowdbayes.models.network.noisy_or import as_network
from crowdbayes.planners.information_gain import InformationGain
from crowdbayes.planners.turn import STOP, Planner, Turn, check_planner, consult


class Inquiry:
    """Find out which candidate one item is, by asking workers questions about it.

    Args:
        net: A `NoisyOR`, or a pgmpy network.
        planner: Chooses each question; by default `InformationGain()`.
        confidence: The inquiry is decided when the belief in one candidate reaches this.
        noise: The share of answers that are wrong. None infers it along with the answer.
        seed: For planners that sample.
        belief: "exact", "gradient", or a callable `(net, noise) -> Belief`. By default the exact posterior,
            unless the planner brings its own, as `BiOHMC` does.
        costs: The price of a response, by question; 1 where not given.
        budget: The most to spend. An inquiry that runs out ends undecided.
        workers: The most workers to use. Once that many have come, no question is kept for another.
        exclusive: Exactly one candidate is true. With False they are independent causes, and the answer is
            the tuple of those present. By default it is True, except for a pgmpy network.

    Example:
        inquiry = Inquiry(net, noise=0.2)
        for worker in crowd:
            while (question := inquiry.ask(worker)) is not None:
                inquiry.tell(worker, question, worker.answer(question))
            if inquiry.done:
                break
    """

    def __init__(
        self,
        net: Any,
        planner: Planner | None = None,
        confidence: float = 0.98,
        noise: float | None = None,
        seed: int | None = 0,
        *,
        belief: str | BeliefMaker | None = None,
        costs: Mapping[Any, float] | None = None,
        budget: float | None = None,
        workers: int | None = None,
        exclusive: bool | None = None,
    ) -> None:
        if not 0 < confidence <= 1:
            raise InputError(f"confidence is a probability above 0, such as 0.98; got {confidence}")
        self.net = as_network(net)
        self.planner = InformationGain() if planner is None else planner
        check_planner(self.planner)
        self.threshold = confidence
        maker = belief or getattr(self.planner, "start_belief", "exact")
        self.state = start_belief(maker, self.net, noise, exclusive)
        self.ledger = Ledger(self.net, costs, budget, workers)
        self._rng = np.random.default_rng(seed)
        self._memory: dict[str, Any] = {}
        self._offers: dict[Hashable, int] = {}  # these two, since the last response
        self._sent_away: set[Hashable] = set()
        self._ended = False
        self.supports = [self.state.support()]  # before any response, and after each

    def ask(self, worker: Hashable) -> Hashable | None:
        """The question to put to this worker, or None: nothing more for them, bring the next one."""
        if self.done:
            return None
        if not self.ledger.admit(worker):
            self._ended = True
            return None
        # When those sent away come round again with no answer in between, no newcomer is on the way.
        circling = worker in self._sent_away and len(self._sent_away) > 1
        offer = self._offers.get(worker)
        if offer is None and (circling or worker not in self._sent_away):
            offer = self._choose(worker, last_chance=circling or self.ledger.full)
        if offer is None:
            self._sent_away.add(worker)
            self._ended |= self.ledger.full and (
                self._sent_away >= set(self.ledger.seen) or self._all_spent()
            )
            return None
        self._offers[worker] = offer
        return self.ledger.questions[offer]

    def tell(self, worker: Hashable, question: Hashable, answer: Any) -> None:
        """Record an answer: True or False, an option's name, or None for a skip. A repeat changes nothing."""
        response = self.ledger.parse(worker, question, answer)
        if response is None:
            return
        if response.answer is not None:
            try:
                self.state.update(worker, response.question, response.answer)
            except InputError as error:
                raise InputError(f"{answer!r} to {question!r}: {error}") from None
        self.ledger.record(response)
        self.supports.append(self.state.support())
        self._offers, self._sent_away = {}, set()

    def withdraw(self, question: Hashable) -> None:
        """Never ask this question again: nobody can answer it about this item."""
        self.ledger.withdraw(question)
        self._offers, self._sent_away = {}, set()

    def _all_spent(self) -> bool:
        """No worker so far has a question left to answer."""
        return not any((self._allowed(w) & ~self.ledger.answered(w)).any() for w in self.ledger.seen)

    def _allowed(self, worker: Hashable) -> Mask:
        return self.state.askable(worker) & self.ledger.affordable()

    def _choose(self, worker: Hashable, last_chance: bool) -> int | None:
        answered, allowed = self.ledger.answered(worker), self._allowed(worker)
        fresh = allowed & ~answered
        if not np.count_nonzero(fresh):
            self._ended = not self._allowed(None).any()
            return None
        turn = Turn(
            self.state,
            worker,
            fresh if last_chance else allowed,
            answered,
            self.ledger.costs,
            self.ledger.responses,
            self.threshold,
            self._rng,
            self._memory,
        )
        choice = consult(self.planner, turn, allowed)
        self._ended = choice is STOP
        return choice if isinstance(choice, int) else None

    @property
    def confidence(self) -> float:
        """The belief in the leader, which the BiO-HMC paper calls the highest support rate."""
        return float(self.supports[-1][self.supports[-1].argmax()])

    @property
    def leader(self) -> Hashable:
        """The best guess so far. Candidates that no question separates come as one tuple."""
        return self.state.name(int(self.supports[-1].argmax()))

    @property
    def answer(self) -> Hashable | None:
        """The leader once the belief in it is high enough; None while undecided."""
        return self.leader if self.confidence >= self.threshold else None

    @property
    def done(self) -> bool:
        """Decided; or out of budget or workers; or the planner sees nothing worth asking."""
        return self._ended or self.confidence >= self.threshold or self.ledger.exhausted

    @property
    def belief(self) -> pd.Series:
        """The belief in each candidate."""
        beliefs = self.state.by_candidate()
        index = pd.Index(list(beliefs), name="candidate", tupleize_cols=False)
        return pd.Series(list(beliefs.values()), index=index, name="belief")

    @property
    def spent(self) -> float:
        """The cost of the responses so far, skips included."""
        return self.ledger.spent

    @property
    def responses(self) -> pd.DataFrame:
        """Worker, question and answer, in the order told."""
        return self.ledger.frame()

    @property
    def history(self) -> pd.DataFrame:
        """The belief in each candidate or group (columns) after each number of responses (rows)."""
        heads = np.unique(self.state.groups)
        names = pd.Index([self.state.name(head) for head in heads], name="candidate", tupleize_cols=False)
        return pd.DataFrame(np.array(self.supports)[:, heads], columns=names).rename_axis("responses")

    def explain(self, worker: Hashable = None) -> Explanation:
        """Which responses moved the belief, and why the question on offer to `worker` is next."""
        return explain(self.state, self.ledger, np.array(self.supports), worker, self._offers.get(worker))

    def __repr__(self) -> str:
        status = "decided" if self.answer is not None else "ended undecided" if self.done else "open"
        count = len(self.ledger.responses)
        return f"Inquiry({status}: {self.leader!r} at {self.confidence:.3f} after {count} responses)"

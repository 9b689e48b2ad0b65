"""The ask/tell loop for one item."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.collection import results, terms
from crowdbayes.collection.explanation import Explanation, explain
from crowdbayes.collection.ledger import Ledger
from crowdbayes.errors import InputError
from crowdbayes.inference.beliefs.choosing import BeliefMaker, start_belief
from crowdbayes.models.network.checks import Floats, Mask
from crowdbayes.models.network.from_table import as_key
from crowdbayes.planners.information_gain import InformationGain
from crowdbayes.planners.turn import STOP, Planner, Response, Turn, consult
from crowdbayes.seeds import checked_seed

NO_WORKERS, NO_QUESTIONS = "its workers have no more to give", "no question is left"


class Inquiry:
    """Find out which candidate one item is, by asking workers questions about it.

    Args:
        net: A `NoisyOR`, a pgmpy network, a key table or a file of one.
        planner: Chooses each question; by default `InformationGain()`.
        confidence: The inquiry is decided when the belief in one candidate reaches this.
        noise: The share of answers that are wrong. None infers it along with the answer.
        seed: For planners that sample.
        belief: "exact", "gradient", or a callable `(net, noise) -> Belief`. By default the exact posterior,
            unless the planner brings its own, as `BiOHMC` does.
        costs: The price of a response, by question; 1 where not given.
        budget: The most to spend. An inquiry that runs out ends undecided.
        workers: The most workers to use. Once that many have come, no question is kept for another.
        exactly_one: Exactly one candidate is true. With False they are independent causes, and the answer
            is the tuple of those present. By default it is True, except for a pgmpy network.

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
        exactly_one: bool | None = None,
    ) -> None:
        if not 0 < confidence <= 1:
            raise InputError(f"confidence is a probability above 0, such as 0.98; got {confidence}")
        seed = seed if seed is None else checked_seed(seed)
        if workers is not None and not workers >= 1:
            raise InputError(f"workers must be 1 or more; got {workers}")
        self.net, self.threshold, self._most_workers = as_key(net), confidence, workers or np.inf
        self.planner = terms.as_strategy(planner, InformationGain, "a planner", "choose")
        maker = belief or getattr(self.planner, "start_belief", "exact")
        self.state = start_belief(maker, self.net, noise, exactly_one)
        self._supports = [self.state.support()]  # at the start, and after each answer
        self.prices, self.budget = terms.price_list(self.net, costs), terms.as_budget(budget)
        self.ledger = Ledger(len(self.prices))
        self._questions: list[Hashable] = self.net.questions.tolist()
        self._told, self._skips = np.zeros((2, len(self.prices)))
        self._withdrawn, self._rng = np.zeros(len(self.prices), dtype=bool), np.random.default_rng(seed)
        self._spent, self._ended = 0.0, ""
        self._offers: dict[Hashable, int] = {}  # these two, since the last response
        self._sent_away: set[Hashable] = set()

    def ask(self, worker: Hashable) -> Hashable | None:
        """The question to put to this worker, or None: nothing more for them, bring the next one."""
        seen = self.ledger.by_worker
        if not self.done and worker not in seen and len(seen) >= self._most_workers:
            self._ended = NO_WORKERS
        if self.done:
            return None
        seen.setdefault(worker, {})
        # When those sent away come round again with no answer in between, no newcomer is on the way.
        full, circling = (
            len(seen) >= self._most_workers,
            worker in self._sent_away and len(self._sent_away) > 1,
        )
        offer = self._offers.get(worker)
        if offer is None and (circling or worker not in self._sent_away):
            offer = self._choose(worker, last_chance=circling or full)
        if offer is not None:
            self._offers[worker] = offer
            return self._questions[offer]
        self._sent_away.add(worker)
        if full and (self._sent_away >= seen.keys() or not any(self._fresh(one).any() for one in seen)):
            self._ended = self._ended or NO_WORKERS
        return None

    def tell(self, worker: Hashable, question: Hashable, answer: Any) -> bool:
        """Record an answer: True or False, an option's name, or None for a skip. False for a repeat."""
        index, option = self.net.question_index(question), terms.read_answer(self.net, question, answer)
        given = self.ledger.by_worker.get(worker, {})
        if index in given and option in (given[index], None):
            return False
        if given.get(index) is not None:
            raise InputError(f"worker {worker!r} has already given another answer to {question!r}")
        if option is not None:
            try:
                self.state.update(worker, index, option)
            except InputError as error:
                raise InputError(f"{answer!r} to {question!r}: {error}") from None
            self._supports.append(self.state.support())
        self.ledger.record(Response(worker, index, option))
        (self._skips if option is None else self._told)[index] += 1
        self._spent += float(self.prices[index])
        self._offers, self._sent_away = {}, set()
        return True

    def withdraw(self, question: Hashable) -> None:
        """Never ask this question again: nobody can answer it about this item."""
        self._withdrawn[self.net.question_index(question)] = True
        self._offers, self._sent_away = {}, set()

    def _costs(self) -> Floats:
        """Each price over the chance of an answer, so that a question that all skip is not asked forever."""
        return np.asarray(self.prices * (1 + self._skips / (1 + self._told)))

    def _affordable(self) -> Mask:
        return ~self._withdrawn & (self.prices <= terms.funds_left(self.budget, self._spent))

    def _fresh(self, worker: Hashable) -> Mask:
        return self.state.askable(worker) & self._affordable() & ~self.ledger.answered(worker)

    def _choose(self, worker: Hashable, last_chance: bool) -> int | None:
        ledger, allowed = self.ledger, self.state.askable(worker) & self._affordable()
        fresh = allowed & ~(answered := ledger.answered(worker))
        if not fresh.any():
            self._ended = "" if (self.state.askable(None) & self._affordable()).any() else NO_QUESTIONS
            return None
        shown = fresh if last_chance else allowed, answered, self._costs(), ledger.responses
        turn = Turn(self.state, worker, *shown, self.threshold, self._rng, ledger.memory)
        choice = consult(self.planner, turn, allowed)
        self._ended = results.STOPPED if choice is STOP else ""
        return choice if isinstance(choice, int) else None

    def _status(self) -> str:
        if self.confidence >= self.threshold:
            return results.DECIDED
        if not self._affordable().any():
            return NO_QUESTIONS if self._withdrawn.all() else results.BUDGET_SPENT
        return self._ended or (results.OPEN if self.ledger.responses else results.NOT_STARTED)

    @property
    def supports(self) -> Floats:
        """The belief's `support` (columns) before any response and after each (rows)."""
        answered = [response.answer is not None for response in self.ledger.responses]
        return self.state.retraced(self._supports).take(np.cumsum([0, *answered]), axis=0)

    @property
    def confidence(self) -> float:
        """The belief in the leader, which the BiO-HMC paper calls the highest support rate."""
        return float(self._supports[-1].max())

    @property
    def leader(self) -> Hashable:
        """The best guess so far. Candidates that no question separates come as one tuple."""
        return self.state.name(int(self._supports[-1].argmax()))

    @property
    def answer(self) -> Hashable | None:
        """The leader once the belief in it is high enough; None while undecided."""
        return self.leader if self.confidence >= self.threshold else None

    @property
    def done(self) -> bool:
        """Decided; or out of budget or workers; or the planner sees nothing worth asking."""
        return self._status() not in (results.OPEN, results.NOT_STARTED)

    @property
    def answers(self) -> pd.DataFrame:
        """The item's row, as in a campaign: `answer`, `leader`, `confidence`, `responses`, `status`."""
        row = self.leader, self.confidence, len(self.ledger.responses), self._status()
        return results.answers_table([row], pd.RangeIndex(1, name="task"))

    @property
    def belief(self) -> pd.Series:
        """The belief in each candidate."""
        beliefs = self.state.by_candidate()
        return pd.Series(list(beliefs.values()), results.candidate_index(beliefs), name="belief")

    @property
    def spent(self) -> float:
        """The cost of the responses so far, skips included."""
        return self._spent

    @property
    def responses(self) -> pd.DataFrame:
        """Worker, question and answer, in the order told."""
        rows = [
            (worker, self._questions[m], None if answer is None else self.net.all_options[m][answer])
            for worker, m, answer in self.ledger.responses
        ]
        return pd.DataFrame(rows, columns=["worker", "question", "answer"], dtype=object)

    @property
    def history(self) -> pd.DataFrame:
        """The belief in each candidate or group (columns) after each number of responses (rows)."""
        heads = np.unique(self.state.groups)
        names = results.candidate_index(map(self.state.name, heads))
        return pd.DataFrame(self.supports[:, heads], columns=names).rename_axis("responses")

    def explain(self, worker: Hashable = None) -> Explanation:
        """Which responses moved the belief, and why the question on offer to `worker` is next."""
        askable = self.state.askable(worker) & ~self.ledger.answered(worker)
        costs = pd.Series(self._costs(), self.net.questions)
        return explain(
            self.state,
            self.responses,
            self.supports,
            costs,
            askable,
            worker,
            self._offers.get(worker),
        )

    def __repr__(self) -> str:
        status = "decided" if self.answer is not None else "ended undecided" if self.done else "open"
        count = len(self.ledger.responses)
        return f"Inquiry({status}: {self.leader!r} at {self.confidence:.3f} after {count} responses)"

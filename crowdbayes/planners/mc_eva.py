"""MC-EVA and MC-EVA+AS (Deng and Xiang 2021), reconstructed from the BiO-HMC paper's description."""

from dataclasses import dataclass

import numpy as np

from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.planners.outlook import Outlook
from crowdbayes.planners.turn import STOP, Move, Searching, Turn


@dataclass
class Plan:
    """A commitment to go round an order of questions for some steps."""

    order: Ints
    """Indexes in the network."""
    steps: int
    gain: Floats
    """The expected rise in confidence, less cost, after each number of steps from 1."""
    last: int = -1
    """The place in the order of the question last asked."""
    seen: int = 0


@dataclass(frozen=True)
class MCEVA(Searching):
    """Go round the questions in order, skipping what is settled, for the number of steps that pays best.

    Sampled paths are averaged by step, with no tree, and it commits to argmax_n E[confidence after n] - cost.
    It plans again when those steps are taken, and stops when no number of steps pays.

    Args:
        horizon: The most steps.
        samples: How many paths to average.
        cost: The price of a response of unit cost, where a right answer is worth 1.
        settled: A question is skipped while it offers less than this share of the best one's information.
    """

    horizon: int = 30
    samples: int = 64
    cost: float = 0.001
    settled: float = 0.5

    def choose(self, turn: Turn) -> Move:
        plan: Plan | None = turn.memory.get("plan")
        if plan:
            for response in turn.responses[plan.seen :]:
                plan.steps -= 1
                plan.last = next(iter(np.flatnonzero(plan.order == response.question).tolist()), plan.last)
        if not plan or plan.steps <= 0 or not turn.open[plan.order].any():
            plan = turn.memory["plan"] = self.plan(turn, Outlook.of(turn))
        plan.seen = len(turn.responses)
        if plan.gain.max() <= 0:
            return STOP
        values = np.where(turn.open, np.maximum(turn.belief.information(turn.worker), 0) / turn.costs, -1)
        return int(plan.order[self._following(values[None, plan.order], np.array([plan.last]))[0]])

    def plan(self, turn: Turn, outlook: Outlook) -> Plan:
        return self.evaluate(outlook, np.arange(len(outlook.questions)), self.horizon, turn.rng)

    def evaluate(self, outlook: Outlook, order: Ints, most: int, rng: np.random.Generator) -> Plan:
        """Sample paths along an order of the outlook's questions, and commit to at most `most` steps."""
        last = np.full(self.samples, -1)

        def policy(step: int, going: Ints, values: Floats) -> Ints:
            last[going] = self._following(np.maximum(values[:, order], 0), last[going])
            return np.asarray(order[last[going]])

        paths = outlook.imagine(policy, rng.random((self.horizon, self.samples)))
        gain = (paths.confidence - self.cost * paths.cost.cumsum(axis=0)).mean(axis=1) - outlook.weights.max()
        return Plan(outlook.questions[order], min(int(gain.argmax()) + 1, most), gain)

    def _following(self, values: Floats, last: Ints) -> Ints:
        """For each row of values, the first unsettled place after `last`, going round."""
        unsettled = values >= self.settled * values.max(axis=1, keepdims=True)
        ahead = unsettled & (np.arange(values.shape[1]) > last[:, None])
        return np.asarray(np.where(ahead.any(axis=1), ahead.argmax(axis=1), unsettled.argmax(axis=1)))


@dataclass(frozen=True)
class MCEVASearch(MCEVA):
    """MC-EVA+AS: the order begins with the most informative sequence that a depth-first search finds.

    A further question offers no more for coming later, so a branch is pruned when its best next question,
    repeated to the full depth, could not beat the best sequence so far.

    Args:
        depth: The length of the sequence, after which it searches again.
        width: How many questions to try at each level.
    """

    depth: int = 3
    width: int = 4

    def plan(self, turn: Turn, outlook: Outlook) -> Plan:
        found = self.search(outlook)
        rest = np.argsort(-outlook.values(outlook.weights[None])[0], kind="stable")
        order = np.concatenate([found, rest[~np.isin(rest, found)]])
        return self.evaluate(outlook, order, len(found), turn.rng)

    def search(self, outlook: Outlook) -> list[int]:
        """The best sequence of distinct questions, by their places in the outlook."""
        depth = min(self.depth, len(outlook.questions))
        best: tuple[float, list[int]] = (-np.inf, [])

        def extend(sequence: list[int], worth: float, chances: Floats, beliefs: Floats) -> None:
            nonlocal best
            gains = chances @ outlook.values(beliefs)
            gains[sequence] = -np.inf
            for question in np.argsort(-gains, kind="stable")[: self.width].tolist():
                if worth + gains[question] + (depth - len(sequence) - 1) * gains.max() <= best[0]:
                    return
                if len(sequence) + 1 == depth:
                    best = (worth + gains[question], [*sequence, question])
                    return
                split, after = outlook.branch(beliefs, np.full(len(beliefs), question))
                split = (chances[:, None] * split).ravel()
                extend([*sequence, question], worth + gains[question], split, after.reshape(len(split), -1))

        extend([], 0.0, np.ones(1), outlook.weights[None])
        return best[1]

"""An inquiry's account of itself."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from crowdbayes.inference.beliefs.belief import Belief
from crowdbayes.models.network.checks import Floats, Mask


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why the leader leads, and what the next question would settle. Print it for a summary."""

    leader: Hashable
    confidence: float
    responses: pd.DataFrame
    """Each response, the `belief` in the leader after it, and its `evidence`: the change in its log odds."""
    questions: pd.DataFrame
    """Each question's `information` in bits, its `cost`, and their ratio, `value`; the best first."""
    next: Hashable | None
    """The question on offer to the worker, or else the one of highest value."""
    outcomes: pd.DataFrame
    """For each answer to `next`: its `chance`, and the `leader` and `belief` that it would leave."""

    def __repr__(self) -> str:
        lines = [f"{self.leader!r} leads at {self.confidence:.3f} after {len(self.responses)} responses."]
        strongest = self.responses.loc[self.responses["evidence"].abs().nlargest(5).index]
        for row in strongest.itertuples():
            lines.append(
                f"  {row.evidence:+.2f} log odds: {row.worker!r} said {row.answer} to {row.question!r}"
            )
        if self.next is not None:
            rank = list(self.questions.index).index(self.next)
            bits, count = self.questions["information"].iloc[rank], len(self.questions)
            lines.append(f"Next is {self.next!r}: {bits:.2f} bits, number {rank + 1} of {count} by value.")
            for row in self.outcomes.itertuples():
                lines.append(f"  {row.Index} ({row.chance:.0%} likely): {row.leader!r} at {row.belief:.3f}")
        return "\n".join(lines)


def explain(
    belief: Belief,
    responses: pd.DataFrame,
    supports: Floats,
    costs: pd.Series,
    askable: Mask,
    worker: Hashable,
    offer: int | None,
) -> Explanation:
    """Explain a belief from its `supports`: one row before any response, and one after each."""
    leader = int(supports[-1].argmax())
    path = supports[:, leader]
    evidence = np.diff(logit(np.clip(path, 1e-12, 1 - 1e-12)))
    bits = np.maximum(belief.information(worker), 0) / np.log(2)
    questions = pd.DataFrame({"information": bits, "cost": costs, "value": bits / costs})
    order = np.flatnonzero(askable)[np.argsort(-questions["value"].to_numpy()[askable], kind="stable")]
    if offer is None and len(order):
        offer = int(order[0])
    return Explanation(
        leader=belief.name(leader),
        confidence=float(path[-1]),
        responses=responses.assign(belief=path[1:], evidence=evidence),
        questions=questions.iloc[order],
        next=None if offer is None else costs.index.tolist()[offer],
        outcomes=_outcomes(belief, worker, offer),
    )


def _outcomes(belief: Belief, worker: Hashable, question: int | None) -> pd.DataFrame:
    rows = []
    if question is not None:
        weights = belief.probabilities / belief.probabilities.sum()
        likelihood = belief.answers_to(worker, np.array([question]))[:, 0]
        for index, option in enumerate(belief.options[question]):
            joint = np.bincount(belief.groups, weights * likelihood[:, index])
            if chance := joint.sum():
                rows.append((option, chance, belief.name(int(joint.argmax())), joint.max() / chance))
    return pd.DataFrame(rows, columns=["answer", "chance", "leader", "belief"]).set_index("answer")

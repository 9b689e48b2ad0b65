"""A network from past responses."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.models.network.checks import Floats, Ints
from crowdbayes.models.network.from_table import as_key
from crowdbayes.models.network.item_model import ItemModel, option_counts
from crowdbayes.models.network.learning_cells import FEW_ITEMS, CellLearner, cautious
from crowdbayes.models.network.learning_crowd import FEWEST_VOTES, Crowd, by_worker, tally
from crowdbayes.models.network.learning_evidence import Evidence, expect
from crowdbayes.models.network.learning_inputs import (
    as_codes,
    as_responses,
    known_candidates,
    outline,
)
from crowdbayes.models.network.learning_overlap import overlap
from crowdbayes.models.network.learning_rates import RateLearner
from crowdbayes.models.network.learning_record import Learned
from crowdbayes.models.network.noisy_or import NoisyOR

STEPS = 10
FIRST_ERROR = 0.15
USUAL_UNLISTED, PRIOR_ITEMS = 0.02, 5


def learn(
    responses: Any,
    truth: Any = None,
    *,
    key: Any = None,
    candidates: int | None = None,
    requires: Mapping[Hashable, Sequence[tuple[Hashable, Hashable]]] | None = None,
) -> NoisyOR:
    """Fit links, leaks, priors, the departure and unlisted rates and the workers' errors, by EM.

    Args:
        responses: A `Responses` table, or a frame or file with its columns.
        truth: Task -> candidate, for all, some or none of the tasks. "none of these" marks an unlisted item.
        key: A rough key to start from: a network, a table or a file. How far to trust it is learned.
        candidates: With neither truth nor a key, the number of kinds to look for; by default, the number that
            separates the items best.
        requires: Dependent questions, as in `NoisyOR`; by default those of the key.
    """
    table, rough = as_responses(responses), None if key is None else as_key(key)
    names, known = known_candidates(table, truth, pd.Index([]) if rough is None else rough.candidates)
    first = known
    if names.empty:
        from crowdbayes.models.network.learning_groups import first_groups  # scikit-learn is slow to import

        first = first_groups(table, candidates)
        names = pd.Index([f"kind {k + 1}" for k in range(first.max() + 1)])
        known = np.where(known < 0, -1, len(names))  # Any truth here is "none of these".
        first = np.where(known < 0, first, known)
    elif candidates is not None:
        raise InputError("`candidates` is for learning with neither truth nor a key, which name their own.")
    net, answer_table = outline(table, names, rough)
    question, answer = as_codes(table, net)
    evidence = Evidence.sort(table.task, question, table.worker, answer)
    fit = _Fit(evidence, CellLearner(option_counts(net), len(names), answer_table), known, first)
    if rough is not None:
        fit.usual[: len(rough.prior)] = rough.prior / max(rough.prior.mean(), 1e-300)
    for step in range(STEPS):
        fit.step(last=step == STEPS - 1)
    if rough is not None and (known < 0).any() and table.n_tasks < FEW_ITEMS * len(names):
        # So few items mend little, and a key loosened around them hides the overlap that the rough one shows.
        keyed = evidence.take(evidence.question < len(rough.questions))
        rates = RateLearner(rough).fit(keyed, np.zeros((table.n_workers, 2, 2)))[0]
        fit.overlap = max(fit.overlap, rates.model.overlap)
    return _network(net if requires is None else net.replace(requires=requires), fit, table.workers)


class _Fit:
    """EM, in which each third of the responses is judged by a key learned from the rest.

    Otherwise an item would confirm its own candidate, and a worker would agree with their own answers.
    """

    def __init__(self, evidence: Evidence, cells: CellLearner, known: Ints, first: Ints) -> None:
        self.evidence, self.cells, self.known = evidence, cells, known
        self.belief = (first[:, None] == np.arange(cells.count + 1)).astype(float)
        self.usual = np.ones(cells.count)
        self.crowd = Crowd.around(np.full(2, FIRST_ERROR))
        self.rates = np.full((evidence.worker.max() + 1, 2), FIRST_ERROR)
        self.overlap = 0.0
        # Items are held out whole, unless a candidate's only item is all that is known of it.
        turn = pd.Series(known).groupby(known).cumcount().to_numpy()
        alone = (np.bincount(known + 1)[known + 1] == 1) & (known >= 0)
        fold = np.where(alone[evidence.item], evidence.worker, (turn + known)[evidence.item]) % 3
        self._folds = [(evidence.take(fold == f), evidence.take(fold != f)) for f in np.unique(fold)]

    def model(self, evidence: Evidence, steps: int) -> tuple[ItemModel, float]:
        """The model that this evidence gives, and its departure rate."""
        traits, departure = self.cells.fit(evidence, self.rates, self.belief, steps)
        items = self.belief.sum(axis=0)
        unlisted = (items[-1] + PRIOR_ITEMS * USUAL_UNLISTED) / (items.sum() + PRIOR_ITEMS)
        listed = items[:-1] + self.usual
        prior = np.append(listed / listed.sum() * (1 - unlisted), unlisted)
        return ItemModel(prior, traits, self.cells.sizes), departure

    def step(self, last: bool) -> None:
        counts, judged = np.zeros((len(self.rates), 2, 2)), []
        for held, rest in self._folds:
            model = self.model(rest, steps=4)[0]
            expected = expect(held, model, self.rates, self.known)
            self.belief[held.items] = expected.posterior
            counts += by_worker(held.worker, tally(held, expected.careful, model.sizes), len(counts))
            judged.append((held, model, expected))
        if last:
            self.overlap = overlap(judged, self.rates)
        self.crowd = Crowd.around(self.crowd.newcomer).learn(counts)
        rates = self.crowd.judge(counts)[0]
        # EM creeps along the trade between a worker's error and an item's ambiguity: take longer steps.
        self.rates = rates if last else np.minimum(rates * np.clip(rates / self.rates, 0.7, 1.2) ** 1.5, 0.99)


def _network(net: NoisyOR, fit: _Fit, workers: pd.Index) -> NoisyOR:
    """Links and leaks are those of a newcomer's answers, so that the network predicts real responses."""
    model, departure = fit.model(fit.evidence, steps=40)
    false_yes, false_no = fit.crowd.newcomer.tolist()
    guess, sizes = min(false_yes + false_no, 1), model.sizes[:, None]
    answers: Floats = (1 - guess) * model.means[:-1] + guess * (np.arange(sizes.max()) < sizes) / sizes
    yes = false_yes + (1 - false_yes - false_no) * model.means[:-1, :, 1]
    leak = yes.min(axis=0)
    votes = np.bincount(fit.evidence.worker)
    traits, repeat_value = cautious(model.traits, fit.belief.sum(axis=0))
    records = {
        str(workers[w]): (float(fit.rates[w, 0]), float(fit.rates[w, 1]), float(votes[w]))
        for w in np.flatnonzero(votes >= FEWEST_VOTES)
    }
    return net.with_answer_table(answers).replace(
        link=np.clip((yes - leak) / (1 - leak), 0, 1),
        leak=leak,
        prior=model.prior[:-1] / model.prior[:-1].sum(),
        unlisted=model.prior[-1],
        departure=departure,
        learned=Learned(traits.weights, fit.overlap, repeat_value, (false_yes, false_no), records),
    )

"""A network from past responses."""

from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.errors import InputError
from crowdbayes.inference.learning.e_step import CodedResponses
from crowdbayes.inference.learning.fitting import fit
from crowdbayes.inference.learning.learner import Learner
from crowdbayes.inference.learning.lesson import Lesson
from crowdbayes.inference.learning.workers import FEWEST_VOTES
from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.from_table import as_key
from crowdbayes.models.network.learned import LearnedPart
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.response import channel
from crowdbayes.models.network.traits import Traits
from crowdbayes.models.responses.codes import as_codes, as_responses, known_candidates, outline

FEW_ITEMS, MOST_SHARED = 3, 0.95


def learn(responses: Any, gold: Any, key: Any, candidates: int | None, requires: Any) -> NoisyOR:
    """See `NoisyOR.learn`."""
    table, rough = as_responses(responses), None if key is None else as_key(key)
    names, known = known_candidates(table, gold, pd.Index([]) if rough is None else rough.candidates)
    first = known
    if names.empty:
        from crowdbayes.inference.learning.groups import first_groups

        first = first_groups(table, candidates)
        names = pd.Index([f"kind {k + 1}" for k in range(first.max() + 1)])
        known = np.where(known < 0, -1, len(names))  # Any gold here is "none of these".
        first = np.where(known < 0, first, known)
    elif candidates is not None:
        raise InputError("`candidates` is for learning with neither gold nor a key, which name their own.")
    net = outline(table, names, rough)
    question, answer = as_codes(table, net)
    evidence = CodedResponses.sort(table.task, question, table.worker, answer)
    learner, items = Learner(net.sizes, len(names), rough), evidence.items
    lesson = fit(learner, evidence, np.zeros((table.n_workers, 2, 2)), known[items], first[items])
    return _network(net if requires is None else net.replace(requires=requires), lesson, table.workers)


def _network(net: NoisyOR, lesson: Lesson, workers: pd.Index) -> NoisyOR:
    """Links and leaks are those of a newcomer's answers, so that the network predicts real responses."""
    model, (false_yes, false_no) = lesson.rates.model, lesson.crowd.newcomer.tolist()
    care, floor = channel(false_yes, false_no, model.sizes[:, None], np.arange(model.sizes.max()))
    answers: Floats = care * model.means[:-1] + floor
    yes = answers[:, :, 1]
    leak = yes.min(axis=0)
    votes = np.bincount(lesson.evidence.worker)
    traits, repeat_value = _cautious(model.traits, lesson.belief.sum(axis=0))
    records = {
        str(workers[w]): (float(lesson.errors[w, 0]), float(lesson.errors[w, 1]), float(votes[w]))
        for w in np.flatnonzero(votes >= FEWEST_VOTES)
    }
    return net.with_answer_table(answers).replace(
        link=np.clip((yes - leak) / (1 - leak), 0, 1),
        leak=leak,
        prior=model.prior[:-1] / model.prior[:-1].sum(),
        unlisted=model.prior[-1],
        departure=lesson.rates.departure,
        learned=LearnedPart(traits.weights, model.overlap, repeat_value, (false_yes, false_no), records),
    )


def _cautious(traits: Traits, items: Floats) -> tuple[Traits, float]:
    """The same chances for a first answer, but less to gain from a second where a candidate has few `items`.

    One item cannot show whether its workers' disagreement is their own, or belongs to the next item and will
    be seen by all of them. Assuming the first would make asking again look like fresh evidence.
    Returns the traits and `LearnedPart.repeat_value`.
    """
    shared = (MOST_SHARED * np.minimum(1, FEW_ITEMS / np.maximum(items, 1)))[:, None, None]
    weights = (1 - shared) * traits.weights + shared * traits.plainly(traits.means())
    return Traits(weights, traits.shows), 1 - float(np.average(shared.ravel(), weights=items))

"""With no calibration, every model is as sure as it is right on votes that it simulated itself."""

import numpy as np

import crowdbayes as cb
from crowdbayes.models.similarities.kernels import KernelSimilarity

#: The default engine's mode is too sure of these two models' answers, so their posteriors are checked by SVI.
ENGINES = dict.fromkeys([cb.DawidSkene, cb.CrowdBT], cb.engines.SVI(draws=100, rank=50))


def label_gaps(fit, truth):
    return fit.confidence.to_numpy() - (fit.probabilities.to_numpy().argmax(1) == truth["truth"])


def covered(table, truth):
    return (table["low"].to_numpy() <= truth) & (truth <= table["high"].to_numpy())


def test_confidence_and_intervals_hold(model_type, build):
    model = build(model_type, 400, 40)
    gaps, answers, abilities = [], [], []
    for seed in range(3):
        drawn = model.simulate(
            seed, {"spread": 0.6} if model.has_ability and not model.ability_spread else {}
        )
        fit = cb.fit(
            model_type(drawn.table, **model.given_arguments()),
            ENGINES.get(model_type, "map"),
            calibration=None,
        )
        match fit.kind.name:
            case "labels" | "responses":
                gaps.extend(label_gaps(fit, drawn.truth))
            case "preferences":
                score = drawn.truth["score"]
                answers.extend(covered(fit.ranking.sort_index(), score - score.mean()))
            case "ratings":
                answers.extend(covered(fit.ratings, drawn.truth["value"]))
        if model.has_ability:
            ability = drawn.truth["ability"]
            if isinstance(model, KernelSimilarity):  # only priors tell wider bandwidths from closer points
                ability = ability - ability.mean() + fit.workers.ability.mean()
            abilities.extend(covered(fit.workers, ability))
    assert gaps or answers or abilities
    assert not gaps or abs(np.mean(gaps)) < 0.05
    assert all(0.77 < np.mean(hits) < 0.98 for hits in (answers, abilities) if hits)


def test_dawid_skenes_abilities_do_not_slide_towards_zero(build):
    """Ability reaches these votes only through the matrices, and a mode would trade it for their level."""
    drawn = build(cb.DawidSkene, 250, 25).simulate(0)
    assert covered(cb.fit(cb.DawidSkene(drawn.table)).workers, drawn.truth["ability"]).mean() > 0.77

"""Every built-in program under Pyro's own tools, with none of the package's engines."""

import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from pyro import poutine
from pyro.infer import Predictive, Trace_ELBO
from pyro.infer.autoguide import AutoNormal

import crowdbayes as cb
from crowdbayes.core.workers.copying import Rings
from crowdbayes.datasets import simulated

pytestmark = pytest.mark.filterwarnings("error")

PARTICLES = 3
ABILITY = simulated.abilities(6)[0]
LABELS, TRUTH = simulated.labels(ABILITY, 12)
GOLD = cb.Labels(LABELS.frame, TRUTH[:4])
DUELS = simulated.preferences(ABILITY, 5, 60).votes


def ladder():
    left = np.arange(300) % 29
    return pd.DataFrame(
        {
            "worker": np.arange(300) % 4,
            "left": left,
            "right": left + 1,
            "label": left + (np.arange(300) % 3 > 0),
        }
    )


def ratings(values, gold=None):
    return cb.Ratings(LABELS.frame.assign(label=values), gold)


def with_a_ring():
    model = cb.HBTL(DUELS)
    model.rings = Rings.none(6)
    model.rings.ring[:2] = 0
    model.rings = model.rings
    return model


def counts():
    design = simulated.labels(ABILITY, 40).votes
    return design.frame.assign(
        label=np.exp(design.task / 5 + np.random.default_rng(0).normal(0, 0.2, len(design)))
    )


#: The forms that a model takes on other tables than the plain ones.
FORMS = {
    "gold": lambda: {"a": cb.LabelModel(GOLD), "b": cb.GLAD(GOLD), "c": cb.MACE(GOLD)},
    "lone votes": lambda: {
        model.__name__: model(LABELS.frame.drop_duplicates("task"))
        for model in (cb.LabelModel, cb.DawidSkene, cb.MACE)
    },
    "ladder": lambda: {"a": cb.PreferenceModel(ladder()), "b": cb.CrowdBT(ladder())},
    "stars with gold": lambda: {"a": ratings(LABELS.label + LABELS.task % 3, {"t00": 1.0, "t01": 2.0})},
    "a wild rating": lambda: {"a": ratings(np.r_[1e4, LABELS.label[1:] + LABELS.task[1:] / 2])},
    "growing errors": lambda: {"a": cb.Ratings(counts())},
    "copies": lambda: {"a": with_a_ring()},
}


@pytest.fixture(params=[torch.float32, torch.float64], ids=["float32", "float64"])
def precision(request):
    before = torch.get_default_dtype()
    torch.set_default_dtype(request.param)
    with pyro.validation_enabled(True), pyro.get_param_store().scope(), torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield request.param
    torch.set_default_dtype(before)


def terms(trace):
    trace.compute_log_prob()
    return {
        name: site
        for name, site in poutine.util.prune_subsample_sites(trace).nodes.items()
        if site["type"] == "sample"
    }


def check_particles(program, precision):
    """Each of several particles in one run has the density and the records of a run by itself."""
    guide = AutoNormal(program, init_scale=0.3)
    loss = Trace_ELBO(PARTICLES, vectorize_particles=True).differentiable_loss(program, guide)
    slopes = torch.autograd.grad(loss, list(guide.parameters()))
    assert loss.dtype == precision
    assert all(slope.isfinite().all() for slope in slopes)

    particles = pyro.plate("particles", PARTICLES, dim=-2)
    with particles:
        latents = {name: value.detach() for name, value in guide().items()}
        together = terms(poutine.trace(poutine.condition(program, latents)).get_trace())
    shapes = {name: value.shape for name, value in guide().items()}
    for k in range(PARTICLES):
        one = {name: value[k].reshape(shapes[name]) for name, value in latents.items()}
        for name, site in terms(poutine.trace(poutine.condition(program, one)).get_trace()).items():
            close = {"rtol": 1e-4, "atol": 1e-3} if precision == torch.float32 else {}
            torch.testing.assert_close(together[name]["log_prob"][k].sum(), site["log_prob"].sum(), **close)
            if site["infer"].get("_deterministic") and together[name]["value"].dim():
                torch.testing.assert_close(
                    together[name]["value"][k].squeeze(), site["value"].squeeze(), **close
                )
    return guide


def check_new_votes(composite, guide):
    observed = {
        name: site["value"]
        for name, site in terms(
            poutine.trace(poutine.replay(composite.program, poutine.trace(guide).get_trace())).get_trace()
        ).items()
        if site["is_observed"] and site["value"].numel() and not site["infer"].get("_deterministic")
    }
    assert len(observed) == len(composite.tasks)
    predict = Predictive(
        poutine.uncondition(composite.program), guide=guide, num_samples=PARTICLES, parallel=True
    )
    drawn = predict()
    for name, votes in observed.items():
        new = drawn[name].reshape(PARTICLES, len(votes))
        assert len(torch.cat([new, votes[None]]).unique(dim=0)) == PARTICLES + 1


def test_every_model_runs_under_plain_pyro(model_type, build, precision):
    composite = cb.Composite({"task": build(model_type, 20, 6, ties=True)})
    check_new_votes(composite, check_particles(composite.program, precision))


@pytest.mark.parametrize("form", FORMS)
def test_so_does_each_other_form(form, precision):
    composite = cb.Composite(FORMS[form]())
    check_new_votes(composite, check_particles(composite.program, precision))


@pytest.mark.parametrize("link", cb.links.LINKS)
def test_so_does_every_link(link, precision):
    check_particles(cb.Composite({"a": cb.OneCoin(LABELS), "b": cb.HBTL(DUELS)}, link).program, precision)


def test_parallel_draws_follow_their_own_particle(model_type, build):
    """Votes drawn under one draw of the latent sites are likelier there than under the others."""
    program = cb.Composite.alone(build(model_type, 200, 6), "none").program
    with torch.random.fork_rng([]), pyro.plate("particles", 8, dim=-2):
        torch.manual_seed(0)
        sites = terms(poutine.trace(poutine.uncondition(program)).get_trace())
    (votes,) = (
        x for x in sites.values() if x["infer"].get("was_observed") and "_deterministic" not in x["infer"]
    )
    own, shifted = (votes["fn"].log_prob(votes["value"].roll(shift, 0)).sum() for shift in (0, 1))
    assert own > shifted + 5


def test_the_program_follows_a_change_of_precision():
    program = cb.Composite({"a": cb.HBTL(DUELS)}).program
    single = poutine.trace(program).get_trace().nodes["a.left_won"]["value"]
    torch.set_default_dtype(torch.float64)
    try:
        double = poutine.trace(program).get_trace().nodes["a.left_won"]["value"]
    finally:
        torch.set_default_dtype(torch.float32)
    assert (single.dtype, double.dtype) == (torch.float32, torch.float64)

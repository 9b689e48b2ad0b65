"""Models in ordinary Pyro style: discrete latent sites, parameters, modules and guides."""

import itertools
from functools import partial

import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from pyro.distributions import Bernoulli, Beta, Categorical, Dirichlet, Normal, Poisson, constraints
from pyro.infer import Trace_ELBO, TraceEnum_ELBO, autoguide, config_enumerate
from pyro.ops.indexing import Vindex
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

import crowdbayes as cb
from crowdbayes.core.idioms import adapted, as_fitted
from crowdbayes.core.isolation import isolated


def crowd(tasks=60, workers=6, each=4, gold=None):
    random = np.random.default_rng(0)
    truth, right = random.integers(3, size=tasks), np.linspace(0.6, 0.95, workers)
    rows = [
        (task, worker, (truth[task] + (random.random() > right[worker]) * random.integers(1, 3)) % 3)
        for task in range(tasks)
        for worker in random.choice(workers, each, replace=False)
    ]
    return cb.Labels(pd.DataFrame(rows, columns=["task", "worker", "label"]), gold), truth


def ratings(values, each=1, noise=0.0):
    random = np.random.default_rng(0)
    rows = [(t, w, x + noise * random.normal()) for t, x in enumerate(values) for w in range(each)]
    return cb.Ratings(pd.DataFrame(rows, columns=["task", "worker", "label"]))


def model_of(program, table, **attributes):
    members = {"program": lambda self, ability: program(self.votes), "has_ability": False} | attributes
    return type("Own", (cb.TaskModel,), members)(table)


def confusion(votes):
    with pyro.plate("annotator", votes.n_workers):
        return pyro.sample("confusion", Dirichlet(torch.ones(3, 3)).to_event(1))


@config_enumerate
def matrix(votes):
    """As in the tutorial, with a masked cell for each task and worker."""
    cell, shape = (votes.task.long(), votes.worker.long()), (votes.n_tasks, votes.n_workers)
    labels = torch.zeros(shape, dtype=torch.long).index_put(cell, votes.label.long())
    asked = torch.zeros(shape, dtype=torch.bool).index_put(cell, torch.tensor(True))
    beta, shares = confusion(votes), pyro.sample("shares", Dirichlet(torch.ones(3)))
    with pyro.plate("item", votes.n_tasks, dim=-2):
        z = pyro.sample("z", Categorical(shares))
        with pyro.plate("position", votes.n_workers), pyro.poutine.mask(mask=asked):
            pyro.sample("y", Categorical(Vindex(beta)[torch.arange(votes.n_workers), z, :]), obs=labels)


def long(votes):
    beta, shares = confusion(votes), pyro.sample("shares", Dirichlet(torch.ones(3)))
    with pyro.plate("tasks", votes.n_tasks):
        z = pyro.sample("z", Categorical(shares), infer={"enumerate": "parallel"})
    with pyro.plate("votes", len(votes)):
        pyro.sample("label", Categorical(beta[votes.worker, z[votes.task]]), obs=votes.label)


def mace(votes):
    with pyro.plate("workers", votes.n_workers):
        honesty = pyro.sample("honesty", Beta(0.5, 0.5))
    with pyro.plate("tasks", votes.n_tasks):
        z = pyro.sample("z", Categorical(torch.ones(3)))
    with pyro.plate("votes", len(votes)):
        honest = pyro.sample("honest", Bernoulli(honesty[votes.worker]))[..., None]
        chances = honest * torch.eye(3)[cb.gather(z, votes.task)] + (1 - honest) / 3
        pyro.sample("label", Categorical(chances), obs=votes.label)


def types(votes):
    """Each worker is of one of two types, and so is the whole crowd."""
    keen = pyro.sample("keen", Bernoulli(0.3))
    with pyro.plate("workers", votes.n_workers):
        kind = pyro.sample("kind", Bernoulli(0.2 + 0.5 * keen))
        level = pyro.sample("level", Normal(kind, 1.0))
    with pyro.plate("votes", len(votes)):
        logits = (kind + level)[..., votes.worker, None] * torch.arange(3)
        pyro.sample("label", Categorical(logits=logits), obs=votes.label)


def chain(votes):
    moves, z = pyro.sample("moves", Dirichlet(torch.ones(3, 3)).to_event(1)), 0
    for task in pyro.markov(range(votes.n_tasks)):
        z = pyro.sample(f"z{task}", Categorical(moves[z]))
        with pyro.plate(f"votes{task}", 2):
            pyro.sample(f"y{task}", Categorical(logits=torch.eye(3)[z]), obs=votes.label[votes.task == task])


@pytest.mark.parametrize(("program", "tasks"), [(matrix, 3), (long, 3), (mace, 2), (types, 3), (chain, 4)])
def test_the_sum_and_the_posteriors_are_those_of_listing_every_state(program, tasks):
    composite = cb.Composite.alone(model_of(program, crowd(tasks, 3, 2)[0]))
    with isolated():
        drawn = pyro.poutine.trace(composite.program).get_trace()
        latent = {name: x for name, x in drawn.iter_stochastic_nodes() if hasattr(x["fn"], "mean")}
        discrete = {name: x for name, x in latent.items() if x["fn"].support.is_discrete}
        fixed = {name: x["value"] for name, x in latent.items() if name not in discrete}
        states = (
            itertools.product(range(len(x["fn"].enumerate_support())), repeat=x["value"].numel())
            for x in discrete.values()
        )
        every = [dict(zip(discrete, state, strict=True)) for state in itertools.product(*states)]
        joint = []
        for state in every:
            values = {
                x: torch.tensor(state[x]).view_as(site["value"]).to(site["value"])
                for x, site in discrete.items()
            }
            conditioned = pyro.condition(composite.program, fixed | values)
            joint.append(pyro.poutine.trace(conditioned).get_trace().log_prob_sum().item())
        summed = pyro.poutine.trace(pyro.condition(adapted(composite)[0].program, fixed)).get_trace()
        assert summed.log_prob_sum().item() == pytest.approx(logsumexp(joint))
    for name in discrete:
        chances = summed.nodes[name]["value"].numpy()
        expected = np.tensordot(
            softmax(joint), np.eye(chances.shape[-1])[[state[name] for state in every]], 1
        )
        assert chances.ravel() == pytest.approx(expected.ravel(), abs=1e-9)


def test_plain_pyro_still_sees_the_discrete_sites():
    composite = cb.Composite({"pets": model_of(matrix, crowd(5)[0])})
    with isolated():
        guide = autoguide.AutoDelta(pyro.poutine.block(composite.program, hide=["pets.z"]))
        loss = TraceEnum_ELBO(max_plate_nesting=2).loss(composite.program, guide)
        summed = pyro.poutine.trace(pyro.condition(adapted(composite)[0].program, guide())).get_trace()
        assert summed.log_prob_sum().item() == pytest.approx(-loss)


@pytest.mark.parametrize("program", [matrix, long, mace])
def test_a_tutorial_model_finds_the_labels_and_saves_and_simulates(program, tmp_path):
    (table, truth), path = crowd(), tmp_path / "fit.npz"
    fit = cb.fit(model := model_of(program, table))
    right, majority = (fit.labels == truth).mean(), (cb.fit(cb.MajorityVote(table)).labels == truth).mean()
    assert right >= majority and abs(fit.confidence.mean() - right) < 0.07
    assert fit.mean("z") == pytest.approx(fit.probabilities.to_numpy(), abs=0.01)
    again = model.simulate(given={site: fit.mean(site) for site in fit.sites}).table
    assert (again.label == truth[table.task]).mean() > 0.55
    if program is long:
        fit.save(path)
        opened = cb.load(path, models=[type(model)])
        assert opened.site("z").index.names == ["task", "class"] and opened.posterior.sites["z"].discrete
        assert opened.site("confusion").index.names[0] == "worker"
        pd.testing.assert_frame_equal(opened.answers, fit.answers)


def test_a_decorated_program_prints_its_own_form():
    assert (
        type("Own", (cb.TaskModel,), {"program": matrix})(crowd(3)[0]).form().startswith("As in the tutorial")
    )


def test_gold_is_the_state_of_its_tasks():
    truth = crowd()[1]
    fit = cb.fit(model_of(long, crowd(gold=pd.Series((truth[:40] + 1) % 3))[0]), calibration=None)
    assert fit.mean("z")[:40].argmax(1).tolist() == ((truth[:40] + 1) % 3).tolist()
    assert (fit.labels[40:] == (truth[40:] + 1) % 3).mean() > 0.8


def test_each_vote_is_predicted_from_the_others_in_either_layout():
    table = crowd(6)[0]
    fit = cb.fit(model_of(long, table))
    values = {name: torch.tensor(fit.mode(name)) for name in ("confusion", "shares")}
    given = fit.mode("confusion")[table.worker, :, table.label].reshape(6, 4, 3)
    whole = given.prod(1, keepdims=True) * fit.mode("shares")
    expected = np.log(whole.sum(2) / (whole / given).sum(2)).ravel()
    for program, site in ((long, "label"), (matrix, "y")):
        with isolated():
            own = as_fitted(cb.Composite.alone(model_of(program, table)), fit.posterior)
            votes = pyro.poutine.trace(pyro.condition(own.program, values)).get_trace().nodes[site]["fn"]
            assert votes.by_vote(torch.ones(24)).numpy() == pytest.approx(expected)
            assert votes.mixture().by_vote(torch.ones(24)).numpy() == pytest.approx(expected)


def crossed(votes):
    with pyro.plate("tasks", votes.n_tasks):
        z = pyro.sample("z", Bernoulli(0.5))
    with pyro.plate("workers", votes.n_workers):
        kind = pyro.sample("kind", Bernoulli(0.5))
    with pyro.plate("votes", len(votes)):
        pyro.sample("y", Normal(z[votes.task] * kind[votes.worker], 1.0), obs=votes.label)


def coupled(votes):
    with pyro.plate("tasks", votes.n_tasks):
        z = pyro.sample("z", Bernoulli(0.5))
    with pyro.plate("votes", len(votes)):
        pyro.sample("y", Normal(z[votes.task] + z.mean(-1, keepdim=True), 1.0), obs=votes.label)


def subsampled(votes):
    with pyro.plate("votes", len(votes), subsample_size=5) as rows:
        pyro.sample("y", Normal(0.0, 1.0), obs=votes.label[rows])


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (crossed, "cannot be summed out together"),
        (coupled, "does not follow from a single entry"),
        (lambda votes: pyro.sample("n", Poisson(2.0)), "'n' cannot be listed"),
        (subsampled, "batch_size"),
    ],
)
def test_what_cannot_be_fitted_soundly_is_refused(program, message):
    with pytest.raises(cb.InputError, match=message):
        cb.fit(model_of(program, crowd(10)[0]))


class Regression(cb.TaskModel):
    takes, has_ability = cb.Ratings, False

    def __init__(self, votes, features):
        super().__init__(votes)
        self.features, self.line, self.drop = features, torch.nn.Linear(2, 1), torch.nn.Dropout()

    def program(self, ability):
        spread = pyro.param("spread", torch.tensor(1.0), constraint=constraints.positive)
        expected = pyro.module("line", self.line)(self.drop(self.features))[:, 0]
        with pyro.plate("tasks", self.votes.n_tasks):
            value = pyro.sample("value", Normal(expected, spread))
        with pyro.plate("votes", len(self.votes)):
            pyro.sample("rating", Normal(value[self.votes.task], 0.5), obs=self.votes.value)


def test_parameters_and_modules_maximise_the_marginal_likelihood():
    random = np.random.default_rng(1)
    features = random.normal(size=(40, 2))
    table = ratings(features @ [2, -1] + random.normal(size=40), each=2, noise=0.5)
    model = Regression(table, torch.tensor(features, dtype=torch.float32))
    before = model.line.weight.detach().clone()
    joint = cb.fit({"own": model, "other": Regression(ratings(features[:, 0]), model.features)})
    fit, means = joint["own"], table.value.reshape(40, 2).mean(1)
    line, (squares,), *_ = np.linalg.lstsq(np.c_[features, np.ones(40)], means)
    assert np.r_[fit.mean("line.weight")[0], fit.mean("line.bias")] == pytest.approx(line, abs=0.01)
    assert fit.mean("spread") == pytest.approx(np.sqrt(squares / 40 - 0.5**2 / 2), abs=0.01)
    assert joint["other"].mean("line.weight")[0] == pytest.approx([1, 0], abs=0.01)
    assert torch.equal(model.line.weight, before) and not list(pyro.get_param_store())

    new = joint.composite.simulate(given=joint.posterior.mode | {"own.value": 0, "other.spread": 7.0})
    assert new.truth["other.spread"] == 7 and new.truth["own.spread"] == fit.mean("spread")


def test_a_parameter_is_held_while_another_engine_runs_and_when_a_batch_is_scored(tmp_path):
    def program(votes):
        centre = pyro.param("centre", torch.tensor(0.0))
        with pyro.plate("tasks", votes.n_tasks):
            value = pyro.sample("value", Normal(centre, 1.0))
        pyro.sample("rating", Normal(value[votes.task], 1.0).to_event(1), obs=votes.value)

    model = model_of(program, ratings([2.0, 4.0, 9.0]))
    cb.fit(model, cb.engines.Laplace(draws=10)).save(tmp_path / "fit.npz")
    fit = cb.load(tmp_path / "fit.npz", models=[type(model)])
    assert fit.draws("centre") == pytest.approx(np.full(10, 5.0), abs=0.02)
    assert fit.score(ratings([1.0, 3.0])).mean("value") == pytest.approx([3.0, 4.0], abs=0.02)


def test_a_parameter_for_the_noise_is_not_understated_by_two_votes_a_task():
    def program(votes):
        noise = pyro.param("noise", torch.tensor(2.0), constraint=constraints.positive)
        with pyro.plate("tasks", votes.n_tasks):
            value = pyro.sample("value", Normal(0.0, 1.0))
        pyro.sample("rating", Normal(value[votes.task], noise).to_event(1), obs=votes.value)

    table, grid = ratings(np.random.default_rng(1).normal(size=100), 2, 1.0), np.linspace(0.5, 1.5, 101)
    rows = table.value.reshape(100, 2)
    evidence = [multivariate_normal(cov=1 + noise**2 * np.eye(2)).logpdf(rows).sum() for noise in grid]
    assert cb.fit(model_of(program, table)).mean("noise") == pytest.approx(
        grid[np.argmax(evidence)], abs=0.02
    )


def test_a_parameter_for_each_worker_follows_their_ids_to_a_new_batch():
    def program(votes):
        bias = pyro.param("bias", torch.zeros(votes.n_workers))
        pyro.sample("rating", Normal(bias[votes.worker], 1.0).to_event(1), obs=votes.value)

    old = pd.DataFrame({"task": 0, "worker": ["ann", "bo", "cy"], "label": [1.0, 2.0, 6.0]})
    new = pd.DataFrame({"task": 0, "worker": ["cy", "di"], "label": 0.0})
    assert cb.fit(model_of(program, cb.Ratings(old))).score(new).mean("bias") == pytest.approx(
        [6, 3], abs=0.02
    )


def conjugate(votes):
    level = pyro.sample("level", Normal(0.0, 1.0))
    pyro.sample("unused", Normal(3.0, 1.0))
    with pyro.plate("votes", len(votes)):
        pyro.sample("rating", Normal(level, 1.0), obs=votes.value)


def by_hand():
    scale = pyro.param("scale", torch.tensor(1.0), constraint=constraints.positive)
    pyro.sample("level", Normal(pyro.param("loc", torch.tensor(0.0)), scale))


def test_a_guide_finds_a_conjugate_posterior():
    fit = cb.fit(model_of(conjugate, ratings([1.0, 2.0, 5.0])), "svi", guide=by_hand)
    assert fit.diagnostics.converged
    assert fit.mean("level") == pytest.approx(2.0, abs=0.2) and fit.mean("unused") == pytest.approx(
        3, abs=0.4
    )
    assert fit.draws("level").std() == pytest.approx(0.5, rel=0.3)


@pytest.mark.filterwarnings("ignore::crowdbayes.ConvergenceWarning")
@pytest.mark.parametrize(
    "guide",
    [
        autoguide.AutoNormalMessenger,
        lambda program: autoguide.AutoLowRankMultivariateNormal(program, rank=2),
    ],
)
def test_guides_run_with_discrete_sites(guide):
    table, truth = crowd(30)
    fit = cb.fit(
        model_of(long, table),
        cb.engines.PyroSVI(
            guide, Trace_ELBO(2, vectorize_particles=True), learning_rate=0.2, max_steps=6, draws=10
        ),
    )
    assert (fit.labels == truth).mean() > 0.8 and not fit.diagnostics.converged


def test_a_mistaken_guide_is_named():
    model = model_of(conjugate, ratings([1.0]))
    with pytest.raises(cb.InputError, match="samples 'levle', but the latent sites are level"):
        cb.fit(model, "svi", guide=lambda: pyro.sample("levle", Normal(0.0, 1.0)))
    with pytest.raises(cb.InputError, match='method="svi"'):
        cb.fit(model, "nuts", guide=by_hand)


@pytest.mark.parametrize("form", ["event", "start", "param"])
def test_an_embedding_that_starts_at_zero_moves(form):
    def program(votes):
        if form == "param":
            points = pyro.param("points", torch.zeros(6, 2))
        else:
            points = pyro.sample("points", Normal(torch.zeros(6, 2), 1.0).to_event(2))
        logits = 3 - (points[votes.left] - points[votes.right]).square().sum(-1)
        pyro.sample("similar", Bernoulli(logits=logits).to_event(1), obs=votes.similar)

    rows = [(w, a, b, int(a // 3 == b // 3)) for a in range(6) for b in range(a) for w in range(3)]
    table = cb.Similarities(pd.DataFrame(rows, columns=["worker", "left", "right", "label"]))
    start = {"start": lambda self: {"points": torch.zeros(6, 2)}} if form == "start" else {}
    points = cb.fit(model_of(program, table, **start)).mean("points")
    distance = np.linalg.norm(points[table.left] - points[table.right], axis=1)
    assert distance[table.similar == 1].max() + 1 < distance[table.similar == 0].min()


@pytest.mark.parametrize(
    ("values", "seen", "expected"),
    [
        ([0, 0, 0], lambda votes: (votes.value - 50) / 10, [70, 70, 70]),
        ([0, 0, 0], lambda votes: votes.value - 10 * votes.task, [2, 12, 22]),
        ([1, 2, 6], lambda votes: votes.value - votes.value.mean(), [5, 5, 5]),
        ([1, 2, 6], lambda votes: votes.value.log(), np.exp([2, 2, 2])),
    ],
)
def test_a_shifted_outcome_simulates_on_its_own_scale(values, seen, expected):
    def program(votes):
        with pyro.plate("votes", len(votes)):
            pyro.sample("seen", Normal(2.0, 1e-9), obs=seen(votes))

    assert model_of(program, ratings(values)).simulate().table.value == pytest.approx(expected)


@pytest.mark.parametrize("link", ["learned", "identical", "euclidean"])
def test_a_draw_of_a_composite_can_be_given(link):
    composite = cb.Composite({"pets": cb.OneCoin(crowd(10)[0]), "more": cb.OneCoin(crowd(8, 5)[0])}, link)
    draw = cb.fit(composite, cb.engines.Laplace(draws=2)).to_xarray().isel(chain=0, draw=1)
    first = composite.simulate(given=draw)
    assert first.truth["ability"].tolist() == [*draw["pets.ability"].values, *draw["more.ability"].values]
    assert composite.simulate(1, given=first.truth).truth["pets.level"] == draw["pets.level"]
    with pytest.raises(cb.InputError, match=r"given\['pets.ability'\] .* shape \(6,\)"):
        composite.simulate(given=dict(draw) | {"pets.ability": [1, 2]})


@pytest.mark.parametrize("seed", [None, -1, 1.5, "7", True, 2**64])
def test_a_bad_seed_is_named(seed):
    table, net = crowd(3)[0], cb.datasets.random_key(3, 9)
    for use in (partial(cb.fit, table), cb.OneCoin(table).simulate, partial(cb.infer, net)):
        with pytest.raises(cb.InputError, match="a seed is a whole number"):
            use(seed=seed)


def test_discrete_sites_are_summed_batch_by_batch():
    table = crowd(30)[0]
    whole, cut = (cb.fit(model_of(long, table, bulk=bulk)) for bulk in (1, 20_000))
    assert cut.mean("z") == pytest.approx(whole.mean("z"), abs=0.02)

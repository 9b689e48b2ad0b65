"""Points that share a run of a program, or replay one, get what a plain run of each would give."""

import pyro
import pytest
import torch
from pyro.distributions import Bernoulli, Normal

import crowdbayes as cb
from crowdbayes.core.isolation import isolated
from crowdbayes.datasets import simulated


def checked_density(model):
    with isolated():
        mode = cb.engines.MAP(max_steps=8).mode(cb.Composite.alone(model), lambda _: None)
        density = mode.density
        for points in mode.z + 0.5 * torch.randn(3, 2, len(mode.z)):
            (potentials, gradients), values = density.potentials(points), density.values_at(points)
        for row, z in enumerate(points):
            plain = -density.run(z.requires_grad_(), 0).log_density()
            torch.testing.assert_close(potentials[row], plain)
            torch.testing.assert_close(gradients[row], torch.autograd.grad(plain, z)[0])
            torch.testing.assert_close({name: x[row] for name, x in values.items()}, density.values(z))
    return density


def test_every_model_shares_and_replays_its_runs(model_type, build):
    density = checked_density(build(model_type, 20, 5, ties=True))
    assert not density.one_at_a_time
    assert density.tapes.replays((("slopes", 0), 2, True, density.form))


class Branching(cb.TaskModel):
    takes, has_ability = cb.Preferences, False

    def slope(self, total):
        return 1.0 if total > 0 else 1.001

    def program(self, ability):
        with pyro.plate("items", self.votes.n_items):
            score = pyro.sample("score", Normal(0.0, 1.0))
        slope = self.slope(score.sum())
        with pyro.plate("votes", len(self.votes)):
            margin = slope * (score[self.votes.left] - score[self.votes.right])
            pyro.sample("won", Bernoulli(logits=margin), obs=self.votes.left_won)


class Catching(Branching):
    def slope(self, total):
        try:
            torch.linalg.cholesky(total.detach().view(1, 1))
        except torch.linalg.LinAlgError:
            return 1.001
        return 1.0


@pytest.mark.parametrize("model", [Branching, Catching])
def test_a_program_that_branches_on_a_latent_runs_point_by_point(model):
    votes = simulated.preferences(simulated.abilities(5)[0], 5, 60).votes
    assert checked_density(model(votes)).one_at_a_time


def test_a_fit_leaves_the_number_of_threads_as_it_was(request: pytest.FixtureRequest):
    request.addfinalizer(lambda before=torch.get_num_threads(): torch.set_num_threads(before))  # noqa: B008
    torch.set_num_threads(2)
    with isolated():
        assert torch.get_num_threads() == 1
    assert torch.get_num_threads() == 2

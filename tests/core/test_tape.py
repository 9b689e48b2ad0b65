"""A tape gives what its function gives, or is not used."""

import numpy as np
import pytest
import torch

from crowdbayes.core.tensors.tape import Tapes, in_numpy

INDEX = torch.tensor([2, 0, 0, 3])


def with_gradient(x):
    x.requires_grad_()
    total = (1 - x[INDEX] * x.exp().sum()).pow(3).mean() + torch.logsumexp(x.view(2, 2).T, 1).prod()
    return total.detach(), *torch.autograd.grad(total, x)


def in_place(x):
    total = torch.zeros(4, dtype=x.dtype)
    half = total[2:]
    total.index_add_(0, INDEX, x).mul_(2)
    return (half + 1, *x.view(2, 2).max(1))


def changes_a_constant(x):
    weight = torch.ones(4, dtype=x.dtype)
    first = x * weight
    return (first + x * weight.add_(1),)


REPLAYED = {
    "gradient": with_gradient,
    "in place": in_place,
    "matrices": lambda x: (x @ torch.outer(x, x).expand(3, 4, 4), x.sum(0, keepdim=True)),
    "declared numpy": lambda x: (in_numpy(np.cumsum, x.exp()) * x,),
}
REFUSED = {
    "branch": lambda x: (x.exp() if x.sum() > 3 else x.sin(),),
    "branch in numpy": lambda x: (x.exp() if (2 * x).numpy().sum() > 6 else x.sin(),),
    "mask": lambda x: (x[x > 0.9].sum(),),
    "list": lambda x: (x * max(x.tolist()),),
    "changed constant": changes_a_constant,
}


@pytest.mark.parametrize("name", REPLAYED | REFUSED)
def test_a_tape_gives_what_its_function_gives(name):
    function, tapes = (REPLAYED | REFUSED)[name], Tapes()
    # The first two take the same side of every branch, so that only the later ones would show a wrong tape.
    points = torch.tensor([0.1, 0.2, 1, 2], dtype=torch.float64)[:, None] * torch.tensor([1, -1, 2, 0.5])
    results = [tapes.call(name, function, point.clone()) for point in points]
    for point, result in zip(points, results, strict=True):
        torch.testing.assert_close(list(result), list(function(point.clone())))
    assert tapes.replays(name) == (name in REPLAYED)


def test_random_numbers_are_drawn_afresh():
    tapes = Tapes()
    drawn = [
        tapes.call("", lambda x: (x + 1e-9 * torch.rand(1),), torch.zeros(1))[0].item() for _ in range(4)
    ]
    assert len(set(drawn)) == 4


def test_a_run_that_would_take_too_much_memory_is_not_kept(monkeypatch):
    monkeypatch.setattr("crowdbayes.core.tensors.tape.MOST_BYTES", 100)
    tapes = Tapes()
    for size in (1.0, 2.0, 3.0):
        assert tapes.call("", lambda x: (x.repeat(99).sum(),), torch.tensor([size]))[0] == 99 * size
    assert not tapes.replays("")


@pytest.mark.parametrize("level", [0.0, 1e9])
def test_a_large_tape_of_drawn_points_is_in_float32_only_where_that_hardly_shows(level):
    def function(x):
        return (level + x.repeat(100_000).exp().mean().log()[None] + x,)

    tapes = Tapes()
    # The last overflows in float32.
    for x in torch.tensor([[0.1, 0.3], [0.7, -1.1], [1.3, 0.9], [200.0, 1.0]], dtype=torch.float64):
        (result,) = tapes.call("", function, x, drawn=True)
        torch.testing.assert_close(result, function(x)[0], rtol=0, atol=1e-4)
        if x[0] == 1.3:
            assert torch.equal(result, result.float().double()) == (level == 0)

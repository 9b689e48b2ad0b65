"""Programs whose gradient is not their density's. An engine would converge on them, to a wrong answer."""

import torch
from torch import Tensor

from crowdbayes.core.composite import Composite
from crowdbayes.errors import InputError
from crowdbayes.inference.density import Density

STEP, MOST_SITES = 1e-3, 20


def refuse_unsound(model: Composite) -> None:
    """Compare each site's gradient with differences, at one point near the start."""
    with torch.random.fork_rng([]):
        density, start = Density.of(model)
        if not len(start):
            return
        z = (start + 0.1 * torch.randn_like(start)).requires_grad_()

        def log_density(point: Tensor) -> Tensor:
            return density.run(point, 0).log_density()

        here = log_density(z)
        if not here.isfinite() or not here.requires_grad:
            return
        (gradient,) = torch.autograd.grad(here, z)
        if not torch.isclose(log_density(z), here):
            raise InputError("the program draws random numbers of its own: draw them with pyro.sample")
        for site in density.latents[:MOST_SITES]:
            step = torch.zeros_like(z)
            step[site.span] = STEP * torch.randn_like(step[site.span]).sign()
            ahead, behind = (log_density(z + step) - here).item(), (here - log_density(z - step)).item()
            missed = abs((ahead + behind) / 2 - (gradient @ step).item())
            # Curvature, a jump or rounding makes the two differences unlike, and a lost gradient does not.
            if missed > 10 * abs(ahead - behind) + 0.01 * abs(ahead) + 1e-6 * abs(here.item()):
                raise InputError(
                    f"the gradient of {site.name!r} is lost on its way to the votes:"
                    " compute with torch, and not with math, NumPy, item() or detach()"
                )

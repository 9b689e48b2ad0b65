"""Three built-in models as a NumPyro user would write them, each with the posterior of ours."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax.nn import log_softmax, logsumexp, softplus
from numpyro import sample
from numpyro.distributions import Bernoulli, Gamma, LogNormal, Normal

from crowdbayes.models.labels import default


def normals(name, loc, scale, *shape):
    return sample(name, Normal(loc, scale).expand(shape).to_event())


def abilities(votes):
    return normals("ability", 1.0, sample("spread", Gamma(2.0, 4.0)), votes.n_workers)


def strengths(votes):
    return abilities(votes) * (1 + np.log(votes.n_classes - 1)) * jnp.exp(sample("level", Normal(0.0, 1.0)))


def pooled(name, typical, *shape):
    return normals(name, 0.0, sample(f"{name}_spread", LogNormal(np.log(typical), 0.7)), *shape)


def hbtl(model):
    votes = model.table
    ability = abilities(votes)
    score = normals("score", 0.0, sample("score_spread", LogNormal(0.0, 0.7)), votes.n_items)
    margin = ability[votes.worker] * (score[votes.left] - score[votes.right])
    sample("left_won", Bernoulli(logits=margin), obs=votes.left_won)


def glad(model):
    votes, wrong = model.table, np.log(model.table.n_classes - 1)
    strength = (
        strengths(votes)[votes.worker] * jnp.exp(normals("log_easiness", 0.0, 0.5, votes.n_tasks))[votes.task]
    )
    support = jnp.zeros((votes.n_tasks, votes.n_classes)).at[votes.task, votes.label].add(strength)
    numpyro.factor("label", logsumexp(support, 1).sum() - softplus(strength - wrong).sum())


def label_model(model):
    votes = model.table
    workers, classes = votes.n_workers, votes.n_classes
    right = np.eye(classes)

    def beyond_ability(matrix):
        diagonal = right - 1 / classes
        return matrix - (matrix * diagonal).sum((-2, -1), keepdims=True) / (classes - 1) * diagonal

    strength = strengths(votes)[:, None]
    easiness = jax.nn.sigmoid(sample("dependence_logit", Normal(0.0, 1.5))) * np.array(default.EASINESS)
    shared = beyond_ability(normals("confusion", 0.0, default.CONFUSION, classes, classes))
    excess = shared - jnp.diagonal(shared) - 0.8 * jnp.sqrt((strength**2).mean())
    lean = (
        pooled("bias", default.BIAS, workers, classes)[..., None]
        + (shared - softplus(4 * excess) / 4 * (1 - right))
        + beyond_ability(pooled("own_confusion", default.OWN_CONFUSION, workers, classes, classes))
    )
    by_state = strength + easiness * jnp.tanh(strength)
    confusion = log_softmax(lean[:, :, None] + by_state[:, None, :, None] * right[:, None], 1)
    evidence = jax.ops.segment_sum(
        confusion[votes.worker, votes.label], votes.task, votes.n_tasks, indices_are_sorted=True
    )
    prior = model.prevalence_prior()
    prevalence = log_softmax(normals("prevalence", prior.loc.numpy(), prior.scale.numpy(), classes))
    numpyro.factor("label", logsumexp(evidence + np.log(default.SHARES)[:, None] + prevalence, (1, 2)).sum())

"""How many of a campaign's items are of each candidate, the undecided and the unseen included."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from crowdbayes.collection.results import candidate_index
from crowdbayes.collection.state.campaign_state import CampaignState
from crowdbayes.models.network.checks import Floats, Ints

LEVEL = 0.9
DRAWS, FEWEST_DRAWS, MOST_WORK = 1000, 200, 50_000_000
PRIOR_ITEMS = 10
"""The flat prior on the candidates' shares weighs as one item for each, and at most as this many in all."""


def census(state: CampaignState, items: int) -> pd.DataFrame:
    prior = state.rates.model.prior
    groups, member = np.unique(state.groups, return_inverse=True)
    merge = csr_array((np.ones(len(member)), (np.arange(len(member)), member)))
    started = sorted({*state.rows, *state.decided})
    beliefs = np.reshape([state.probabilities(item) for item in started], (-1, len(prior))) @ merge
    decided = np.array([item in state.decided for item in started], dtype=bool)
    likelihoods = beliefs[~decided] / np.maximum(prior @ merge, 1e-300)
    draws = draw_counts(beliefs[decided], likelihoods, items - len(started))
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0, method="inverted_cdf")
    columns = {
        "decided": np.bincount(beliefs[decided].argmax(axis=1), minlength=len(groups)),
        "estimate": draws.mean(axis=0).round(1),
        "low": low,
        "high": high,
    }
    return pd.DataFrame(columns, candidate_index(state.names.values()))


def draw_counts(beliefs: Floats, likelihoods: Floats, unseen: int) -> Ints:
    """Draws x kinds, by Gibbs sampling of a mixture whose shares are unknown.

    Args:
        beliefs: Decided items x kinds. The shares would hardly move them, so they are drawn as they are.
        likelihoods: Undecided items x kinds.
        unseen: The number of items with no responses.
    """
    rng, kinds = np.random.default_rng(0), beliefs.shape[1]
    draws = int(np.clip(MOST_WORK // max(likelihoods.size, 1), FEWEST_DRAWS, DRAWS))
    counts, leaders = np.zeros((draws, kinds), dtype=np.int64), beliefs.argmax(axis=1)
    for leader in np.unique(leaders):  # Items decided alike are drawn together, from their mean belief.
        total = beliefs[leaders == leader].sum(axis=0)
        counts += rng.multinomial((leaders == leader).sum(), total / total.sum(), draws)
    shares, flat = np.ones(kinds), min(1, PRIOR_ITEMS / kinds)
    for row in counts:
        running = (likelihoods * (shares + 1e-300)).cumsum(axis=1)
        drawn = (running < rng.random((len(running), 1)) * running[:, -1:]).sum(axis=1)
        row += np.bincount(drawn, minlength=kinds)
        shares = rng.dirichlet(row + flat)
        row += rng.multinomial(unseen, shares)
    return counts[draws // 10 :]

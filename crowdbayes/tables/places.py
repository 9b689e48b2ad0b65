"""An order of a table's ids that follows from its votes alone, whatever the ids are called.

A pseudo-random choice that goes by this order comes out the same when workers, tasks or items are renamed.
"""

import numpy as np

from crowdbayes.tables.votes import Votes

ROUNDS = 2


def places(table: Votes) -> dict[str, np.ndarray]:
    """For each of the table's indexes, each id's place in the order.

    Ids are hashed by their votes, and votes by their ids, in turn (colour refinement). Names order only
    those ids that this cannot tell apart.
    """
    role, answer = table.signature()
    coded = {column: str(table.per_vote[column].ids) for column in role}

    def totals(by_vote: np.ndarray) -> dict[str, np.ndarray]:
        sums = {index: np.zeros(len(getattr(table, index))) for index in table.indexes}
        for column, index in coded.items():
            sums[index] += np.bincount(getattr(table, column), by_vote * role[column], len(sums[index]))
        return sums

    colour = totals(np.ones(len(table)))
    for _ in range(ROUNDS):
        phases = (
            np.sin(colour[index])[getattr(table, column)] * role[column] for column, index in coded.items()
        )
        colour = totals((sum(phases) + np.sin(answer)) ** 2)
    return {index: own.astype(np.float32).argsort(kind="stable").argsort() for index, own in colour.items()}

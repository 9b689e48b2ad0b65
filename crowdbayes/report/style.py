"""Colours and the flat view of an embedding, for the plots and the page alike."""

import numpy as np

#: Okabe and Ito's colours, which stay apart under colour blindness, and three more.
COLOURS = [
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255", "#999933",
]  # fmt: skip
BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], "#999999"


def flatten(embedding: np.ndarray) -> tuple[np.ndarray, float]:
    """Items x 2 along the two widest directions, and the share of the variance that those hold."""
    centred = np.pad(embedding - embedding.mean(0), [(0, 0), (0, 1)])
    variance, directions = np.linalg.eigh(centred.T @ centred)
    total = variance.sum()
    return centred @ directions[:, [-1, -2]], float(variance[-2:].sum() / total) if total else 1.0

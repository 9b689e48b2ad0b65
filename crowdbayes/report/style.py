"""Colours and the flat view of an embedding, for the plots and the page alike."""

import numpy as np
import pandas as pd

#: Okabe and Ito's colours, which stay apart under colour blindness, and three more.
COLOURS = [
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255", "#999933",
]  # fmt: skip
BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], "#999999"
MOST_SPREAD = 300


def flatten(embedding: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    """Items x 2: the two widest directions, with each cluster then moved to keep its distance from the rest.

    A projection alone piles up clusters that lie apart in other directions. The centres are moved by
    stress majorisation (SMACOF), which leaves an embedding that is already flat as it is.
    """
    centred = np.pad(embedding - embedding.mean(0), [(0, 0), (0, 1)])
    widest = np.linalg.eigh(centred.T @ centred)[1][:, [-1, -2]]
    points = centred @ widest
    if cluster.max() >= MOST_SPREAD:
        return np.asarray(points)
    centres = pd.DataFrame(centred).groupby(cluster).mean().to_numpy()
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    flat = centres @ widest
    for _ in range(50):
        gaps = flat[:, None] - flat
        stretch = apart / np.maximum(np.linalg.norm(gaps, axis=2), 1e-12)
        flat = flat.mean(0) + (gaps * stretch[..., None]).mean(1)
    return np.asarray(points + (flat - centres @ widest)[cluster])

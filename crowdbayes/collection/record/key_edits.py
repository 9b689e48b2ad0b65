"""Changes to a key. Each takes a network and gives a new one; a cell is its chances, option by option."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.choice import YES_OR_NO, Choice
from crowdbayes.models.network.noisy_or import NoisyOR
from crowdbayes.models.network.traits import lattice_shows

Chances = Sequence[float]


def change_cell(net: NoisyOR, candidate: Hashable, question: Hashable, cell: Chances) -> NoisyOR:
    columns = _columns(net)
    link = columns[question].link.copy()
    link[net.candidate_index(candidate)] = cell
    columns[question] = dataclasses.replace(columns[question], link=link)
    return _rebuilt(net, net.candidates.tolist(), net.prior, columns)


def add_candidate(net: NoisyOR, candidate: Hashable, cells: Sequence[Chances], prior: float) -> NoisyOR:
    columns = {
        question: dataclasses.replace(column, link=np.vstack([column.link, cell]))
        for (question, column), cell in zip(_columns(net).items(), cells, strict=True)
    }
    return _rebuilt(net, [*net.candidates, candidate], np.append(net.prior, prior), columns)


def remove_candidate(net: NoisyOR, candidate: Hashable) -> NoisyOR:
    kept = np.arange(len(net.candidates)) != net.candidate_index(candidate)
    columns = {q: dataclasses.replace(column, link=column.link[kept]) for q, column in _columns(net).items()}
    return _rebuilt(net, net.candidates[kept].tolist(), net.prior[kept], columns)


def add_question(
    net: NoisyOR, question: Hashable, options: tuple[Hashable, ...], cells: Sequence[Chances], leak: Chances
) -> NoisyOR:
    column = Choice(options, np.array(cells), np.array(leak))
    return _rebuilt(net, net.candidates.tolist(), net.prior, _columns(net) | {question: column})


def add_option(net: NoisyOR, question: Hashable, option: Hashable) -> NoisyOR:
    """It comes last, no candidate has it yet, and it takes an even part of the question's leak."""
    old = net.choice(question)
    leak = np.append(old.leak, old.leak[1:].mean())
    leak[1:] *= 1 - 1 / len(old.options)
    column = Choice((*old.options, option), np.pad(old.link, [(0, 0), (0, 1)]), leak)
    return _rebuilt(net, net.candidates.tolist(), net.prior, _columns(net) | {question: column})


def remove_question(net: NoisyOR, question: Hashable) -> NoisyOR:
    columns = _columns(net)
    del columns[question]
    return _rebuilt(net, net.candidates.tolist(), net.prior, columns)


def accept_learned_key(_: NoisyOR, network: str) -> NoisyOR:
    return NoisyOR.from_text(network)


EDITS: dict[str, Callable[..., NoisyOR]] = {
    "change_cell": change_cell,
    "add_candidate": add_candidate,
    "remove_candidate": remove_candidate,
    "add_question": add_question,
    "remove_question": remove_question,
    "accept_learned_key": accept_learned_key,
}
"""By the action's name in a campaign file, which stores the arguments."""


def _columns(net: NoisyOR) -> dict[Hashable, Choice]:
    return {question: net.choice(question) for question in net.questions.tolist()}


def _rebuilt(
    old: NoisyOR, candidates: list[Hashable], prior: Floats, columns: dict[Hashable, Choice]
) -> NoisyOR:
    net = old.replace(
        candidates=candidates,
        questions=list(columns),
        prior=prior,
        link=np.array([column.link[:, -1] for column in columns.values()]).T,
        leak=np.array([column.leak[-1] for column in columns.values()]),
        choices={q: c for q, c in columns.items() if q in old.choices or c.options != YES_OR_NO},
        requires={
            question: [(earlier, answer) for earlier, answer in after if earlier in columns]
            for question, after in old.requires.items()
            if question in columns
        },
        learned=None,
    )
    if old.learned is None:
        return net
    return net.replace(
        learned=dataclasses.replace(old.learned, weights=_weights(old, old.learned.weights, net))
    )


def _weights(old: NoisyOR, learned: Floats, net: NoisyOR) -> Floats:
    """A learned key keeps its uncertainty about the cells that stay. The others are taken at their word."""
    before, after = _traits(old), _traits(net)
    weights = np.zeros((len(net.candidates) + 1, *after.shape))
    rows = old.candidates.get_indexer(net.candidates)
    for m, question in enumerate(net.questions):
        cells, traits = net.choice(question).link, np.flatnonzero(after[m])
        column = np.zeros((len(weights), len(traits)))
        column[:, -cells.shape[1] :] = np.vstack([cells, cells.mean(axis=0)])  # with "none of these"
        if question in old.questions and old.options(question) == net.options(question):
            place = old.question_index(question)
            same = np.append((rows >= 0) & (old.choice(question).link[rows] == cells).all(axis=1), True)
            column[same] = learned[np.append(rows, -1)[same], place][:, before[place]]
        weights[:, m, traits] = column
    return weights


def _traits(net: NoisyOR) -> np.ndarray:
    """Questions x traits: which entries of a learned key's weights are no padding."""
    return np.asarray(lattice_shows(net.sizes)[0].any(axis=-1))

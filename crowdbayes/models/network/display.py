"""How a network prints, in a terminal and in a notebook."""

from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from crowdbayes.models.network.noisy_or import NoisyOR

SHOWN = 8


def as_text(network: "NoisyOR") -> str:
    rows = _rows(network)
    width = max(len(name) for name in rows.index)
    lines = [f"  {name:<{width}}  prior {prior:<6}  {links}" for name, prior, links in rows.itertuples()]
    return "\n".join([_headline(network), *lines, *_notes(network)])


def as_html(network: "NoisyOR") -> str:
    notes = "".join(f"<p>{escape(note)}</p>" for note in _notes(network))
    return f"<p><b>{escape(_headline(network))}</b></p>{_rows(network).to_html()}{notes}"


def _headline(network: "NoisyOR") -> str:
    low, high = network.leak.min(), network.leak.max()
    leak = f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g}"
    sizes = f"{len(network.candidates):,} candidates, {len(network.questions):,} questions"
    return f"NoisyOR: {sizes}, {np.count_nonzero(network.link):,} links, leak {leak}"


def _rows(network: "NoisyOR") -> pd.DataFrame:
    links = []
    for k, row in enumerate(network.link[:SHOWN]):
        strongest = np.argsort(-row, kind="stable")[: np.count_nonzero(row)]
        links.append(_some([_link(network, k, m) for m in strongest[:3]], len(strongest)))
    columns = {"prior": [f"{p:.3g}" for p in network.prior[:SHOWN]], "strongest links": links}
    return pd.DataFrame(columns, index=[str(name) for name in network.candidates[:SHOWN]])


def _link(network: "NoisyOR", k: int, m: int) -> str:
    question = network.questions[m]
    if choice := network.choices.get(question):
        return f"{question} = {choice.options[choice.link[k].argmax()]} {choice.link[k].max():.2g}"
    return f"{question} {network.link[k, m]:.2g}"


def _some(items: list[str], total: int) -> str:
    return ", ".join(items) + (f" and {total - len(items):,} more" if total > len(items) else "")


def _notes(network: "NoisyOR") -> list[str]:
    notes = []
    if len(network.candidates) > SHOWN:
        notes.append(f"  ... and {len(network.candidates) - SHOWN:,} more candidates")
    if network.choices or network.requires:
        notes.append(
            f"Questions with options: {len(network.choices)}. That follow another: {len(network.requires)}."
        )
    for name, rate in (("Departure", network.departure), ("Unlisted", network.unlisted)):
        if rate is not None:
            notes.append(f"{name} rate {rate:.3g}.")
    if network.independent:
        notes.append("Any number of the candidates may be true at once.")
    if network.learned is not None:
        notes.append("Learned from responses; it keeps its uncertainty.")
    if groups := network.indistinguishable():
        alike = [" = ".join(map(str, group[:5])) + " = ..." * (len(group) > 5) for group in groups[:3]]
        notes.append(f"Indistinguishable: {_some(alike, len(groups))}.")
    return [*notes, *network.notes]

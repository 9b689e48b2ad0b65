"""How a network prints, in a terminal and in a notebook."""

from html import escape

import numpy as np
import pandas as pd

from crowdbayes.models.network.network import Network

SHOWN = 8


def as_text(net: Network) -> str:
    rows = _rows(net)
    width = max(len(name) for name in rows.index)
    lines = [f"  {name:<{width}}  prior {prior:<6}  {links}" for name, prior, links in rows.itertuples()]
    return "\n".join([_headline(net), *lines, *_notes(net)])


def as_html(net: Network) -> str:
    notes = "".join(f"<p>{escape(note)}</p>" for note in _notes(net))
    return f"<p><b>{escape(_headline(net))}</b></p>{_rows(net).to_html()}{notes}"


def _headline(net: Network) -> str:
    low, high = net.leak.min(), net.leak.max()
    leak = f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g}"
    sizes = f"{len(net.candidates):,} candidates, {len(net.questions):,} questions"
    return f"NoisyOR: {sizes}, {np.count_nonzero(net.link):,} links, leak {leak}"


def _rows(net: Network) -> pd.DataFrame:
    links = []
    for k, row in enumerate(net.link[:SHOWN]):
        strongest = np.argsort(-row, kind="stable")[: np.count_nonzero(row)]
        links.append(_some([_link(net, k, m) for m in strongest[:3]], len(strongest)))
    columns = {"prior": [f"{p:.3g}" for p in net.prior[:SHOWN]], "strongest links": links}
    return pd.DataFrame(columns, index=[str(name) for name in net.candidates[:SHOWN]])


def _link(net: Network, k: int, m: int) -> str:
    question = net.questions[m]
    if choice := net.choices.get(question):
        return f"{question} = {choice.options[choice.link[k].argmax()]} {choice.link[k].max():.2g}"
    return f"{question} {net.link[k, m]:.2g}"


def _some(items: list[str], total: int) -> str:
    return ", ".join(items) + (f" and {total - len(items):,} more" if total > len(items) else "")


def _notes(net: Network) -> list[str]:
    notes = []
    if len(net.candidates) > SHOWN:
        notes.append(f"  ... and {len(net.candidates) - SHOWN:,} more candidates")
    if net.choices or net.requires:
        notes.append(f"Questions with options: {len(net.choices)}. That follow another: {len(net.requires)}.")
    for name, rate in (("Departure", net.departure), ("Unlisted", net.unlisted)):
        if rate is not None:
            notes.append(f"{name} rate {rate:.3g}.")
    if net.independent:
        notes.append("Any number of the candidates may be true at once.")
    if net.learned is not None:
        notes.append("Learned from responses; it keeps its uncertainty.")
    if groups := net.indistinguishable():
        alike = [" = ".join(map(str, group[:5])) + " = ..." * (len(group) > 5) for group in groups[:3]]
        notes.append(f"Indistinguishable: {_some(alike, len(groups))}.")
    return [*notes, *net.notes]

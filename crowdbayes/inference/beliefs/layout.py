"""The tables behind the exact posterior, built once for each network."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import entr

from crowdbayes.inference.beliefs.belief import group_equal_rows
from crowdbayes.models.network.item_model import ItemModel, room_for_faults
from crowdbayes.models.network.noisy_or import NoisyOR

#: The overlap of a key whose every pair of cells varies within a kind. Set on the CUB and Leuven keys.
VARIED_OVERLAP = 0.5


class Layout:
    """What every belief over one network shares."""

    def __init__(self, net: NoisyOR) -> None:
        self.model = ItemModel.of(net)
        #: How far the key may be rough, where it does not say.
        self.room = room_for_faults(net) if net.departure is None and net.learned is None else 0.0
        #: The items of one kind vary on many questions together, as a male has a mane and is large.
        self.overlap = self.room and self.room * VARIED_OVERLAP * _within_kinds(net) ** 2
        self.candidates = net.candidates.tolist()
        self.options = [net.options(question) for question in net.questions]
        self.groups = np.append(group_equal_rows(net.answer_table()), len(self.candidates))
        self.unlocks: dict[tuple[int, int], list[int]] = {}
        self.askable = np.ones(len(self.options), dtype=bool)
        for question, conditions in net.requires.items():
            self.askable[net.question_index(question)] = False
            for earlier, answer in conditions:
                cause = net.question_index(earlier), net.answer_index(earlier, answer)
                self.unlocks.setdefault(cause, []).append(net.question_index(question))


def _within_kinds(net: NoisyOR) -> float:
    """The share of the key's entropy that is left when the candidate is known: 0 for plain yes and no."""
    key = net.replace(leak=0.0).answer_table()
    return float(entr(key).sum() / len(key) / max(entr(key.mean(axis=0)).sum(), 1e-300))


_layouts: WeakKeyDictionary[NoisyOR, Layout] = WeakKeyDictionary()


def layout_of(net: NoisyOR) -> Layout:
    return _layouts.get(net) or _layouts.setdefault(net, Layout(net))

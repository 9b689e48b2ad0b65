"""Networks that each release saved still open."""

from pathlib import Path

import pytest

import crowdbayes as cb

SAMPLE = Path(__file__).parent / "networks" / "network-v1.json"


def test_version_1_still_opens(galaxies):
    network = cb.NoisyOR.load(SAMPLE)
    assert network.answer_table() == pytest.approx(galaxies.answer_table())
    assert (network.requires, network.unlisted) == (galaxies.requires, 0.1)


def test_version_2_tells_a_rate_of_0_from_none_given():
    text = SAMPLE.with_name("network-v2.json").read_text("utf-8")
    network = cb.NoisyOR.from_text(text)
    assert (network.departure, network.unlisted, network.independent) == (0, None, True)
    assert network.link.tolist() == [[0.9, 0.6], [0, 0.7]]
    assert cb.NoisyOR.from_text(text.replace('"version": 2', '"version": 1')).departure is None


def test_a_later_version_asks_for_an_upgrade():
    with pytest.raises(cb.InputError, match="version 99: upgrade"):
        cb.NoisyOR.from_text(SAMPLE.read_text("utf-8").replace('"version": 1', '"version": 99'))

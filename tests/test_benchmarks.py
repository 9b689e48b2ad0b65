"""The benchmarks import and run from one entry point, and each ablation still finds its part."""

import sys
from importlib import import_module
from pathlib import Path

import pytest

import crowdbayes as cb

ROOT = Path(__file__).parents[1]


@pytest.fixture
def entry(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(ROOT)])
    return import_module("benchmarks.__main__")


def test_every_module_imports_and_each_benchmark_is_listed(entry, capsys):
    """A peer is imported only by the section that runs it."""
    entry.main([])
    listing = capsys.readouterr().out
    peers_own = ROOT / "benchmarks/numpyro_models.py"
    for path in set(ROOT.glob("benchmarks/**/*.py")) - {peers_own, *ROOT.glob("benchmarks/**/__init__.py")}:
        module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for section in getattr(module, "SECTIONS", ()):
            assert f"  {path.stem}: " in listing and section.__name__ in listing


def test_a_section_takes_its_options_and_prints_markdown(entry, capsys):
    entry.main(["ablations", "labels", "ties", "on=simulated"])
    header, rule, row = capsys.readouterr().out.split("\n")[1:4]
    assert header == "| part | simulated |" and rule == "|---|---|"
    assert row.startswith("| ties | two strangers") and " → " in row


@pytest.mark.parametrize(
    "words", ["sped", "speed lables", "speed labels quick", "speed labels million_votes sets=dog"]
)
def test_an_unknown_word_is_named(entry, words):
    with pytest.raises(SystemExit, match=f"unknown .* '{words.split()[-1].partition('=')[0]}'"):
        entry.main(words.split())


def test_each_ablation_finds_its_part(entry):
    """A patch raises an error if the name or the text that it changes has gone."""
    for section in entry.chosen("ablations"):
        with section.patch():
            pass


def test_an_edit_lasts_only_for_its_block(entry):
    edited = import_module("benchmarks.ablations.ablation").edited
    with edited("core.composite.Composite.prefix", '{task}."', '{task}/"')():
        assert cb.Composite.prefix("a") == "a/"
    assert cb.Composite.prefix("a") == "a."
    with pytest.raises(LookupError), edited("core.composite.Composite.prefix", "absent", "")():
        pass

"""Every example in the README and the manual runs, top to bottom, in an empty folder."""

import doctest
import importlib
import re
import runpy
import shlex
import sys
import textwrap
from pathlib import Path
from types import ModuleType

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import crowdbayes as cb
from crowdbayes.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def run_page(page, monkeypatch):
    """Python blocks share one module. In shell blocks, only our own commands run."""
    text, module = page.read_text("utf-8"), ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # dataclasses look their module up
    for block in FENCE.finditer(text):
        language, code = block[2], textwrap.dedent(block[3])
        if language in ("python", "py"):
            above = "\n" * text.count("\n", 0, block.start(3))  # so that a traceback gives the page's line
            exec(compile(above + code, str(page), "exec"), vars(module))
            plt.close("all")
        elif language in ("sh", "bash", "shell"):
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("crowdbayes "):
                    run_command(line, monkeypatch)


def run_command(line, monkeypatch):
    words = []
    for word in shlex.split(line, comments=True):
        matches = sorted(map(str, Path().glob(word))) if "*" in word else []
        words += matches or [word]
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(SystemExit) as ended:
        main()
    assert not ended.value.code, f"{line}: {ended.value.code}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page, monkeypatch)


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        ("```python\nx = 0\n```\n- then\n  ```python\n  1 / x\n  ```\n", ZeroDivisionError),
        ("```sh\npip install it\ncrowdbayes aggregate \\\n  absent.csv --out results\n```\n", AssertionError),
    ],
)
def test_a_broken_example_fails(text, failure, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (page := tmp_path / "page.md").write_text(text)
    with pytest.raises(failure):
        run_page(page, monkeypatch)


def anchors(page):
    """Its headings, as GitHub spells them in a link."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("notebooks/*.ipynb"))],
    ids=lambda page: page.name,
)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
    for name, anchor in re.findall(r"\[[^\]]*\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        linked = page.parent / name if name else page
        assert linked.exists(), name
        assert not anchor or anchor in anchors(linked), f"{name}#{anchor}"


def test_docstring_examples_print_what_they_say(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [path for path in sorted(ROOT.glob("crowdbayes/**/*.py")) if ">>>" in path.read_text("utf-8")]
    names = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    results = [
        doctest.testmod(importlib.import_module(name), extraglobs={"cb": cb, "pd": pd}) for name in names
    ]
    assert sum(result.attempted for result in results)
    assert [name for name, result in zip(names, results, strict=True) if result.failed] == []


def test_the_api_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs" / "api.py"))["reference"]()
    current = (ROOT / "docs" / "api.md").read_text("utf-8") == reference
    assert current, "docs/api.md is stale: run python docs/api.py"

import hashlib
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from unittest.mock import Mock

import pandas as pd
import pytest

from crowdbayes.datasets.published import load
from crowdbayes.datasets.sources import SOURCES, Source
from crowdbayes.errors import InputError

TINY = {"label.csv": b"item,worker,label\n0,0,1\n", "truth.csv": b"item,truth\n0,1\n"}


@pytest.fixture(autouse=True)
def _direct_and_without_pauses(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", Mock())


@contextmanager
def serving(folder, handler=SimpleHTTPRequestHandler):
    with HTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("name", "rows"),
    {
        "bird": 4212,
        "dog": 8070,
        "web": 15567,
        "rte": 8000,
        "ms": 2945,
        "llmfao": 8931,
        "readinglevel": 12726,
        "gz2": 19761,
    }.items(),
)
def test_each_set_loads_with_its_credit(data, tmp_path, name, rows):
    with serving(data / "published") as mirror:
        loaded = load(name, cache=tmp_path, mirror=mirror)
    assert len(loaded.votes) == rows
    assert loaded.credit in repr(loaded) and loaded.licence in repr(loaded)
    if name == "dog":
        voted = loaded.votes.frame
        assert (voted.label == voted.task.map(loaded.truth)).mean() > 0.65
        assert (loaded.votes.gold == -1).all()
    if name == "readinglevel":
        voted = loaded.votes.frame
        loser = voted.left + voted.right - voted.label
        ours = pd.read_csv(data / "preference/readinglevel/labels.csv").query("left != right")
        assert voted.label.value_counts().to_dict() == ours.label.value_counts().to_dict()
        assert (voted.label.map(loaded.truth) - loser.map(loaded.truth)).mean() > 0


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The empty folder where a mirror would hold the set "tiny"."""
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in TINY.items()}
    monkeypatch.setitem(SOURCES, "tiny", Source("", "", "", "folder", sums))
    (folder := tmp_path / "site/folder").mkdir(parents=True)
    return folder


def test_the_cache_is_checked_and_spares_the_network(site, tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDBAYES_CACHE", str(cache := tmp_path / "cache"))
    with serving(site.parent) as mirror:
        monkeypatch.setenv("CROWDBAYES_MIRROR", mirror)
        with pytest.raises(InputError, match=r"could not download.*status 404"):
            load("tiny")
        (site / "label.csv").write_text("altered")
        with pytest.raises(InputError, match="pinned checksum"):
            load("tiny")
        assert not list(cache.iterdir())
        for name, content in TINY.items():
            (site / name).write_bytes(content)
        load("tiny")
        next(cache.glob("*truth.csv")).write_text("item,truth\n0,9\n")
        load("tiny")
        for name in TINY:
            (site / name).unlink()
        assert load("tiny").truth.to_dict() == {0: 1}


def test_a_download_is_tried_three_times(site, tmp_path):
    failures = [503] * 5

    class Busy(SimpleHTTPRequestHandler):
        def do_GET(self):
            return self.send_error(failures.pop()) if failures else super().do_GET()

    for name, content in TINY.items():
        (site / name).write_bytes(content)
    with serving(site.parent, Busy) as mirror:
        with pytest.raises(InputError, match="status 503"):
            load("tiny", cache=tmp_path, mirror=mirror)
        assert len(failures) == 2
        assert load("tiny", cache=tmp_path, mirror=mirror).truth.to_dict() == {0: 1}


def test_an_unknown_name_lists_the_sets():
    with pytest.raises(InputError, match="bird, dog"):
        load("cat")

"""Nothing acknowledged is lost: real kills, real processes side by side, and real failed writes."""

import itertools
import os
import shutil
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb

if sys.platform == "linux":
    import resource

forks = pytest.mark.skipif(sys.platform != "linux", reason="Windows has no fork, and it is unsafe on macOS")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def path(tmp_path, world):
    """A campaign of 50 items. One in memory has loaded the kernels, so that children start at once."""
    crowd = world(50)
    crowd.serve(cb.Campaign(crowd.net, range(50)), most=20)
    cb.Campaign(crowd.net, range(50), tmp_path / "campaign.db").close()
    return tmp_path / "campaign.db"


def fork(work):
    """Run `work(say)` in a child. Returns its pid and a file of the lines that it says."""
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            work(lambda line: os.write(writing, f"{line}\n".encode()))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)
    return pid, os.fdopen(reading)


def finish(pid, lines):
    with lines:
        said = lines.read().splitlines()
    return os.waitpid(pid, 0)[1], said


def stored_workers(path):
    with cb.Campaign.open(path) as campaign:
        return list(campaign.responses.worker)


@forks
def test_200_kills_lose_and_double_nothing(path):
    def tell_forever(say):
        campaign = cb.Campaign.open(path)
        say("open")
        for number in range(len(acknowledged), 10**9):  # from the one in flight at the last kill
            campaign.tell(number, number % 50, "q0", True)
            say(number)

    acknowledged, rng = [], np.random.default_rng(0)
    for kill in range(200):
        pid, lines = fork(tell_forever)
        if kill % 10:  # The others may die while opening the file, or recovering it.
            assert lines.readline() == "open\n"
        time.sleep(rng.uniform(0, 0.012))
        os.kill(pid, signal.SIGKILL)
        status, said = finish(pid, lines)
        assert os.WTERMSIG(status) == signal.SIGKILL
        acknowledged += [int(line) for line in said if line != "open"]
    assert len(acknowledged) > 20
    assert stored_workers(path) in (acknowledged, [*acknowledged, len(acknowledged)])
    assert sqlite3.connect(path).execute("PRAGMA integrity_check").fetchone() == ("ok",)


@forks
def test_two_processes_share_a_file_and_a_budget(path, world):
    def work(say):
        crowd, campaign = world(50), cb.Campaign.open(path)
        for turn in range(100):
            if asked := campaign.ask(worker := f"{os.getpid()}-{turn % 4}"):
                assert campaign.tell(worker, *asked, crowd.answer(0, *asked))
                say(worker)

    with cb.Campaign.open(path) as campaign:
        campaign.budget = 150
    (first, told), (second, also_told) = (finish(*child) for child in [fork(work), fork(work)])
    assert first == second == 0 and told and also_told
    assert len(told + also_told) == 150 and sorted(stored_workers(path)) == sorted(told + also_told)


@forks
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(path):
    def work(say):
        campaign, limit = cb.Campaign.open(path), resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limit[1]))
        try:
            for number in range(1000):
                campaign.tell(number, 0, "q0", True)
        except OSError as error:
            say(f"{number}\n{error}\n{campaign.status.responses}")
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        assert campaign.tell(number, 0, "q0", True) and campaign.ask("ann")

    status, (failed, message, counted) = finish(*fork(work))
    assert status == 0 and "disk is full" in message and counted == failed != "0"
    assert stored_workers(path) == list(range(int(failed) + 1))


def test_the_same_script_resumes_and_another_is_refused(path, world):
    crowd = world(60)
    first = crowd.serve(cb.Campaign(crowd.net, range(50), path, budget=500), most=150)
    again = cb.Campaign(crowd.net, range(60), path)
    assert again.budget == 500 and len(first.results) == 60
    pd.testing.assert_frame_equal(again.results, first.results)
    with pytest.raises(cb.InputError, match="other network"):
        cb.Campaign(crowd.net.replace(leak=0.1), range(60), path)


def test_other_files_are_refused_and_left_alone(path, world):
    text, database = path.with_name("notes.txt"), path.with_name("other.db")
    text.write_text("not a database, " * 20)
    sqlite3.connect(database, isolation_level=None).execute("CREATE TABLE mine (x)")
    for other in (text, database):
        before = other.read_bytes()
        with pytest.raises(cb.InputError, match="not a campaign file"):
            cb.Campaign(world().net, [1], other)
        assert other.read_bytes() == before
    with pytest.raises(cb.InputError, match="no campaign"):
        cb.Campaign.open(path.with_name("absent.db"))
    sqlite3.connect(path).execute("PRAGMA user_version = 3")
    with pytest.raises(cb.InputError, match="later release"):
        cb.Campaign.open(path)


def test_sqlite_is_opened_as_any_python_allows_and_flushes_as_macos_needs(tmp_path, monkeypatch):
    def connect(database, *, real=sqlite3.connect, **options):
        """From Python 3.15, all but the first argument are by keyword."""
        opened.append(real(database, **options))
        return opened[-1]

    opened = []
    monkeypatch.setattr(sqlite3, "connect", connect)
    with cb.Campaign(pd.DataFrame({"x": [1, 0]}), [1], tmp_path / "campaign.db"):
        assert opened[0].execute("PRAGMA fullfsync").fetchone() == (1,)
        assert opened[0].execute("PRAGMA busy_timeout").fetchone() == (120_000,)


@pytest.fixture
def old(tmp_path):
    """A file of format 1 with 3,010 responses, so that migrating it takes many pages. With their workers."""
    path = shutil.copy(
        Path(__file__).parents[1] / "formats/campaigns/format-1-rounds.sqlite", tmp_path / "old.db"
    )
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany("INSERT INTO responses VALUES (NULL, ? % 3, 0, ?, 1)", [(n, n) for n in range(3000)])
        return path, [worker for (worker,) in db.execute("SELECT worker FROM responses ORDER BY id")]


def contents(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], list(db.iterdump())


@forks
def test_a_migration_that_is_killed_leaves_the_old_file_or_the_new(old):
    def migrate(last_step):
        def work(say):
            def step():
                if next(steps) == last_step:
                    os.kill(os.getpid(), signal.SIGKILL)

            def connect(*arguments, real=sqlite3.connect, **options):
                db = real(*arguments, **options)
                db.set_progress_handler(step, 100)
                db.execute("PRAGMA cache_size = 2")  # so that half-done work reaches the disk
                return db

            steps, sqlite3.connect = itertools.count(), connect
            cb.Campaign.open(copy)
            say(next(steps))

        copy = shutil.copy(path, path.with_name(f"{last_step}.db"))
        status, said = finish(*fork(work))
        return copy, status, said

    path, workers = old
    before, (copy, _, (steps,)) = contents(path), migrate(None)
    after, versions = contents(copy), set()
    for last_step in np.linspace(0, int(steps) - 1, 12, dtype=int):
        copy, status, _ = migrate(last_step)
        found = contents(copy)
        assert os.WTERMSIG(status) == signal.SIGKILL and found in (before, after)
        assert stored_workers(copy) == workers
        versions.add(found[0])
    assert versions == {1, 2}


@forks
def test_processes_that_open_an_old_file_together_migrate_it_once(old):
    def work(say):
        os.read(gate, 1)
        assert cb.Campaign.open(path).tell(os.getpid() + 10**6, "p2", "mane", True)

    (path, workers), (gate, go) = old, os.pipe()
    children = [fork(work) for _ in range(3)]
    os.write(go, b"123")
    assert [finish(*child)[0] for child in children] == [0, 0, 0]
    stored = stored_workers(path)
    assert stored[:-3] == workers and sorted(stored[-3:]) == sorted(pid + 10**6 for pid, _ in children)


@forks
def test_a_migration_on_a_full_disk_leaves_the_old_file(old):
    def work(say):
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
        with pytest.raises(OSError, match="disk is full"):
            cb.Campaign.open(path)

    path, workers = old
    before = contents(path)
    assert finish(*fork(work))[0] == 0 and contents(path) == before
    assert stored_workers(path) == workers

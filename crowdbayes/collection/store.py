"""A campaign's SQLite file. Its responses are the record: nothing learned from them is stored."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crowdbayes.errors import InputError

APPLICATION_ID = 0x43424159  # "CBAY"
VERSION = 1
WAIT_SECONDS = 120

# `name` and `worker` have no type, so that a number stays a number; as ids, 7 and "7" are the same.
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE items (id INTEGER PRIMARY KEY, name NOT NULL, details TEXT);
CREATE UNIQUE INDEX item_names ON items (CAST(name AS TEXT));
CREATE TABLE responses (
    id INTEGER PRIMARY KEY, item INTEGER NOT NULL, question INTEGER NOT NULL, worker NOT NULL,
    answer INTEGER);
CREATE UNIQUE INDEX once_each ON responses (item, question, CAST(worker AS TEXT), answer IS NULL);
CREATE TABLE offers (
    ticket INTEGER PRIMARY KEY AUTOINCREMENT, item INTEGER NOT NULL, question INTEGER NOT NULL,
    worker TEXT, cost REAL NOT NULL, expires REAL NOT NULL);
CREATE INDEX offers_by_item ON offers (item);
CREATE INDEX offers_by_worker ON offers (worker);
CREATE INDEX offers_by_expiry ON offers (expires)
"""


class Store:
    """One connection. Use it inside `transaction()`, from any thread."""

    def __init__(
        self, path: str | os.PathLike[str] | None, settings: Mapping[str, Any] | None = None
    ) -> None:
        """With `settings`, a file that is absent or empty becomes a new campaign."""
        self.path = None if path is None else Path(path).absolute()
        self._lock = threading.RLock()
        if self.path is not None and not (
            self.path.is_file() if settings is None else self.path.parent.is_dir()
        ):
            raise InputError(
                f"There is no campaign {path}." if settings is None else f"There is no folder for {path}."
            )
        with self._explained():
            self._db = sqlite3.connect(
                self.path or ":memory:", WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self.run, self.run_many = self._db.execute, self._db.executemany
            self.run("PRAGMA trusted_schema = OFF")
        with self.transaction(write=settings is not None, durable=True):
            if settings is not None and not self.run("SELECT 1 FROM sqlite_master").fetchone():
                for statement in SCHEMA.split(";"):
                    self.run(statement)
                for name, value in settings.items():
                    self.set(name, value)
            if self.one("PRAGMA application_id") != APPLICATION_ID:
                raise InputError(f"{path} is not a campaign file.")
            if (version := self.one("PRAGMA user_version")) > VERSION:
                raise InputError(f"{path} has format {version}, from a later release: upgrade crowdbayes.")
        if settings is not None:
            with self._explained():
                self.run("PRAGMA journal_mode = WAL")

    @contextmanager
    def transaction(self, write: bool = False, durable: bool = False) -> Iterator[None]:
        """All or nothing. Any commit survives a killed process; a `durable` one is flushed to the disk."""
        with self._lock, self._explained():
            if write:
                self.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self.run("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self._db.commit()
            except BaseException:
                self._db.rollback()
                raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise InputError(f"The campaign cannot be used: {error}") from None
        except sqlite3.DatabaseError as error:
            code, safe = getattr(error, "sqlite_errorcode", 0) & 0xFF, "Nothing acknowledged is lost"
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise OSError(
                    f"Cannot write {self.path}: the disk is full or failing. {safe}: free some space."
                ) from error
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                raise OSError(f"Cannot use {self.path}: {error}. {safe}.") from error
            raise InputError(f"{self.path} is not a campaign file, or is damaged: {error}.") from None

    def one(self, query: str, *values: Any) -> Any:
        row = self.run(query, values).fetchone()
        return row and row[0]

    def get(self, name: str) -> Any:
        return json.loads(self.one("SELECT value FROM settings WHERE name = ?", name) or "null")

    def set(self, name: str, value: Any) -> None:
        self.run("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))

    def count_items(self) -> int:
        return int(self.one("SELECT coalesce(max(id) + 1, 0) FROM items"))

    def add_items(self, rows: list[tuple[int | str, str | None]]) -> None:
        self.run_many(
            "INSERT OR IGNORE INTO items VALUES ((SELECT coalesce(max(id) + 1, 0) FROM items), ?, ?)", rows
        )

    def details(self, item: int) -> dict[str, str]:
        return dict(json.loads(self.one("SELECT details FROM items WHERE id = ?", item) or "{}"))

    def item(self, name: Any) -> int:
        found = self.one("SELECT id FROM items WHERE CAST(name AS TEXT) = ?", str(as_id(name, "item")))
        if found is None:
            raise InputError(f"The campaign has no item {name!r}.")
        return int(found)

    def record(self, item: int, question: int, worker: int | str, answer: int | None) -> bool:
        """Add a response and settle its offer. False if this worker has answered before, which stands."""
        cell = item, question, str(worker)
        self.run("DELETE FROM offers WHERE item = ? AND question = ? AND worker = ?", cell)
        earlier = "SELECT answer FROM responses WHERE item = ? AND question = ? AND CAST(worker AS TEXT) = ?"
        if any(old is not None or answer is None for (old,) in self.run(earlier, cell).fetchall()):
            return False
        self.run("INSERT INTO responses VALUES (NULL, ?, ?, ?, ?)", (item, question, worker, answer))
        return True

    def close(self) -> None:
        with self._lock:
            self._db.close()


def as_id(value: Any, kind: str) -> int | str:
    """A whole number as it is, and anything else as text without outer spaces."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if hasattr(value, "__index__") and not isinstance(value, bool) and abs(int(value)) < 2**63:
        return int(value)
    if not (text := str(value).strip()) or (not isinstance(value, str) and text in ("None", "nan", "<NA>")):
        raise InputError(f"Each {kind} needs an id; got {value!r}.")
    return text

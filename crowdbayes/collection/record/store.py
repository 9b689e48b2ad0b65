"""A campaign's SQLite file: its tables, its transactions, and the checks that show damage."""

import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crowdbayes.errors import InputError

APPLICATION_ID = 0x43424159  # "CBAY"
VERSION = 2
WAIT_SECONDS = 120
LOGS = ("items", "responses", "amendments", "decisions")
"""The tables that only grow. Their ids run from 0, and `lengths` says how far."""

# `name`, `worker` and `ticket` have no type, so that a number stays a number. A `question` or an `answer` is
# JSON and no position in a key: the key can then change, and a label, another item or a rating fits too.
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE lengths (name TEXT PRIMARY KEY, length INTEGER NOT NULL);
CREATE TABLE items (id INTEGER PRIMARY KEY, name NOT NULL, details TEXT, checksum INTEGER NOT NULL);
CREATE TABLE responses (
    id INTEGER PRIMARY KEY, item INTEGER NOT NULL, question TEXT NOT NULL, worker NOT NULL, answer TEXT,
    ticket, cost REAL NOT NULL, time REAL, checksum INTEGER NOT NULL);
CREATE TABLE amendments (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, action TEXT NOT NULL, details TEXT NOT NULL,
    change TEXT NOT NULL, note TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY, time REAL, item INTEGER NOT NULL, answer TEXT, confidence REAL NOT NULL,
    responses INTEGER NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE tickets (
    ticket INTEGER PRIMARY KEY AUTOINCREMENT, item INTEGER NOT NULL, question TEXT NOT NULL, worker TEXT,
    cost REAL NOT NULL, issued REAL, expires REAL NOT NULL, closed REAL);
CREATE VIEW offers AS SELECT * FROM tickets WHERE closed IS NULL;
CREATE INDEX offers_by_item ON tickets (item) WHERE closed IS NULL;
CREATE INDEX offers_by_worker ON tickets (worker) WHERE closed IS NULL;
CREATE INDEX offers_by_expiry ON tickets (expires) WHERE closed IS NULL
"""


class Store:
    """One connection. Use it inside `transaction()`, from any thread."""

    def __init__(self, path: str | os.PathLike[str] | None, create: bool = False) -> None:
        self.path = None if path is None else Path(path).absolute()
        self.lock, self.closed = threading.RLock(), False
        if self.path is not None and not (self.path.parent.is_dir() if create else self.path.is_file()):
            raise InputError(f"There is no folder for {path}." if create else f"There is no campaign {path}.")
        with self._explained():
            self._db = sqlite3.connect(
                self.path or ":memory:", timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self.run, self.run_many = self._db.execute, self._db.executemany
            self.run("PRAGMA trusted_schema = OFF")
            self.run("PRAGMA fullfsync = ON")  # On macOS a plain fsync stops at the drive's cache.

    def start(self, settings: Mapping[str, Any]) -> None:
        """Make an empty file a campaign with these settings. Any other file is left as it is."""
        with self.transaction(write=True, durable=True):
            if not self.one("SELECT 1 FROM sqlite_master"):
                self.create_tables(settings)
            self.version()
        with self._explained():
            self.run("PRAGMA journal_mode = WAL")

    def create_tables(self, settings: Mapping[str, Any]) -> None:
        for statement in SCHEMA.split(";"):
            self.run(statement)
        self.run_many("INSERT INTO lengths VALUES (?, 0)", zip(LOGS))
        for name, value in settings.items():
            self.set(name, value)

    def version(self) -> int:
        if self.one("PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{self.path} is not a campaign file.")
        if (version := int(self.one("PRAGMA user_version"))) > VERSION:
            raise InputError(f"{self.path} has format {version}, from a later release: upgrade crowdbayes.")
        if version < 1:
            raise self.damaged("it names no format")
        return version

    @contextmanager
    def transaction(self, write: bool = False, durable: bool = False) -> Iterator[None]:
        """All or nothing. Any commit survives a killed process; a `durable` one is flushed to the disk."""
        with self.lock, self._explained():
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
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite's message may quote bad bytes
            code, safe = getattr(error, "sqlite_errorcode", 0) & 0xFF, "Nothing acknowledged is lost"
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise OSError(
                    f"Cannot write {self.path}: the disk is full or failing. {safe}: free some space."
                ) from error
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                raise OSError(f"Cannot use {self.path}: {error}. {safe}.") from error
            raise InputError(f"{self.path} is not a campaign file, or is damaged: {error}.") from None

    def damaged(self, fault: str) -> InputError:
        return InputError(f"{self.path} is damaged, or was edited by hand: {fault}. Go back to a copy of it.")

    def one(self, query: str, *values: Any) -> Any:
        row = self.run(query, values).fetchone()
        return row and row[0]

    def get(self, name: str) -> Any:
        row = self.run("SELECT value, checksum FROM settings WHERE name = ?", (name,)).fetchone()
        if row is None or row[1] != _checksum((name, row[0])):
            raise self.damaged(f"its setting {name!r} is missing or has changed")
        return json.loads(row[0])

    def set(self, name: str, value: Any) -> None:
        row = name, json.dumps(value)
        self.run("REPLACE INTO settings VALUES (?, ?, ?)", (*row, _checksum(row)))

    def lengths(self) -> dict[str, int]:
        lengths = dict(self.run("SELECT name, length FROM lengths"))
        if not all(isinstance(lengths.get(log), int) for log in LOGS):
            raise self.damaged("its table of lengths is incomplete")
        return lengths

    def append(self, log: str, rows: Sequence[tuple[Any, ...]]) -> None:
        """Add rows, less id and checksum. Each value must have the plain type that it is read back as."""
        if rows:
            start = self.one("SELECT length FROM lengths WHERE name = ?", log)
            numbered = ((number, *row) for number, row in enumerate(rows, start))
            self.run_many(
                f"INSERT INTO {log} VALUES (?, ?{', ?' * len(rows[0])})",
                ((*row, _checksum(row)) for row in numbered),
            )
            self.run("UPDATE lengths SET length = ? WHERE name = ?", (start + len(rows), log))

    def read(self, log: str, start: int, end: int) -> list[tuple[Any, ...]]:
        """The rows from `start`, as they were appended. There must be `end` in all."""
        rows = self.run(f"SELECT * FROM {log} WHERE id >= ? ORDER BY id", (start,)).fetchall()
        if len(rows) != end - start:
            raise self.damaged(f"it has {start + len(rows):,} {log}, where {end:,} were written")
        for number, row in enumerate(rows, start):
            if row[0] != number or row[-1] != _checksum(row[:-1]):
                raise self.damaged(f"row {number} of its {log} has changed")
        return [row[1:-1] for row in rows]

    def close(self) -> None:
        with self.lock:
            self.closed = True
            self._db.close()


def _checksum(row: tuple[Any, ...]) -> int:
    return zlib.crc32(ascii(row).encode())

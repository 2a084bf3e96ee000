"""The operation log in one SQLite file."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from rowel.controller.log.base import NO_HISTORY, History, missing_blob
from rowel.model.errors import FailedPrecondition, ResourceExhausted, newer_format

SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"ROWL")
_PIECE_BYTES = 64 << 20  # SQLite holds at most a gigabyte in one value

_SCHEMA = f"""
    BEGIN;
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY AUTOINCREMENT, body BLOB NOT NULL, crc INTEGER NOT NULL
    );
    CREATE TABLE snapshot (piece INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE blobs (name TEXT PRIMARY KEY, body BLOB NOT NULL);
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {SCHEMA_VERSION};
    COMMIT;
"""


class SqliteLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        # Jobs' scripts and environments are in it. SQLite gives its side files the same mode.
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        with self._reading():
            is_new = self._check_format()
            self._db = sqlite3.connect(path, check_same_thread=False)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = FULL")
            if is_new:
                self._db.executescript(_SCHEMA)

    def read(self) -> Iterator[bytes]:
        with self._reading():
            pieces = self._db.execute("SELECT body FROM snapshot ORDER BY piece").fetchall()
            if pieces:
                yield zlib.decompress(b"".join(body for (body,) in pieces))
            for number, body, crc in self._db.execute("SELECT * FROM entries ORDER BY number"):
                if zlib.crc32(body) != crc:
                    raise sqlite3.DatabaseError(f"entry {number} fails its checksum")
                yield body

    def append(self, entries: Sequence[bytes], blobs: Mapping[str, bytes]) -> None:
        with self._writing():
            self._db.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", blobs.items())
            rows = ((body, zlib.crc32(body)) for body in entries)
            self._db.executemany("INSERT INTO entries (body, crc) VALUES (?, ?)", rows)

    def compact(
        self, snapshot: bytes, blobs_in_use: set[str], history: History = NO_HISTORY
    ) -> None:
        packed = zlib.compress(snapshot, 1)
        pieces = (packed[i : i + _PIECE_BYTES] for i in range(0, len(packed), _PIECE_BYTES))
        with self._writing():
            self._db.execute("DELETE FROM snapshot")
            self._db.executemany("INSERT INTO snapshot VALUES (?, ?)", enumerate(pieces))
            self._db.execute("DELETE FROM entries")
            names = self._db.execute("SELECT name FROM blobs").fetchall()
            unused = (row for row in names if row[0] not in blobs_in_use)
            self._db.executemany("DELETE FROM blobs WHERE name = ?", unused)

    def blob(self, name: str) -> bytes:
        with self._reading():
            row = self._db.execute("SELECT body FROM blobs WHERE name = ?", (name,)).fetchone()
        if row is None:
            raise missing_blob()
        return bytes(row[0])

    def close(self) -> None:
        self._db.close()

    def _check_format(self) -> bool:
        """Look without writing, so that a file that is refused stays untouched."""
        with closing(sqlite3.connect(f"{self._path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            (application,) = db.execute("PRAGMA application_id").fetchone()
            (version,) = db.execute("PRAGMA user_version").fetchone()
            (tables,) = db.execute("SELECT count(*) FROM sqlite_master").fetchone()
        if tables and application != _APPLICATION_ID:
            raise FailedPrecondition(f"{self._path} is another program's database")
        if version > SCHEMA_VERSION:
            raise newer_format(self._path, version, SCHEMA_VERSION)
        return not tables

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, zlib.error) as error:
            detail = f"cannot read {self._path}: {error}; restore it from a backup"
            raise FailedPrecondition(detail) from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.Error as error:
            raise ResourceExhausted(f"the controller cannot write its log: {error}") from None

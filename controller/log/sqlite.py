"""The operation log in one SQLite file."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rowel.controller.log.base import NO_HISTORY, History, missing_blob
from rowel.controller.sqlite_file import Kind, SqliteFile

SCHEMA_VERSION = 1
_PIECE_BYTES = 64 << 20  # SQLite holds at most a gigabyte in one value
_BODY = "CAST(ifnull(body, '') AS BLOB)"  # damage may have changed its type

_SCHEMA = """
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY AUTOINCREMENT, body BLOB NOT NULL, crc INTEGER NOT NULL
    );
    CREATE TABLE snapshot (piece INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE blobs (name TEXT PRIMARY KEY, body BLOB NOT NULL);
"""
_ADVICE = "put a backup in its place with `rowel restore --force`, which keeps the old files"
LOG = Kind(int.from_bytes(b"ROWL"), SCHEMA_VERSION, _SCHEMA, _ADVICE, math.inf)


class SqliteLog:
    def __init__(self, path: Path) -> None:
        self._file = SqliteFile(path, LOG)

    def read(self) -> Iterator[bytes]:
        with self._file.reading() as db:
            pieces = db.execute(f"SELECT {_BODY} FROM snapshot ORDER BY piece").fetchall()
            if pieces:
                yield zlib.decompress(b"".join(body for (body,) in pieces))
            # Rows are numbered without gaps, and SQLite remembers the last number that it gave.
            last, first = db.execute(
                "SELECT ifnull((SELECT seq FROM sqlite_sequence), 0), min(number) FROM entries"
            ).fetchone()
            due = (first or last + 1) if pieces else 1
            for number, body, crc in db.execute(
                f"SELECT number, {_BODY}, crc FROM entries ORDER BY number"
            ):
                if number != due:
                    break
                if zlib.crc32(body) != crc:
                    raise LOG.damaged(self._file.path, f"entry {number} fails its checksum")
                yield body
                due += 1
            if due - 1 != last:
                raise LOG.damaged(self._file.path, f"entry {due} is missing")

    def append(self, entries: Sequence[bytes], blobs: Mapping[str, bytes]) -> None:
        with self._file.writing() as db:
            db.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", blobs.items())
            rows = ((body, zlib.crc32(body)) for body in entries)
            db.executemany("INSERT INTO entries (body, crc) VALUES (?, ?)", rows)

    def compact(
        self, snapshot: bytes, blobs_in_use: set[str], history: History = NO_HISTORY
    ) -> None:
        packed = zlib.compress(snapshot, 1)
        pieces = (packed[i : i + _PIECE_BYTES] for i in range(0, len(packed), _PIECE_BYTES))
        with self._file.writing() as db:
            db.execute("DELETE FROM snapshot")
            db.executemany("INSERT INTO snapshot VALUES (?, ?)", enumerate(pieces))
            db.execute("DELETE FROM entries")
            names = db.execute("SELECT name FROM blobs").fetchall()
            unused = (row for row in names if row[0] not in blobs_in_use)
            db.executemany("DELETE FROM blobs WHERE name = ?", unused)

    def blob(self, name: str) -> bytes:
        with self._file.advising():
            query = f"SELECT {_BODY} FROM blobs WHERE name = ?"
            rows = self._file.reader.execute(query, (name,)).fetchall()
        if not rows:
            raise missing_blob()
        return bytes(rows[0][0])

    def close(self) -> None:
        self._file.close()

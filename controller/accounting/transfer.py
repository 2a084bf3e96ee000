"""The ledger's rows as bytes, for other controllers and for backups.

An export is a series of frames, each its length and then some rows of one table, compressed.
The series is cut into pieces wherever one is full, and exports can follow each other.
"""

import sqlite3
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from rowel.controller.accounting.tables import SCHEMA_VERSION, TABLES, Table
from rowel.model.errors import FailedPrecondition, newer_format
from rowel.model.record import Record

PIECE_BYTES = 512 << 10
_FRAME_ROWS = 1024
_LENGTH = struct.Struct("!I")


class _Frame(Record, frozen=True):
    version: int
    table: str
    # Like values lie together, and so compress better than rows do.
    columns: dict[str, list[Any]]


def export(db: sqlite3.Connection, after: int) -> Iterator[bytes]:
    waiting = bytearray()
    for frame in _frames(db, after):
        packed = zlib.compress(msgspec.json.encode(frame))
        waiting += _LENGTH.pack(len(packed)) + packed
        while len(waiting) >= PIECE_BYTES:
            yield bytes(waiting[:PIECE_BYTES])
            del waiting[:PIECE_BYTES]
    if waiting:
        yield bytes(waiting)


def rows_in(pieces: Iterable[bytes]) -> Iterator[tuple[Table, list[tuple[Any, ...]]]]:
    waiting = bytearray()
    for piece in pieces:
        waiting += piece
        while len(waiting) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(waiting)[0]
            if len(waiting) < end:
                break
            yield _rows(bytes(waiting[_LENGTH.size : end]))
            del waiting[:end]
    if waiting:
        raise FailedPrecondition("the exported accounting is cut short")


def _frames(db: sqlite3.Connection, after: int) -> Iterator[dict[str, Any]]:
    for table in TABLES.values():
        arrays = ", ".join(f"json_group_array({name})" for name in table.columns)
        found = f"SELECT json_group_array(rowid) FROM {table.name} WHERE entry > ?"
        ids = msgspec.json.decode(db.execute(found, (after,)).fetchone()[0])
        some = f"SELECT {arrays} FROM {table.name} WHERE rowid IN (SELECT value FROM json_each(?))"
        for first in range(0, len(ids), _FRAME_ROWS):
            texts = db.execute(some, (str(ids[first : first + _FRAME_ROWS]),)).fetchone()
            columns = dict(zip(table.columns, map(msgspec.Raw, texts), strict=True))
            yield {"version": SCHEMA_VERSION, "table": table.name, "columns": columns}


def _rows(packed: bytes) -> tuple[Table, list[tuple[Any, ...]]]:
    try:
        frame = msgspec.json.decode(zlib.decompress(packed), type=_Frame)
        if frame.version > SCHEMA_VERSION:
            raise newer_format("the exported accounting", frame.version, SCHEMA_VERSION)
        table = TABLES[frame.table]
        return table, list(zip(*(frame.columns[name] for name in table.columns), strict=True))
    except (zlib.error, msgspec.DecodeError, KeyError, ValueError) as error:
        raise FailedPrecondition(f"the exported accounting is damaged: {error}") from None

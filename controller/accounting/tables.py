"""The ledger's SQLite file: its tables, and how rows are put into them."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import fields

from rowel.controller.sqlite_file import Kind, SqliteFile
from rowel.model.accounting import NOBODY, WHOLE_JOB, JobRow
from rowel.model.record import Record

SCHEMA_VERSION = 1
_CHECKED_BYTES = 32 << 20  # it grows for years, and a start must stay quick
# Python takes back the interpreter's lock after each statement, and a busy controller makes it
# wait for that. So one statement puts many rows.
_ROWS_AT_ONCE = (256, 16, 1)


class EventRow(Record, frozen=True):
    entry: int
    subject: str
    name: str
    time: int
    uid: int
    action: str
    differences: str  # JSON


class ReservationRow(Record, frozen=True):
    """A reservation as it stood from this time until its next row."""

    entry: int
    name: str
    serial: int
    time: int
    cpus: int
    record: str  # JSON, and empty once it has gone


class Table(NamedTuple):
    name: str
    row: type[Record]
    key: str
    # For a value that only one entry knows: how the stored one and the new one make the next.
    merges: Mapping[str, str] = {}

    @property
    def columns(self) -> tuple[str, ...]:
        return self.row.__struct_fields__

    @property
    def definition(self) -> str:
        kinds = {int: "INTEGER", str: "TEXT"}
        columns = (f"{each.name} {kinds[each.type]} NOT NULL" for each in fields(self.row))
        return f"""
            CREATE TABLE {self.name} ({", ".join(columns)}, UNIQUE ({self.key}));
            CREATE INDEX {self.name}_by_entry ON {self.name} (entry);
        """


JOBS = Table(
    "jobs",
    JobRow,
    "job_id, run, step",
    {
        "submit_time": "submit_time",
        "suspended_before": "suspended_before",
        "suspended_seconds": "excluded.suspended_seconds + excluded.suspended_before"
        " - suspended_before",
        "cancelled_by": f"coalesce(nullif(excluded.cancelled_by, {NOBODY}), cancelled_by)",
        "failed_node": "coalesce(nullif(excluded.failed_node, ''), failed_node)",
        "reason": "coalesce(nullif(excluded.reason, ''), reason)",
    },
)
EVENTS = Table("events", EventRow, "subject, name, entry")
RESERVATIONS = Table("reservations", ReservationRow, "name, serial, entry")
TABLES = {table.name: table for table in (JOBS, EVENTS, RESERVATIONS)}

_SCHEMA = f"""
    {"".join(table.definition for table in TABLES.values())}
    CREATE INDEX jobs_by_time ON jobs (span, end_time) WHERE step = {WHOLE_JOB};
    CREATE INDEX jobs_by_array ON jobs (array_id, array_task)
        WHERE step = {WHOLE_JOB} AND array_id > 0;
    CREATE INDEX jobs_by_reservation ON jobs (reservation_id) WHERE reservation_id > 0;
    CREATE TABLE progress (position INTEGER NOT NULL, syncs INTEGER NOT NULL);
    INSERT INTO progress VALUES (0, 0);
"""
_ADVICE = (
    "restore it from a backup with `rowel restore --force`, or move it and its -wal aside to keep"
    " only the jobs that the log still has"
)
LEDGER = Kind(int.from_bytes(b"ROWA"), SCHEMA_VERSION, _SCHEMA, _ADVICE, _CHECKED_BYTES)


def open_file(path: Path) -> SqliteFile:
    file = SqliteFile(path, LEDGER)
    with ExitStack() as undo, file.advising():
        undo.callback(file.close)
        for table in TABLES.values():
            columns = ", ".join(table.columns)
            last = f"SELECT {columns} FROM {table.name} ORDER BY rowid DESC LIMIT 1"
            file.reader.execute(last).fetchall()
        if len(file.reader.execute("SELECT position, syncs FROM progress").fetchall()) != 1:
            raise LEDGER.damaged(path, "it does not say how far it has come")
        undo.pop_all()
    return file


def put(db: sqlite3.Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    """In order. A row never replaces what a later entry has written."""
    done = 0
    for count in _ROWS_AT_ONCE:
        while len(rows) - done >= count:
            db.execute(_upsert(table.name, count), list(chain(*rows[done : done + count])))
            done += count


@cache
def _upsert(name: str, count: int) -> str:
    table = TABLES[name]
    row = f"({','.join('?' * len(table.columns))})"
    changing = (each for each in table.columns if each not in table.key.split(", "))
    changes = (f"{each} = {table.merges.get(each, f'excluded.{each}')}" for each in changing)
    return f"""
        INSERT INTO {name} VALUES {",".join([row] * count)}
        ON CONFLICT ({table.key}) DO UPDATE SET {", ".join(changes)} WHERE excluded.entry >= entry
    """

"""The ledger's SQLite file: its tables, and how rows are put into them."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import fields

from rowel.model.accounting import NOBODY, WHOLE_JOB, JobRow
from rowel.model.errors import FailedPrecondition, newer_format
from rowel.model.record import Record

SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"ROWA")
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
    BEGIN;
    {"".join(table.definition for table in TABLES.values())}
    CREATE INDEX jobs_by_time ON jobs (span, end_time) WHERE step = {WHOLE_JOB};
    CREATE INDEX jobs_by_array ON jobs (array_id, array_task)
        WHERE step = {WHOLE_JOB} AND array_id > 0;
    CREATE INDEX jobs_by_reservation ON jobs (reservation_id) WHERE reservation_id > 0;
    CREATE TABLE progress (position INTEGER NOT NULL, syncs INTEGER NOT NULL);
    INSERT INTO progress VALUES (0, 0);
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {SCHEMA_VERSION};
    COMMIT;
"""


def open_for_writing(path: Path) -> sqlite3.Connection:
    """A file that is refused stays untouched."""
    if not path.exists():  # SQLite gives its side files the same mode
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    with reading(path) as db:
        (application,) = db.execute("PRAGMA application_id").fetchone()
        (version,) = db.execute("PRAGMA user_version").fetchone()
        (tables,) = db.execute("SELECT count(*) FROM sqlite_master").fetchone()
        if tables and application != _APPLICATION_ID:
            raise FailedPrecondition(f"{path} is another program's database; move it aside")
        if version > SCHEMA_VERSION:
            raise newer_format(path, version, SCHEMA_VERSION)
        for table in (*TABLES, "progress") if tables else ():
            db.execute(f"SELECT * FROM {table} ORDER BY rowid DESC LIMIT 1").fetchall()
    with _advising(path):
        db = sqlite3.connect(path, check_same_thread=False)
        db.execute("PRAGMA journal_mode = WAL")
        if not tables:
            db.executescript(_SCHEMA)
    return db


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection that sees the tables as of one moment."""
    uri = f"{path.absolute().as_uri()}?mode=ro"
    with _advising(path), closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as db:
        db.execute("BEGIN")
        yield db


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


@contextmanager
def _advising(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise FailedPrecondition(
            f"cannot read {path}: {error}; restore it from a backup, or move it aside to keep"
            " only the jobs that the log still has"
        ) from None

"""The accounting database, which follows the log and outlasts its trimming."""

import logging
import sqlite3
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec.structs import astuple

from rowel.controller.accounting import history, job_rows, notes, tables, transfer
from rowel.controller.state.entry import Entry
from rowel.controller.state.state import State
from rowel.model.errors import FailedPrecondition, ResourceExhausted, RowelError

logger = logging.getLogger(__name__)

LEDGER_FILE = "rowel.accounting.db"
_LINGER_SECONDS = 0.2
_RETRY_SECONDS = 5.0
_BATCH_ENTRIES = 2000
_POSITION = "SELECT position FROM progress"
_DERIVATIONS = (
    (tables.JOBS, job_rows.rows),
    (tables.EVENTS, history.event_rows),
    (tables.RESERVATIONS, history.reservation_rows),
)


class Ledger:
    """Entries wait in memory, and a thread writes them in batches. A reader first writes those
    that wait, and so sees every change that has been acknowledged.

    The file records how far it has come, in the transaction that takes it there. Whatever a crash
    takes from it is therefore noted again when the log is replayed.
    """

    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / LEDGER_FILE
        self._file = tables.open_file(self.path)
        # The number of the last entry that has been noted.
        self.position: int = self._file.reader.execute(_POSITION).fetchall()[0][0]
        self._opened_at = self.position
        self._waiting: deque[notes.Note] = deque()
        self._lock = threading.Lock()
        self._woken, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="ledger", daemon=True)
        self._thread.start()

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    def note(self, entry: Entry, before: State) -> None:
        """Does not block. An entry that has been noted already is passed over."""
        if entry.number > self.position:
            self.position = entry.number
            self._waiting.append(notes.take(entry, before))
            if not self._woken.is_set():
                self._woken.set()

    def check_follows(self, position: int) -> None:
        """Given how far the log reaches. A ledger that is ahead of it would miss new entries."""
        if self.position > position:
            raise FailedPrecondition(
                f"{self.path} is newer than the log beside it, which has lost entries"
                f" {position + 1} to {self.position}; put back the log and its -wal, or a backup"
                " with `rowel restore --force`, or move this file and its -wal aside to go on"
                " without those changes and the older accounting"
            )

    def check_reaches(self, position: int) -> None:
        """Given where the log begins. A new ledger may start there, and an old one has a gap."""
        if 0 < self.position < position:
            raise tables.LEDGER.damaged(self.path, "it ends before the log beside it begins")

    def catch_up(self) -> None:
        """Return once readers see all that has been noted. Any thread may call this."""
        goal = self.position
        while self._waiting:
            with self._lock:
                count = min(len(self._waiting), _BATCH_ENTRIES)
                if not count or self._waiting[0].entry.number > goal:
                    return
                with self._file.writing(durably=False) as db:
                    _write(db, [self._waiting[index] for index in range(count)])
                for _ in range(count):
                    self._waiting.popleft()

    def sync(self) -> None:
        """Return once all that has been noted is on disk. Any thread may call this."""
        self.catch_up()
        with self._lock, self._file.writing() as db:
            db.execute("UPDATE progress SET syncs = syncs + 1")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Has all that has been noted. Rows for which the disk has no room are put in for the
        length of the reading, in a transaction that never leaves memory.
        """
        behind = True
        with suppress(ResourceExhausted):
            self.catch_up()
            behind = not self._file.in_place  # if so, only the open connection reaches it
        with self._reading_ahead() if behind else self._file.reading() as db:
            yield db

    def export(self, after: int) -> Iterator[bytes]:
        """The rows that later entries have written, in compressed pieces of at most 512 KiB."""
        with self.reading() as db:
            yield from transfer.export(db, after)

    def absorb(self, pieces: Iterator[bytes], position: int) -> None:
        """Take in another ledger's exports, oldest first, which reach up to `position`."""
        self.catch_up()
        with self._lock, self._file.writing() as db:
            for table, rows in transfer.rows_in(pieces):
                tables.put(db, table, rows)
            _reach(db, position)
        self.position = max(self.position, position)

    def close(self) -> None:
        if self._closing.is_set():
            return
        self._closing.set()
        self._woken.set()
        self._thread.join()
        with suppress(RowelError):  # the log still has it
            if self.position > self._opened_at:
                self.sync()
        self._file.close()

    def _keep_up(self) -> None:
        complaint = ""
        while self._woken.wait() and not self._closing.wait(_LINGER_SECONDS):
            self._woken.clear()
            try:
                self.catch_up()
                complaint = ""
            except RowelError as error:
                if error.detail != complaint:
                    logger.error("%s", complaint := error.detail)
                self._closing.wait(_RETRY_SECONDS)
            if self._waiting or self._closing.is_set():
                self._woken.set()

    @contextmanager
    def _reading_ahead(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._file.advising():
            db = self._file.writer
            db.execute("PRAGMA cache_spill = OFF")
            try:
                if waiting := list(self._waiting.copy()):
                    _write(db, waiting)
                yield db
            finally:
                db.rollback()
                db.execute("PRAGMA cache_spill = ON")


def _write(db: sqlite3.Connection, batch: list[notes.Note]) -> None:
    for table, derive in _DERIVATIONS:
        rows: list[tuple[Any, ...]] = []
        for note in batch:
            try:
                rows += map(astuple, derive(note))
            except Exception:  # one entry must not hold up all that follow
                logger.exception("entry %d is missing from accounting", note.entry.number)
        tables.put(db, table, rows)
    _reach(db, batch[-1].entry.number)


def _reach(db: sqlite3.Connection, position: int) -> None:
    db.execute("UPDATE progress SET position = max(position, ?)", (position,))

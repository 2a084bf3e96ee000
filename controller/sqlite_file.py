"""What the log's file and the ledger's have in common: how they are made, checked and opened."""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rowel.model.errors import FailedPrecondition, ResourceExhausted, RowelError, newer_format

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
# Faults of the disk or of permissions, which say nothing against the file.
_OUT_OF_REACH = (
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_BUSY,
)


class Kind(NamedTuple):
    application_id: int
    version: int
    schema: str
    advice: str  # what to do with a damaged one
    checked_bytes: float  # of a larger one, only the pages that are read are checked

    def damaged(self, path: Path, fault: object) -> FailedPrecondition:
        return FailedPrecondition(f"{path} is damaged: {fault}; {self.advice}")


class SqliteFile:
    """Nothing is written until `writer` is first used, so a file that is refused stays untouched.
    Even to close a connection that may write would fold the write-ahead log into it.
    """

    def __init__(self, path: Path, kind: Kind) -> None:
        self.path, self._kind = path, kind
        self._wal = Path(f"{path}-wal")
        self._durably: bool | None = None  # as the writer was last set
        with self.advising():
            if not path.exists():
                self._create()
            elif not path.stat().st_size:  # SQLite would call it new, and delete its -wal
                raise kind.damaged(path, "it is empty")
            # While this is open the shared index stays, so later readers need no room on the disk.
            self.reader = self._connect("ro")
            try:
                self._check()
                self._keep_private()
            except BaseException:
                self.reader.close()
                raise
            self._inodes = self._present_inodes()

    @cached_property
    def writer(self) -> sqlite3.Connection:
        return self._connect("rw")

    @property
    def in_place(self) -> bool:
        return self._present_inodes() == self._inodes

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own, which sees the tables as of one moment."""
        with self.advising(), closing(self._connect("ro")) as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self, *, durably: bool = True) -> Iterator[sqlite3.Connection]:
        with self.advising("write"):
            if not self.in_place:  # no restart would find what is written
                raise ResourceExhausted(
                    f"{self.path} or its -wal has been removed or replaced while in use; save the"
                    " cluster with `rowel backup` at once, and then `rowel restore --force` it"
                )
            if durably is not self._durably:
                self.writer.execute(f"PRAGMA synchronous = {'FULL' if durably else 'NORMAL'}")
                self._durably = durably
            with self.writer:
                yield self.writer

    @contextmanager
    def advising(self, verb: str = "read") -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, zlib.error, UnicodeDecodeError) as error:
            raise self._explained(error, verb) from None

    def close(self) -> None:
        self.reader.close()
        if "writer" in vars(self):
            self.writer.close()

    def _connect(self, mode: str) -> sqlite3.Connection:
        uri = f"{self.path.absolute().as_uri()}?mode={mode}"
        return sqlite3.connect(uri, uri=True, check_same_thread=False)

    def _create(self) -> None:
        """Under another name, so that a file without its tables is always a damaged one."""
        if self._wal.exists() and self._wal.stat().st_size:
            raise self._kind.damaged(self.path, f"it is missing, and {self._wal.name} is there")
        draft = Path(f"{self.path}.new")
        draft.unlink(missing_ok=True)
        # It holds users' secrets. SQLite gives its side files the same mode.
        os.close(os.open(draft, os.O_CREAT | os.O_EXCL, 0o600))
        with closing(sqlite3.connect(draft)) as db:
            db.executescript(f"""
                BEGIN;
                {self._kind.schema}
                PRAGMA application_id = {self._kind.application_id};
                PRAGMA user_version = {self._kind.version};
                COMMIT;
                PRAGMA journal_mode = WAL;
            """)
        draft.rename(self.path)

    def _check(self) -> None:
        path, kind, size = self.path, self._kind, self.path.stat().st_size

        def pragma(name: str) -> object:
            return self.reader.execute(f"PRAGMA {name}").fetchone()[0]

        if pragma("application_id") != kind.application_id:
            raise FailedPrecondition(
                f"{path} is another program's database, or is damaged; {kind.advice}"
            )
        if (version := int(str(pragma("user_version")))) > kind.version:
            raise newer_format(path, version, kind.version)
        if size % int(str(pragma("page_size"))) and not self._wal.stat().st_size:
            raise kind.damaged(path, "it is cut short")
        if size <= kind.checked_bytes and (fault := pragma("integrity_check(1)")) != "ok":
            raise kind.damaged(path, str(fault).rpartition("\n")[2])

    def _keep_private(self) -> None:
        """A copy or a careless chmod may have opened it to others."""
        for each in (self.path, self._wal, Path(f"{self.path}-shm")):
            with suppress(FileNotFoundError):
                if each.stat().st_mode & 0o077:
                    each.chmod(0o600)

    def _present_inodes(self) -> list[int]:
        inodes = []
        for each in (self.path, self._wal):
            with suppress(FileNotFoundError):
                inodes.append(each.stat().st_ino)
        return inodes

    def _explained(self, error: Exception, verb: str) -> RowelError:
        code, failure = getattr(error, "sqlite_errorcode", 0), f"cannot {verb} {self.path}"
        if code in _NO_ROOM:
            return ResourceExhausted(f"the controller {failure}: its disk is full")
        if isinstance(error, OSError) or code & 0xFF in _OUT_OF_REACH:
            why = error.strerror if isinstance(error, OSError) else error
            return ResourceExhausted(
                f"the controller {failure}: {why}; check its disk, quota, owner and mode"
            )
        return self._kind.damaged(self.path, error)

"""A controller's files in StateSaveLocation, and which log they belong to."""

import logging
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from rowel.controller.accounting.ledger import LEDGER_FILE
from rowel.model.errors import FailedPrecondition, newer_format
from rowel.model.record import Record
from rowel.transport.files import flush

logger = logging.getLogger(__name__)

LOG_FILE = "rowel.db"
_MARK_FILE = "rowel.etcd"
_MARK_VERSION = 1
_SQLITE_ENDINGS = ("", "-wal", "-shm")


class _Mark(Record, frozen=True):
    version: int
    generation: str = ""


class StateFolder:
    """A change of RowelEtcd alone never starts an empty cluster in the place of a full one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # A restore fills this folder, and takes effect by giving it the other name.
        self.restoring, self._restored = path / "rowel.restoring", path / "rowel.restored"
        self.mark = path / _MARK_FILE

    @property
    def has_log(self) -> bool:
        return (self.path / LOG_FILE).exists() or self._restored.exists()

    @property
    def generation(self) -> str | None:
        """Of the log in etcd that the ledger follows. Empty until etcd has first answered."""
        try:
            mark = msgspec.json.decode(self.mark.read_bytes(), type=_Mark)
        except FileNotFoundError:
            return None
        except (OSError, msgspec.DecodeError) as error:
            raise FailedPrecondition(f"cannot read {self.mark}: {error}; remove it") from None
        if mark.version > _MARK_VERSION:
            raise newer_format(self.mark, mark.version, _MARK_VERSION)
        return mark.generation

    def prepare_for_sqlite(self) -> None:
        with self._changing():
            self._take_restored()
            if self.generation:
                raise FailedPrecondition(
                    f"the cluster of {self.path} is kept in etcd, and RowelEtcd is missing;"
                    " to leave etcd, use rowel backup and rowel restore"
                )
            self.mark.unlink(missing_ok=True)

    def prepare_for_etcd(self) -> None:
        if self.has_log:
            raise FailedPrecondition(
                f"RowelEtcd is set, and {self.path / LOG_FILE} holds a cluster; move it into etcd"
                " with rowel backup and rowel restore, or move the file away"
            )
        if self.generation is None:
            self.follow("")

    def follow(self, generation: str) -> None:
        if generation == self.generation:
            return
        with self._changing():
            if self.generation != "":  # else the ledger is new and empty
                self._set_aside(LOG_FILE, LEDGER_FILE)
            draft = self.mark.with_suffix(".draft")
            draft.write_bytes(msgspec.json.encode(_Mark(_MARK_VERSION, generation)))
            flush(draft)
            draft.replace(self.mark)

    def commit_restore(self) -> None:
        """The controller takes the files when it next opens its log."""
        with self._changing():
            shutil.rmtree(self._restored, ignore_errors=True)
            self.restoring.rename(self._restored)

    def _take_restored(self) -> None:
        """After a crash at any point, doing it again comes to the same."""
        if self._restored.exists():
            self._set_aside(LOG_FILE, LEDGER_FILE, _MARK_FILE)
            for file in self._restored.iterdir():
                os.link(file, self.path / file.name)
            flush(self.path)
            spent = tempfile.mkdtemp(prefix="rowel.spent-", dir=self.path)
            shutil.rmtree(self._restored.replace(spent))

    def _set_aside(self, *names: str) -> None:
        files = (self.path / f"{name}{ending}" for name in names for ending in _SQLITE_ENDINGS)
        if present := [file for file in files if file.exists()]:
            prefix = time.strftime("rowel.replaced-%Y%m%d-")
            aside = Path(tempfile.mkdtemp(prefix=prefix, dir=self.path))
            for file in present:
                file.rename(aside / file.name)
            logger.warning("the files of the state before are now in %s", aside)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            yield
            flush(self.path)
        except OSError as error:
            raise FailedPrecondition(f"{error.filename or self.path}: {error.strerror}") from None

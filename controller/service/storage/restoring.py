"""Making a log out of a backup. Nothing that is in use changes until the new one is whole."""

import shutil
import socket
import time
from contextlib import closing
from functools import partial

from rowel.controller.accounting.ledger import Ledger
from rowel.controller.log.backup import Backup, Part
from rowel.controller.log.base import History, Log, digest
from rowel.controller.log.etcd.client import PATIENCE, Etcd, created_at
from rowel.controller.log.etcd.log import EtcdLog
from rowel.controller.log.etcd.store import Store
from rowel.controller.log.etcd.term import campaign
from rowel.controller.log.sqlite import SqliteLog
from rowel.controller.service.storage.replica import blobs_named
from rowel.controller.service.storage.state_folder import LOG_FILE, StateFolder
from rowel.controller.state import configuration
from rowel.controller.state.entry import decode, encode
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Operation, decide
from rowel.model.conf.config import Config
from rowel.model.errors import AlreadyExists, Unavailable
from rowel.transport.files import flush

_BLOB_BYTES_PER_COMMIT = 8 << 20
_LEASE_SECONDS = 30


class Restore:
    def __init__(self, backup: Backup, config: Config) -> None:
        """The file is brought in as at a start, since the backup may be from another place."""
        self._backup, self._settings, self._snapshot = backup, config.settings, backup.snapshot
        self.whole, state = decode(self._snapshot), State()
        state.apply(self.whole)
        adopting = Operation("restore", partial(configuration.start_with, config=config))
        _, self._adoption = decide(state, adopting, int(time.time()))

    def stage(self, folder: StateFolder, *, force: bool) -> None:
        """Make the files for SQLite, which `commit_restore` then puts in force."""
        if folder.has_log and not force:
            raise _occupied(folder.path)
        shutil.rmtree(folder.restoring, ignore_errors=True)
        folder.restoring.mkdir(0o700)
        with closing(SqliteLog(folder.restoring / LOG_FILE)) as log:
            self._fill(log)
        with closing(Ledger(folder.restoring)) as ledger:
            ledger.absorb(self._backup.bodies(Part.HISTORY), self.whole.number)
        flush(folder.restoring)

    def into_etcd(self, *, force: bool) -> str:
        """Controllers that are running change over by themselves. Returns the generation."""
        with closing(Etcd(self._settings)) as etcd:
            store = Store(etcd, self._settings.cluster_name)
            if store.current(PATIENCE) and not force:
                raise _occupied("etcd")
            keys = store.new_generation()
            term = campaign(etcd, keys, socket.gethostname(), _LEASE_SECONDS)
            if term is None:
                raise Unavailable("etcd has not kept the restore's lease; try again")
            with closing(EtcdLog(etcd, keys, term)) as log:
                self._fill(log)
                still_empty = [] if force else [created_at(store.current_key, 0)]
                term.write(store.enforcing(keys), conditions=still_empty)
        return keys.generation

    def _fill(self, log: Log) -> None:
        blobs: dict[str, bytes] = {}
        size = 0
        for blob in self._backup.bodies(Part.BLOB):
            blobs[digest(blob)] = blob
            if (size := size + len(blob)) > _BLOB_BYTES_PER_COMMIT:
                log.append([], blobs)
                blobs, size = {}, 0
        log.append([], blobs)
        history = History(self.whole.number, lambda _: self._backup.bodies(Part.HISTORY))
        log.compact(self._snapshot, blobs_named(self.whole), history)
        if self._adoption:
            log.append([encode(self._adoption)], {})


def _occupied(place: object) -> AlreadyExists:
    return AlreadyExists(f"{place} holds a cluster already; --force replaces it")

"""Opening a state folder's SQLite files, which are used only if they are whole and agree."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rowel.controller.accounting.ledger import LEDGER_FILE, Ledger
from rowel.controller.log.base import Log, digest
from rowel.controller.log.sqlite import LOG, SqliteLog
from rowel.controller.service.storage.replica import Replica, blobs_named
from rowel.controller.service.storage.state_folder import LOG_FILE
from rowel.model.errors import Damaged, NotFound


@contextmanager
def recovered(folder: Path) -> Iterator[tuple[Log, Replica]]:
    path = folder / LOG_FILE
    if (folder / LEDGER_FILE).exists() and not path.exists():
        raise LOG.damaged(path, f"it is missing, and {LEDGER_FILE} is there")
    with closing(SqliteLog(path)) as log, closing(Ledger(folder)) as ledger:
        try:
            replica = Replica(ledger).replay(log, path)
            ledger.check_follows(replica.state.position)
            for name in blobs_named(replica.state.as_entry()):
                if digest(log.blob(name)) != name:
                    raise Damaged("a job's script or environment fails its checksum")
        except NotFound:
            raise LOG.damaged(path, "a job's script or environment is missing") from None
        except Damaged as error:
            raise LOG.damaged(path, error.fault) from None
        yield log, replica

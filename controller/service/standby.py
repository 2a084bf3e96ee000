"""One of several controllers: it follows the log in etcd, and leads whenever nobody else does."""

import asyncio
import gc
import logging
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from rowel.controller.accounting.ledger import Ledger
from rowel.controller.log.etcd.client import Etcd, changed_at
from rowel.controller.log.etcd.log import EtcdLog, EtcdReader
from rowel.controller.log.etcd.store import Keys, Store, read_head
from rowel.controller.log.etcd.term import campaign
from rowel.controller.service.office import Office
from rowel.controller.service.storage.replica import Replica
from rowel.controller.service.storage.state_folder import StateFolder
from rowel.controller.service.tenure import EtcdTenure
from rowel.controller.state import configuration
from rowel.model.conf.config import Config
from rowel.model.errors import FailedPrecondition, ResourceExhausted, Unavailable
from rowel.proto import etcd_pb2 as pb

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.15
_FIRST_CONTACT_SECONDS = 3.0
_COMPLAINT_SECONDS = 30.0

Result = TypeVar("Result")


class Standby:
    def __init__(self, office: Office, folder: StateFolder, own: Config) -> None:
        folder.prepare_for_etcd()
        self._office, self._folder, self._own = office, folder, own
        self._etcd = Etcd(own.settings)
        self._store = Store(self._etcd, own.settings.cluster_name)
        self._thread = ThreadPoolExecutor(1, "etcd")
        self._keys: Keys | None = None
        self._replica = Replica(Ledger(folder.path))
        self._announced: Config | None = None
        self._known_epoch, self._next_complaint = 0, 0.0

    async def run(self) -> None:
        """Runs until cancelled. While etcd is away or full, it waits."""
        try:
            while True:
                try:
                    await self._round()
                except (Unavailable, ResourceExhausted) as error:
                    self._complain(error.detail)
                self._announce()
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._etcd.close()
            self._thread.shutdown()
            self._replica.ledger.close()

    async def _round(self) -> None:
        keys = self._keys = self._keys or await self._join()
        wanted = self._store.current_key, keys.leader, keys.head
        current, leader, head = await self._blocking(self._etcd.get, *wanted)
        self._office.role.trouble = ""
        if self._is_replaced(current):
            return
        try:
            await self._catch_up(keys, read_head(head).position)
            if leader.key:
                self._stand_by(leader)
            else:
                await self._campaign(keys, current)
        except FailedPrecondition:  # a restore makes the log that it replaces look damaged
            (current,) = await self._blocking(self._etcd.get, self._store.current_key)
            if not self._is_replaced(current):
                raise

    async def _join(self) -> Keys:
        folder, store = self._folder, self._store
        keys = await self._blocking(store.current, _FIRST_CONTACT_SECONDS)
        if keys is None and folder.generation:
            raise FailedPrecondition(
                f"etcd has lost the cluster {store.cluster}, or ClusterName has changed;"
                f" use rowel restore, or remove {folder.mark} to begin with nothing"
            )
        keys = keys or await self._blocking(store.found)
        self._replica.ledger.close()
        folder.follow(keys.generation)
        self._adopt(Replica(Ledger(folder.path)))
        return keys

    def _is_replaced(self, current: pb.Pair) -> bool:
        if self._store.named_by(current) == self._keys:
            return False
        logger.warning("the cluster's state in etcd has been replaced")
        self._keys = None
        return True

    async def _catch_up(self, keys: Keys, head: int) -> None:
        if (seen := max(self._replica.state.position, self._replica.ledger.position)) > head:
            raise FailedPrecondition(
                f"etcd has gone back from entry {seen} to {head}; use rowel restore, or"
                f" remove {self._folder.mark} on every controller to go on from there"
            )
        reader = EtcdReader(self._etcd, keys)
        while self._replica.state.position < head:
            stretch = await self._blocking(reader.after, self._replica.state.position)
            if stretch.snapshot is not None:
                self._adopt(
                    await self._blocking(self._load, reader, stretch.snapshot, stretch.last)
                )
                gc.unfreeze()  # the state before is garbage now
                gc.collect()
                gc.freeze()
            for data in stretch.entries:
                self._replica.take(data)

    def _load(self, reader: EtcdReader, snapshot: bytes, position: int) -> Replica:
        ledger = self._replica.ledger
        if ledger.position < position:
            ledger.absorb(reader.history(ledger.position, position), position)
        replica = Replica(ledger)
        replica.take(snapshot)
        return replica

    def _adopt(self, replica: Replica) -> None:
        self._replica, self._office.role.state = replica, replica.state

    def _stand_by(self, leader: pb.Pair) -> None:
        if leader.create_revision != self._known_epoch:
            self._known_epoch, name = leader.create_revision, leader.value.decode(errors="replace")
            facts = {"leader": name, "epoch": leader.create_revision}
            logger.info("standing by while %s leads", name, extra={"facts": facts})

    async def _campaign(self, keys: Keys, current: pb.Pair) -> None:
        tenure, unchanged = EtcdTenure(), [changed_at(current.key, current.mod_revision)]
        name, seconds = socket.gethostname(), self._own.settings.etcd_lease
        term = await self._blocking(
            campaign, self._etcd, keys, name, seconds, unchanged, tenure.is_healthy
        )
        if term is None:
            return
        self._known_epoch, facts = term.epoch, {"epoch": term.epoch}
        try:
            with tenure.resting_on(term):
                await self._catch_up(keys, term.position)
                logger.info("taking the lead at entry %d", term.position, extra={"facts": facts})
                opening = partial(configuration.take_over, own=self._own)
                log = EtcdLog(self._etcd, keys, term)
                await self._office.hold(log, self._replica, opening, tenure)
        finally:
            await asyncio.to_thread(term.resign)
            logger.warning("this controller leads no more: %s", term.ending, extra={"facts": facts})

    def _announce(self) -> None:
        state = self._replica.state
        logged = state.config if state.position else self._own
        if logged is self._announced:
            return
        config = configuration.on_host(logged, self._own)
        if self._announced in (None, self._own) and config != self._own:
            logger.warning(
                "%s differs from the cluster's configuration, which stays in force",
                self._own.settings.path,
            )
        self._announced = logged
        self._office.announce(config)

    def _complain(self, trouble: str) -> None:
        self._office.role.trouble = trouble
        if time.monotonic() > self._next_complaint:
            self._next_complaint = time.monotonic() + _COMPLAINT_SECONDS
            logger.error("%s", trouble)

    async def _blocking(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work, *arguments))

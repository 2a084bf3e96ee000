"""A real controller in this process, with no agents, whose callers can be anyone."""

import asyncio
import threading
from contextlib import contextmanager
from pathlib import Path

from rowel.client.client import Client
from rowel.client.connection import Connection
from rowel.client.machine import ThisMachine
from rowel.controller.service import daemon
from rowel.model.conf.config import read_config
from rowel.model.record import replace
from rowel.transport.tokens import Tokens

from support.cluster import NODES, PATIENCE


class Controller:
    """It is root's cluster, and the caller is root until `acting_as` says otherwise."""

    def __init__(self, folder: Path, monkeypatch):
        self.folder, self._uid = folder, 0
        self.address = str(folder / "run")
        Path(self.address).mkdir()
        self.conf = folder / "slurm.conf"
        self.conf.write_text(f"StateSaveLocation={folder}\nDefMemPerCPU=100\n{NODES}")
        self.client = Client(Connection(self.address))
        mint = Tokens.mint
        monkeypatch.setattr(
            Tokens, "mint", lambda tokens, uid, gid, call: mint(tokens, self._uid, self._uid, call)
        )

    def __enter__(self):
        ready = threading.Event()

        async def serve():
            self._loop, self._task = asyncio.get_running_loop(), asyncio.current_task()
            try:
                await daemon.serve(self._load(), self.folder, self._load, lambda _: ready.set())
            except asyncio.CancelledError:
                return

        self._thread = threading.Thread(target=asyncio.run, args=[serve()])
        self._thread.start()
        assert ready.wait(PATIENCE)
        return self

    def __exit__(self, *_):
        self.client.connection.close()
        self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()

    @contextmanager
    def acting_as(self, uid):
        self._uid = uid
        try:
            yield
        finally:
            self._uid = 0

    def _load(self):
        config, _ = read_config(str(self.conf), ThisMachine())
        return replace(config, settings=replace(config.settings, owner_uid=0))

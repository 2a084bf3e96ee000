"""One machine's daemons without their supervisor, which would slow down after quick deaths."""

import asyncio
import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import contextmanager

from rowel.commands.rowel import daemons, logs

from support.cluster import PATIENCE

_BEGUN, _TAKEN = b"taking a snapshot", b"the snapshot is taken"


class Controller:
    """Forked from a process that has done the imports, which are most of a start's time."""

    def __init__(self, cluster):
        self.cluster, self.log, self.start_seconds = cluster, cluster.folder / "controller.log", 0.0
        self.snapshot_seconds = 0.01  # an estimate, which each kill aimed at one improves
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload([__name__, "rowel.controller.service.daemon"])

    def __enter__(self):
        os.makedirs(self.cluster.address)
        self.log.touch()
        self.start("first")
        return self

    def __exit__(self, *_):
        self.kill()
        self.cluster.client.connection.close()

    @property
    def snapshots(self):
        return self.log.read_bytes().count(_TAKEN)

    def start(self, which="again"):
        self._began, self._logged = time.monotonic(), self.log.stat().st_size
        self._news, telling = self._processes.Pipe(duplex=False)
        words = str(self.cluster.conf), str(self.cluster.folder / "state"), which
        self._process = self._processes.Process(target=_serve, args=[self.log, telling, words])
        with telling:
            self._process.start()

    def await_answer(self):
        assert self._news.poll(PATIENCE)
        news = os.read(self._news.fileno(), 1000)
        assert news.startswith(b"{"), f"the controller does not start: {news}"
        self.start_seconds = time.monotonic() - self._began

    def await_snapshot(self):
        """Returns as one begins, or at once if this process has begun one."""
        deadline = time.monotonic() + PATIENCE
        while _BEGUN not in self._said():
            assert time.monotonic() < deadline, "no snapshot is taken"
            time.sleep(0.001)

    def kill(self):
        """Returns what it was doing, by its own log."""
        assert self._process.is_alive(), "the controller has ended by itself"
        self._process.kill()
        self._process.join()
        self._news.close()
        said = self._said()
        if said.rfind(_BEGUN) > said.rfind(_TAKEN):
            self.snapshot_seconds *= 1.1
            return "in a snapshot"
        if _TAKEN in said:
            self.snapshot_seconds *= 0.8
        return "among writes" if said else "before a client's first write"

    def _said(self):
        with self.log.open("rb") as file:
            file.seek(self._logged)
            return file.read()


def _serve(log, telling, words):
    os.dup2(telling.fileno(), sys.stdout.fileno())
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())
    logs.configure("controller")
    asyncio.run(daemons.run_controller(*words))


@contextmanager
def agent(cluster):
    (spool := cluster.folder / "spool").mkdir()
    argv = [sys.executable, "-m", daemons.__name__, "agent", cluster.conf, cluster.address]
    with (
        (cluster.folder / "agent.log").open("wb") as log,
        subprocess.Popen([*argv, "n2", spool], stdin=subprocess.PIPE, stderr=log),
    ):
        yield

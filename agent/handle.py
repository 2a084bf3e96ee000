"""The agent's hold on one shepherd, whether it started that shepherd or found it in the spool."""

import json
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import psutil

from rowel.agent.nursery import Nursery
from rowel.agent.shepherd import OUTCOME_BYTES, OUTCOME_FILE, SOCKET_FILE
from rowel.model.record import Record
from rowel.model.step import Usage
from rowel.proto.wire import socket_address

_SESSION_FILE = "session"
_JOB_VARIABLE = "SLURM_JOB_ID"
_nursery = Nursery()


class Instructions(Record, frozen=True, omit_defaults=False):
    kill_wait: int
    deadline: int = 0
    suspended: bool = False
    # What the job's output is told as its processes are ended. It may be empty.
    ending: str | None = None
    signals: tuple[tuple[int, int, bool], ...] = ()
    cpus: tuple[int, ...] = ()  # the host's that its processes are confined to, if any


class Outcome(Record, frozen=True):
    code: int = 0
    signal: int = 0
    time: int = 0
    timed_out: bool = False
    failure: str = ""
    # The shepherd has gone and left no word.
    lost: bool = False
    usage: Usage = Usage()

    @property
    def succeeded(self) -> bool:
        return not (self.code or self.signal or self.timed_out or self.failure)


class Handle:
    """A shepherd is reached by its socket and never by a pid, which may have been reused."""

    def __init__(self, folder: Path, ended: Callable[[], None]) -> None:
        self.folder, self._ended = folder, ended
        self.outcome: Outcome | None = None
        self._socket = socket.socket(socket.AF_UNIX)
        self._told: Instructions | None = None
        self._last_word = b""  # the outcome, if the spool would not take it

    def start(self, description: dict[str, Any], instructions: Instructions) -> None:
        with (
            socket.socket(socket.AF_UNIX) as listener,
            socket_address(str(self.folder), SOCKET_FILE) as path,
        ):
            listener.bind(path)
            Path(path).chmod(0o600)
            listener.listen()
            self._socket.connect(path)
            description |= {"instructions": msgspec.to_builtins(instructions)}
            pid = _nursery.fork(self.folder, json.dumps(description).encode(), listener)
        job_id = description["tasks"][0]["environment"].get(_JOB_VARIABLE, "")
        with suppress(OSError):  # the job must not fail for want of this
            if pid:
                (self.folder / _SESSION_FILE).write_text(f"{pid} {job_id}")
        self._told = instructions
        threading.Thread(target=self._await_hang_up, args=[pid], daemon=True).start()

    def adopt(self) -> None:
        try:
            with socket_address(str(self.folder), SOCKET_FILE) as path:
                self._socket.connect(path)
        except OSError:
            self._finish_adopted()
        else:
            threading.Thread(target=self._await_hang_up, daemon=True).start()

    def tell(self, instructions: Instructions) -> None:
        if self.outcome is None and instructions != self._told:
            self._told = instructions
            with suppress(OSError):  # it has just ended
                self._socket.sendall(msgspec.json.encode(instructions) + b"\n")

    def _await_hang_up(self, pid: int = 0) -> None:
        with suppress(OSError):
            self._last_word = self._socket.recv(OUTCOME_BYTES, socket.MSG_WAITALL)
        if not _nursery.holds(pid):
            self._finish_adopted()
            return
        if not (self.folder / OUTCOME_FILE).exists():
            _kill(_session(pid))
        _nursery.reap(pid)
        self._finish()

    def _finish_adopted(self) -> None:
        """Its pid may be someone else's by now, so the session must show that it is the job's."""
        with suppress(OSError, ValueError):
            leader, job_id = (self.folder / _SESSION_FILE).read_text().split()
            members = [] if (self.folder / OUTCOME_FILE).exists() else _session(int(leader))
            if any(_job_of(process) == job_id for process in members):
                _kill(members)
        self._finish()

    def _finish(self) -> None:
        try:
            written = self._last_word or (self.folder / OUTCOME_FILE).read_bytes()
            outcome = msgspec.json.decode(written, type=Outcome)
        except (OSError, msgspec.DecodeError):
            outcome = Outcome(code=1, lost=True)
        self.outcome = outcome
        self._ended()

    def close(self) -> None:
        self._socket.close()


def _session(leader: int) -> list[psutil.Process]:
    members = []
    for process in psutil.process_iter():
        with suppress(OSError):
            if process.pid != leader and os.getsid(process.pid) == leader:
                members.append(process)
    return members


def _job_of(process: psutil.Process) -> str | None:
    try:
        return process.environ().get(_JOB_VARIABLE)
    except psutil.Error:
        return None


def _kill(left_behind: list[psutil.Process]) -> None:
    """End what a killed shepherd has left, so that a requeued job does not run twice."""
    for process in left_behind:
        with suppress(psutil.Error):
            process.kill()

"""Carrying tasks' streams to and from srun, without ever blocking the shepherd."""

import errno
import fcntl
import json
import os
import select
import socket
import termios
from collections.abc import Callable
from functools import partial

from rowel.agent.shepherd.tasks import Description
from rowel.model import frames

Watches = dict[int, list[tuple[int, Callable[[], None]]]]

# In the sockets' folder. A node's spool, which is two folders above a shepherd, has a link to it.
CARRIER_SOCKET = "carrier.sock"


def connect_to_srun(connection: socket.socket, address: str, uid: int) -> None:
    connection.connect("\0" + address)
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, frames.PEER.size)
    if frames.PEER.unpack(peer)[1] != uid:
        raise PermissionError(errno.EPERM, "another user listens at srun's address")


def _connect_through_carrier(connection: socket.socket, step: Description) -> None:
    connection.connect(f"../../{CARRIER_SOCKET}")
    wish = {"host": step["relay_host"], "relay": step["relay"], "uid": step["user"]["uid"]}
    connection.sendall(json.dumps(wish).encode() + b"\n")
    with connection.makefile("rb", buffering=0) as answers:  # srun's frames follow the line
        answer = answers.readline()
    if answer != b"\n":
        raise ConnectionError(answer.decode().strip() or "this host's carrier has ended")


class Relay:
    def __init__(self, step: Description) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(10)
        if step["relay_host"]:
            _connect_through_carrier(self._socket, step)
        else:
            connect_to_srun(self._socket, step["relay"], step["user"]["uid"])
        self._socket.setblocking(False)
        self.connected = True
        self.all_here = False
        self._pty = step["pty"]
        self._terminal: int | None = None
        self._received = bytearray()
        self._unsent = bytearray(frames.frame(frames.HELLO, 0, step["node"].encode()))
        self._sources: dict[int, tuple[int, int]] = {}  # by descriptor: kind of frame, task
        self._inputs: dict[int, int] = {}  # by task: descriptor
        self._unwritten: dict[int, bytearray] = {}
        self._ended_inputs: set[int] = set()

    @property
    def drained(self) -> bool:
        return not self.connected or not (self._sources or self._unsent)

    def streams_for(self, task: Description) -> list[int | None]:
        """The task's ends of its relayed streams, which the caller closes."""
        rank = task["rank"]
        if self._pty and rank == 0:
            self._terminal, theirs = os.openpty()
            self._add_input(rank, os.dup(self._terminal))
            self._sources[self._terminal] = frames.OUTPUT, rank
            return [theirs, os.dup(theirs), os.dup(theirs)]
        streams: list[int | None] = [None, None, None]
        if not task["stdin"] and not self._pty:
            streams[0], ours = os.pipe()
            self._add_input(rank, ours)
        for stream, kind in ((1, frames.OUTPUT), (2, frames.ERRORS)):
            if not task["stdout"] and not (stream == 2 and task["stderr"]):
                ours, streams[stream] = os.pipe()
                os.set_blocking(ours, False)
                self._sources[ours] = kind, rank
        return streams

    def send(self, kind: int, rank: int, data: bytes) -> None:
        if self.connected:
            self._unsent += frames.frame(kind, rank, data)

    def task_ended(self, rank: int, status: int) -> None:
        """What the task wrote last comes before the news of its end."""
        for descriptor in [fd for fd, (_, owner) in self._sources.items() if owner == rank]:
            self._read(descriptor)
        self.send(frames.EXIT, rank, str(status).encode())

    def watches(self) -> Watches:
        watches: Watches = {}
        if not self.connected or len(self._unsent) < frames.BACKLOG_BYTES:
            watches = {fd: [(select.POLLIN, partial(self._read, fd))] for fd in self._sources}
        for rank, descriptor in self._inputs.items():
            if self._unwritten[rank] or rank in self._ended_inputs:
                watches[descriptor] = [(select.POLLOUT, partial(self._write, rank))]
        if self.connected:
            room = all(len(each) < frames.BACKLOG_BYTES for each in self._unwritten.values())
            own = watches[self._socket.fileno()] = [(select.POLLIN if room else 0, self._receive)]
            if self._unsent:
                own.append((select.POLLOUT, self._flush))
        return watches

    def _add_input(self, rank: int, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._inputs[rank], self._unwritten[rank] = descriptor, bytearray()

    def _read(self, descriptor: int) -> None:
        if descriptor not in self._sources:
            return
        try:
            data = os.read(descriptor, frames.READ_BYTES)
        except BlockingIOError:
            return
        except OSError:  # a terminal whose other end has closed
            data = b""
        if data:
            self.send(*self._sources[descriptor], data)
        else:
            del self._sources[descriptor]

    def _write(self, rank: int) -> None:
        pending = self._unwritten[rank]
        try:
            del pending[: os.write(self._inputs[rank], pending)]
        except BlockingIOError:
            return
        except OSError:  # the task has closed its input
            pending.clear()
            self._ended_inputs.add(rank)
        if not pending and rank in self._ended_inputs:
            os.close(self._inputs.pop(rank))
            del self._unwritten[rank]

    def _flush(self) -> None:
        try:
            del self._unsent[: self._socket.send(self._unsent)]
        except BlockingIOError:
            return
        except OSError:
            self.connected = False

    def _receive(self) -> None:
        try:
            data = self._socket.recv(frames.READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        self.connected = self.connected and bool(data)
        self._received += data
        for kind, target, body in frames.take_frames(self._received):
            if kind == frames.ALL_HERE:
                self.all_here = True
            elif kind == frames.RESIZE and self._terminal is not None:
                fcntl.ioctl(self._terminal, termios.TIOCSWINSZ, body[:8].ljust(8, b"\0"))
            elif kind == frames.INPUT:
                self._queue_input(target, body)

    def _queue_input(self, target: int, data: bytes) -> None:
        for rank in self._inputs:
            if target in (rank, frames.ALL_TASKS):
                self._unwritten[rank] += data
                if not data:
                    self._ended_inputs.add(rank)

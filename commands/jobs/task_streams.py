"""srun's end of its tasks' streams. Shepherds connect to it, or carriers do for them."""

import fcntl
import os
import select
import socket
import termios
from collections.abc import Callable
from dataclasses import dataclass, field

from rowel.commands.invocation import Invocation
from rowel.model import frames
from rowel.model.step import ExitStatus

# A host that is cut off closes no connection. Once the step is over, so long a silence does.
_LAST_WORDS_MILLISECONDS = 10_000


@dataclass
class _Peer:
    node: str = ""
    received: bytearray = field(default_factory=bytearray)
    unsent: bytearray = field(default_factory=bytearray)


class TaskStreams:
    def __init__(
        self, invocation: Invocation, on_exit: Callable[[str, int, ExitStatus], None]
    ) -> None:
        self._invocation, self._on_exit = invocation, on_exit
        self.address = f"rowel-{os.urandom(16).hex()}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind("\0" + self.address)
        self._listener.listen(socket.SOMAXCONN)
        self._peers: dict[socket.socket, _Peer] = {}
        self._awaited = 0
        self._label_width = 0
        self._input_task: int | None = None
        self._unfinished_lines: dict[tuple[int, int], bytes] = {}
        self._whole_lines = self._announced = self._over = False

    def expect(
        self, nodes: int, tasks: int, *, input_task: int | None, labels: bool, unbuffered: bool
    ) -> None:
        self._awaited, self._input_task = nodes, input_task
        self._label_width = len(str(tasks - 1)) if labels else 0
        self._whole_lines = labels or (tasks > 1 and not unbuffered)

    @property
    def open(self) -> bool:
        return bool(self._awaited or self._peers)

    def give_up_waiting(self) -> None:
        """The step is over: a shepherd that has not called by now never will."""
        self._over = True
        while self._awaited and select.select([self._listener], [], [], 0)[0]:
            self._accept()
        self._awaited = 0

    def resize(self) -> None:
        size = fcntl.ioctl(self._invocation.stdin, termios.TIOCGWINSZ, bytes(8))
        for peer in self._peers.values():
            peer.unsent += frames.frame(frames.RESIZE, 0, size)

    def pump(self, also: int) -> bool:
        """Wait for something to do, and do it. Returns whether `also` is readable."""
        poll, stdin = select.poll(), self._invocation.stdin.fileno()
        poll.register(also, select.POLLIN)
        poll.register(self._listener, select.POLLIN)
        for connection, peer in self._peers.items():
            poll.register(connection, select.POLLIN | (select.POLLOUT if peer.unsent else 0))
        room = all(len(peer.unsent) < frames.BACKLOG_BYTES for peer in self._peers.values())
        if self._input_task is not None and not self._awaited and room and self._may_read(stdin):
            poll.register(stdin, select.POLLIN)
        ready = dict(poll.poll(_LAST_WORDS_MILLISECONDS if self._over else None))
        for connection in () if ready else list(self._peers):
            self._drop(connection)
        if self._listener.fileno() in ready:
            self._accept()
        if stdin in ready:
            self._forward_input(stdin)
        for connection in [each for each in self._peers if each.fileno() in ready]:
            self._exchange(connection)
        return also in ready

    def _may_read(self, stdin: int) -> bool:
        """In the background, reading the terminal would stop the process."""
        try:
            return os.tcgetpgrp(stdin) == os.getpgrp()
        except OSError:
            return True

    def _accept(self) -> None:
        connection, _ = self._listener.accept()
        _, uid, _ = frames.PEER.unpack(
            connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, frames.PEER.size)
        )
        if uid in (0, self._invocation.uid) and self._awaited:
            connection.setblocking(False)
            self._peers[connection] = _Peer()
            self._awaited -= 1
            if self._invocation.stdin.isatty():
                self.resize()
            for peer in () if self._awaited else self._peers.values():
                peer.unsent += frames.frame(frames.ALL_HERE, 0)
        else:
            connection.close()

    def _forward_input(self, stdin: int) -> None:
        assert self._input_task is not None
        try:
            data = os.read(stdin, frames.READ_BYTES)
        except OSError:
            data = b""
        for peer in self._peers.values():
            peer.unsent += frames.frame(frames.INPUT, self._input_task, data)
            if self._input_task != frames.ALL_TASKS and not data:
                peer.unsent += frames.frame(frames.INPUT, frames.ALL_TASKS)
        if not data:
            self._input_task = None

    def _exchange(self, connection: socket.socket) -> None:
        peer = self._peers[connection]
        try:
            if peer.unsent:
                del peer.unsent[: connection.send(peer.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            peer.unsent.clear()
        try:
            data = connection.recv(frames.READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        peer.received += data
        for kind, task, body in frames.take_frames(peer.received):
            self._handle(peer, kind, task, body)
        if not data:
            self._drop(connection)

    def _drop(self, connection: socket.socket) -> None:
        del self._peers[connection]
        connection.close()
        for kind, task in () if self.open else list(self._unfinished_lines):
            self._write(kind, task, b"")

    def _handle(self, peer: _Peer, kind: int, task: int, body: bytes) -> None:
        if kind == frames.HELLO:
            peer.node = body.decode()
        elif kind == frames.NOTICE and not self._announced:
            self._announced = True
            self._invocation.complain(body.decode().rstrip("\n"))
        elif kind == frames.EXIT:
            for stream in (frames.OUTPUT, frames.ERRORS):
                self._write(stream, task, b"")
            self._on_exit(
                peer.node, task, ExitStatus.of_process(os.waitstatus_to_exitcode(int(body)))
            )
        elif kind in (frames.OUTPUT, frames.ERRORS):
            self._write(kind, task, body)

    def _write(self, kind: int, task: int, data: bytes) -> None:
        """Several tasks' output is kept to whole lines. No data means that no more will come."""
        text = self._unfinished_lines.pop((kind, task), b"") + data
        if self._whole_lines and data and len(text) < frames.BACKLOG_BYTES:
            whole = text.rfind(b"\n") + 1
            text, self._unfinished_lines[kind, task] = text[:whole], text[whole:]
        if self._label_width and text:
            lines = text.removesuffix(b"\n").split(b"\n")
            text = b"".join(b"%*d: %s\n" % (self._label_width, task, line) for line in lines)
        stream = self._invocation.stdout if kind == frames.OUTPUT else self._invocation.stderr
        stream.write(text)
        stream.flush()

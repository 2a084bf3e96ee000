"""One command in the resident process: its request, and its streams as frames."""

import io
import select
import socket
import sys
import threading
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple, cast

from rowel.commands import launcher
from rowel.commands.launcher import frame, read_frame
from rowel.commands.resident.guard import RunItYourself, hand_back

# Less than this waits for the end, so a command that is handed back has seldom printed anything.
_SEND_BYTES = 1 << 13
_PIECE_BYTES = 1 << 20


class Request(NamedTuple):
    key: bytes
    seed: str
    terminals: tuple[bool, ...]
    directory: str
    umask: int
    session: int
    words: list[str]
    environment: dict[str, str]

    @classmethod
    def decode(cls, data: bytes) -> "Request":
        """Raises ValueError for anything else."""
        key, seed, terminals, directory, umask, session, count, *rest = data.decode(
            "utf-8", "surrogateescape"
        ).split("\0")
        words, variables = rest[: int(count)], rest[int(count) :]
        if len(terminals) != 3 or not 0 < len(words) == int(count):
            raise ValueError("this is no request")
        return cls(
            key.encode(),
            seed,
            tuple(flag == "1" for flag in terminals),
            directory,
            int(umask),
            int(session),
            words,
            dict(each.split("=", 1) for each in variables),
        )


class Call:
    def __init__(self, peer: socket.socket) -> None:
        self._peer = peer
        self._sending = threading.Lock()
        self._unsent = bytearray()
        self._hangup = select.poll()
        self._hangup.register(peer, select.POLLRDHUP)

    def receive(self, expected: int) -> bytes:
        kind, data = read_frame(self._peer)
        if kind != expected:
            raise ValueError("a frame is out of place")
        return data

    def streams(self, terminals: tuple[bool, ...]) -> list[BinaryIO]:
        kinds = (launcher.READ, launcher.OUTPUT, launcher.ERRORS)
        return [cast(BinaryIO, _Stream(self, *each)) for each in zip(kinds, terminals, strict=True)]

    def write(self, kind: int, data: bytes) -> None:
        for first in range(0, len(data), _PIECE_BYTES):
            self._unsent += frame(kind, data[first : first + _PIECE_BYTES])
            if len(self._unsent) >= _SEND_BYTES:
                self.send()

    def read(self, count: int) -> bytes:
        self.send(frame(launcher.READ, b"%d" % min(count, _PIECE_BYTES)))
        try:
            return self.receive(launcher.INPUT)
        except OSError:
            raise RunItYourself from None

    def send(self, last: bytes = b"") -> None:
        data, self._unsent = self._unsent + last, bytearray()
        try:
            with self._sending:
                self._peer.sendall(data)
        except OSError:
            raise RunItYourself from None

    def end(self, status: int | None) -> None:
        with suppress(RunItYourself):
            if status is None:
                self._unsent.clear()
                self.send(frame(launcher.YOURSELF))
            else:
                self.send(frame(launcher.EXIT, b"%d" % status))
        self._sending.acquire()  # for good: the descriptor's number may soon be another's

    def pulse(self) -> None:
        """From another thread. A frame this short is sent whole or not at all."""
        if self._sending.acquire(blocking=False):
            with suppress(OSError):
                self._peer.send(frame(launcher.PULSE), socket.MSG_DONTWAIT)
            self._sending.release()

    def check_wanted(self) -> None:
        """A command that was interrupted must not take effect later."""
        if self._hangup.poll(0):
            raise RunItYourself


class _Stream(io.BufferedIOBase):
    """Conversations, and whatever needs the descriptor itself, are handed back."""

    fileno = readline = read1 = hand_back

    def __init__(self, call: Call, kind: int, terminal: bool) -> None:
        self._call, self._kind, self._terminal = call, kind, terminal

    def isatty(self) -> bool:
        return self._terminal

    def write(self, data: Any) -> int:
        self._call.write(self._kind, data)
        return len(data)

    def read(self, size: int | None = -1) -> bytes:
        if self._terminal:
            raise RunItYourself
        wanted = sys.maxsize if size is None or size < 0 else size
        data = bytearray()
        while len(data) < wanted and (piece := self._call.read(wanted - len(data))):
            data += piece
        return bytes(data)

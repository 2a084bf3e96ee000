"""The identity socket. Every call comes here first, so it does without asyncio's streams."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rowel.model.frames import PEER
from rowel.proto.wire import DIGEST_BYTES
from rowel.transport.tokens import Tokens

_BACKLOG = 4096
_PATIENCE = 10.0
_OUT_OF_FILES_PAUSE = 0.1


@contextmanager
def minting(tokens: Tokens, path: str) -> Iterator[None]:
    Path(path).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen(_BACKLOG)
        listener.setblocking(False)
        mint = _Mint(tokens, listener)
        try:
            yield
        finally:
            mint.stop()


class _Mint:
    def __init__(self, tokens: Tokens, listener: socket.socket) -> None:
        self._tokens, self._listener = tokens, listener
        self._loop = asyncio.get_running_loop()
        self._waiting: dict[socket.socket, asyncio.TimerHandle] = {}
        self._pause: asyncio.TimerHandle | None = None
        self._listen()

    def stop(self) -> None:
        self._loop.remove_reader(self._listener)
        if self._pause:
            self._pause.cancel()
        for peer in list(self._waiting):
            self._hang_up(peer)

    def _listen(self) -> None:
        self._loop.add_reader(self._listener, self._accept)

    def _accept(self) -> None:
        try:
            peer = self._listener.accept()[0]
        except (BlockingIOError, ConnectionAbortedError):
            return
        except OSError:
            self._loop.remove_reader(self._listener)
            self._pause = self._loop.call_later(_OUT_OF_FILES_PAUSE, self._listen)
            return
        peer.setblocking(False)
        digest = bytearray()
        if not self._hear(peer, digest):  # as a rule, the digest has come already
            self._waiting[peer] = self._loop.call_later(_PATIENCE, self._hang_up, peer)
            self._loop.add_reader(peer, self._hear, peer, digest)

    def _hear(self, peer: socket.socket, digest: bytearray) -> bool:
        """Whether the exchange is over."""
        with suppress(OSError):
            try:
                digest += (piece := peer.recv(DIGEST_BYTES - len(digest)))
            except BlockingIOError:
                return False
            if len(digest) == DIGEST_BYTES:
                found = peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, PEER.size)
                _, uid, gid = PEER.unpack(found)
                peer.send(self._tokens.mint(uid, gid, bytes(digest)))
            elif piece:
                return False
        self._hang_up(peer)
        return True

    def _hang_up(self, peer: socket.socket) -> None:
        if deadline := self._waiting.pop(peer, None):
            deadline.cancel()
            self._loop.remove_reader(peer)
        peer.close()

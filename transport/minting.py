"""The identity socket. Every call comes here first, so it does without asyncio's streams."""

import asyncio
import socket
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rowel.model.frames import PEER
from rowel.model.limits import MAX_SILENT_CONNECTIONS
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
        self._waiting: dict[int, dict[socket.socket, asyncio.TimerHandle]] = defaultdict(dict)
        self._pause: asyncio.TimerHandle | None = None
        self._listen()

    def stop(self) -> None:
        self._loop.remove_reader(self._listener)
        if self._pause:
            self._pause.cancel()
        for uid, peers in self._waiting.items():
            for peer in list(peers):
                self._hang_up(peer, uid)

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
        _, uid, gid = PEER.unpack(peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, PEER.size))
        digest = bytearray()
        if self._hear(peer, uid, gid, digest):  # as a rule, the digest has come already
            return
        silent = self._waiting[uid]
        if len(silent) >= MAX_SILENT_CONNECTIONS:  # they must not use up everyone's descriptors
            self._hang_up(next(iter(silent)), uid)
        silent[peer] = self._loop.call_later(_PATIENCE, self._hang_up, peer, uid)
        self._loop.add_reader(peer, self._hear, peer, uid, gid, digest)

    def _hear(self, peer: socket.socket, uid: int, gid: int, digest: bytearray) -> bool:
        """Whether the exchange is over."""
        with suppress(OSError):
            try:
                digest += (piece := peer.recv(DIGEST_BYTES - len(digest)))
            except BlockingIOError:
                return False
            if len(digest) == DIGEST_BYTES:
                peer.send(self._tokens.mint(uid, gid, bytes(digest)))
            elif piece:
                return False
        self._hang_up(peer, uid)
        return True

    def _hang_up(self, peer: socket.socket, uid: int) -> None:
        if deadline := self._waiting[uid].pop(peer, None):
            deadline.cancel()
            self._loop.remove_reader(peer)
        peer.close()

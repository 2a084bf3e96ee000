"""Knowing who calls.

gRPC in Python cannot see who is at the other end of a unix socket. So a caller first sends the
digest of its call to a second socket, where the kernel names the peer, and gets a token for it.
"""

import asyncio
import grp
import hmac
import os
import pwd
import secrets
import socket
import struct
import time
from collections.abc import Iterable
from contextlib import suppress

from rowel.controller.state.reservations import Directory
from rowel.model.errors import Unauthenticated
from rowel.model.frames import PEER
from rowel.model.identity import User
from rowel.model.reservation import ReservationChanges
from rowel.proto.wire import DIGEST_BYTES

_CLAIMS = struct.Struct("!IId16s")  # uid, gid, expiry, nonce
_LIFETIME = 30.0
_PATIENCE = 10.0
_USER_CACHE_SECONDS = 10.0


class Tokens:
    """The key lives in this process alone, which makes this process the only audience."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        self._spent: dict[bytes, float] = {}

    def mint(self, uid: int, gid: int, call: bytes) -> bytes:
        claims = _CLAIMS.pack(uid, gid, time.monotonic() + _LIFETIME, secrets.token_bytes(16))
        return claims + self._seal(claims, call)

    def redeem(self, token: bytes, call: bytes) -> tuple[int, int]:
        """The caller's uid and gid. A token is good once, for the call that it was made for."""
        claims, seal = token[: _CLAIMS.size], token[_CLAIMS.size :]
        if not hmac.compare_digest(seal, self._seal(claims, call)):
            raise Unauthenticated("the call has no valid token")
        uid, gid, expiry, nonce = _CLAIMS.unpack(claims)
        now = time.monotonic()
        while self._spent and self._spent[oldest := next(iter(self._spent))] < now:
            del self._spent[oldest]
        if expiry < now or nonce in self._spent:
            raise Unauthenticated("the call's token has expired or has been used")
        self._spent[nonce] = expiry
        return uid, gid

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = writer.get_extra_info("socket")
        _, uid, gid = PEER.unpack(peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, PEER.size))
        with suppress(OSError, asyncio.IncompleteReadError):
            async with asyncio.timeout(_PATIENCE):
                writer.write(self.mint(uid, gid, await reader.readexactly(DIGEST_BYTES)))
        writer.close()

    def _seal(self, claims: bytes, call: bytes) -> bytes:
        return hmac.digest(self._key, claims + call, "sha256")


class Users:
    """Look-ups may go to a directory server, so they are made in a thread and kept a while."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[float, User]] = {}

    async def describe(self, uid: int, gid: int) -> User:
        expiry, user = self._known.get((uid, gid), (0.0, None))
        if user is None or expiry < time.monotonic():
            user = await asyncio.to_thread(_describe, uid, gid)
            self._known[uid, gid] = time.monotonic() + _USER_CACHE_SECONDS, user
        return user


def look_up(changes: ReservationChanges) -> Directory:
    users, groups = (
        (*edit.add, *edit.remove) if edit else () for edit in (changes.users, changes.groups)
    )
    return Directory(dict(_uids(users)), dict(_gids(groups)))


def _uids(names: Iterable[str]) -> Iterable[tuple[str, int]]:
    for name in names:
        with suppress(KeyError, ValueError, OverflowError):
            yield name, (pwd.getpwuid(int(name)) if name.isdigit() else pwd.getpwnam(name)).pw_uid


def _gids(names: Iterable[str]) -> Iterable[tuple[str, int]]:
    for name in names:
        with suppress(KeyError, ValueError, OverflowError):
            yield name, (grp.getgrgid(int(name)) if name.isdigit() else grp.getgrnam(name)).gr_gid


def _describe(uid: int, gid: int) -> User:
    name, gids = str(uid), [gid]
    with suppress(KeyError):
        account = pwd.getpwuid(uid)
        name = account.pw_name
        gids += (each for each in os.getgrouplist(name, account.pw_gid) if each != gid)
    groups = tuple(map(_group_name, gids))
    return User(uid, gid, name, groups[0], tuple(gids), groups)


def _group_name(gid: int) -> str:
    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return str(gid)

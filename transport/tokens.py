"""Knowing who calls on this host.

gRPC in Python cannot see who is at the other end of a unix socket. So a caller first sends the
digest of its call to a second socket, where the kernel names the peer, and gets a token for it.
"""

import hashlib
import hmac
import secrets
import struct
import time
from collections import OrderedDict

from rowel.model.errors import Unauthenticated

_CLAIMS = struct.Struct("!IId16s")  # uid, gid, expiry, nonce
_LIFETIME = 30.0


class Tokens:
    """The key lives in this process alone, which makes this process the only audience."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        # A plain dict steps over all that has been deleted to find its first key.
        self._spent: OrderedDict[bytes, float] = OrderedDict()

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

    def _seal(self, claims: bytes, call: bytes) -> bytes:
        # Unlike HMAC's, a keyed BLAKE2 of a few bytes does not give up the interpreter's lock.
        return hashlib.blake2s(claims + call, key=self._key).digest()

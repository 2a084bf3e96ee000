"""The file that `rowel backup` writes: a line with the format, frames, and their SHA-256.

A frame is a byte that says what it holds, a length of eight bytes, and a body.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterator
from enum import Enum
from typing import BinaryIO

from rowel.model.errors import FailedPrecondition, newer_format

FORMAT_VERSION = 1
_MAGIC = b"rowel backup "
_FRAME = struct.Struct("!cQ")
_SEAL_BYTES = hashlib.sha256().digest_size
_READ_BYTES = 1 << 20


class Part(Enum):
    HISTORY = b"H"  # a piece of the ledger's export, oldest first
    SNAPSHOT = b"S"
    BLOB = b"B"  # its name is its digest


class Packer:
    """Gives the bytes of a backup: `opening`, then each `frame`, then `seal`."""

    opening = b"%s%d\n" % (_MAGIC, FORMAT_VERSION)

    def __init__(self) -> None:
        self._checksum = hashlib.sha256(self.opening)

    def frame(self, part: Part, body: bytes) -> bytes:
        packed = zlib.compress(body, 1)
        frame = _FRAME.pack(part.value, len(packed)) + packed
        self._checksum.update(frame)
        return frame

    def seal(self) -> bytes:
        return self._checksum.digest()


class Backup:
    """The whole file is checked before any of it is used."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file, self._name = file, name
        file.seek(0)
        opening = file.readline(len(_MAGIC) + 10)
        version = opening.removeprefix(_MAGIC).removesuffix(b"\n")
        if not opening.startswith(_MAGIC) or not version.isdigit():
            raise FailedPrecondition(f"{name} is not a backup of Rowel's")
        if int(version) > FORMAT_VERSION:
            raise newer_format(name, int(version), FORMAT_VERSION)
        self._start, self._end = len(opening), file.seek(0, 2) - _SEAL_BYTES
        checksum = hashlib.sha256()
        file.seek(0)
        for at in range(0, self._end, _READ_BYTES):
            checksum.update(file.read(min(_READ_BYTES, self._end - at)))
        if file.read() != checksum.digest():
            raise self._damaged()

    @property
    def snapshot(self) -> bytes:
        for body in self.bodies(Part.SNAPSHOT):
            return body
        raise self._damaged()

    def bodies(self, wanted: Part) -> Iterator[bytes]:
        at = self._start
        try:
            while at < self._end:
                self._file.seek(at)
                part, size = _FRAME.unpack(self._file.read(_FRAME.size))
                if (at := at + _FRAME.size + size) > self._end:
                    raise self._damaged()
                if part == wanted.value:
                    yield zlib.decompress(self._file.read(size))
        except (struct.error, zlib.error):
            raise self._damaged() from None

    def _damaged(self) -> FailedPrecondition:
        return FailedPrecondition(f"{self._name} is damaged or cut short")

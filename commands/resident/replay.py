"""The streams of a command that is run again, after the resident process has done part of it."""

import io
from typing import Any


class RepeatedInput(io.RawIOBase):
    """What has been read already, and then the rest."""

    def __init__(self, descriptor: int, read: bytes) -> None:
        self._again, self._rest = io.BytesIO(read), io.FileIO(descriptor, "r", closefd=False)

    def readable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._rest.isatty()

    def readinto(self, buffer: Any) -> int | None:
        return self._again.readinto(buffer) or self._rest.readinto(buffer)


class RepeatedOutput(io.FileIO):
    """Passes over as many lines as have been written already.

    Times in them may have moved on. But if the last one now begins with another word, rows have
    come or gone, and to go on would drop some or repeat them.
    """

    def __init__(self, descriptor: int, written: bytes) -> None:
        super().__init__(descriptor, "w", closefd=False)
        *lines, rest = written.split(b"\n")
        self._lines, self._bytes = len(lines), len(rest)
        self._last_word = lines[-1].split()[:1] if lines else []
        self._line = b""

    def write(self, buffer: Any) -> int:
        data = bytes(buffer)
        if self._lines:
            *whole, self._line = (self._line + data).split(b"\n", self._lines)
            self._lines -= len(whole)
            if self._lines:
                return len(data)
            if whole[-1].split()[:1] != self._last_word:
                raise OSError("the output was interrupted, and has since changed: try again")
            return len(data) - len(self._line)
        if skipped := min(self._bytes, len(data)):
            self._bytes -= skipped
            return skipped
        return super().write(data)

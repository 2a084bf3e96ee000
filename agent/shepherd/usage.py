"""What a step's processes use.

The kernel adds up the CPU time of all that the shepherd reaps, but of memory it keeps only the
peak of the largest single process. The sum over processes has to be sampled.
"""

import os
import resource
import time

from rowel.agent.shepherd import tree

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


class Meter:
    def __init__(self) -> None:
        self._peak = 0
        self._pause = _FIRST_PAUSE
        self.due = time.monotonic() + self._pause

    def sample_if_due(self) -> None:
        """Often at first, so that a short step is seen, and seldom once it has proved long."""
        if time.monotonic() >= self.due:
            self._peak = max(self._peak, sum(map(_resident_bytes, tree.descendants())))
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
            self.due = time.monotonic() + self._pause

    def totals(self) -> dict[str, int]:
        reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
        return {
            "user_milliseconds": round(1000 * reaped.ru_utime),
            "system_milliseconds": round(1000 * reaped.ru_stime),
            "peak_kilobytes": max(self._peak >> 10, reaped.ru_maxrss),
        }


def _resident_bytes(pid: int) -> int:
    try:
        with open(f"/proc/{pid}/statm", "rb", buffering=0) as statm:
            return int(statm.read(256).split()[1]) * _PAGE_BYTES
    except (OSError, IndexError):
        return 0

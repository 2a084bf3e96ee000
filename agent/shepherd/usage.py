"""What a step's processes use, and whether that is too much.

The kernel adds up the CPU time of all that the shepherd reaps, but of memory it keeps only the
peak of the largest single process. The sum over processes has to be sampled.
"""

import os
import resource
import time

from rowel.agent.shepherd import tree

_FIRST_PAUSE, _ENFORCING_PAUSE, _LONGEST_PAUSE = 0.5, 1.0, 30.0
# On a host with very many processes, sampling must still take a small part of one CPU.
_PAUSE_PER_CPU_SECOND = 200
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


class Meter:
    def __init__(self, cgroup: str, polled_limit: int) -> None:
        self._cgroup, self._limit = cgroup, polled_limit
        self._peak = 0
        self._pause = _FIRST_PAUSE
        self.due = time.monotonic() + self._pause

    def excess(self) -> int:
        """Take a sample if one is due. Returns the bytes in use if they are over the limit.

        Without a limit it samples often at first, and seldom once the step has proved long.
        """
        if time.monotonic() < self.due:
            return 0
        began = time.process_time()
        processes = tree.members(self._cgroup) if self._cgroup else tree.descendants()
        used = sum(map(_resident_bytes, processes))
        self._peak = max(self._peak, used)
        if 0 < self._limit < used:  # forked workers must not pay many times for what they share
            used = sum(map(_proportional_bytes, processes))
        pause = _ENFORCING_PAUSE if self._limit else 2 * self._pause
        pause = max(pause, _PAUSE_PER_CPU_SECOND * (time.process_time() - began))
        self._pause = min(pause, _LONGEST_PAUSE)
        self.due = time.monotonic() + self._pause
        return used if 0 < self._limit < used else 0

    def kernel_kills(self) -> int:
        """How many of the step's processes the kernel has killed for want of memory."""
        return _counter(f"{self._cgroup}/memory.events", b"oom_kill") if self._cgroup else 0

    def totals(self) -> dict[str, int]:
        reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
        return {
            "user_milliseconds": round(1000 * reaped.ru_utime),
            "system_milliseconds": round(1000 * reaped.ru_stime),
            "peak_kilobytes": max(self._peak >> 10, reaped.ru_maxrss),
        }


def _resident_bytes(pid: int) -> int:
    fields = tree.read(f"/proc/{pid}/statm").split()
    return int(fields[1]) * _PAGE_BYTES if fields else 0


def _proportional_bytes(pid: int) -> int:
    kilobytes = _counter(f"/proc/{pid}/smaps_rollup", b"Pss:")
    return kilobytes << 10 if kilobytes else _resident_bytes(pid)


def _counter(path: str, name: bytes) -> int:
    words = tree.read(path).split()
    return int(words[words.index(name) + 1]) if name in words else 0

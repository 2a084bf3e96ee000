"""Every process that descends from this one."""

import ctypes
import os
import signal

_PR_SET_NAME, _PR_SET_CHILD_SUBREAPER = 15, 36
_prctl = ctypes.CDLL(None).prctl


def adopt_orphans() -> None:
    """Have orphans come to this process and not to init, so that no daemon escapes the tree."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def take_name(name: bytes) -> None:
    """For whoever reads ps or top."""
    _prctl(_PR_SET_NAME, name, 0, 0, 0)


def descendants() -> list[int]:
    """Parents before their children."""
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        if fields := read(f"/proc/{name}/stat").rpartition(b")")[2].split(maxsplit=2):
            children.setdefault(int(fields[1]), []).append(int(name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, [])
    return found


def members(cgroup: str) -> list[int]:
    return [int(pid) for pid in read(f"{cgroup}/cgroup.procs").split()]


def join(cgroup: str) -> None:
    _order(cgroup, "procs", b"0")


def kill(cgroup: str) -> None:
    """Through a cgroup, since Linux 5.14, no process can outrun it by forking."""
    if cgroup and os.access(f"{cgroup}/cgroup.kill", os.W_OK):
        _order(cgroup, "kill", b"1")
    send(descendants(), signal.SIGKILL)


def move_to(cpus: list[int]) -> None:
    """Affinity is each thread's own."""
    for pid in descendants():
        try:
            for thread in os.listdir(f"/proc/{pid}/task"):
                os.sched_setaffinity(int(thread), cpus)
        except OSError:
            continue


def send(pids: list[int], number: int) -> None:
    for pid in pids:
        try:
            os.kill(pid, number)
        except (ProcessLookupError, PermissionError):
            continue


def freeze() -> None:
    """Go round until no process has been born behind our back."""
    stopped: set[int] = set()
    while fresh := [pid for pid in descendants() if pid not in stopped]:
        send(fresh, signal.SIGSTOP)
        stopped.update(fresh)


def read(path: str) -> bytes:
    """A file of the kernel's, which is empty once its process or cgroup has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def _order(cgroup: str, name: str, word: bytes) -> None:
    with open(f"{cgroup}/cgroup.{name}", "wb", buffering=0) as file:
        file.write(word)

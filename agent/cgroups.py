"""The part of the host's cgroup v2 tree that the agent may use: what lies below its own cgroup."""

import errno
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

logger = logging.getLogger(__name__)

# A cgroup that hands controllers down may hold no process, so the daemons move into this one.
DAEMONS = "rowel-daemons"

_ATTEMPTS, _PAUSE = 10, 0.01
_EMPTYING_SECONDS = 2.0
_claiming = threading.Lock()


class Subtree(NamedTuple):
    path: Path
    controllers: tuple[str, ...]  # those that its children have


def claim(wanted: tuple[str, ...]) -> Subtree | None:
    """With as many of these controllers as can be had. None if the agent can make no cgroup."""
    with _claiming:
        return _claim(wanted)


@cache
def _claim(wanted: tuple[str, ...]) -> Subtree | None:
    own = own_cgroup()
    path = own.parent if own and own.name == DAEMONS else own
    if not (path and os.access(path, os.W_OK) and os.access(path / "cgroup.procs", os.W_OK)):
        logger.warning("cannot use cgroups: no cgroup v2 is delegated to the agent")
        return None
    offered = [name for name in wanted if name in _words(path / "cgroup.controllers")]
    try:
        if offered:
            _vacate(path)
            hand_down(path, offered)
    except OSError as error:
        logger.warning("cannot hand down the controllers of %s: %s", path, error.strerror)
    had = tuple(name for name in wanted if name in _words(path / "cgroup.subtree_control"))
    if had != wanted:
        missing = " and ".join(name for name in wanted if name not in had)
        logger.warning("%s gives no %s controller; using affinity or polling", path, missing)
    return Subtree(path, had)


def own_cgroup() -> Path | None:
    with suppress(OSError):
        lines = Path("/proc/self/cgroup").read_text().splitlines()
        for own in (Path(line[3:]) for line in lines if line.startswith("0::/")):
            for mount in Path("/proc/self/mountinfo").read_text().splitlines():
                root, place = mount.split()[3:5]
                if " - cgroup2 " in mount and own.is_relative_to(root) and ".." not in own.parts:
                    return Path(place, own.relative_to(root))
    return None


def hand_down(cgroup: Path, controllers: Iterable[str]) -> None:
    if words := " ".join(f"+{name}" for name in controllers):
        (cgroup / "cgroup.subtree_control").write_text(words)


def destroy(cgroup: Path) -> None:
    """Kill what is in it, and remove it. A process that is stuck in the kernel keeps it there."""
    deadline = time.monotonic() + _EMPTYING_SECONDS
    while cgroup.exists():
        for folder, _, _ in os.walk(cgroup, topdown=False):
            for pid in filter(None, map(int, _words(Path(folder, "cgroup.procs")))):
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            with suppress(OSError):
                Path(folder).rmdir()
        if time.monotonic() > deadline:
            logger.error("%s still holds processes", cgroup)
            return
        if cgroup.exists():
            time.sleep(_PAUSE)


def _vacate(path: Path) -> None:
    """Other programs are never moved: a cgroup that Rowel shares with them serves for tracking."""
    if not (path / "cgroup.type").exists():  # the root may both hold processes and hand down
        return
    for _ in range(_ATTEMPTS):  # the supervisor may be starting another daemon
        members = [int(pid) for pid in _words(path / "cgroup.procs")]
        if not members:
            return
        if all(map(_is_rowel, members)):
            (path / DAEMONS).mkdir(exist_ok=True)
            for pid in members:
                with suppress(ProcessLookupError):
                    (path / DAEMONS / "cgroup.procs").write_text(str(pid))
        else:
            time.sleep(_PAUSE)
    raise OSError(errno.EBUSY, "other programs run in it")


def _is_rowel(pid: int) -> bool:
    try:
        process = psutil.Process(pid)
        same_python = Path(process.exe()) == Path(sys.executable).resolve()
        return same_python and any("rowel" in word for word in process.cmdline()[1:])
    except psutil.Error as error:
        return pid > 0 and isinstance(error, psutil.NoSuchProcess)


def _words(file: Path) -> list[str]:
    try:
        return file.read_text().split()
    except OSError:
        return []

"""A resident process's place: its socket, and the lock that makes it the only one there."""

import fcntl
import os
import resource
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from rowel.commands.launcher import STARTUP_VARIABLES

_LOCK = b".lock"
_FEWEST_FILES = 1024


def start(path: bytes) -> None:
    """The socket is made here, so that calls wait in it while the process loads.

    A job starts none. It would count against the job's memory, and end when the job does.
    """
    if b"SLURM_JOB_ID" in os.environb:
        return
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < _FEWEST_FILES:
        return
    with open(path + _LOCK, "ab") as lock, socket.socket(socket.AF_UNIX) as listener:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        with suppress(FileNotFoundError):
            os.unlink(path)
        listener.bind(path)
        listener.listen(socket.SOMAXCONN)
        kept = (*STARTUP_VARIABLES, b"HOME")  # which may hold the package
        descriptors = (listener.fileno(), lock.fileno())
        flags = "-P" + "E" * sys.flags.ignore_environment + "s" * sys.flags.no_user_site
        subprocess.Popen(
            [sys.executable, flags, "-m", "rowel.commands.resident.server", *map(str, descriptors)],
            env={name: value for name, value in os.environb.items() if name.startswith(kept)},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=descriptors,
            start_new_session=True,
        )


def holds(path: bytes, lock: int) -> bool:
    """Whether this lock is still the place's."""
    try:
        return os.path.samestat(os.stat(path + _LOCK), os.fstat(lock))
    except OSError:
        return False


def vacate(path: bytes) -> None:
    for name in (path, path + _LOCK):
        with suppress(OSError):
            os.unlink(name)


def sweep(folder: bytes) -> None:
    """Clear the places of processes that were killed."""
    for name in Path(os.fsdecode(folder)).glob(f"*{_LOCK.decode()}"):
        with suppress(OSError), name.open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            vacate(bytes(name).removesuffix(_LOCK))

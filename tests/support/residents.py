"""The resident processes that the tests' commands start. They live in a folder of the tests'."""

import os
import shutil
import signal
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from rowel.commands.launcher import peer_of


def new_folder():
    folder = Path(tempfile.mkdtemp(prefix="rowel-run-"))
    folder.chmod(0o1777)
    return folder


def sockets(folder):
    return [each for each in folder.glob("rowel-*/*") if each.is_socket()]


def pids(folder):
    found = []
    for path in sockets(folder):
        with suppress(OSError), socket.socket(socket.AF_UNIX) as peer:
            peer.connect(str(path))
            found.append(peer_of(peer)[0])
    return found


def stop(folder):
    for pid in set(pids(folder)) - {os.getpid()}:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    shutil.rmtree(folder)

"""The agent's end of the process that forks its shepherds."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

import rowel
from rowel.agent.shepherd import MESSAGE_BYTES

# No site-packages and no environment: whatever it loads, every shepherd carries.
_COMMAND = [
    *(sys.executable, "-I", "-S", "-X", "utf8", "-c"),
    "import sys; sys.path.append(sys.argv[1]); import rowel.agent.shepherd.nursery as n; n.main()",
    str(Path(rowel.__file__).parent.parent),
]


def _nameless_file(folder: Path) -> IO[bytes]:
    if hasattr(os, "memfd_create"):  # a Python built for an old libc, as conda's is, lacks it
        return open(os.memfd_create("step"), "w+b")
    return tempfile.TemporaryFile(dir=folder)


class Nursery:
    """It is started for the first shepherd, and again if it has been killed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._socket: socket.socket | None = None
        self._unreaped: set[int] = set()

    def fork(self, folder: Path, description: bytes, listener: socket.socket) -> int:
        """Returns the shepherd's pid, or 0 if there is no word of one."""
        name = folder.parent.name.partition(".")[0].encode()[:MESSAGE_BYTES] or b"job"
        place = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            with _nameless_file(folder) as file, self._lock:
                file.write(description)
                file.seek(0)
                connection = self._connection()
                socket.send_fds(connection, [name], [place, file.fileno(), listener.fileno()])
                with suppress(ConnectionError):
                    pid = int(connection.recv(MESSAGE_BYTES) or 0)
                    self._unreaped |= {pid} - {0}
                    return pid
                return 0
        finally:
            os.close(place)

    def holds(self, pid: int) -> bool:
        """Whether the pid is still that shepherd's, alive or dead."""
        with self._lock:
            return pid in self._unreaped and self._is_running()

    def reap(self, pid: int) -> None:
        with self._lock, suppress(OSError):
            if self._socket and pid in self._unreaped:
                self._unreaped.remove(pid)
                self._socket.send(b"%d" % pid)

    def _is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def _connection(self) -> socket.socket:
        if self._socket and self._is_running():
            return self._socket
        if self._socket:
            self._socket.close()
        self._unreaped.clear()
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                _COMMAND,
                cwd="/",
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        return self._socket

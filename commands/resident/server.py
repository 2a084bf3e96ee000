"""The resident process: threads that each take a call from the socket and run its command."""

import os
import resource
import signal
import socket
import sys
import threading
import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, NoReturn

from rowel.commands import launcher
from rowel.commands.resident import guard, place
from rowel.commands.resident.call import Call, Request
from rowel.commands.resident.sources import Sources

if TYPE_CHECKING:
    from rowel.commands.resident.connections import Connections

IDLE_SECONDS = 300.0
MAX_CALLS = 64
_PULSE_SECONDS = 1.0


class Resident:
    def __init__(self, listener: socket.socket, lock: int) -> None:
        self._listener, self._lock = listener, lock
        self._path = os.fsencode(listener.getsockname())
        self._key = launcher.circumstances()
        self._sources = Sources()
        self._connections: Connections | None = None
        self._calls: set[Call] = set()
        self._threads = 0
        self._retired = False
        self._counting = threading.Lock()
        self._called = threading.Event()

    def run(self, idle_seconds: float) -> None:
        """Returns when it has retired, and its last call has ended."""
        self._listener.listen(socket.SOMAXCONN)  # now the kernel names this process as the peer
        with self._counting:
            self._add_thread()
        place.sweep(os.path.dirname(self._path))
        while self._calls or not self._retired:
            if not self._calls and not self._called.wait(idle_seconds):
                self.retire()
            time.sleep(_PULSE_SECONDS)
            self._called.clear()
            for call in list(self._calls):
                call.pulse()
            if not place.holds(self._path, self._lock):
                self.retire()

    def retire(self) -> None:
        """Take no more calls, and leave the place to a successor."""
        if not self._retired and place.holds(self._path, self._lock):
            place.vacate(self._path)
        self._retired = True
        self._called.set()

    def _add_thread(self) -> None:
        with suppress(RuntimeError):  # the user may have no more
            threading.Thread(target=self._take_calls, daemon=True).start()
            self._threads += 1

    def _take_calls(self) -> None:
        guard.watch_this_thread()
        while True:
            with self._listener.accept()[0] as peer:
                pid, uid = launcher.peer_of(peer)
                if uid == os.geteuid():
                    self._take(Call(peer), pid)

    def _take(self, call: Call, pid: int) -> None:
        with self._counting:
            self._calls.add(call)
            if len(self._calls) >= self._threads <= MAX_CALLS:
                self._add_thread()
            has_room = len(self._calls) < self._threads  # one thread is kept to say no
        self._called.set()
        status = None
        # After a fault the caller runs the command, and reports the fault if it meets it too.
        with suppress(guard.RunItYourself, Exception):
            stale = self._sources.changed()
            request = Request.decode(call.receive(launcher.REQUEST))
            if stale:
                self.retire()
            elif has_room and request.key == self._key:
                status = self._run(call, request, pid)
        call.end(status)
        self._calls.remove(call)

    def _run(self, call: Call, request: Request, pid: int) -> int:
        # Imported in the first call, and so while pulses tell the caller to wait.
        from rowel.commands import process
        from rowel.commands.invocation import Invocation
        from rowel.commands.resident.connections import Connections

        connections = self._connections = self._connections or Connections()
        stdin, stdout, stderr = call.streams(request.terminals)
        with ExitStack() as loans:
            invocation = Invocation(
                request.words[0],
                request.words[1:],
                request.environment,
                request.directory,
                stdin,
                stdout,
                stderr,
                os.geteuid(),
                request.umask,
                process.short_host_name(),
                request.session,
                sleep=guard.hand_back,
                catch_signals=guard.hand_back,
                pid=pid,
                request_seed=request.seed,
                settle_in=guard.hand_back,
                connect=lambda address, patience: loans.enter_context(
                    connections.lent(address, patience, call.check_wanted)
                ),
            )
            return process.answer(invocation, process.slurm_command)


def _shed_inheritance() -> None:
    """Of the starter's signals and limits, keep as little as the kernel allows."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    for name in ("AS", "CPU", "DATA", "FSIZE", "NOFILE", "NPROC"):
        limit = getattr(resource, f"RLIMIT_{name}")
        with suppress(ValueError, OSError):
            resource.setrlimit(limit, (resource.getrlimit(limit)[1],) * 2)
    os.umask(0o022)


def main(listener: int, lock: int, idle_seconds: float = IDLE_SECONDS) -> NoReturn:
    _shed_inheritance()
    sys.addaudithook(guard.audit)
    Resident(socket.socket(fileno=listener), lock).run(idle_seconds)
    os._exit(0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""The entry points. A command is handed to the user's resident process, and its output relayed.

Every call pays for this module, so at first it imports only what is built into the interpreter.
"""

import _socket
import posix
import sys

import rowel.commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import NoReturn

    from rowel.commands.command import Command
    from rowel.commands.invocation import Invocation

MODULES = rowel.commands.MODULES
SWITCH = b"ROWEL_RESIDENT"

# A frame is a kind in one byte, a length in four, and data. To the resident process go the
# request, and input that it has asked for. From it come output and errors; a demand for input;
# word that it is still at work; and last an exit status, or "run it yourself".
REQUEST, INPUT, OUTPUT, ERRORS, READ, PULSE, EXIT, YOURSELF = range(8)
MAX_FRAME_BYTES = 8 << 20
SILENCE_SECONDS = 5.0

# They own a terminal, signals and children.
_NEVER_HANDED_OVER = ("salloc", "srun")
# The variables that an interpreter and its libraries read for themselves.
STARTUP_VARIABLES = (b"PYTHON", b"GRPC_", b"LD_")
# In a user namespace, every user from outside has this number.
_OVERFLOW_UID = 65534


def frame(kind: int, data: bytes = b"") -> bytes:
    if len(data) > MAX_FRAME_BYTES:
        raise ConnectionError("a frame is too long")
    return bytes([kind]) + len(data).to_bytes(4) + data


def read_frame(peer: _socket.socket) -> tuple[int, bytes]:
    header = _read(peer, 5)
    if (length := int.from_bytes(header[1:])) > MAX_FRAME_BYTES:
        raise ConnectionError("a frame is too long")
    return header[0], _read(peer, length)


def _read(peer: _socket.socket, count: int) -> bytes:
    pieces = []
    while count:
        pieces.append(peer.recv(count))
        if not pieces[-1]:
            raise ConnectionError("a frame is cut short")
        count -= len(pieces[-1])
    return b"".join(pieces)


def peer_of(peer: _socket.socket) -> tuple[int, int]:
    """Its pid and uid, from the kernel."""
    found = memoryview(peer.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)).cast("I")
    return found[0], found[1]


def circumstances() -> bytes:
    """What a thread cannot take on for one call. Callers that differ in it get another process."""
    root = posix.stat("/")
    return ascii(
        (
            (
                __file__,
                sys.executable.rpartition("/")[0],
                sys.version,
                sys.flags.ignore_environment,
                sys.flags.no_user_site,
            ),
            (posix.geteuid(), posix.getegid(), posix.getgroups(), posix.nice(0)),
            (posix.uname().nodename, root.st_dev, root.st_ino),
            [posix.readlink(f"/proc/self/ns/{kind}") for kind in ("mnt", "net", "pid", "user")],
            sorted(pair for pair in posix.environ.items() if pair[0].startswith(STARTUP_VARIABLES)),
        )
    ).encode()


def socket_path(key: bytes) -> bytes:
    """In a folder that is this user's alone. HOME is no place for it, since others may share it."""
    uid = posix.geteuid()
    for parent in (posix.environ.get(b"XDG_RUNTIME_DIR"), posix.environ.get(b"TMPDIR"), b"/tmp"):
        if not parent or parent[:1] != b"/" or len(parent) > 70:  # a socket's path is short
            continue
        folder = b"%s/rowel-%d" % (parent, uid)
        try:
            if not posix.access(folder, posix.F_OK):
                posix.mkdir(folder, 0o700)
            found = posix.lstat(folder)
        except OSError:
            continue
        if (found.st_uid, found.st_mode & 0o170777) == (uid, 0o40700):
            return b"%s/%x" % (folder, int.from_bytes(key) % 0xFFFF_FFFF_FFFF_FFC5)  # a prime
    raise PermissionError("there is no private folder")


class Handover:
    """One command, and what has been done of it, so that this process can finish it."""

    def __init__(self) -> None:
        self.seed = posix.urandom(16).hex()  # of the ids of its changes
        self.streams = (bytearray(), bytearray(), bytearray())  # read, written and written

    def attempt(self, program: str) -> int | None:
        """The exit status, or None. What it raises comes from the standard streams."""
        try:
            terminals = bytes(48 + posix.isatty(n) for n in range(3) if posix.fstat(n))
            key = circumstances()
            path = socket_path(key)
            request = frame(REQUEST, self._request(key, terminals, program))
            peer = _connect(path)
        except OSError:
            return None
        try:
            return self._relay(peer, path, request)
        finally:
            peer.close()

    def _request(self, key: bytes, terminals: bytes, program: str) -> bytes:
        posix.umask(umask := posix.umask(0o077))
        words = [word.encode("utf-8", "surrogateescape") for word in (program, *sys.argv[1:])]
        numbers = (b"%d" % each for each in (umask, posix.getsid(0), len(words)))
        head = (key, self.seed.encode(), terminals, posix.getcwdb(), *numbers)
        return b"\0".join([*head, *words, *map(b"=".join, posix.environ.items())])

    def _relay(self, peer: _socket.socket, path: bytes, due: bytes) -> int | None:
        while True:
            try:
                if due:
                    peer.sendall(due, _socket.MSG_NOSIGNAL)
                due, (kind, data) = b"", read_frame(peer)
            except TimeoutError:
                from rowel.commands.resident.place import vacate

                vacate(path)  # or every call would wait as long
                return None
            except OSError:
                return None
            if kind == EXIT:
                return int(data)
            if kind == READ:
                try:
                    piece = posix.read(0, int(data))
                except OSError:
                    return None
                self.streams[0].extend(piece)
                due = frame(INPUT, piece)
            elif kind in (OUTPUT, ERRORS):
                descriptor = 1 if kind == OUTPUT else 2
                self.streams[descriptor].extend(data)
                while data:
                    data = data[posix.write(descriptor, data) :]
            elif kind != PULSE:
                return None


def _connect(path: bytes) -> _socket.socket:
    peer = _socket.socket(_socket.AF_UNIX)
    peer.settimeout(SILENCE_SECONDS)
    try:
        peer.connect(path)
    except (FileNotFoundError, ConnectionRefusedError):
        from rowel.commands.resident.place import start

        start(path)
        peer.connect(path)
    if peer_of(peer)[1] != posix.geteuid():
        raise PermissionError("another user listens")
    return peer


def _may_hand_over(name: str) -> bool:
    return (
        posix.environ.get(SWITCH, b"") in (b"", b"1")
        and (name not in _NEVER_HANDED_OVER or bool(posix.environ.get(b"ROWEL_COMPLETE")))
        and not posix.environ.get(b"LD_PRELOAD")  # it may change what any call of libc does
        and posix.geteuid() != _OVERFLOW_UID
        and sys.getfilesystemencoding() == "utf-8"
    )


def _restore_locale() -> None:
    """In the C locale Python sets LC_CTYPE for itself (PEP 538), and jobs must not inherit that."""
    if posix.environ.get(b"LC_CTYPE") not in (b"C.UTF-8", b"C.utf8", b"UTF-8"):
        return
    try:
        with open("/proc/self/environ", "rb", buffering=0) as file:
            _, was_set, rest = (b"\0" + file.read()).partition(b"\0LC_CTYPE=")
    except OSError:
        return
    if was_set:
        posix.environ[b"LC_CTYPE"] = rest.partition(b"\0")[0]
    else:
        del posix.environ[b"LC_CTYPE"]


def launch(name: str) -> "NoReturn":
    try:
        _restore_locale()
        handover = Handover()
        status = handover.attempt(name) if _may_hand_over(name) else None
        if status is None:
            if sys.flags.no_site:  # see installed_scripts.py
                __import__("site").main()
            from rowel.commands import process

            process.finish(name, handover)
    except (KeyboardInterrupt, OSError) as error:
        from rowel.commands.endings import status_of

        status = status_of(name, error)
    posix._exit(status)


def command_named(name: str) -> "Command":
    command: Command = __import__(f"rowel.commands.{MODULES[name]}", fromlist=["COMMAND"]).COMMAND
    return command


def run(
    program: str, arguments: "Sequence[str]", main: "Callable[[Invocation], int]"
) -> "NoReturn":
    """In this process."""
    from rowel.commands import process

    process.run(process.invocation_of(program, arguments), main)


def __getattr__(name: str) -> "Callable[[], NoReturn]":
    """Each command has an entry point of its own name."""
    if name not in MODULES:
        raise AttributeError(name)
    return lambda: launch(name)


if __name__ == "__main__":
    launch(sys.argv.pop(1))

"""What only the caller's own process can do. A command that tries it is handed back.

An audit hook watches for it, so that commands need not know where they run.
"""

import os
import stat
import threading
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_MAX_LINKS = 40
# They depend on the caller's umask, limits, descriptors or terminal.
_EVENTS = frozenset(("os.exec", "os.mkdir", "os.posix_spawn", "os.system", "subprocess.Popen"))

_thread = threading.local()


class RunItYourself(BaseException):
    """No handler in a command catches this."""


def hand_back(*_: object) -> Any:
    raise RunItYourself


def watch_this_thread() -> None:
    _thread.watched = True


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if (event != "open" and event not in _EVENTS) or not hasattr(_thread, "watched"):
        return
    if event == "open" and isinstance(arguments[0], int):
        return
    path = os.fsdecode(arguments[0])
    if "/__pycache__" in path:  # the interpreter's own
        return
    if event != "open" or arguments[2] & _WRITING or is_personal(path):
        raise RunItYourself


def is_personal(path: str) -> bool:
    """Whether it could mean something else to the caller, or be read only once."""
    if not path.startswith("/"):
        return True
    here, ahead, links = "", path.split("/")[::-1], 0
    try:
        while ahead:
            name = ahead.pop()
            if name == "..":
                here = here.rpartition("/")[0]
            elif name not in ("", "."):
                # /dev/stdin and /dev/fd lead there too.
                if (entry := f"{here}/{name}") == "/proc" or links > _MAX_LINKS:
                    return True
                mode = os.lstat(entry).st_mode
                if stat.S_ISLNK(mode):
                    target, links = os.readlink(entry), links + 1
                    here = "" if target.startswith("/") else here
                    ahead += target.split("/")[::-1]
                elif stat.S_ISDIR(mode) or stat.S_ISREG(mode):
                    here = entry
                else:
                    return True
    except (OSError, ValueError):  # the caller would fail in the same way
        pass
    return False

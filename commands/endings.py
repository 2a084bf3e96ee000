"""How a command ends when it is interrupted, its output fails, or it meets a fault."""

import os
import signal
from contextlib import suppress


def status_of(program: str, error: BaseException) -> int:
    if isinstance(error, BrokenPipeError):
        return 128 + signal.SIGPIPE
    if isinstance(error, KeyboardInterrupt):
        return 128 + signal.SIGINT
    if os.environ.get("ROWEL_TRACEBACK"):
        raise error
    text = str(error) if isinstance(error, OSError) else f"internal fault: {error!r}"
    with suppress(OSError):
        os.write(2, os.fsencode(f"{program}: error: {text}\n"))
    return 1

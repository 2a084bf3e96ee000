"""Signals by name and number."""

import signal

from rowel.model.errors import InvalidArgument
from rowel.model.frames import OUT_OF_MEMORY_SIGNAL


def parse_signal(text: str) -> int:
    """`USR1`, `SIGUSR1` or `10`."""
    name = "SIG" + text.upper().removeprefix("SIG")
    if name in signal.Signals.__members__:
        return signal.Signals[name].value
    if text.isascii() and text.isdigit() and len(text) < 3 and 0 < int(text) < signal.NSIG:
        return int(text)
    raise InvalidArgument(f"there is no signal {text}")


def signal_description(number: int) -> str:
    if number == OUT_OF_MEMORY_SIGNAL:
        return "Out Of Memory"
    known = 0 < number < signal.NSIG and signal.strsignal(number)
    return known or f"Unknown signal {number}"

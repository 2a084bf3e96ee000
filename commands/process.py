"""A command in a process of its own: the one place that reads globals into an Invocation."""

import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import BinaryIO, NoReturn

from rowel.commands.endings import status_of
from rowel.commands.invocation import Invocation, SignalHandler
from rowel.commands.launcher import SWITCH, Handover, command_named
from rowel.commands.refusals import Exit, report
from rowel.commands.resident.replay import RepeatedInput, RepeatedOutput


def invocation_of(program: str, arguments: Sequence[str]) -> Invocation:
    umask = os.umask(0o077)
    os.umask(umask)
    try:
        directory = os.getcwd()
    except OSError:  # it has been deleted
        directory = os.environ.get("PWD", "/")
    return Invocation(
        program,
        arguments,
        dict(os.environ),
        directory,
        _stream(0),
        _stream(1),
        _stream(2),
        os.geteuid(),
        umask,
        short_host_name(),
        os.getsid(0),
        catch_signals=_catch_signals,
    )


def short_host_name() -> str:
    return os.uname().nodename.partition(".")[0]


def slurm_command(invocation: Invocation) -> int:
    setting = invocation.environment.get(SWITCH.decode(), "")
    if setting not in ("", "0", "1"):
        complaint = f"{invocation.program}: error: {SWITCH.decode()} is 0 or 1, not {setting!r}"
        return report(invocation, Exit(complaint))
    return command_named(invocation.program).main(invocation)


def answer(invocation: Invocation, main: Callable[[Invocation], int]) -> int:
    if invocation.environment.get("ROWEL_COMPLETE"):  # a shell asks what may be typed next
        main = import_module("rowel.commands.completion.shells").answer
    return main(invocation)


def run(invocation: Invocation, main: Callable[[Invocation], int]) -> NoReturn:
    try:
        status = answer(invocation, main)
        invocation.stdout.flush()
    except (KeyboardInterrupt, Exception) as error:
        status = status_of(invocation.program, error)
    # Nothing is left to tidy, and gRPC takes longer to shut down than most commands to run.
    os._exit(status)


def finish(program: str, handover: Handover) -> NoReturn:
    """Run a command from its start, repeating nothing that the resident process has done of it."""
    invocation = invocation_of(program, sys.argv[1:])
    invocation.request_seed = handover.seed
    read, printed, complained = map(bytes, handover.streams)
    if read:
        invocation.stdin = io.BufferedReader(RepeatedInput(0, read))
    if printed:
        invocation.stdout = io.BufferedWriter(RepeatedOutput(1, printed))
    if complained:
        invocation.stderr = io.BufferedWriter(RepeatedOutput(2, complained))
    run(invocation, slurm_command)


def _stream(descriptor: int) -> BinaryIO:
    try:
        os.fstat(descriptor)
    except OSError:  # closed: left so, a socket would take its number
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    return open(descriptor, "wb", closefd=False) if descriptor else open(0, "rb", closefd=False)


def _catch_signals(numbers: Sequence[int], handler: SignalHandler) -> None:
    for number in numbers:
        signal.signal(number, lambda caught, _: handler(caught))

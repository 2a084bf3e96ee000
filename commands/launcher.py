"""The entry points: the one place that reads this process's globals into an Invocation."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO, NoReturn

from rowel.commands import MODULES
from rowel.commands.invocation import Invocation, SignalHandler

if TYPE_CHECKING:
    from rowel.commands.command import Command

__all__ = ["MODULES", "command_named", "launch", "run", "this_process"]


def command_named(name: str) -> "Command":
    command: Command = import_module(f"rowel.commands.{MODULES[name]}").COMMAND
    return command


def this_process(program: str, arguments: Sequence[str]) -> Invocation:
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
        os.uname().nodename.partition(".")[0],
        os.getsid(0),
        catch_signals=_catch_signals,
    )


def run(program: str, arguments: Sequence[str], main: Callable[[Invocation], int]) -> NoReturn:
    invocation = this_process(program, arguments)
    try:
        if invocation.environment.get("ROWEL_COMPLETE"):  # a shell asks what may be typed next
            main = import_module("rowel.commands.completion.shells").answer
        status = main(invocation)
        invocation.stdout.flush()
    except BrokenPipeError:
        status = 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except Exception as error:
        if invocation.environment.get("ROWEL_TRACEBACK"):
            raise
        status = 1
        text = str(error) if isinstance(error, OSError) else f"internal fault: {error!r}"
        with suppress(OSError):
            os.write(2, os.fsencode(f"{program}: error: {text}\n"))
    # Nothing is left to tidy, and gRPC takes longer to shut down than most commands to run.
    os._exit(status)


def launch(name: str) -> NoReturn:
    run(name, sys.argv[1:], lambda invocation: command_named(name).main(invocation))


def _stream(descriptor: int) -> BinaryIO:
    try:
        os.fstat(descriptor)
    except OSError:  # closed: left so, a socket would take its number
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    return open(descriptor, "wb", closefd=False) if descriptor else open(0, "rb", closefd=False)


def _catch_signals(numbers: Sequence[int], handler: SignalHandler) -> None:
    for number in numbers:
        signal.signal(number, lambda caught, _: handler(caught))


def __getattr__(name: str) -> Callable[[], NoReturn]:
    """Each command has an entry point of its own name."""
    if name not in MODULES:
        raise AttributeError(name)
    return partial(launch, name)


if __name__ == "__main__":
    launch(sys.argv.pop(1))

"""All that a command may know of the world. A command touches no process global."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from rowel.commands.timezone import zone_of
from rowel.formatting.style import RELATIVE_TIME, STANDARD_TIME, Style, printable
from rowel.model.errors import InvalidArgument
from rowel.model.times import parse_time
from rowel.model.values import parse_integer

if TYPE_CHECKING:
    from rowel.client.client import Client
    from rowel.client.connection import Connection

SignalHandler = Callable[[int], None]


@dataclass
class Invocation:
    program: str
    arguments: Sequence[str]
    environment: Mapping[str, str]
    directory: str
    stdin: BinaryIO
    stdout: BinaryIO
    stderr: BinaryIO
    uid: int
    umask: int = 0o022
    host: str = "localhost"
    session: int = 0
    clock: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep
    # Asks for these signals to go to the handler, and no longer end the command.
    catch_signals: Callable[[Sequence[int], SignalHandler], None] = lambda numbers, handler: None
    # From --controller.
    address: str | None = None
    patience: float | None = None
    # The caller's process, for its limits and priority. The kernel takes 0 for this one.
    pid: int = 0
    # A command that is run again with the same seed makes none of its changes twice.
    request_seed: str | None = None
    # Called before a wait with no end in sight, which belongs in the caller's own process.
    settle_in: Callable[[], None] = lambda: None
    # Given an address and a patience. By default each command opens a connection of its own.
    connect: "Callable[[str, float], Connection] | None" = None

    @property
    def now(self) -> int:
        return int(self.clock())

    @cached_property
    def zone(self) -> tzinfo:
        return zone_of(self.environment.get("TZ"))

    @cached_property
    def on_terminal(self) -> bool:
        return self.stdout.isatty()

    @cached_property
    def client(self) -> "Client":
        # gRPC is most of a command's start-up, and --help has no need of it.
        from rowel.client import discovery
        from rowel.client.client import Client
        from rowel.client.connection import PATIENCE, Connection

        if self.address is None:
            address = discovery.find_controller(self.environment, self.directory, self.uid)
        else:
            address = discovery.parse_address(self.address, self.directory)
        connection = (self.connect or Connection)(address, self.patience or PATIENCE)
        return Client(connection, self.request_seed)

    def style(self, *, convert_units: bool = True, expand_patterns: bool = False) -> Style:
        plain = self.environment.get("NO_COLOR") or self.environment.get("TERM") == "dumb"
        return Style(
            self.now,
            self.zone,
            self._time_format,
            convert_units,
            expand_patterns,
            self._max_task_text,
            self.on_terminal,
            self.on_terminal and not plain,
        )

    @property
    def _max_task_text(self) -> int:
        text = self.environment.get("SLURM_BITSTR_LEN")
        try:
            return parse_integer(text) if text else Style.max_task_text
        except InvalidArgument as error:
            raise InvalidArgument(f"SLURM_BITSTR_LEN: {error.detail}") from None

    def time(self, text: str) -> int:
        return parse_time(text, self.now, self.zone)

    def path(self, name: str) -> Path:
        return Path(self.directory, name)

    def write(self, data: str | bytes) -> None:
        self.stdout.write(as_bytes(data) if isinstance(data, str) else data)

    def say(self, line: str) -> None:
        self.write((printable(line) if self.on_terminal else line) + "\n")

    def complain(self, *lines: str) -> None:
        self.stdout.flush()
        shown = map(printable, lines) if self.stderr.isatty() else lines
        self.stderr.write(as_bytes("".join(line + "\n" for line in shown)))
        self.stderr.flush()

    def hint(self, text: str) -> None:
        """Scripts get Slurm's bytes and nothing else."""
        if text and self.on_terminal and self.stderr.isatty():
            self.complain(f"{self.program}: {text}")

    @cached_property
    def _time_format(self) -> str:
        setting = self.environment.get("SLURM_TIME_FORMAT") or "standard"
        if setting == RELATIVE_TIME or ("%" in setting and setting.isprintable()):
            return setting
        if setting != "standard":
            self.complain(f"{self.program}: error: invalid SLURM_TIME_FORMAT = '{setting}'")
        return STANDARD_TIME


def as_bytes(text: str) -> bytes:
    """Arguments and variables are bytes, and need not be UTF-8."""
    return text.encode("utf-8", "surrogateescape")

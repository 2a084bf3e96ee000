"""Keeps this host's controller and agents running, and answers `rowel down` and `rowel status`."""

import asyncio
import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from rowel.commands.rowel import folders
from rowel.model import hostlist
from rowel.model.conf.config import Config
from rowel.model.errors import FailedPrecondition
from rowel.model.host import LOOPBACK_NAMES
from rowel.model.limits import MAX_MESSAGE_BYTES
from rowel.model.node import NodeSpec
from rowel.model.record import Record
from rowel.proto import wire

logger = logging.getLogger(__name__)

CONTROL_SOCKET = "supervisor.sock"
# Each node has an agent of its own up to this many, and beyond that they share them.
MAX_AGENTS = 8
_COMMAND = (sys.executable, "-P", "-m", "rowel.commands.rowel.daemons")
_STOP_SECONDS = 10.0
_LONGEST_PAUSE = 5.0
_FOLDER_CHECK_SECONDS = 1.0
_SOCKETS = (CONTROL_SOCKET, wire.CONTROLLER_SOCKET, wire.IDENTITY_SOCKET)


class DaemonStatus(Record, frozen=True):
    name: str
    pid: int
    restarts: int
    log: str


@dataclass
class _Daemon:
    name: str
    words: list[str]
    log: Path | None
    pid_files: list[Path]
    restarts: int = 0
    listening: bool = False
    process: asyncio.subprocess.Process | None = field(default=None, compare=False)

    def dismiss(self) -> None:
        self.listening = False
        if self.process and self.process.stdin:
            self.process.stdin.close()


def local_nodes(config: Config) -> list[NodeSpec]:
    host = socket.gethostname()
    names = {host, host.partition(".")[0], *LOOPBACK_NAMES}
    return [spec for spec in config.nodes if spec.hostname in names or spec.address in names]


class Supervisor:
    def __init__(self, config: Config, lock: int, *, log_to_files: bool) -> None:
        self._config, self._lock, self._log_to_files = config, lock, log_to_files
        self._host = socket.gethostname().partition(".")[0]
        self._kept: dict[tuple[str, ...], tuple[_Daemon, asyncio.Task[None]]] = {}
        self._stop, self._answering = asyncio.Event(), asyncio.Event()
        self._failure = ""

    async def run(self, on_answering: Callable[[], None]) -> None:
        """Returns once told to stop. `on_answering` is called in a thread."""
        settings, loop = self._config.settings, asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._stop.set)
        folders.claim_host(settings)
        self._control = await self._listen()
        try:
            self._keep(self._controller())
            self._keep_agents()
            announcing = asyncio.create_task(self._announce(on_answering))
            minding = asyncio.create_task(self._mind_folders())
            await self._stop.wait()
            announcing.cancel()
            minding.cancel()
        finally:
            tasks = [task for _, task in self._kept.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._control.close()
            if folders.holds_state(Path(settings.state_dir), self._lock):
                with suppress(OSError):
                    for name in _SOCKETS:
                        Path(settings.socket_dir, name).unlink(missing_ok=True)
                    os.rmdir(settings.socket_dir)
        if self._failure:
            raise FailedPrecondition(self._failure)

    async def _listen(self) -> asyncio.Server:
        with wire.socket_address(self._config.settings.socket_dir, CONTROL_SOCKET) as path:
            umask = os.umask(0o077)
            try:
                return await asyncio.start_unix_server(self._obey, path)
            finally:
                os.umask(umask)

    async def _mind_folders(self) -> None:
        """Daemons whose folders were removed could be neither reached nor stopped."""
        settings = self._config.settings
        state, sockets = Path(settings.state_dir), Path(settings.socket_dir)
        while folders.holds_state(state, self._lock):
            daemons = [daemon for daemon, _ in self._kept.values()]
            names = _SOCKETS if any(each.listening for each in daemons) else [CONTROL_SOCKET]
            with suppress(OSError, FailedPrecondition):  # the next round tries again
                if not all((sockets / name).exists() for name in names):
                    folders.claim_sockets(sockets)
                    self._control.close()
                    self._control = await self._listen()
                    logger.warning("the sockets in %s were removed, and are made again", sockets)
                    for daemon in daemons:
                        daemon.dismiss()
            await asyncio.sleep(_FOLDER_CHECK_SECONDS)
        self._failure = f"{state / folders.LOCK_FILE} has been removed, so the cluster stops"
        logger.error("%s", self._failure)
        self._stop.set()

    async def _announce(self, on_answering: Callable[[], None]) -> None:
        await self._answering.wait()
        await asyncio.to_thread(on_answering)

    async def _obey(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """For `down` the connection is left open, and closes as this process ends."""
        order = await reader.readline()
        statuses = [
            DaemonStatus(
                d.name,
                d.process.pid if d.process else 0,
                d.restarts,
                str(d.log or "standard error"),
            )
            for d, _ in self._kept.values()
        ]
        writer.write(msgspec.json.encode(statuses))
        if order == b"down\n":
            os.dup(writer.get_extra_info("socket").fileno())
            self._stop.set()
        writer.close()

    def _controller(self) -> _Daemon:
        settings = self._config.settings
        words = ["controller", settings.path, settings.state_dir]
        log = self._log(settings.controller_log_file, "controller", "")
        return _Daemon("controller", words, log, self._paths(settings.controller_pid_file, [""]))

    def _keep_agents(self) -> None:
        settings, nodes = self._config.settings, [spec.name for spec in local_nodes(self._config)]
        wanted = {}
        for share in filter(None, (nodes[first::MAX_AGENTS] for first in range(MAX_AGENTS))):
            words = ["agent", settings.path, settings.socket_dir]
            for node in share:
                words += node, str(folders.claim_spool(settings, node, self._host))
            log = self._log(settings.agent_log_file, "agents", share[0])
            pid_files = self._paths(settings.agent_pid_file, share)
            wanted[tuple(words)] = _Daemon(
                f"agent of {hostlist.fold(share)}", words, log, pid_files
            )
        gone = [key for key in self._kept if key[0] == "agent" and key not in wanted]
        leaving = [self._kept.pop(key)[1] for key in gone]
        for task in leaving:
            task.cancel()
        for key, daemon in wanted.items():
            if key not in self._kept:
                self._keep(daemon, leaving)

    def _log(self, pattern: str, name: str, node: str) -> Path | None:
        default = f"{self._config.settings.state_dir}/log/{name}.log" if self._log_to_files else ""
        return next(iter(self._paths(pattern or default, [node])), None)

    def _paths(self, pattern: str, nodes: list[str]) -> list[Path]:
        return folders.files_for(pattern, nodes, self._host)

    def _keep(self, daemon: _Daemon, after: list[asyncio.Task[None]] | None = None) -> None:
        self._kept[tuple(daemon.words)] = (
            daemon,
            asyncio.create_task(self._keep_running(daemon, after or [])),
        )

    async def _keep_running(self, daemon: _Daemon, after: list[asyncio.Task[None]]) -> None:
        if after:  # two agents must never serve one node
            await asyncio.wait(after)
        pause = 0.0
        try:
            while True:
                began = time.monotonic()
                complaint = await self._run_once(daemon)
                if not self._answering.is_set() and complaint:
                    self._failure = complaint
                    self._stop.set()
                    return
                logger.warning(
                    "the %s has ended and is started again%s",
                    daemon.name,
                    complaint and f": {complaint}",
                )
                daemon.restarts += 1
                short_lived = time.monotonic() - began < _LONGEST_PAUSE
                pause = min(2 * pause + 0.05, _LONGEST_PAUSE) if short_lived else 0
                await asyncio.sleep(pause)
        finally:
            await self._end(daemon)

    async def _run_once(self, daemon: _Daemon) -> str:
        """Returns why the daemon cannot run, if that is known."""
        words, complaint = daemon.words, ""
        if words[0] == "controller" and self._answering.is_set():
            words = [*words, "again"]
        elif words[0] == "controller":
            words = [*words, "first"]
            complaint = f"the controller ended at its start; see {daemon.log or 'above'}"
        try:
            with ExitStack() as stack:
                if daemon.log:
                    folders.make_parents(daemon.log)
                log = stack.enter_context(daemon.log.open("ab")) if daemon.log else None
                process = daemon.process = await asyncio.create_subprocess_exec(
                    *_COMMAND,
                    *words,
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=log,
                    cwd="/",
                    pass_fds=[self._lock],
                    start_new_session=True,
                    limit=8 * MAX_MESSAGE_BYTES,
                )
            folders.write_pid(daemon.pid_files, process.pid)
        except OSError as error:
            await self._end(daemon)
            return f"cannot start the {daemon.name}: {error}"
        assert process.stdout
        async for line in process.stdout:
            complaint = self._hear(msgspec.json.decode(line, type=Config | str))
            daemon.listening = not complaint
        daemon.listening = False
        await process.wait()
        return complaint

    def _hear(self, news: Config | str) -> str:
        if isinstance(news, str):
            return news
        self._config = news
        self._answering.set()
        try:
            self._keep_agents()
        except (OSError, FailedPrecondition) as error:
            logger.error("cannot start an agent: %s", error)
        return ""

    async def _end(self, daemon: _Daemon) -> None:
        process = daemon.process
        if process and process.returncode is None:
            daemon.dismiss()
            try:
                await asyncio.wait_for(process.wait(), _STOP_SECONDS)
            except TimeoutError:
                process.kill()
                await process.wait()
        if process:
            folders.remove_pid(daemon.pid_files, process.pid)

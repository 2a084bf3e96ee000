"""`rowel controller` and `rowel agent`, which stay in the foreground for a service manager."""

import asyncio
import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, NoReturn

from rowel.commands.rowel import folders, logs
from rowel.commands.rowel.joining import site_config
from rowel.model import host as hosts
from rowel.model import hostlist
from rowel.model.conf.config import Config
from rowel.model.errors import FailedPrecondition, RowelError
from rowel.model.host import Endpoint, HostRole
from rowel.transport import certificates
from rowel.transport.certificates import Subject
from rowel.transport.keys import KeyFolder

logger = logging.getLogger(__name__)

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # it logs each failed handshake, of any stranger

# Is given a function to call once it answers.
_Serve = Callable[[Callable[[], None]], Coroutine[Any, Any, None]]


def run_controller(conf: Path | None) -> NoReturn:
    from rowel.controller.service import daemon
    from rowel.controller.service.entrance.network import Listener

    config, keys, own = _this_host(conf)
    settings, state_dir = config.settings, Path(config.settings.state_dir)
    role, endpoint = hosts.configured(own.name, config.nodes, settings)
    if not (endpoint and role == own.role == HostRole.CONTROLLER and keys.read().authority_key):
        raise FailedPrecondition(f"{own.name} has not joined as a SlurmctldHost of {settings.path}")
    if endpoint != hosts.controllers(settings)[0] and not settings.etcd:
        raise FailedPrecondition("only the first SlurmctldHost is a controller without RowelEtcd")
    with folders.file_errors():
        folders.claim_state(state_dir, folders.own_paths(settings))

    async def serve(ready: Callable[[], None]) -> None:
        answer = Listener(keys, endpoint).answer
        await daemon.serve(config, state_dir, lambda: site_config(conf), lambda _: ready(), answer)

    news = f"the controller of {own.name} answers on port {hosts.controller_port(settings)}"
    log, pid_file = settings.controller_log_file, settings.controller_pid_file
    _run("controller", serve, news, _paths(log, own, [""]), _paths(pid_file, own, [""]))


def run_agent(conf: Path | None) -> NoReturn:
    from rowel.agent import host_daemon

    config, _, own = _this_host(conf)
    settings = config.settings
    if own.expiry <= time.time() and own.role != HostRole.CONTROLLER:  # which renews its own
        raise FailedPrecondition(f"the certificate of {own.name} has expired; it must join again")
    nodes = [node.name for node in hosts.nodes_of(own.name, config.nodes, settings)]
    if nodes and own.role == HostRole.LOGIN:
        raise FailedPrecondition(f"{own.name} has joined as a login host; for nodes, join again")
    with folders.file_errors():
        folders.prepare_state(Path(settings.state_dir), folders.own_paths(settings))
        folders.claim_host(settings)
        spools = {node: folders.claim_spool(settings, node, own.name) for node in nodes}

    async def serve(ready: Callable[[], None]) -> None:
        await host_daemon.serve(settings, _endpoint(config, own.name), spools, ready)

    news = f"the agent of {own.name} answers, with {hostlist.fold(nodes) or 'no node'}"
    names = nodes or [own.name]
    log, pid_file = settings.agent_log_file, settings.agent_pid_file
    _run("agent", serve, news, _paths(log, own, names[:1]), _paths(pid_file, own, names))


def _this_host(conf: Path | None) -> tuple[Config, KeyFolder, Subject]:
    config = site_config(conf)
    keys = KeyFolder(config.settings.state_dir)
    return config, keys, certificates.checked(keys.read(), keys.path)


def _endpoint(config: Config, host: str) -> Endpoint:
    """A login host stays on loopback if the controllers do."""
    _, endpoint = hosts.configured(host, config.nodes, config.settings)
    alone = all(each.on_loopback for each in hosts.controllers(config.settings))
    return endpoint or Endpoint(host, "localhost" if alone else host)


def _paths(pattern: str, own: Subject, nodes: list[str]) -> list[Path]:
    with folders.file_errors():
        return folders.files_for(pattern, nodes, own.name)


def _run(kind: str, serve: _Serve, news: str, log: list[Path], pid_files: list[Path]) -> NoReturn:
    """Errors go to standard error until the daemon answers, and from then on to its log."""
    logs.configure(kind)
    answering = False

    def ready() -> None:
        nonlocal answering
        if not answering:
            folders.write_pid(pid_files, os.getpid())
            for path in log:
                with path.open("ab") as file:
                    os.dup2(file.fileno(), sys.stderr.fileno())
            answering = True
            logger.info("%s", news)

    async def until_stopped() -> NoReturn:
        serving, status = asyncio.create_task(serve(ready)), 1
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: serving.cancelling() or serving.cancel()
            )
        try:
            with folders.file_errors():
                await serving
        except asyncio.CancelledError:
            logger.info("the %s has stopped", kind)
            status = 0
        except RowelError as error:
            print(f"rowel: error: {error.detail}", file=sys.stderr, flush=True)
        except Exception:
            logger.exception("the %s met a fault", kind)
        folders.remove_pid(pid_files if answering else (), os.getpid())
        os._exit(status)  # an agent's threads never end

    asyncio.run(until_stopped())

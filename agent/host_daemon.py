"""`rowel agent`: this host's gateway, its carrier, and the agents of its nodes, if it has any."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rowel.agent import daemon, enrolment
from rowel.agent.controllers import Controllers
from rowel.agent.gateway import Gateway
from rowel.agent.shepherd.relay import CARRIER_SOCKET
from rowel.model.conf.settings import Settings
from rowel.model.errors import FailedPrecondition
from rowel.model.host import Endpoint
from rowel.proto import wire
from rowel.transport.keys import KeyFolder

logger = logging.getLogger(__name__)

_CARRIER = (sys.executable, "-P", "-m", "rowel.agent.carrier")
_RESTART_PAUSE = 1.0


async def serve(
    settings: Settings, endpoint: Endpoint, spools: Mapping[str, Path], ready: Callable[[], None]
) -> None:
    """Runs until cancelled. The process must then end, since the nodes' threads never do."""
    keys = KeyFolder(settings.state_dir)
    controllers = Controllers(settings, keys.read)
    for spool in spools.values():
        (spool / CARRIER_SOCKET).unlink(missing_ok=True)
        (spool / CARRIER_SOCKET).symlink_to(Path(settings.socket_dir, CARRIER_SOCKET))
    with _for_shepherds(settings) as shepherds, _for_hosts(settings, endpoint) as hosts:
        async with Gateway(controllers).on_sockets(settings.socket_dir):
            parts = [
                controllers.run(),
                enrolment.keep_renewed(keys, controllers),
                _keep_carrier(settings, [shepherds.fileno(), hosts.fileno()]),
            ]
            if spools:
                parts.append(daemon.serve(settings.socket_dir, settings.path, spools))
            tasks = list(map(asyncio.create_task, parts))
            try:
                ready()
                await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.shield(asyncio.wait(tasks))


async def _keep_carrier(settings: Settings, listeners: list[int]) -> None:
    while True:
        carrier = subprocess.Popen(  # asyncio would kill it as this process ends
            [*_CARRIER, settings.state_dir, *map(str, listeners)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd="/",
            pass_fds=listeners,
            start_new_session=True,
        )
        assert carrier.stdin and carrier.stdout
        try:
            await asyncio.to_thread(carrier.stdout.read)
        finally:
            carrier.stdin.close()
            await asyncio.to_thread(carrier.stdout.read)  # until it has let go of the port
        logger.error("the carrier has ended, and with it the streams to and from other hosts")
        await asyncio.to_thread(carrier.wait)
        await asyncio.sleep(_RESTART_PAUSE)


@contextmanager
def _for_shepherds(settings: Settings) -> Iterator[socket.socket]:
    Path(settings.socket_dir, CARRIER_SOCKET).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        with wire.socket_address(settings.socket_dir, CARRIER_SOCKET) as path:
            listener.bind(path)
            os.chmod(path, 0o600)
        listener.listen(socket.SOMAXCONN)
        yield listener


def _for_hosts(settings: Settings, endpoint: Endpoint) -> socket.socket:
    both = not endpoint.on_loopback and socket.has_dualstack_ipv6()
    address = endpoint.address if endpoint.on_loopback else ""
    try:
        return socket.create_server(
            (address, settings.agent_port),
            family=socket.AF_INET6 if both or ":" in address else socket.AF_INET,
            backlog=socket.SOMAXCONN,
            dualstack_ipv6=both,
        )
    except OSError as error:
        raise FailedPrecondition(
            f"cannot listen on SlurmdPort {settings.agent_port}: {os.strerror(error.errno or 0)}"
        ) from None

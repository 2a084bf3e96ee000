"""Putting a controller together, and running it until it is told to stop."""

import asyncio
import gc
import logging
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import quote

from grpc_health.v1 import health

from rowel.controller.accounting.ledger import Ledger
from rowel.controller.log.sqlite import SqliteLog
from rowel.controller.service.context import Context
from rowel.controller.service.identity import Tokens
from rowel.controller.service.presence import Presence
from rowel.controller.service.role import Role
from rowel.controller.service.scheduling import Scheduling
from rowel.controller.service.server import build_server, report_health
from rowel.controller.service.writer import Writer
from rowel.controller.state import configuration
from rowel.controller.state.entry import Entry
from rowel.controller.state.transaction import Operation
from rowel.model.conf.config import Config
from rowel.model.conf.settings import Settings
from rowel.proto import wire

logger = logging.getLogger(__name__)

LOG_FILE = "rowel.db"
_BACKLOG = 4096


async def serve(
    config: Config | None,
    state_dir: Path,
    load_config: Callable[[], Config],
    announce: Callable[[Config], None],
) -> None:
    """Runs until cancelled. Without `config`, the logged one stays in force.

    `announce` is called once the controller answers, and again after each new configuration.
    """
    # A pass in its thread must not keep the interpreter from the callers for long.
    sys.setswitchinterval(0.0005)
    writer = Writer(SqliteLog(state_dir / LOG_FILE), Ledger(state_dir), _now)
    gc.freeze()
    presence = Presence(writer)
    scheduling = Scheduling(writer, presence, _now)
    writing = asyncio.create_task(writer.run())
    tasks = [writing]
    try:
        if config:
            await writer.execute(
                Operation("configure", partial(configuration.start_with, config=config))
            )
        tasks += (asyncio.create_task(loop.run()) for loop in (scheduling, presence))
        writer.listeners += (
            lambda entry: announce(entry.config) if entry.config else None,
            _log_entry,
        )
        context = Context(writer, presence, scheduling, _now, load_config, _now())
        role, ready = Role(lambda: writer.state), partial(announce, writer.state.config)
        with role.lead(context):
            tasks.append(asyncio.create_task(_answer(role, writer.state.settings, ready)))
            await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _answer(role: Role, settings: Settings, ready: Callable[[], None]) -> None:
    """Runs until cancelled."""
    context, folder, tokens = role.context(), settings.socket_dir, Tokens()
    checks = health.aio.HealthServicer()
    server = build_server(context, tokens, checks)
    names = (wire.CONTROLLER_SOCKET, wire.IDENTITY_SOCKET)
    with ExitStack() as stack:
        calls, identities = (
            stack.enter_context(wire.socket_address(folder, name)) for name in names
        )
        server.add_insecure_port(f"unix:{quote(calls)}")
        await server.start()
        try:
            minting = await asyncio.start_unix_server(tokens.serve, identities, backlog=_BACKLOG)
            stack.callback(minting.close)
            for name in names:
                Path(folder, name).chmod(0o666)
            ready()
            await report_health(checks, context.scheduling)
        finally:
            await server.stop(None)


def _log_entry(entry: Entry) -> None:
    if entry.uid is not None:
        logger.info("uid %d: %s", entry.uid, entry.action)


def _now() -> int:
    return int(time.time())

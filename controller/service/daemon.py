"""Putting a controller together, and running it until it is told to stop."""

import asyncio
import gc
import logging
import resource
import sys
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from rowel.controller.service.entrance import listening
from rowel.controller.service.office import Office, first_of
from rowel.controller.service.role import Role
from rowel.controller.service.storage.recovery import recovered
from rowel.controller.service.storage.state_folder import StateFolder
from rowel.controller.state import configuration
from rowel.model.conf.config import Config
from rowel.model.conf.settings import Settings

logger = logging.getLogger(__name__)

Listener = Callable[[Role, Settings, Callable[[], None]], Coroutine[Any, Any, None]]


async def serve(
    config: Config | None,
    state_dir: Path,
    load_config: Callable[[], Config],
    announce: Callable[[Config], None],
    answer: Listener = listening.answer,
) -> None:
    """Runs until cancelled. Without `config`, the logged one stays in force.

    `announce` is called once the controller listens, and again after each new configuration.
    """
    tune_interpreter()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)  # each waiting srun has a connection
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    folder, role, news = StateFolder(state_dir), Role(), _News(announce)
    if config is None and folder.generation is not None:
        config = load_config()  # only the file says where etcd is
    office = Office(role, load_config, news.hear)
    if config and config.settings.etcd:
        from rowel.controller.service.standby import Standby

        tasks = [asyncio.create_task(Standby(office, folder, config).run())]
    else:
        tasks = [asyncio.create_task(_lead_alone(office, folder, config))]
    with ExitStack() as stack:
        try:
            await first_of([*tasks, news.first])
            settings = (config or news.latest).settings
            if settings.metrics:
                from rowel.controller.service import metrics

                stack.enter_context(metrics.exposed(role, settings))
            tasks.append(asyncio.create_task(answer(role, settings, news.release)))
            await first_of(tasks)
        finally:
            for task in tasks:  # in turn, so that the last commit's answers find a listener
                task.cancel()
                await asyncio.wait([task])


def tune_interpreter() -> None:
    # A pass in its thread must not keep the interpreter from the callers for long.
    sys.setswitchinterval(0.0001)
    # A pass makes many objects and no cycles, and a collection stops every thread.
    gc.set_threshold(20_000, 10, 100)


async def _lead_alone(office: Office, folder: StateFolder, config: Config | None) -> None:
    opening = partial(configuration.start_with, config=config) if config else None
    while True:
        folder.prepare_for_sqlite()
        with recovered(folder.path) as (log, replica):
            gc.freeze()
            await office.hold(log, replica, opening)
        logger.warning("a backup replaces the cluster's state")
        opening = None  # the restore has read the file


class _News:
    """Holds the configuration back until the controller listens."""

    def __init__(self, announce: Callable[[Config], None]) -> None:
        self.latest = Config()
        self.first: asyncio.Future[None] = asyncio.Future()
        self._announce, self._released = announce, False

    def hear(self, config: Config) -> None:
        self.latest = config
        if not self.first.done():
            self.first.set_result(None)
        if self._released:
            self._announce(config)

    def release(self) -> None:
        self._released = True
        self._announce(self.latest)

"""What a controller does for as long as it leads."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection

from rowel.controller.log.base import Log
from rowel.controller.service.context import Context
from rowel.controller.service.mailer import Mailer
from rowel.controller.service.presence import Presence
from rowel.controller.service.role import Role, Tenure
from rowel.controller.service.scheduling import Scheduling
from rowel.controller.service.storage.replica import Replica
from rowel.controller.service.writer import Writer
from rowel.controller.state.entry import Entry
from rowel.controller.state.transaction import Operation, Rule
from rowel.model.conf.config import Config

logger = logging.getLogger(__name__)

# For the answers to the last commit to leave, before the calls that are still open are ended.
# It outlasts a busy user's rest.
_LAST_ANSWERS_SECONDS = 0.06
_CANCEL_AGAIN_SECONDS = 0.1


class Office:
    """Whatever acts on the world outside is started here, and so never by a standby or a replay."""

    def __init__(
        self, role: Role, load_config: Callable[[], Config], announce: Callable[[Config], None]
    ) -> None:
        self.role, self.announce, self._load_config = role, announce, load_config

    async def hold(
        self, log: Log, replica: Replica, opening: Rule | None, tenure: Tenure | None = None
    ) -> None:
        """Returns when the tenure ends or the writer is closed. However it ends, what has been
        proposed is first committed and answered.
        """
        writer = Writer(log, replica, _now)
        presence = Presence(writer)
        scheduling = Scheduling(writer, presence, _now)
        writing = asyncio.create_task(writer.run())
        duties: list[asyncio.Task[None]] = []

        async def wind_up() -> None:
            writer.close()
            await end_all(duties)
            await asyncio.wait([writing])

        try:
            if opening:
                await writer.execute(Operation("configure", opening))
            writer.listeners.append(self._note)
            context = Context(writer, presence, scheduling, _now, self._load_config, _now())
            loops = (scheduling, presence, Mailer(writer, _now))
            duties += (asyncio.create_task(loop.run()) for loop in loops)
            if tenure:
                duties.append(asyncio.create_task(tenure.lasts()))
            with self.role.lead(context, tenure):
                try:
                    self.announce(writer.state.config)
                    await first_of([writing, *duties])
                finally:
                    await wind_up()
                    await asyncio.sleep(_LAST_ANSWERS_SECONDS)
        finally:
            await wind_up()

    def _note(self, entry: Entry) -> None:
        if entry.config:
            self.announce(entry.config)
        if entry.uid is not None:
            facts = {"uid": entry.uid, "action": entry.action, "entry": entry.number}
            logger.info("uid %d: %s", entry.uid, entry.action, extra={"facts": facts})


async def first_of(tasks: Collection["asyncio.Future[None]"]) -> None:
    """Wait until one ends, and raise what it raised. The others go on."""
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in done:
        task.result()


async def end_all(tasks: Collection["asyncio.Task[None]"]) -> None:
    """Python 3.11's `wait_for` swallows a cancellation that comes with its result, so one may not
    be enough.
    """
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=_CANCEL_AGAIN_SECONDS)


def _now() -> int:
    return int(time.time())

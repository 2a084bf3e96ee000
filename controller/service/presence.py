"""Which agents answer, and which interactive jobs still have their srun or salloc.

These are observations. They are never logged; only what follows from a long silence is.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from rowel.controller.service.subscriptions import Subscriptions
from rowel.controller.service.writer import Writer
from rowel.controller.state import agent_reports, steps
from rowel.controller.state.entry import Entry
from rowel.controller.state.transaction import Operation
from rowel.model.errors import RowelError
from rowel.model.node import Readings

logger = logging.getLogger(__name__)

_LONGEST_HEARTBEAT = 15.0
# Long enough for a client to find a controller that has just restarted.
_UNATTENDED_SECONDS = 20.0


class Presence:
    def __init__(self, writer: Writer) -> None:
        self.readings: dict[str, Readings] = {}
        self.node_streams, self.job_streams = Subscriptions(), Subscriptions()
        self.on_change: Callable[[], None] = lambda: None
        self._writer = writer
        self._heard: dict[str, float] = {}
        self._answering: set[str] = set()
        self._unattended: dict[int, float] = {}
        self._attended = {job.id for job in writer.state.jobs.values() if job.spec.attended}
        writer.listeners.append(self._note)

    @property
    def silent(self) -> frozenset[str]:
        return frozenset(self._writer.state.nodes.keys() - self._answering)

    @property
    def heartbeat_interval(self) -> float:
        timeout = self._writer.state.settings.agent_timeout
        return min(timeout / 6, _LONGEST_HEARTBEAT) or _LONGEST_HEARTBEAT

    async def hear_from(self, node: str, readings: Readings) -> None:
        self._heard[node], self.readings[node] = time.monotonic(), readings
        if node not in self._answering and node in self.node_streams:
            rule = partial(agent_reports.register, name=node, readings=readings)
            await self._writer.execute(Operation("register node", rule))
            self._answering.add(node)
            self.on_change()

    def part_from(self, node: str) -> None:
        if node in self._answering:
            self._answering.remove(node)
            self.on_change()

    async def run(self) -> None:
        last_round = time.monotonic()
        while True:
            pause = min(self.heartbeat_interval, _UNATTENDED_SECONDS / 4)
            await asyncio.sleep(pause)
            self._excuse(time.monotonic() - last_round - pause)
            last_round = time.monotonic()
            with suppress(RowelError):  # the writer has logged it, and the next round tries again
                await self._check_nodes()
                await self._check_jobs()

    def _excuse(self, seconds: float) -> None:
        """For so long this controller was stopped or stalled, and could have heard nobody."""
        now = time.monotonic()
        self._heard = {name: min(at + seconds, now) for name, at in self._heard.items()}
        self._unattended = {job: min(at + seconds, now) for job, at in self._unattended.items()}

    async def _check_nodes(self) -> None:
        state, now = self._writer.state, time.monotonic()
        timeout = state.settings.agent_timeout
        for name, node in list(state.nodes.items()) if timeout else ():
            silence = now - self._heard.setdefault(name, now)
            if silence > timeout / 2:
                self.part_from(name)
            if silence > timeout and not node.lost and not node.future:
                logger.warning("node %s has not answered for %d seconds", name, silence)
                await self._writer.execute(
                    Operation("lose node", partial(agent_reports.lose, name=name))
                )

    async def _check_jobs(self) -> None:
        jobs, now = self._writer.state.jobs, time.monotonic()
        self._attended = {
            each for each in self._attended if each in jobs and not jobs[each].finished
        }
        alone = (each for each in self._attended if each not in self.job_streams)
        self._unattended = {each: self._unattended.get(each, now) for each in alone}
        ids = [
            each for each, since in self._unattended.items() if now - since > _UNATTENDED_SECONDS
        ]
        if ids:
            rule = partial(steps.abandon, job_ids=ids)
            await self._writer.execute(Operation("end unattended jobs", rule))

    def _note(self, entry: Entry) -> None:
        if entry.config or entry.partitions:
            self.node_streams.wake_all()
        for job in entry.jobs:
            self.node_streams.wake(job.run.nodes if job.run else ())
            self.job_streams.wake((job.id, job.array.id) if job.array else (job.id,))
            if job.spec.attended:
                self._attended.add(job.id)
        for node in entry.nodes:
            if not node.lost and node.spec.name not in self._answering:
                self._heard[node.spec.name] = time.monotonic()  # a resumed node gets its full time

"""Runs the chores and the scheduler whenever something changes or falls due."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from rowel.controller.accounting.tally import Tally
from rowel.controller.scheduler.backfill import Pass
from rowel.controller.scheduler.eligibility import STANDING_REASONS, standing_reason
from rowel.controller.scheduler.plan import Forecast, Plan, Snapshot, Wait
from rowel.controller.service.presence import Presence
from rowel.controller.service.writer import Writer
from rowel.controller.state import chores, starts
from rowel.controller.state.entry import Entry
from rowel.controller.state.transaction import Operation
from rowel.model.errors import ResourceExhausted
from rowel.model.job import Job
from rowel.model.reasons import Reason

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_STALLED_SECONDS = 60.0
# A forecast gives way to new events, unless the last whole one is older than this.
_FORECAST_SECONDS = 5.0
_LONGEST_SLEEP = 60.0
# Sleep is measured by a steady clock and deadlines by the wall clock, which may be set.
_CLOCK_CHECK_SECONDS = 1.0
# Under a stream of changes, the callers get this many times as long as a pass takes.
_REST_FACTOR = 4
_LONGEST_REST = 2.0
_UNSEEN = Wait(Reason.NONE)
_STANDING_WAITS = {reason: Wait(reason) for reason in Reason}

Result = TypeVar("Result")


class Scheduling:
    def __init__(self, writer: Writer, presence: Presence, clock: Callable[[], int]) -> None:
        self.forecasts: dict[int, Forecast] = {}
        self.planned_nodes: frozenset[str] = frozenset()
        self.whole_plan = Plan()  # the last whose forecast came to its end
        self.last_pass_time = 0
        self.on_pass: Callable[[float], None] = lambda seconds: None
        self.tally = Tally(writer.state, clock())
        # After each pass, they are told which jobs wait for a new reason.
        self.listeners: list[Callable[[list[int]], None]] = []
        self._waits: dict[int, Wait] = {}
        self._writer, self._presence, self._clock = writer, presence, clock
        self._changed = asyncio.Event()
        self._last_forecast = 0.0
        self._busy_since: float | None = None
        self._failure = ""
        # Its own, since look-ups in a slow directory server can take all of the shared ones.
        self._thread = ThreadPoolExecutor(1, "scheduler")
        presence.on_change = self._changed.set
        writer.listeners.append(self._note)

    @property
    def fault(self) -> str:
        """Empty while passes run as they should."""
        busy = time.monotonic() - (self._busy_since or time.monotonic())
        return (
            f"a pass has run for {busy:.0f} seconds" if busy > _STALLED_SECONDS else self._failure
        )

    def wait_of(self, job: Job, now: int) -> Wait:
        """Why a pending job waits. The reason is NONE until the scheduler has seen the job."""
        if reason := standing_reason(job, now):
            return _STANDING_WAITS[reason]
        wait = self._waits.get(job.id, _UNSEEN)
        return _UNSEEN if wait.reason in STANDING_REASONS else wait  # it has been let go since

    async def run(self) -> None:
        while True:
            self._changed.clear()
            self._busy_since = time.monotonic()
            offset = _clock_offset()
            try:
                sleep = min(await self._round() - time.time(), _LONGEST_SLEEP)
                self._failure = ""
            except ResourceExhausted as error:  # the writer has logged it
                self._failure, sleep = error.detail, _RETRY_SECONDS
            except Exception as error:
                logger.exception("a scheduling pass failed")
                self._failure, sleep = f"the last pass failed: {error!r}", _RETRY_SECONDS
            self._busy_since = None
            await self._sleep(sleep, offset)

    async def _sleep(self, seconds: float, offset: float) -> None:
        """Until something changes, or the clock is set."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and abs(_clock_offset() - offset) < 1:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(left, _CLOCK_CHECK_SECONDS)):
                    await self._changed.wait()
                    return

    async def _round(self) -> int:
        """Returns when the next round is due, should nothing happen before."""
        began, now = time.monotonic(), self._clock()
        snapshot = self._snapshot()
        survey = await self._in_thread(chores.survey, snapshot, now)
        if survey.has_chores:
            await self._writer.execute(Operation("chores", partial(chores.attend, found=survey)))
            snapshot = self._snapshot()
        scheduling, news = await self._in_thread(self._decide, snapshot, now)
        plan, thinking = scheduling.plan, time.monotonic() - began
        self.on_pass(thinking)
        depth = len(plan.starts) + len(plan.waits)
        self.tally.decisions = self.tally.decisions.after(thinking, depth, now)
        if plan.has_actions:
            await self._writer.execute(Operation("schedule", partial(starts.carry_out, plan=plan)))
        self._publish(plan, news, now)

        began = time.monotonic()
        overdue = began - self._last_forecast > _FORECAST_SECONDS
        if await self._in_thread(
            scheduling.forecast, lambda: self._changed.is_set() and not overdue
        ):
            self.forecasts, self.planned_nodes = plan.forecasts, plan.planned_nodes
            self.whole_plan, self._last_forecast = plan, time.monotonic()
            seconds = self._last_forecast - began
            self.tally.forecasts = self.tally.forecasts.after(seconds, len(plan.forecasts), now)
        await asyncio.sleep(min(_REST_FACTOR * thinking, _LONGEST_REST))
        # A plan that was refused whole changes nothing, and so would wake nobody.
        return now + 1 if plan.has_actions else min(survey.next_time, plan.valid_until)

    async def _in_thread(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work, *arguments))

    def _snapshot(self) -> Snapshot:
        return self._writer.state.snapshot(self._presence.silent)

    def _decide(self, snapshot: Snapshot, now: int) -> tuple[Pass, list[int]]:
        """With the jobs that wait for a new reason."""
        scheduling = Pass(snapshot, now)
        waits, known = scheduling.decide().waits, self._waits.get
        changed = (job_id for job_id, wait in waits.items() if wait != known(job_id))
        return scheduling, [each for each in changed if waits[each].reason not in STANDING_REASONS]

    def _publish(self, plan: Plan, news: list[int], now: int) -> None:
        self._waits, self.last_pass_time = plan.waits.copy(), now
        self._presence.job_streams.wake_all()
        for listener in self.listeners:
            listener(news)

    def _note(self, entry: Entry) -> None:
        self._changed.set()
        self.tally.note(entry)
        for job in entry.jobs:
            if not job.pending or job.hold:
                self._waits.pop(job.id, None)
                self.forecasts.pop(job.id, None)


def _clock_offset() -> float:
    return time.time() - time.monotonic()

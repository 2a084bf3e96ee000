"""Keeps one node in line with the controller's orders."""

import asyncio
import logging
import re
import threading
import time
from pathlib import Path
from typing import TypeVar

from rowel.agent import health
from rowel.agent.runs import LocalRun, folder_name
from rowel.client.client import Client
from rowel.model.assignment import Assignment, Event, Launch, NodeOrders, Report, Task
from rowel.model.errors import NotFound, RowelError, Unavailable
from rowel.model.job_environment import as_words
from rowel.model.record import replace
from rowel.proto.wire import from_wire

logger = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0
_RUN = re.compile(r"job([0-9]+)\.([0-9]+)\.")

WithVariables = TypeVar("WithVariables", Assignment, Task)


class NodeAgent:
    def __init__(self, client: Client, node: str, spool: Path, variables: dict[str, str]) -> None:
        """`variables` lead commands to this host's sockets, which the controller cannot know."""
        self._client, self._node, self._spool = client, node, spool
        self._own_words = as_words({**variables})
        self._start_time = int(time.time())
        self._health_check = health.HealthCheck(variables | {"SLURMD_NODENAME": node})
        self._changed = threading.Event()
        self._orders: NodeOrders | None = None
        self._reported: set[Report] = set()
        self._strays: list[Report] = []
        self._accounted_for: set[str] = set()  # the runs that are released, or known as strays
        self._last_report = time.monotonic()
        self._told_containment = ""
        found = filter(Path.is_dir, spool.glob("job*"))
        self._runs = {each.name: self._local_run(each.name) for each in found}

    async def follow_orders(self) -> None:
        """Never returns. Jobs go on for as long as the controller is away."""
        complaint, failures = "", 0
        while True:
            try:
                readings = health.readings(self._start_time, self._orders)
                async for message in self._client.follow(
                    "WatchNode", node=self._node, readings=readings
                ):
                    self._orders, complaint, failures = from_wire(message, NodeOrders), "", 0
                    self._changed.set()
            except RowelError as error:
                starting = isinstance(error, Unavailable) and not self._orders
                if not starting and error.detail != complaint:
                    logger.warning("%s: %s", self._node, complaint := error.detail)
            failures += 1
            await asyncio.sleep(min(failures * _FIRST_PAUSE, _LONGEST_PAUSE))

    def work(self) -> None:
        """Never returns."""
        sleep = None
        while True:
            self._changed.wait(sleep)
            self._changed.clear()
            if orders := self._orders:
                try:
                    sleep = min(self._reconcile(orders), self._health_check.run_if_due(orders))
                except RowelError:  # `follow_orders` has said so
                    sleep = _LONGEST_PAUSE

    def _reconcile(self, orders: NodeOrders) -> float:
        """Returns the seconds until the next heartbeat."""
        readings = health.readings(self._start_time, orders)
        boot_time = readings.boot_time
        assigned = {folder_name(each): self._for_this_host(each) for each in orders.assignments}
        dying = self._discard(self._runs.keys() - assigned.keys(), orders)
        reports: list[Report] = []
        for name, assignment in assigned.items():
            if name not in self._runs:
                if assignment.job_id in dying and assignment.ending is None:
                    continue  # a job's new run does not start beside its old one
                self._runs[name] = self._local_run(name)
            for report in self._runs[name].advance(assignment, orders, self._fetch, boot_time):
                reports.append(report)
                if report.event is Event.RELEASED:
                    self._accounted_for.add(name)

        news = [*self._strays, *(report for report in reports if report not in self._reported)]
        due = time.monotonic() >= self._last_report + orders.heartbeat_interval
        if news or due or readings.containment != self._told_containment:
            self._client.call("ReportNode", node=self._node, readings=readings, reports=news)
            self._last_report, self._told_containment = time.monotonic(), readings.containment
        self._reported, self._strays = set(reports), []
        return self._last_report + orders.heartbeat_interval - time.monotonic()

    def _discard(self, names: set[str], orders: NodeOrders) -> set[int]:
        """End the runs that the controller no longer has. Returns the jobs that are not yet gone.

        One that was never released has strayed: it was given up while this node was out of reach.
        """
        dying = set()
        for name in names:
            job_id, run = map(int, numbers.groups()) if (numbers := _RUN.match(name)) else (0, 0)
            if job_id and name not in self._accounted_for:
                self._accounted_for.add(name)
                if seen := self._runs[name].last_alive():
                    logger.warning("%s: job %d was given up, and is ended", self._node, job_id)
                    self._strays.append(Report(job_id, run, Event.STRAYED, time=seen))
            if self._runs[name].discard(orders):
                del self._runs[name]
                self._accounted_for.discard(name)
            else:
                dying.add(job_id)
        return dying

    def _fetch(self, assignment: Assignment, step: str) -> Launch | None:
        request = {"job_id": assignment.job_id, "run": assignment.run, "step": step}
        try:
            launch = from_wire(self._client.call("GetLaunch", node=self._node, **request), Launch)
        except NotFound:  # it has been cancelled, and new orders are on their way
            return None
        return replace(launch, tasks=tuple(map(self._for_this_host, launch.tasks)))

    def _for_this_host(self, record: WithVariables) -> WithVariables:
        return replace(record, variables=(*record.variables, *self._own_words))

    def _local_run(self, name: str) -> LocalRun:
        return LocalRun(self._spool / name, self._node, self._changed.set)

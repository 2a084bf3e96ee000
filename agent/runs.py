"""One run of a job on this node: Prolog, its steps, Epilog.

All that matters is in the run's spool folder, so a new agent takes over where the last stopped.
"""

import logging
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from rowel.agent import descriptions, spool
from rowel.agent.enclosure import Enclosure
from rowel.agent.handle import Handle, Instructions, Outcome
from rowel.agent.shepherd import NO_ROOM, OUTCOME_BYTES, OUTCOME_DRAFT
from rowel.model.assignment import AssignedStep, Assignment, Event, Launch, NodeOrders, Report
from rowel.model.job import Ending
from rowel.model.step import BATCH_STEP, ExitStatus

logger = logging.getLogger(__name__)

_PROLOG, _EPILOG = "prolog", "epilog"
_NOTICES = {
    Ending.FINISHED: "",
    Ending.CANCELLED: "DUE to SIGNAL Terminated",
    Ending.TIME_LIMIT: "DUE TO TIME LIMIT",
    Ending.PREEMPTION: "DUE TO PREEMPTION",
    Ending.REQUEUE: "DUE TO JOB REQUEUE",
    Ending.NODE_FAILURE: "DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS",
}

FetchLaunch = Callable[[Assignment, str], Launch | None]


def folder_name(assignment: Assignment) -> str:
    """The start time keeps it apart from what an earlier cluster left in the same spool."""
    return f"job{assignment.job_id}.{assignment.run}.{assignment.start}"


class LocalRun:
    def __init__(self, folder: Path, node: str, wake: Callable[[], None]) -> None:
        self._folder, self._node, self._wake = folder, node, wake
        self._handles: dict[str, Handle] = {}
        self._logged: set[str] = set()
        self._postponed = False
        self._enclosure = Enclosure(folder)
        for found in folder.iterdir() if folder.exists() else ():
            self._handles[found.name] = Handle(found, wake)
            self._handles[found.name].adopt()

    def advance(
        self, assignment: Assignment, orders: NodeOrders, fetch: FetchLaunch, boot_time: int
    ) -> Iterator[Report]:
        """Bring the run in line with its assignment, and tell all that has happened so far."""
        report = partial(Report, assignment.job_id, assignment.run)
        live = assignment.ending is None
        # The spool may not have survived a reboot, and a job must not start over unnoticed.
        rebooted = not self._handles and assignment.start < boot_time
        prolog = self._script(_PROLOG, orders.prolog if live else "", assignment, orders)
        if prolog and not prolog.succeeded:
            yield report(Event.PROLOG_FAILED)
        elif prolog and orders.prolog and live and not assignment.steps:
            yield report(Event.PROLOG_ENDED)

        cpus = self._enclosure.follow(assignment)
        for step in assignment.steps:
            told = _instructions(assignment, step, orders, cpus)
            handle = self._handles.get(step.id)
            if handle:
                handle.tell(told)
            elif told.ending is not None or (rebooted and step.id == BATCH_STEP):
                yield report(Event.STEP_LOST if told.ending is None else Event.STEP_ENDED, step.id)
            elif prolog and prolog.succeeded and (launch := fetch(assignment, step.id)):
                describe = partial(self._describe, launch, assignment, step, orders)
                handle = self._start(step.id, describe, told)
            if handle and (outcome := handle.outcome):
                self._enclosure.clear(handle.folder)
                yield report(
                    _event(step.id, outcome),
                    step.id,
                    ExitStatus(outcome.code, outcome.signal),
                    outcome.failure,
                    outcome.time,
                    outcome.usage,
                )
        self._tidy({_PROLOG, _EPILOG, *(step.id for step in assignment.steps)}, orders)

        if not live and all(h.outcome for name, h in self._handles.items() if name != _EPILOG):
            epilog = self._script(_EPILOG, orders.epilog, assignment, orders)
            if epilog and not epilog.succeeded:
                yield report(Event.EPILOG_FAILED)
            if epilog:
                yield report(Event.RELEASED)

    def last_alive(self) -> int:
        """When it last had a process, or 0 if it never had one."""
        handles, now = self._handles.values(), int(time.time())
        return max((each.outcome.time if each.outcome else now for each in handles), default=0)

    def discard(self, orders: NodeOrders) -> bool:
        """End a run that the controller no longer has here. Returns whether it has gone."""
        self._tidy(set(), orders)
        if not self._handles:
            shutil.rmtree(self._folder, ignore_errors=True)
        return not self._handles

    def _tidy(self, wanted: set[str], orders: NodeOrders) -> None:
        for name in self._handles.keys() - wanted:
            handle = self._handles[name]
            handle.tell(Instructions(orders.kill_wait, ending=_NOTICES[Ending.NODE_FAILURE]))
            if handle.outcome:
                self._enclosure.clear(handle.folder)
                self._handles.pop(name).close()
                shutil.rmtree(handle.folder, ignore_errors=True)

    def _script(
        self, name: str, program: str, assignment: Assignment, orders: NodeOrders
    ) -> Outcome | None:
        """Its outcome, or None while it runs. Without a program it has succeeded."""
        # A Prolog that is configured once a job is under way is not that job's.
        if name not in self._handles and program and not (name == _PROLOG and self._handles):
            deadline = int(time.time()) + orders.prolog_timeout + 1 if orders.prolog_timeout else 0
            describe = partial(descriptions.of_script, program, name, assignment, self._node)
            if not self._start(name, describe, Instructions(0, deadline)):
                return None
        outcome = self._handles[name].outcome if name in self._handles else Outcome()
        if outcome and not outcome.succeeded and name not in self._logged:
            self._logged.add(name)
            logger.error(
                "%s: the %s of job %d %s, and its output ends: %r",
                *(self._node, name, assignment.job_id, _manner(outcome)),
                descriptions.script_output(self._folder / name),
            )
        return outcome

    def _describe(
        self, launch: Launch, run: Assignment, step: AssignedStep, orders: NodeOrders, folder: Path
    ) -> dict[str, Any]:
        description = descriptions.of_step(launch, run, step.id, self._node, folder)
        return description | self._enclosure.admit(run, step, orders.containment, folder)

    def _start(
        self, name: str, describe: Callable[[Path], dict[str, Any]], told: Instructions
    ) -> Handle | None:
        """None while the spool's disk is full. Nothing has run, and the next round tries again."""
        handle = Handle(self._folder / name, self._wake)
        try:
            spool.remake_if_gone(self._folder.parent)
            for folder in (self._folder, handle.folder):
                folder.mkdir(exist_ok=True)
                folder.chmod(0o711)
            (handle.folder / OUTCOME_DRAFT).write_bytes(b" " * OUTCOME_BYTES)
            handle.start(describe(handle.folder), told)
        except OSError as error:
            if error.errno in NO_ROOM:
                self._postpone(handle)
                return None
            logger.error("cannot start %s: %s", handle.folder, error)
            handle.outcome = Outcome(code=1, lost=True)
        self._handles[name] = handle
        return handle

    def _postpone(self, handle: Handle) -> None:
        if not self._postponed:
            logger.error("%s waits for room on its disk", handle.folder)
        self._postponed = True
        self._enclosure.clear(handle.folder)
        handle.close()
        shutil.rmtree(handle.folder, ignore_errors=True)


def _instructions(
    assignment: Assignment, step: AssignedStep, orders: NodeOrders, cpus: tuple[int, ...]
) -> Instructions:
    ending = assignment.ending or (Ending.CANCELLED if step.cancelled else None)
    return Instructions(
        orders.kill_wait,
        step.deadline,
        assignment.suspended,
        _NOTICES[ending] if ending else None,
        tuple((s.serial, s.number, s.shell_only) for s in assignment.signals if step.id in s.steps),
        cpus,
    )


def _manner(outcome: Outcome) -> str:
    if outcome.timed_out:
        return "ran past PrologEpilogTimeout"
    return f"got signal {outcome.signal}" if outcome.signal else f"exited with {outcome.code}"


def _event(step: str, outcome: Outcome) -> Event:
    if outcome.lost:
        return Event.STEP_LOST
    if outcome.failure and step == BATCH_STEP:
        return Event.LAUNCH_FAILED
    return Event.STEP_TIMED_OUT if outcome.timed_out else Event.STEP_ENDED

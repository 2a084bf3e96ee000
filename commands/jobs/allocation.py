"""The allocation in which srun or salloc works."""

import os
import queue
import signal
import threading
from contextlib import suppress

from rowel.commands.invocation import Invocation
from rowel.commands.jobs import following, maintenance
from rowel.commands.options import Arguments, option
from rowel.commands.refusals import Exit, refusing
from rowel.model.cluster_info import JobStatus
from rowel.model.errors import Cause, FailedPrecondition, RowelError, Unavailable
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobSpec
from rowel.model.step import ExitStatus
from rowel.model.values import parse_integer

IMMEDIATE = option(
    "-I --immediate[=SECONDS]", "Give up unless the job starts at once, or within this time."
)
FORWARDED_SIGNALS = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
)

# What a command waits for: news of its job, the end of that news, or a signal's number.
Event = JobStatus | RowelError | int


class Allocation:
    """Follows one job. `wakeup` is readable whenever an event is waiting."""

    def __init__(self, invocation: Invocation, job_id: int) -> None:
        self.invocation, self.job_id = invocation, job_id
        self.status = JobStatus("PENDING")
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self.wakeup, self._bell = os.pipe()
        invocation.catch_signals(FORWARDED_SIGNALS, self.post)
        threading.Thread(target=self._follow, daemon=True).start()

    def post(self, event: Event) -> None:
        self._events.put(event)
        os.write(self._bell, b"!")

    def next_event(self, timeout: float | None = None) -> JobStatus | int | None:
        """A signal's number, a new status, or None when the time is up."""
        try:
            event = self._events.get(timeout=timeout)
        except queue.Empty:
            return None
        os.read(self.wakeup, 1)
        if isinstance(event, RowelError):
            raise event
        if isinstance(event, JobStatus):
            self.status = event
        return event

    def cancel(self, step: str = "") -> None:
        self.act(JobAction(Verb.CANCEL), step)

    def act(self, action: JobAction, step: str = "") -> None:
        self.invocation.client.control_jobs(JobFilter((JobId(self.job_id, step=step),)), action)

    def relinquish(self, status: ExitStatus) -> None:
        try:
            with suppress(FailedPrecondition):  # it has been cancelled, or has run out of time
                self.invocation.client.relinquish(self.job_id, status)
        except Unavailable as error:  # the work is done, and the controller will end the job
            self.invocation.complain(
                f"{self.invocation.program}: error: Unable to release job {self.job_id}:"
                f" {error.slurm_text}"
            )

    def _follow(self) -> None:
        try:
            for status in following.statuses(self.invocation, self.job_id):
                self.post(status)
        except RowelError as error:
            self.post(error)


def allocate(
    invocation: Invocation, arguments: Arguments, spec: JobSpec, failure: str
) -> Allocation:
    """Submit a job and wait until it runs. `failure` is the command's line for a refusal."""
    program = invocation.program
    with refusing(f"{program}: error: Invalid --immediate specification", status=255):
        patience = (
            parse_integer(arguments["immediate"] or "0") if "immediate" in arguments else None
        )
    with refusing(failure, note=f"{program}: error: {{}}"):
        receipt = invocation.client.submit(spec)
        invocation.hint(receipt.hint and f"warning: {receipt.hint}")
        allocation = Allocation(invocation, receipt.job_id)
        # The first status comes only after the scheduler's verdict.
        event, give_up = allocation.next_event(), invocation.clock() + (patience or 0)
        queued = allocation.status.state == "PENDING"
        if queued and patience != 0:
            _announce_wait(allocation, arguments)
        while allocation.status.state == "PENDING":
            if isinstance(event, int) or event is None:
                allocation.cancel()
                if event is None:
                    raise FailedPrecondition(
                        f"the job waits: {allocation.status.reason}", Cause.NODES_BUSY
                    )
                raise Exit(f"{program}: Job allocation {receipt.job_id} has been revoked")
            event = allocation.next_event(
                None if patience is None else max(give_up - invocation.clock(), 0)
            )
        if allocation.status.state not in ("RUNNING", "SUSPENDED"):
            raise Exit(f"{program}: Job allocation {receipt.job_id} has been revoked")
    if queued:
        inform(invocation, arguments, f"job {receipt.job_id} has been allocated resources")
    return allocation


def inform(invocation: Invocation, arguments: Arguments, text: str) -> None:
    if "quiet" not in arguments:
        invocation.complain(f"{invocation.program}: {text}")


def _announce_wait(allocation: Allocation, arguments: Arguments) -> None:
    invocation, reason = allocation.invocation, allocation.status.reason
    if reason.startswith(("ReqNodeNotAvail", "Nodes required")):
        inform(invocation, arguments, "Required node not available (down, drained or reserved)")
    if invocation.program == "salloc":
        inform(invocation, arguments, f"Pending job allocation {allocation.job_id}")
    inform(invocation, arguments, f"job {allocation.job_id} queued and waiting for resources")
    if "quiet" not in arguments:
        warning = maintenance.warning(invocation, allocation.job_id)
        invocation.hint(warning or f"it waits because of: {reason}")

"""The Python client. docs/python.md describes it."""

import math
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from types import TracebackType
from typing import Self

from rowel.client import discovery, records
from rowel.client.client import Client
from rowel.client.connection import Connection
from rowel.client.records import Job, Node, Reservation
from rowel.client.watching import Progress
from rowel.model.durations import whole_minutes
from rowel.model.edits import ListEdit
from rowel.model.errors import Cause, InvalidArgument, NotFound, PermissionDenied, RowelError
from rowel.model.job import state_named
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobSpec, Payload, Shape
from rowel.model.reservation import ReservationChanges
from rowel.model.values import split_list

# A job or a whole array by its id, a label such as "12_3" or "12_[4-9]", or a record.
JobName = int | str | Job

_CANCEL_ERRORS = {Cause.INVALID_JOB_ID: NotFound, Cause.ACCESS_DENIED: PermissionDenied}


def connect(address: str | os.PathLike[str] | None = None) -> "Cluster":
    """The cluster that squeue would use, or the one that `--controller ADDRESS` names."""
    if address is None:
        found = discovery.find_controller(os.environ, os.getcwd(), os.geteuid())
    else:
        found = discovery.parse_address(os.fspath(address), os.getcwd())
    return Cluster(Client(Connection(found)))


class Cluster:
    """Threads may share one. A refusal or an unreachable controller raises a `RowelError`."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def close(self) -> None:
        self._client.connection.close()

    def submit(
        self,
        command: str | Sequence[str | os.PathLike[str]],
        *,
        name: str = "wrap",
        partition: str = "",
        reservation: str = "",
        account: str = "",
        nodes: int | None = None,
        tasks: int | None = None,
        cpus_per_task: int | None = None,
        memory_mb: int | None = None,
        gres: str = "",
        constraint: str = "",
        time_limit: timedelta | None = None,
        array: str = "",
        dependency: str = "",
        output: str | os.PathLike[str] = "",
        directory: str | os.PathLike[str] = ".",
        environment: Mapping[str, str] | None = None,
    ) -> int:
        """Submit a shell's command line, or a program and its arguments. Returns the job's id."""
        if not command:
            raise InvalidArgument("the command is empty")
        line = command if isinstance(command, str) else shlex.join(["exec", *map(str, command)])
        if "\0" in line:
            raise InvalidArgument("the command holds a NUL character")
        shape = Shape(
            min_nodes=_count("nodes", nodes),
            max_nodes=_count("nodes", nodes),
            tasks=_count("tasks", tasks),
            cpus_per_task=_count("cpus_per_task", cpus_per_task),
            memory_per_node=_count("memory_mb", memory_mb) or None,
            features=constraint,
            gres=gres,
        )
        spec = JobSpec(
            name=name,
            shape=shape,
            partitions=split_list(partition),
            reservation=reservation,
            account=account,
            time_limit=0 if time_limit is None else _length("time_limit", time_limit),
            dependency=dependency,
            array=array,
            batch=True,
            work_dir=os.path.abspath(directory),
            stdout=os.fspath(output),
            submit_dir=os.getcwd(),
            submit_host=os.uname().nodename.partition(".")[0],
        )
        variables = os.environ if environment is None else environment
        words = tuple(os.fsencode(f"{key}={value}") for key, value in variables.items())
        script = os.fsencode(f"#!/bin/sh\n{line}\n")
        return self._client.submit(spec, script, Payload((), words, _umask())).job_id

    def jobs(self, *jobs: JobName, states: Iterable[str] = (), mine: bool = False) -> list[Job]:
        """The jobs that the controller has, finished ones too until MinJobAge has passed."""
        wanted = JobFilter(
            _ids(jobs), tuple(map(state_named, _words(states))), (os.geteuid(),) if mine else ()
        )
        chunks = self._client.list_jobs(wanted, records.JOB_COLUMNS, include_hidden=bool(jobs))
        return [job for chunk in chunks for job in records.jobs_of(chunk)]

    def wait(self, *jobs: JobName, timeout: float | None = None) -> list[Job]:
        """The jobs, once all have finished. Raises `TimeoutError` after `timeout` seconds."""
        progress = Progress(self._client, _ids(jobs))
        for _ in progress.follow(timeout):
            pass
        if not progress.finished:
            waiting = next(progress.unfinished())
            raise TimeoutError(f"job {waiting.label} is {waiting.state} after {timeout} seconds")
        return progress.jobs

    def cancel(self, *jobs: JobName) -> None:
        """A job that has finished is left as it is."""
        receipt = self._client.control_jobs(JobFilter(_ids(jobs)), JobAction(Verb.CANCEL))
        for failure in receipt.failures:
            if (cause := failure.known_cause) is not Cause.ALREADY_DONE:
                raise _CANCEL_ERRORS.get(cause, RowelError)(failure.detail, cause)

    def nodes(self) -> list[Node]:
        return [records.node_of(view) for view in self._client.nodes()]

    def reservations(self) -> list[Reservation]:
        return [records.reservation_of(view) for view in self._client.reservations()]

    def reserve(
        self,
        name: str,
        *,
        nodes: str | Iterable[str],
        duration: timedelta,
        start: datetime | None = None,
        users: Iterable[str] = (),
        accounts: Iterable[str] = (),
        flags: Iterable[str] = (),
    ) -> None:
        """From `start`, or from now. With no users and no accounts, anyone may use it."""
        changes = ReservationChanges(
            start=int((start or datetime.now()).timestamp()),
            duration=_length("duration", duration),
            nodes=_edit(nodes),
            users=_edit(users),
            accounts=_edit(accounts),
            flags=_edit(flags),
        )
        self._client.create_reservation(name, changes)

    def delete_reservation(self, name: str) -> None:
        self._client.delete_reservation(name)


def _ids(jobs: Iterable[JobName]) -> tuple[JobId, ...]:
    return tuple(JobId.parse(job.label if isinstance(job, Job) else str(job)) for job in jobs)


def _words(words: Iterable[str]) -> Iterable[str]:
    """A string is one word, and not a word for each of its letters."""
    return [words] if isinstance(words, str) else words


def _edit(words: Iterable[str]) -> ListEdit | None:
    text = ",".join(_words(words))
    return ListEdit.parse(text) if text else None


def _count(name: str, value: int | None) -> int:
    """On the wire zero means "not given", which a caller's zero must not turn into."""
    if value is not None and value < 1:
        raise InvalidArgument(f"{name}={value} is not positive")
    return value or 0


def _length(name: str, length: timedelta) -> int:
    if length <= timedelta():
        raise InvalidArgument(f"{name}={length} is not positive")
    return whole_minutes(math.ceil(length.total_seconds()))


def _umask() -> int:
    """Reading it with os.umask would change it for other threads."""
    with open("/proc/self/status", "rb") as status:
        return next(int(line.split()[1], 8) for line in status if line.startswith(b"Umask:"))

"""The names that only the controller knows."""

from collections.abc import Callable
from functools import partial

from rowel.commands.completion.offers import Choices
from rowel.commands.invocation import Invocation
from rowel.model.errors import RowelError
from rowel.model.job import UNFINISHED_STATES
from rowel.model.job_control import JobFilter

# The shell takes no keys while we wait, so no names are better than late ones.
_PATIENCE = 0.3


def from_controller(kind: str, invocation: Invocation) -> Choices:
    invocation.patience = _PATIENCE
    try:
        return SOURCES[kind](invocation)
    except (RowelError, OSError):
        return ()


def _jobs(invocation: Invocation, *, own: bool = False) -> Choices:
    uids = (invocation.uid,) if own and invocation.uid != 0 else ()
    columns = ("array_id", "array_task", "state", "name")
    found = {}
    for chunk in invocation.client.list_jobs(
        JobFilter(states=UNFINISHED_STATES, uids=uids), columns, include_hidden=own
    ):
        for job, task, state, name in zip(*(getattr(chunk, c) for c in columns), strict=True):
            found[str(job)] = f"{name} ({state.lower()})"
            if task >= 0:
                found[f"{job}_{task}"] = found[str(job)]
    return found


def _partitions(invocation: Invocation) -> Choices:
    return [each.record.name for each in invocation.client.partitions() if each.visible]


SOURCES: dict[str, Callable[[Invocation], Choices]] = {
    "job": _jobs,
    "own-job": partial(_jobs, own=True),
    "node": lambda invocation: [each.name for each in invocation.client.nodes()],
    "partition": _partitions,
    "reservation": lambda invocation: [each.name for each in invocation.client.reservations()],
    "license": lambda invocation: [each.name for each in invocation.client.describe().licenses],
}

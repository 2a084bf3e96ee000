"""`rowel wait` and `rowel watch`."""

from typing import Annotated

import typer

from rowel.commands.listing import uid_of
from rowel.commands.refusals import Exit
from rowel.commands.rowel.shared_options import Address, Conf, Json, aimed
from rowel.model.errors import InvalidArgument
from rowel.model.job_control import JobFilter
from rowel.model.job_ids import JobId, split_job_ids
from rowel.model.limits import MAX_DURATION
from rowel.model.values import split_list

Timeout = Annotated[
    int | None,
    typer.Option(min=0, max=MAX_DURATION, metavar="SECONDS", help="Stop after this long."),
]


def wait(
    context: typer.Context,
    jobs: Annotated[list[str], typer.Argument(metavar="JOB...", help="Jobs, arrays or tasks.")],
    timeout: Timeout = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print errors alone.")] = False,
    json: Json = False,
    config: Conf = None,
    controller: Address = None,
) -> int:
    """Wait until jobs have finished, and exit with their outcome.

    The status is 0 if all have completed, or else their highest exit code, or else 1. After
    --timeout it is 124.
    """
    from rowel.commands.rowel import wait_view

    if quiet and json:
        raise Exit("rowel: error: give one of --quiet and --json")
    ids = _job_ids(jobs)
    return wait_view.wait(aimed(context.obj, config, controller), ids, timeout, quiet, json)


def watch(
    context: typer.Context,
    jobs: Annotated[
        list[str] | None, typer.Argument(metavar="[JOB...]", help="Only these jobs.")
    ] = None,
    user: Annotated[
        str | None, typer.Option("--user", "-u", metavar="USERS", help="Only these users' jobs.")
    ] = None,
    me: Annotated[bool, typer.Option("--me", help="Only your own jobs.")] = False,
    timeout: Timeout = None,
    json: Json = False,
    config: Conf = None,
    controller: Address = None,
) -> None:
    """Print a line for each change to a job, a node or a reservation, as it happens.

    It begins with the unfinished jobs, the nodes out of service and the reservations. With --json
    each line is an object.
    """
    from rowel.commands.rowel import watch_view

    invocation = aimed(context.obj, config, controller)
    uids = [invocation.uid] if me else []
    for name in () if user is None else split_list(user) or [user]:
        if (uid := uid_of(name)) is None:
            raise InvalidArgument(f"there is no user {name!r}")
        uids.append(uid)
    wanted = JobFilter(_job_ids(jobs or []), uids=tuple(uids))
    watch_view.watch(invocation, wanted, timeout, json)


def _job_ids(words: list[str]) -> tuple[JobId, ...]:
    return tuple(JobId.parse(text) for word in words for text in split_job_ids(word) or [word])

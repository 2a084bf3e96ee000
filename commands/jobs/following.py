"""Waiting on a job. The controller pushes its changes, so nothing here polls."""

from collections.abc import Iterator

from rowel.commands.invocation import Invocation
from rowel.model.cluster_info import JobStatus
from rowel.model.errors import Unavailable

_RETRY_SECONDS = 0.5


def statuses(invocation: Invocation, job_id: int) -> Iterator[JobStatus]:
    """Until the job has finished. Like the job, this outlives a restart of the controller."""
    invocation.settle_in()
    while True:
        try:
            yield from invocation.client.watch_job(job_id)
        except Unavailable:
            invocation.sleep(_RETRY_SECONDS)
        else:
            return

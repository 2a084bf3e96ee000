"""The warning that a new job cannot start before a maintenance."""

from contextlib import suppress

from rowel.commands.invocation import Invocation
from rowel.model.errors import RowelError
from rowel.model.job_ids import JobId


def warning(invocation: Invocation, job_id: int) -> str:
    """Empty unless a person is there to read it, so a script's submissions pay nothing."""
    if not (invocation.on_terminal and invocation.stderr.isatty()):
        return ""
    with suppress(RowelError):  # the job has been submitted, whatever becomes of this
        if found := invocation.client.maintenance_ahead(JobId(job_id)):
            from rowel.formatting.advice import moment

            last = max(found, key=lambda each: each.end)
            return (
                f"the job cannot start until maintenance {last.name} ends,"
                f" {moment(invocation.style(), last.end)}; see: rowel why {job_id}"
            )
    return ""

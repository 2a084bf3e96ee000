"""`--test-only`: say when a job would start, and submit nothing."""

from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option
from rowel.commands.refusals import Exit, refusal
from rowel.model import hostlist
from rowel.model.errors import Cause, RowelError
from rowel.model.job_spec import JobSpec, Payload

TEST_ONLY = option("--test-only", "Say when and where the job would start, and submit nothing.")


def show(
    invocation: Invocation,
    arguments: Arguments,
    spec: JobSpec,
    script: bytes = b"",
    payload: Payload | None = None,
) -> int:
    try:
        estimate = invocation.client.test_job(spec, script, payload)
    except RowelError as error:
        raise _failure(invocation, error) from None
    if "quiet" not in arguments:
        invocation.complain(
            f"{invocation.program}: Job {estimate.job_id} to start at"
            f" {invocation.style().time(estimate.start)} using {estimate.cpus} processors"
            f" on nodes {hostlist.fold(estimate.nodes)} in partition {estimate.partition}"
        )
    invocation.hint(estimate.hint and f"warning: {estimate.hint}")
    return 0


def _failure(invocation: Invocation, error: RowelError) -> Exit:
    if error.cause is Cause.NODE_CONFIGURATION:  # here Slurm does not say what falls short
        error = RowelError(error.detail, error.cause)
    return refusal(error, "allocation failure: {}", note=f"{invocation.program}: error: {{}}")

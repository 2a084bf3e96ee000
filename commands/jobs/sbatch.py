"""sbatch: submit a script."""

import posixpath
from collections import deque

from rowel.commands.command import Command, chosen_cluster
from rowel.commands.invocation import Invocation, as_bytes
from rowel.commands.jobs import estimate, following, gpu_options, maintenance, request, scripts
from rowel.commands.jobs.values import exported
from rowel.commands.options import Arguments, option, refused, without_effect
from rowel.commands.refusals import Exit, refusal
from rowel.model.errors import Cause, RowelError
from rowel.model.job_spec import Payload
from rowel.model.record import replace

OPTIONS = [
    *request.job_options("SBATCH"),
    *request.stream_options("SBATCH"),
    option(
        "-a --array=INDEXES",
        "Submit an array: 0-9, 1,3,5 or 0-99:2, with %N to run N at once.",
        "SBATCH_ARRAY_INX",
    ),
    option("--wrap=COMMAND", "Submit a script that runs this command line."),
    option("--requeue", "Let the job be requeued.", "SBATCH_REQUEUE"),
    option("--no-requeue", "Never run the job again.", "SBATCH_NO_REQUEUE"),
    option(
        "--get-user-env[=MODE]", "Start from the user's login environment.", "SBATCH_GET_USER_ENV"
    ),
    estimate.TEST_ONLY,
    option("--parsable", "Print the job's id alone."),
    option("-W --wait", "Return when the job has ended, with its exit status.", "SBATCH_WAIT"),
    option("--export-file=FILE", "Take the variables from here, each ended by NUL.", "", "file"),
    option("--ignore-pbs", "Pass over the script's #PBS lines.", "SBATCH_IGNORE_PBS"),
    *without_effect("-m --distribution=X"),
    *refused("--batch=X"),
]


def run(invocation: Invocation, arguments: Arguments) -> int:
    path = next(iter(arguments.operands), None)
    if "wrap" in arguments:
        if path is not None:
            raise Exit("sbatch: error: Script arguments not permitted with --wrap option")
        script, name = scripts.wrapped(arguments["wrap"]), "wrap"
    else:
        script, name = scripts.read_script(invocation, path), posixpath.basename(path or "sbatch")
        arguments = _with_directives(invocation, arguments, script, path or "stdin")

    if "wait" in arguments:  # at once, since the job may change the files that are read here
        invocation.settle_in()
    reader = request.Reader(invocation, arguments)
    requeue = arguments.last_of("requeue", "no-requeue")
    spec = replace(
        reader.spec(name),
        batch=True,
        command=posixpath.normpath(invocation.path(path)) if path else "",
        array=arguments["array"],
        requeue=None if requeue is None else requeue == "requeue",
        stdin=reader.file("input"),
        stdout=reader.file("output"),
        stderr=reader.file("error"),
        append=reader.appends(),
    )
    variables = invocation.environment
    if "export-file" in arguments:
        variables = scripts.read_variables(invocation, arguments["export-file"])
    environment, login = exported(arguments["export"], variables)
    words = tuple(map(as_bytes, arguments.operands[1:]))
    payload = Payload(words, environment, invocation.umask, login or "get-user-env" in arguments)
    cluster = chosen_cluster(invocation, arguments)
    if "test-only" in arguments:
        return estimate.show(invocation, arguments, spec, script, payload)
    try:
        receipt = invocation.client.submit(spec, script, payload)
    except RowelError as error:
        lead = "" if error.cause is Cause.INVALID_GRES else "Batch job submission failed: "
        raise refusal(error, f"sbatch: error: {lead}{{}}", note="sbatch: error: {}") from None

    if "parsable" in arguments:
        invocation.say(f"{receipt.job_id};{cluster}" if cluster else str(receipt.job_id))
    elif "quiet" not in arguments:
        invocation.say(
            f"Submitted batch job {receipt.job_id}" + (cluster and f" on cluster {cluster}")
        )
    invocation.hint(receipt.hint and f"warning: {receipt.hint}")
    invocation.hint("" if "quiet" in arguments else maintenance.warning(invocation, receipt.job_id))
    return _wait(invocation, receipt.job_id) if "wait" in arguments else 0


def _with_directives(
    invocation: Invocation, arguments: Arguments, script: bytes, name: str
) -> Arguments:
    """The command line and the variables override the script, and #PBS lines override the rest."""
    written = COMMAND.parse(scripts.directives(script, name))
    if scripts.directives(script, name, (scripts.SLURM,)):
        invocation.complain(
            "sbatch: error: Change from #SLURM to #SBATCH in your script and verify the options"
            " are valid in sbatch"
        )
    if written.operands:
        raise Exit(
            f"sbatch: error: Invalid directive found in batch script: {written.operands[0]}",
            status=request.BAD_OPTION,
        )
    if "ignore-pbs" not in arguments and "ignore-pbs" not in written:
        written = COMMAND.parse(scripts.pbs_directives(script, name)).over(written)
    COMMAND.check_supported(written)
    merged = arguments.over(written)
    # A script that asks for memory in two ways is refused, as a command line would be.
    memory = written.given.keys() & gpu_options.MEMORY_OPTIONS
    merged.typed = arguments.typed | (memory if len(memory) > 1 else set())
    invocation.address = merged.given.get("controller")
    return merged


def _wait(invocation: Invocation, job_id: int) -> int:
    invocation.stdout.flush()
    (last,) = deque(following.statuses(invocation, job_id), maxlen=1)
    return last.exit.of_job(last.state)


COMMAND = Command(
    "sbatch",
    "Submit a script, from a file, from standard input or with --wrap. Lines that begin with"
    " #SBATCH give options; variables override them, and the command line overrides both.",
    OPTIONS,
    run,
    "[SCRIPT [ARGUMENT...]]",
    examples=[
        ("sbatch -N 2 -t 1:30:00 job.sh", "Run a script with two nodes for up to 90 minutes."),
        ("sbatch --reservation=course --wrap 'make test'", "Run a command inside a reservation."),
        (
            "sbatch -t 8:00:00 --time-min=1:00:00 job.sh",
            "Take less time if that fits before a maintenance.",
        ),
    ],
    usage_status=request.BAD_OPTION,
    stop_at_operand=True,
)

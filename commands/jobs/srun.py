"""srun: run tasks as a step, in the present allocation or in a new one."""

import posixpath

from rowel.commands.command import Command, chosen_cluster
from rowel.commands.invocation import Invocation
from rowel.commands.jobs import estimate, multi_prog, request
from rowel.commands.jobs.allocation import IMMEDIATE, Allocation, allocate
from rowel.commands.jobs.step import Step
from rowel.commands.options import Arguments, option, refused, without_effect
from rowel.commands.refusals import Exit, refusing
from rowel.model import hostlist
from rowel.model.errors import InvalidArgument
from rowel.model.job_control import JobFilter
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobSpec
from rowel.model.record import replace
from rowel.model.step import ExitStatus
from rowel.model.values import parse_integer

# A job's own SLURM_* variables describe that job, and must not be read back as a step's options.
_INHERITED = ("partition", "reservation", "account", "time", "constraint", "hint", "wckey", "gres")

OPTIONS = [
    *(
        row if row.name in (*_INHERITED, "clusters") else row._replace(variable="")
        for row in request.job_options("SLURM")
    ),
    *request.stream_options("SRUN")[:-1],
    request.stream_options("SRUN")[-1]._replace(variable="SLURM_EXPORT_ENV"),
    IMMEDIATE,
    estimate.TEST_ONLY,
    option("--jobid=ID", "Start the step in this allocation.", "SLURM_JOB_ID", "job"),
    option("--exact", "Take only the CPUs that the tasks need, and leave the rest to other steps."),
    option("--overlap", "Share CPUs with the job's other steps."),
    option(
        "-m --distribution=block|cyclic", "Number the tasks node by node, or deal them out in turn."
    ),
    option("-l --label", "Put the task's number before each line.", "SLURM_LABELIO"),
    option(
        "-u --unbuffered", "Pass output on at once, and not by whole lines.", "SLURM_UNBUFFEREDIO"
    ),
    option("--pty", "Give the first task a terminal."),
    option("-K --kill-on-bad-exit[=0|1]", "End the step when a task fails.", "SLURM_KILL_BAD_EXIT"),
    option("-W --wait=SECONDS", "End the step this long after its first task.", "SLURM_WAIT"),
    option("-r --relative=N", "Begin at this node of the allocation, whose first is 0."),
    option("-E --preserve-env", "Leave SLURM_NTASKS and SLURM_NNODES as they are."),
    option("--multi-prog", "Take COMMAND as a file with lines of RANKS PROGRAM [ARGUMENT...]."),
    option("--mpi=none|list", "Rowel has no MPI plugin but none."),
    *without_effect(
        "--cpu-bind --cpu_bind=X",
        "-X --disable-status",
        "--msg-timeout=X",
        "--quit-on-interrupt",
        "--slurmd-debug=X",
        "-T --threads=X",
    ),
    *refused(
        *("--accel-bind=X", "--bcast[=X]", "--epilog=X", "--het-group=X", "-Z --no-allocate"),
        *("--prolog=X", "--resv-ports[=X]", "--task-epilog=X", "--task-prolog=X", "--x11[=X]"),
    ),
]


def run(invocation: Invocation, arguments: Arguments) -> int:
    if "test-only" in arguments:  # it needs no command, and asks about a new job even inside one
        chosen_cluster(invocation, arguments)
        spec = request.Reader(invocation, arguments).spec("srun")
        return estimate.show(invocation, arguments, spec)
    if arguments["mpi"] == "list":
        invocation.write("MPI plugin types are...\n\tnone\n")
        return 0
    if arguments.given.get("mpi", "none") != "none":
        kind = arguments["mpi"]
        raise Exit(f"srun: error: Invalid MPI type '{kind}', --mpi=list for acceptable types")
    if not arguments.operands:
        raise Exit("srun: fatal: No command given to execute.")
    reader = request.Reader(invocation, arguments)
    job_spec = reader.spec(posixpath.basename(arguments.operands[0]))
    command = arguments.operands
    if "multi-prog" in arguments:
        command, job_spec = _programs(invocation, command, job_spec)
    step = Step(invocation, arguments, reader, job_spec, command)
    chosen_cluster(invocation, arguments)
    if job_id := reader.value("jobid", lambda text: parse_integer(text, 1)):
        nodes = _nodes_of(invocation, job_id)
        if "relative" in arguments:
            step.begin_at(reader.value("relative", parse_integer) or 0, nodes)
        return step.run(Allocation(invocation, job_id), is_whole_job=False).shell_code
    if "relative" in arguments:
        raise Exit("srun: fatal: --relative option invalid for job allocation request")
    job_spec = replace(job_spec, attended=True, command=arguments.operands[0])
    allocation = allocate(
        invocation, arguments, job_spec, "srun: error: Unable to allocate resources: {}"
    )
    status = ExitStatus(1)
    try:
        status = step.run(allocation, is_whole_job=True)
    finally:
        allocation.relinquish(status)
    return status.shell_code


def _programs(invocation: Invocation, words: list[str], job: JobSpec) -> tuple[list[str], JobSpec]:
    name, most = words[0], multi_prog.MAX_SCRIPT_BYTES
    try:
        with invocation.path(name).open("rb") as file:
            text = file.read(most + 1)
    except OSError as error:
        line = f"srun: error: Could not open multi_prog config file {name}"
        raise Exit(line, hint=str(error.strerror)) from None
    with refusing(f"srun: error: Configuration file {name} invalid, {{}}"):
        if len(text) > most:
            raise InvalidArgument("it is too long")
        rules = multi_prog.parse(text.decode("utf-8-sig", "surrogateescape"))
        shape = replace(job.shape, tasks=multi_prog.task_count(rules, job.shape.tasks))
        return multi_prog.command(rules, words[1:]), replace(job, shape=shape)


def _nodes_of(invocation: Invocation, job_id: int) -> list[str]:
    """Those of an allocation that exists."""
    advice = f"srun: Check SLURM_JOB_ID environment variable. Expired or invalid job {job_id}"
    with refusing(f"srun: error: Unable to confirm allocation for job {job_id}: {{}}", advice):
        chunks = invocation.client.list_jobs(
            JobFilter((JobId(job_id),)),
            ["id", "base_state", "nodes"],
            include_hidden=True,
            ids_must_exist=True,
        )
        found = {
            each: (state, nodes)
            for chunk in chunks
            for each, state, nodes in zip(chunk.id, chunk.base_state, chunk.nodes, strict=True)
        }
    state, nodes = found.get(job_id, ("", ""))
    if state not in ("PENDING", "RUNNING", "SUSPENDED"):
        raise Exit(f"srun: error: Slurm job {job_id} has expired", advice)
    return list(hostlist.expand(nodes))


COMMAND = Command(
    "srun",
    "Run a command as parallel tasks, in the present allocation or in a new one.",
    OPTIONS,
    run,
    "COMMAND [ARGUMENT...]",
    examples=[
        ("srun -N 2 -l hostname", "One task on each of two nodes, with labelled output."),
        (
            "srun --reservation=works -w n01 --pty bash",
            "A shell on a node that is under maintenance.",
        ),
    ],
    usage_status=request.BAD_OPTION,
    stop_at_operand=True,
)

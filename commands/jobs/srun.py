"""srun: run tasks as a step, in the present allocation or in a new one."""

import posixpath
import signal
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from rowel.commands.command import Command, chosen_cluster
from rowel.commands.invocation import Invocation, as_bytes
from rowel.commands.jobs import estimate, request
from rowel.commands.jobs.allocation import IMMEDIATE, Allocation, allocate, inform
from rowel.commands.jobs.task_streams import TaskStreams
from rowel.commands.jobs.values import exported
from rowel.commands.options import Arguments, option, refused, without_effect
from rowel.commands.refusals import Exit, refusal, refusing
from rowel.model import frames
from rowel.model.errors import Cause, RowelError
from rowel.model.gpus import GpuRequest
from rowel.model.job_control import JobAction, JobFilter, Receipt, Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobSpec, Payload
from rowel.model.record import replace
from rowel.model.signals import signal_description
from rowel.model.step import ExitStatus, StepSpec
from rowel.model.values import parse_choice, parse_integer, parse_yes_no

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
    *without_effect(
        "--cpu-bind --cpu_bind=X",
        "-X --disable-status",
        "--msg-timeout=X",
        "--quit-on-interrupt",
        "--slurmd-debug=X",
        "-T --threads=X",
    ),
    *refused(
        *(
            "--accel-bind=X",
            "--bcast[=X]",
            "--epilog=X",
            "--het-group=X",
            "--mpi=X",
            "--multi-prog",
        ),
        *(
            "-Z --no-allocate",
            "-E --preserve-env",
            "--prolog=X",
            "-r --relative=X",
            "--resv-ports[=X]",
        ),
        *("--task-epilog=X", "--task-prolog=X", "-W --wait=X", "--x11[=X]"),
    ),
]


def run(invocation: Invocation, arguments: Arguments) -> int:
    if "test-only" in arguments:  # it needs no command, and asks about a new job even inside one
        chosen_cluster(invocation, arguments)
        spec = request.Reader(invocation, arguments).spec("srun")
        return estimate.show(invocation, arguments, spec)
    if not arguments.operands:
        raise Exit("srun: fatal: No command given to execute.")
    reader = request.Reader(invocation, arguments)
    job_spec = reader.spec(posixpath.basename(arguments.operands[0]))
    step = _Step(invocation, arguments, reader, job_spec)
    chosen_cluster(invocation, arguments)
    if job_id := reader.value("jobid", lambda text: parse_integer(text, 1)):
        return step.run(_existing(invocation, job_id), is_whole_job=False).shell_code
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


def _existing(invocation: Invocation, job_id: int) -> Allocation:
    advice = f"srun: Check SLURM_JOB_ID environment variable. Expired or invalid job {job_id}"
    with refusing(f"srun: error: Unable to confirm allocation for job {job_id}: {{}}", advice):
        chunks = invocation.client.list_jobs(
            JobFilter((JobId(job_id),)),
            ["id", "base_state"],
            include_hidden=True,
            ids_must_exist=True,
        )
        states = {
            each: state
            for chunk in chunks
            for each, state in zip(chunk.id, chunk.base_state, strict=True)
        }
    if states.get(job_id) not in ("PENDING", "RUNNING", "SUSPENDED"):
        raise Exit(f"srun: error: Slurm job {job_id} has expired", advice)
    return Allocation(invocation, job_id)


class _Step:
    def __init__(
        self, invocation: Invocation, arguments: Arguments, reader: request.Reader, job: JobSpec
    ) -> None:
        self._invocation, self._arguments = invocation, arguments
        self._streams = TaskStreams(invocation, self._task_ended)
        self._exits: dict[int, ExitStatus] = {}
        self._kills_on_failure = reader.value(
            "kill-on-bad-exit", lambda text: parse_yes_no(text or "1")
        )
        self._ended_early = False
        shape, source = job.shape, arguments["input"]
        to_tasks = source.lower() in ("", "all") or source.isdigit()
        self._input_task = None
        if to_tasks:
            self._input_task = parse_integer(source) if source.isdigit() else frames.ALL_TASKS
        order = reader.value(
            "distribution",
            lambda text: parse_choice(text.partition(":")[0], ("block", "cyclic", "*")),
        )
        self._spec = StepSpec(
            job.name,
            shape.min_nodes,
            shape.max_nodes,
            shape.tasks,
            shape.cpus_per_task,
            shape.tasks_per_node,
            shape.memory_per_node or 0,
            shape.required_nodes,
            shape.excluded_nodes,
            exact="exact" in arguments or shape.exclusive or bool(shape.cpus_per_task),
            overlap="overlap" in arguments,
            overcommit=shape.overcommit,
            cyclic=order == "cyclic",
            time_limit=job.time_limit,
            work_dir=job.work_dir,
            stdin="" if to_tasks else reader.file("input"),
            stdout=reader.file("output"),
            stderr=reader.file("error"),
            append=reader.appends(),
            pty="pty" in arguments,
            relay_address=self._streams.address,
            gres=shape.gres,
            gpus=shape.gpus,
        )

    def run(self, allocation: Allocation, *, is_whole_job: bool) -> ExitStatus:
        invocation, arguments, streams = self._invocation, self._arguments, self._streams
        if is_whole_job:  # the job has been given just what was asked for, and the limit is its
            self._spec = replace(
                self._spec, min_nodes=0, max_nodes=0, required_nodes="", exact=False, time_limit=0
            )
            self._spec = replace(self._spec, gres="", gpus=GpuRequest())
        created = self._create(allocation)
        streams.expect(
            created.step_nodes,
            created.step_tasks,
            input_task=self._input_task,
            labels="label" in arguments,
            unbuffered="unbuffered" in arguments or "pty" in arguments,
        )
        with self._terminal(allocation):
            while streams.open:
                event = allocation.next_event() if streams.pump(allocation.wakeup) else None
                if isinstance(event, int):
                    self._forward(allocation, created.name, event)
                status = allocation.status
                if status.step_count > int(created.name) and created.name not in status.steps:
                    streams.give_up_waiting()
                if self._kills_on_failure and not self._ended_early and any(self._failures()):
                    self._ended_early = True
                    allocation.cancel(created.name)
        if len(self._exits) < created.step_tasks:
            invocation.complain(
                f"srun: error: step {allocation.job_id}.{created.name} ended before all of its"
                " tasks had run"
            )
            self._exits[-1] = ExitStatus(1)
        return max(self._exits.values(), key=lambda status: status.shell_code)

    def _create(self, allocation: Allocation) -> Receipt:
        """While other steps hold the CPUs, try again whenever the job changes."""
        invocation, job_id, waited = self._invocation, allocation.job_id, False
        environment, login = exported(self._arguments["export"], invocation.environment)
        payload = Payload(
            tuple(map(as_bytes, self._arguments.operands)), environment, invocation.umask, login
        )
        while True:
            try:
                created = invocation.client.create_step(job_id, self._spec, payload)
            except RowelError as error:
                if error.cause is not Cause.NODES_BUSY or "immediate" in self._arguments:
                    lead = f"Unable to create step for job {job_id}: " if error.cause.value else ""
                    raise refusal(error, f"srun: error: {lead}{{}}") from None
                if not waited:
                    waited = True
                    inform(
                        invocation,
                        self._arguments,
                        f"Job {job_id} step creation temporarily disabled, retrying (Requested"
                        " nodes are busy)",
                    )
                if isinstance(allocation.next_event(), int):
                    raise Exit(f"srun: Cancelled pending step of job {job_id}") from None
            else:
                if waited:
                    inform(
                        invocation,
                        self._arguments,
                        f"Step created for StepId={job_id}.{created.name}",
                    )
                return created

    def _forward(self, allocation: Allocation, step: str, number: int) -> None:
        if number == signal.SIGWINCH:
            self._streams.resize()
        elif number in (signal.SIGUSR1, signal.SIGUSR2) or (
            number == signal.SIGINT and not self._ended_early
        ):
            self._ended_early = number == signal.SIGINT  # a second Ctrl-C ends the step
            allocation.act(JobAction(Verb.SIGNAL, number), step)
        else:
            allocation.cancel(step)

    def _failures(self) -> Iterator[ExitStatus]:
        return (status for status in self._exits.values() if status.shell_code)

    def _task_ended(self, node: str, task: int, status: ExitStatus) -> None:
        self._exits[task] = status
        if status.shell_code:
            how = (
                signal_description(status.signal)
                if status.signal
                else f"Exited with exit code {status.code}"
            )
            self._invocation.complain(f"srun: error: {node}: task {task}: {how}")

    @contextmanager
    def _terminal(self, allocation: Allocation) -> Iterator[None]:
        """With --pty the task's terminal does the editing and the echoing, and ours must not."""
        stdin = self._invocation.stdin
        if not (self._spec.pty and stdin.isatty()):
            yield
            return
        self._invocation.catch_signals([signal.SIGWINCH], allocation.post)
        before = termios.tcgetattr(stdin)
        tty.setraw(stdin.fileno())
        try:
            yield
        finally:
            termios.tcsetattr(stdin, termios.TCSADRAIN, before)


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

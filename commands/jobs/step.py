"""A step, from srun's side: creating it, and attending to it until its tasks have ended."""

import signal
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rowel.commands.invocation import Invocation, as_bytes
from rowel.commands.jobs import request
from rowel.commands.jobs.allocation import Allocation, inform
from rowel.commands.jobs.task_streams import TaskStreams
from rowel.commands.jobs.values import exported
from rowel.commands.options import Arguments
from rowel.commands.refusals import Exit, refusal
from rowel.model import frames, hostlist
from rowel.model.errors import Cause, RowelError
from rowel.model.gpus import GpuRequest
from rowel.model.job_control import JobAction, Receipt, Verb
from rowel.model.job_spec import JobSpec, Payload
from rowel.model.record import replace
from rowel.model.signals import signal_description
from rowel.model.step import ExitStatus, StepSpec
from rowel.model.values import parse_choice, parse_integer, parse_yes_no


class Step:
    def __init__(
        self,
        invocation: Invocation,
        arguments: Arguments,
        reader: request.Reader,
        job: JobSpec,
        command: list[str],
    ) -> None:
        self._invocation, self._arguments, self._command = invocation, arguments, command
        self._seconds_for_the_rest = reader.value("wait", partial(parse_integer, most=65535))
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
            preserve_environment="preserve-env" in arguments,
            memory_per_cpu=shape.memory_per_cpu or 0,
        )

    def begin_at(self, first: int, nodes: list[str]) -> None:
        spec, count = self._spec, self._spec.min_nodes or 1
        if spec.required_nodes or spec.excluded_nodes:
            raise Exit("srun: error: -r,--relative not allowed with -w,--nodelist or -x,--exclude.")
        if first + count > len(nodes):
            raise Exit(
                "srun: error: --relative and --nodes option incompatible with count of allocated"
                f" nodes ({first}+{count}>{len(nodes)})"
            )
        rest = nodes[first + spec.max_nodes :] if spec.max_nodes else []
        self._spec = replace(spec, excluded_nodes=hostlist.fold([*nodes[:first], *rest]))

    def run(self, allocation: Allocation, *, is_whole_job: bool) -> ExitStatus:
        invocation, arguments, streams = self._invocation, self._arguments, self._streams
        if is_whole_job:  # the job has been given just what was asked for, and the limit is its
            self._spec = replace(
                self._spec,
                min_nodes=0,
                max_nodes=0,
                required_nodes="",
                exact=False,
                time_limit=0,
                memory_per_cpu=0,
                gres="",
                gpus=GpuRequest(),
            )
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
                if self._exits and self._seconds_for_the_rest:
                    self._set_alarm(allocation, self._seconds_for_the_rest)
                    self._seconds_for_the_rest = 0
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
        payload = Payload(tuple(map(as_bytes, self._command)), environment, invocation.umask, login)
        while True:
            try:
                created = invocation.client.create_step(job_id, self._spec, payload)
            except RowelError as error:
                if error.cause is not Cause.NODES_BUSY or "immediate" in self._arguments:
                    lead = f"Unable to create step for job {job_id}: " if error.cause.value else ""
                    line = f"srun: error: {lead}{{}}"
                    raise refusal(error, line, note="srun: error: {}") from None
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

    def _set_alarm(self, allocation: Allocation, seconds: int) -> None:
        alarm = threading.Timer(seconds, allocation.post, [signal.SIGALRM])
        alarm.daemon = True
        alarm.start()

    def _forward(self, allocation: Allocation, step: str, number: int) -> None:
        if number == signal.SIGWINCH:
            self._streams.resize()
        elif number in (signal.SIGUSR1, signal.SIGUSR2) or (
            number == signal.SIGINT and not self._ended_early
        ):
            self._ended_early = number == signal.SIGINT  # a second Ctrl-C ends the step
            allocation.act(JobAction(Verb.SIGNAL, number), step)
        else:
            if number == signal.SIGALRM:
                self._invocation.complain(f"srun: First task exited {self._arguments['wait']}s ago")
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

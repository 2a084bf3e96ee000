"""salloc: hold an allocation while a command runs here."""

import posixpath
import signal
import subprocess
import threading

from rowel.commands.command import Command, chosen_cluster
from rowel.commands.invocation import Invocation
from rowel.commands.jobs import request
from rowel.commands.jobs.allocation import IMMEDIATE, Allocation, allocate, inform
from rowel.commands.options import Arguments, option, refused, without_effect
from rowel.commands.refusals import Exit
from rowel.model.job_environment import applied
from rowel.model.record import replace
from rowel.model.step import ExitStatus

OPTIONS = [
    *request.job_options("SALLOC"),
    IMMEDIATE,
    option("--no-shell", "Run nothing, and leave the allocation for later steps."),
    *without_effect("--bell", "--no-bell", "-m --distribution=X"),
    *refused("--get-user-env[=X]", "-K --kill-command[=X]", "--x11[=X]"),
]


def run(invocation: Invocation, arguments: Arguments) -> int:
    command = arguments.operands or [invocation.environment.get("SHELL", "/bin/sh")]
    kept = "no-shell" in arguments
    name = posixpath.basename(command[0]) if arguments.operands else "interactive"
    spec = replace(
        request.Reader(invocation, arguments).spec("no-shell" if kept else name),
        attended=not kept,
        command="" if kept else command[0],
    )
    chosen_cluster(invocation, arguments)
    allocation = allocate(
        invocation, arguments, spec, "salloc: error: Job submit/allocate failed: {}"
    )
    inform(invocation, arguments, f"Granted job allocation {allocation.job_id}")
    _await_prolog(allocation, arguments)
    if kept:
        return 0
    status = ExitStatus(1)
    try:
        status = _run_here(allocation, command, spec.work_dir)
    finally:
        inform(invocation, arguments, f"Relinquishing job allocation {allocation.job_id}")
        allocation.relinquish(status)
    return status.shell_code


def _await_prolog(allocation: Allocation, arguments: Arguments) -> None:
    if not allocation.status.configuring:
        return
    inform(allocation.invocation, arguments, "Waiting for resource configuration")
    while allocation.status.configuring:
        if isinstance(allocation.next_event(), int):
            allocation.cancel()
    if allocation.status.state not in ("RUNNING", "SUSPENDED"):
        raise Exit(f"salloc: Job allocation {allocation.job_id} has been revoked.")
    nodes = applied(allocation.status.variables, {})["SLURM_JOB_NODELIST"]
    inform(allocation.invocation, arguments, f"Nodes {nodes} are ready for job")


def _run_here(allocation: Allocation, command: list[str], directory: str) -> ExitStatus:
    invocation = allocation.invocation
    environment = applied(allocation.status.variables, dict(invocation.environment))
    try:
        process = subprocess.Popen(
            command,
            cwd=directory,
            env=environment,
            stdin=invocation.stdin,
            stdout=invocation.stdout,
            stderr=invocation.stderr,
        )
    except OSError as error:
        raise Exit(
            f'salloc: error: Unable to exec command "{command[0]}": {error.strerror}'
        ) from None

    def reap() -> None:
        process.wait()
        allocation.post(signal.SIGCHLD)

    threading.Thread(target=reap, daemon=True).start()
    revoked = False
    while (event := allocation.next_event()) != signal.SIGCHLD:
        if event in (signal.SIGHUP, signal.SIGTERM):  # the terminal sends it the others itself
            process.send_signal(event)
        elif not revoked and allocation.status.state not in ("RUNNING", "SUSPENDED"):
            revoked = True
            invocation.complain(f"salloc: Job allocation {allocation.job_id} has been revoked.")
            process.send_signal(signal.SIGHUP)
    return ExitStatus.of_process(process.returncode)


COMMAND = Command(
    "salloc",
    "Hold an allocation while a command runs on this host. By default the command is your shell.",
    OPTIONS,
    run,
    "[COMMAND [ARGUMENT...]]",
    examples=[
        ("salloc -N 2 -t 30", "A shell in which srun starts steps on two nodes."),
        ("salloc -n 4 sh -c 'srun ./prepare && srun ./solve'", "Two steps in one allocation."),
    ],
    usage_status=request.BAD_OPTION,
    stop_at_operand=True,
)

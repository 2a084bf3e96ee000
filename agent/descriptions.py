"""What a shepherd is told to run."""

import glob
import os
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from rowel.agent import spool
from rowel.model.assignment import Assignment, Launch, Task
from rowel.model.job_environment import applied
from rowel.model.step import BATCH_STEP

SCRIPT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_OUTPUT_FILE = "output"
_OUTPUT_TAIL_BYTES = 500
# The output overwrites zeros, lest a full disk fail an `echo` and so drain the node.
_OUTPUT_ROOM = 64 << 10
_RUN_EACH = 'exec 1<>"$1" 2>&1; shift; for program; do "$program" || exit; done'


def of_step(
    launch: Launch, assignment: Assignment, step: str, node: str, folder: Path
) -> dict[str, Any]:
    """A batch script is written into `folder`, where only its owner can read it."""
    arguments = [_text(word) for word in launch.arguments]
    title = f"STEP {assignment.job_id}.{step}"
    if step == BATCH_STEP:
        script = folder / "slurm_script"
        with open(os.open(script, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o500), "wb") as file:
            file.write(launch.script)
            os.fchmod(file.fileno(), 0o500)
            os.fchown(file.fileno(), launch.user.uid, -1)
        arguments, title = [str(script), *arguments], f"JOB {assignment.job_id}"
    inherited = applied(
        (_text(word) for word in launch.environment if not word.startswith(b"=")), {}
    )
    return {
        "user": asdict(launch.user),
        "title": title,
        "node": node,
        "arguments": arguments,
        "directory": launch.work_dir,
        "umask": launch.umask & 0o777,
        "login": launch.login_environment,
        "commands": str(folder.parents[1] / spool.COMMANDS_FOLDER),
        "append": launch.append,
        "pty": launch.pty,
        "relay": launch.relay_address,
        "relay_host": launch.relay_host,
        "tasks": [_task(task, inherited) for task in launch.tasks],
    }


def of_script(
    pattern: str, context: str, assignment: Assignment, node: str, folder: Path
) -> dict[str, Any]:
    """Prolog or Epilog, which runs as the agent's own user. A pattern may match several."""
    programs = sorted(glob.glob(pattern), reverse=True) if "*" in pattern else [pattern]
    (output := folder / _OUTPUT_FILE).touch(0o600)
    output.write_bytes(bytes(_OUTPUT_ROOM))
    variables = (*assignment.variables, f"SLURM_SCRIPT_CONTEXT={context}_slurmd")
    task = Task(variables=variables)
    return {
        "user": None,
        "title": "",
        "node": node,
        "arguments": ["/bin/sh", "-c", _RUN_EACH, context, str(output), *programs],
        "directory": "/",
        "umask": 0o022,
        "login": False,
        "append": False,
        "pty": False,
        "relay": "",
        "tasks": [_task(task, {"PATH": SCRIPT_PATH})],
    }


def script_output(folder: Path) -> str:
    """The end of what a Prolog or Epilog has printed."""
    try:
        with (folder / _OUTPUT_FILE).open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _OUTPUT_ROOM, 0))
            return file.read().rstrip(b"\0")[-_OUTPUT_TAIL_BYTES:].decode(errors="replace").strip()
    except OSError:
        return ""


def _task(task: Task, inherited: dict[str, str]) -> dict[str, Any]:
    streams = {"stdin": task.stdin, "stdout": task.stdout, "stderr": task.stderr}
    return {"rank": task.rank, "environment": applied(task.variables, inherited)} | streams


def _text(word: bytes) -> str:
    return word.decode(errors="surrogateescape")

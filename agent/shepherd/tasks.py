"""Starting a task. All that touches the user's files happens in the child, as that user."""

import fcntl
import os
import signal
import termios
import time
from collections.abc import Callable
from typing import Any, NoReturn

from rowel.agent.shepherd import tree

LAUNCH_FAILURE_CODE = 1
NOT_RELAYED: list[int | None] = [None, None, None]
_FILE_SECONDS = 10
_LOGIN_SECONDS = 60
_LOGIN_MARK = b"\0ROWEL\0"

Description = dict[str, Any]


def start(step: Description, task: Description, streams: list[int | None], failures: int) -> int:
    """`streams` has a descriptor for each stream that is relayed, and `failures` gets a line if
    the task's files cannot be opened.
    """
    # A signal that came before the child had shed our handlers would be lost on them.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    pid = -1
    try:
        pid = os.fork()
    finally:
        if pid:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    if pid:
        return pid
    try:
        _prepare(step, task, streams)
    except BaseException as error:
        os.write(failures, f"{error}\n".encode(errors="replace")[:500])
        os._exit(LAUNCH_FAILURE_CODE)
    return _execute(step, task)


def append_notice(step: Description, text: str) -> None:
    """Add a line to the file that takes the batch script's errors."""
    path = step["tasks"][0]["stderr"] or step["tasks"][0]["stdout"]
    flags = os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK
    _as_user(step, lambda: os.write(os.open(path, flags), text.encode()))


def empty_outputs(step: Description) -> None:
    """Tasks may share a file, so it is emptied once, before any of them starts."""

    def empty() -> None:
        for path in {task[name] for task in step["tasks"] for name in ("stdout", "stderr")}:
            try:
                os.truncate(path, 0)
            except OSError:  # it is new, or else the task will say what is wrong
                continue

    _as_user(step, empty)


def _as_user(step: Description, act: Callable[[], object]) -> None:
    """The user's files may block for ever, and the shepherd must not."""
    if pid := os.fork():
        os.waitpid(pid, os.WUNTRACED)
        return
    try:
        signal.alarm(_FILE_SECONDS)
        _become(step["user"])
        act()
    finally:
        os._exit(0)


def error_line(text: str) -> str:
    now = time.time()
    return (
        f"[{time.strftime('%FT%T', time.localtime(now))}.{int(now % 1 * 1000):03}] error: {text}\n"
    )


def _prepare(step: Description, task: Description, streams: list[int | None]) -> None:
    signal.set_wakeup_fd(-1)
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    if streams[0] is not None and os.isatty(streams[0]):
        os.setsid()
        fcntl.ioctl(streams[0], termios.TIOCSCTTY, 0)
        os.fchown(streams[0], step["user"]["uid"], -1)
    else:
        os.setpgid(0, 0)
    if cgroup := step.get("cgroup"):
        tree.join(cgroup)
    if cpus := step["instructions"]["cpus"]:
        os.sched_setaffinity(0, cpus)
    _become(step["user"])
    os.umask(step["umask"])
    for target, name in enumerate(("stdin", "stdout", "stderr")):
        source = streams[target]
        if name == "stderr" and source is None and task[name] in ("", task["stdout"]):
            source = 1
        elif source is None:
            source = _open(task[name] or os.devnull, target, step["append"] or bool(step["relay"]))
        os.dup2(source, target)


def _become(user: Description | None) -> None:
    if user and os.geteuid() == 0:
        os.setgroups(user["gids"])
        os.setgid(user["gid"])
        os.setuid(user["uid"])


def _open(path: str, stream: int, append: bool) -> int:
    if stream == 0:
        return os.open(path, os.O_RDONLY)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    # Always appending lets several tasks, and the closing notice, share a file.
    return os.open(
        path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | (0 if append else os.O_TRUNC), 0o666
    )


def _execute(step: Description, task: Description) -> NoReturn:
    code = LAUNCH_FAILURE_CODE
    try:
        environment = _login_environment() if step["login"] else {}
        if "PATH" in environment and "commands" in step:
            environment["PATH"] = f"{step['commands']}:{environment['PATH']}"
        environment |= task["environment"]
        environment["SLURM_TASK_PID"] = str(os.getpid())
        try:
            os.chdir(step["directory"])
        except OSError as error:
            _complain(
                f"couldn't chdir to `{step['directory']}': {error.strerror}: going to /tmp instead"
            )
            os.chdir("/tmp")
        if "PWD" in environment:
            environment["PWD"] = os.getcwd()
        os.execvpe(step["arguments"][0], step["arguments"], environment)
    except OSError as error:
        code = error.errno or code
        _complain(f"execve(): {_culprit(step['arguments'][0])}: {error.strerror}")
    except ValueError as error:
        _complain(f"execve(): {error}")
    finally:
        os._exit(code)


def _culprit(program: str) -> str:
    """The kernel reports a script's missing interpreter as if the script were missing."""
    try:
        with open(
            program if "/" in program and os.path.isfile(program) else os.devnull, "rb"
        ) as file:
            line = file.readline(256)
    except OSError:
        return program
    named = line[2:].split()[:1] if line.startswith(b"#!") else []
    missing = named and not os.path.exists(named[0])
    return f"bad interpreter({os.fsdecode(named[0])})" if missing else program


def _login_environment() -> dict[str, str]:
    """What the user's shell sets up at login."""
    import pwd
    import subprocess

    try:
        user = pwd.getpwuid(os.getuid())
    except KeyError:
        return {}
    base = {"HOME": user.pw_dir, "USER": user.pw_name, "LOGNAME": user.pw_name}
    base |= {"SHELL": user.pw_shell, "PATH": "/usr/local/bin:/usr/bin:/bin"}
    try:
        output = subprocess.run(
            [f"-{os.path.basename(user.pw_shell)}", "-c", r"printf '\0ROWEL\0'; env -0"],
            executable=user.pw_shell,
            env=base,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_LOGIN_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return base
    words = os.fsdecode(output.partition(_LOGIN_MARK)[2]).split("\0")
    return base | dict(word.split("=", 1) for word in words if "=" in word)


def _complain(text: str) -> None:
    os.write(2, os.fsencode(error_line(text)))

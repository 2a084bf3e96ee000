"""`rowel up`, `down`, `status` and `check`."""

import asyncio
import logging
import os
import socket
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import msgspec
from tabulate import tabulate

from rowel.agent.shepherd.relay import CARRIER_SOCKET
from rowel.client import discovery
from rowel.client.connection import PATIENCE
from rowel.client.machine import ThisMachine
from rowel.commands.invocation import Invocation
from rowel.commands.refusals import Exit
from rowel.commands.rowel import folders, logs, personal
from rowel.commands.rowel.supervisor import CONTROL_SOCKET, DaemonStatus, Supervisor, local_nodes
from rowel.model import hostlist
from rowel.model.conf.config import Config, Ignored, read_config
from rowel.model.errors import FailedPrecondition, RowelError, Unavailable
from rowel.model.job import UNFINISHED_STATES
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.node_view import NodeView
from rowel.proto.wire import socket_address

_START_SECONDS = 60
_STOP_SECONDS = 60
_POLL_SECONDS = 0.05
_READY = "ready"


def up(invocation: Invocation, conf: Path | None, nodes: int | None, *, foreground: bool) -> None:
    config, lock = _claim(invocation, conf, nodes)
    invocation.address = config.settings.socket_dir
    if foreground:
        _supervise(config, lock, lambda: _greet(invocation, config, conf), log_to_files=False)
        return
    invocation.stdout.flush()
    news, reporting = os.pipe()
    if os.fork() == 0:
        _detach(config, lock, reporting)
    os.close(reporting)
    os.close(lock)
    with open(news, "rb") as pipe:
        outcome = pipe.readline().decode().rstrip("\n")
    if outcome != _READY:
        raise FailedPrecondition(outcome or "the daemons ended at their start")
    _greet(invocation, config, conf)


def down(invocation: Invocation, *, cancel_jobs: bool) -> None:
    address = invocation.client.connection.address
    _order(address, b"status\n")  # refuses anyone who could not stop it, before a job is touched
    running: Counter[str] = Counter()
    with suppress(Unavailable):
        if cancel_jobs:
            cancel_all(invocation)
        running = _job_states(invocation)
    _order(address, b"down\n")
    invocation.say("The cluster is down.")
    if count := running.total() - running["PENDING"]:
        invocation.say(f"{count} job(s) go on running, and the next `rowel up` takes them back.")


def cancel_all(invocation: Invocation) -> None:
    invocation.client.control_jobs(JobFilter(states=UNFINISHED_STATES), JobAction(Verb.CANCEL))
    _wait(invocation, _STOP_SECONDS, lambda: not _job_states(invocation))


def status(invocation: Invocation) -> int:
    client = invocation.client
    info = client.describe()
    settings = {each.key: each.value for each in info.settings}
    nodes = client.nodes()
    rows = [
        ("Cluster", info.name),
        ("Configuration", settings["SLURM_CONF"]),
        ("Controller", client.connection.address),
        ("Up since", invocation.style().time(info.start_time)),
        ("Scheduler", info.scheduler_fault or "running"),
        ("Nodes", _tally(Counter(node.label(short=True) for node in nodes))),
        *(("Containment", line) for line in _containment(nodes)),
        ("Jobs", _tally(_job_states(invocation)).lower()),
        ("Reservations", _tally(Counter(each.state.lower() for each in client.reservations()))),
    ]
    lines = tabulate(rows, tablefmt="plain", disable_numparse=True).split("\n")
    with suppress(RowelError):  # only the daemons' owner may ask
        daemons = [
            (d.name, d.pid, d.restarts, d.log)
            for d in _order(client.connection.address, b"status\n")
        ]
        lines += "", *tabulate(daemons, ("Daemon", "Pid", "Restarts", "Log"), "plain").split("\n")
    for line in lines:
        invocation.say(line)
    return int(bool(info.scheduler_fault))


def _containment(nodes: Sequence[NodeView]) -> list[str]:
    """What the agents say is in force, with the nodes' names if they differ."""
    ways: dict[str, list[str]] = {}
    for node in nodes:
        if node.readings and node.readings.containment:
            ways.setdefault(node.readings.containment, []).append(node.name)
    if len(ways) == 1:
        return list(ways)
    return [f"{hostlist.fold(names)}: {way}" for way, names in ways.items()]


def usual_conf(invocation: Invocation) -> Path:
    own = discovery.personal_folder(invocation.environment, invocation.uid) / personal.CONF_FILE
    return own if own.exists() else discovery.SITE_CONF


def check(invocation: Invocation, conf: Path | None) -> None:
    path = conf or usual_conf(invocation)
    config, ignored = read_config(str(path), ThisMachine())
    invocation.say(
        f"{path}: {len(config.nodes)} node(s) in {len(config.partitions)} partition(s), no errors"
    )
    for line in _ignored_lines(ignored):
        invocation.say(line)


def _claim(invocation: Invocation, conf: Path | None, nodes: int | None) -> tuple[Config, int]:
    if conf and nodes:
        raise Exit(f"rowel: error: --nodes makes its own configuration, and {conf} is given too")
    with folders.file_errors():
        if conf:
            config, ignored = read_config(str(conf), ThisMachine())
            lock = folders.claim_state(
                Path(config.settings.state_dir), folders.own_paths(config.settings)
            )
        else:
            folder = discovery.personal_folder(invocation.environment, invocation.uid)
            lock = folders.claim_state(folder)
            config, ignored = read_config(
                str(personal.write_config(folder, invocation.host, nodes)), ThisMachine()
            )
            if Path(config.settings.state_dir) != folder:
                raise FailedPrecondition(
                    f"{config.settings.path} keeps its state elsewhere: give it with --config"
                )
    invocation.complain(*(f"rowel: {line}" for line in _ignored_lines(ignored)))
    return config, lock


def _supervise(
    config: Config, lock: int, on_answering: Callable[[], None], *, log_to_files: bool
) -> None:
    logs.configure("rowel", logging.WARNING)

    async def supervise() -> None:
        await Supervisor(config, lock, log_to_files=log_to_files).run(on_answering)

    with folders.file_errors():
        asyncio.run(supervise())


def _detach(config: Config, lock: int, reporting: int) -> None:
    """In the child: become the supervisor, and tell the parent how the start went."""

    def report(outcome: str) -> None:
        with suppress(OSError):
            os.write(reporting, outcome.replace("\n", " ").encode(errors="replace") + b"\n")

    try:
        os.setsid()
        os.chdir("/")
        log = Path(config.settings.state_dir, "log", "supervisor.log")
        log.parent.mkdir(exist_ok=True)
        os.dup2(os.open(os.devnull, os.O_RDWR), 0)
        os.dup2(0, 1)
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644), 2)
        # A pipe that the caller's shell has left open would keep its reader waiting.
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, lock, reporting}:
            with suppress(OSError):
                os.close(descriptor)
        _supervise(config, lock, lambda: report(_READY), log_to_files=True)
    except Exception as error:
        report(str(error))
    finally:
        os._exit(0)


def _greet(invocation: Invocation, config: Config, conf: Path | None) -> None:
    settings, local = config.settings, [spec.name for spec in local_nodes(config)]

    def silent() -> list[str]:
        nodes = invocation.client.nodes(local) if local else []
        return [node.name for node in nodes if "NOT_RESPONDING" in node.flags]

    try:
        if not _wait(invocation, _START_SECONDS, lambda: not silent()):
            invocation.complain(f"rowel: warning: no agent answers for {hostlist.fold(silent())}")
        invocation.say(
            f"Cluster {settings.cluster_name} is up, with {hostlist.fold(local) or 'no node'} on"
            " this host."
        )
        invocation.stdout.flush()
    except Unavailable as error:
        if settings.etcd:  # else it has been stopped again already
            invocation.complain(f"rowel: warning: {error.detail}")
    here = set(local)
    if remote := [spec.name for spec in config.nodes if spec.name not in here]:
        invocation.complain(
            f"rowel: warning: nodes on other hosts get no agent: {hostlist.fold(remote)};"
            " they need `rowel controller` in place of `rowel up`"
        )
    if conf and conf != discovery.SITE_CONF and not invocation.environment.get("SLURM_CONF"):
        invocation.hint(f"the commands find it after: export SLURM_CONF={conf}")
    if (
        conf
        and not settings.owner_uid
        and (closed := folders.closed_to_others(Path(settings.socket_dir)))
    ):
        invocation.complain(
            f"rowel: warning: other users cannot pass through {closed}; see RowelSocketDir"
        )


def _ignored_lines(ignored: list[Ignored]) -> Iterator[str]:
    if ignored:
        yield "these settings have no effect in Rowel:"
    for place, group in groupby(ignored, lambda each: each.place):
        yield f"  {place}: {' '.join(each.setting for each in group)}"


def _order(address: str, order: bytes) -> list[DaemonStatus]:
    try:
        with (
            socket_address(address, CONTROL_SOCKET) as path,
            socket.socket(socket.AF_UNIX) as control,
        ):
            control.settimeout(_STOP_SECONDS if order == b"down\n" else PATIENCE)
            control.connect(path)
            control.sendall(order)
            return msgspec.json.decode(control.makefile("rb").read(), type=list[DaemonStatus])
    except PermissionError:
        raise FailedPrecondition(
            "only the user who started the cluster, or root, may stop it"
        ) from None
    except TimeoutError:
        raise Unavailable(
            f"the supervisor at {address} does not answer; if it has been stopped, send it SIGCONT"
        ) from None
    except (OSError, msgspec.DecodeError):
        advice = " under `rowel up`; SIGTERM stops `rowel agent` and `rowel controller`"
        several_hosts = Path(address, CARRIER_SOCKET).exists()
        raise Unavailable(f"no cluster is running at {address}{advice * several_hosts}") from None


def _job_states(invocation: Invocation) -> Counter[str]:
    chunks = invocation.client.list_jobs(
        JobFilter(states=UNFINISHED_STATES), ["state"], include_hidden=True
    )
    return Counter(state for chunk in chunks for state in chunk.state)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items())) or "none"


def _wait(invocation: Invocation, seconds: float, done: Callable[[], bool]) -> bool:
    deadline = invocation.clock() + seconds
    while not done():
        if invocation.clock() > deadline:
            return False
        invocation.sleep(_POLL_SECONDS)
    return True

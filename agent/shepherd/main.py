"""The shepherd's loop: follow the agent's instructions until every process has gone."""

import json
import os
import resource
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NoReturn

from rowel.agent.shepherd import NO_ROOM, OUTCOME_DRAFT, OUTCOME_FILE, tasks, tree
from rowel.agent.shepherd.relay import Relay, Watches
from rowel.agent.shepherd.tasks import Description
from rowel.agent.shepherd.usage import Meter
from rowel.model import frames
from rowel.model.frames import OUT_OF_MEMORY_SIGNAL

_KILL_INTERVAL = 0.05
_ROOM_INTERVAL = 1.0
_TASKS_PER_THOUSAND_FILES = 160  # each has three pipes
# The deadline is a time of day, and the clock may be set while the shepherd sleeps.
_LONGEST_SLEEP = 60.0
_TIME_LIMIT = "DUE TO TIME LIMIT"


def tend(step: Description, listener: socket.socket, name: bytes) -> NoReturn:
    tree.take_name(b"rowel-" + name)
    # An agent reads the outcome as soon as its connection closes, so that must come last.
    shepherd = Shepherd(step, listener)
    outcome = json.dumps(shepherd.run()).encode()
    try:
        _record(outcome)
    except OSError:  # as when the spool has been removed
        shepherd.tell_agents(outcome)
    os._exit(0)


def _record(outcome: bytes) -> None:
    """Waits for room if it must: without an outcome, the job would be run again."""
    while True:
        try:
            with open(os.open(OUTCOME_DRAFT, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as file:
                file.write(outcome)
            os.rename(OUTCOME_DRAFT, OUTCOME_FILE)
            return
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
        time.sleep(_ROOM_INTERVAL)


class Shepherd:
    def __init__(self, step: Description, listener: socket.socket) -> None:
        self._step, self._listener = step, listener
        listener.set_inheritable(False)
        self._instructions: Description = step["instructions"]
        self._agents: dict[socket.socket, bytes] = {}
        self._relay: Relay | None = None
        self._unstarted: list[tuple[Description, list[int | None]]] = []
        self._ranks: dict[int, int] = {}  # of the tasks that still run, by pid
        self._statuses: list[int] = []
        self._childless = self._frozen = self._timed_out = False
        self._last_signal = 0
        self._kill_time: float | None = None
        self._cgroup: str = step.get("cgroup", "")
        self._meter = Meter(self._cgroup, step.get("polled_limit", 0))
        self._out_of_memory = False

    def run(self) -> Description:
        tree.adopt_orphans()
        os.register_at_fork(after_in_child=self._hang_up)
        self._wakeups, alarm = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: None)  # seen through the pipe
        failures, self._failures = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._attempt(self._prepare)
        while not self._over():
            self._poll_memory()
            self._follow_instructions()
            self._wait()
        os.close(self._failures)
        return self._outcome(os.read(failures, 500).decode(errors="replace").partition("\n")[0])

    def tell_agents(self, outcome: bytes) -> None:
        for agent in self._agents:
            with suppress(OSError):
                agent.sendall(outcome)

    def _hang_up(self) -> None:
        """A child that is slow to start must not hide the shepherd's death from the agent."""
        for connection in (self._listener, *self._agents):
            connection.close()

    def _attempt(self, part_of_launch: Callable[[], None]) -> None:
        try:
            part_of_launch()
        except OSError as error:
            os.write(self._failures, f"{error}\n".encode(errors="replace"))
            self._kill_time = time.monotonic()
            self._drop_unstarted()

    def _prepare(self) -> None:
        """A batch script starts at once, and srun's tasks when all their nodes are ready."""
        step = self._step
        if not step["relay"]:
            self._unstarted = [(task, tasks.NOT_RELAYED) for task in step["tasks"]]
            self._start_tasks()
            return
        if len(step["tasks"]) > _TASKS_PER_THOUSAND_FILES:
            _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        if not step["append"] and (step["tasks"][0]["stdout"] or step["tasks"][0]["stderr"]):
            tasks.empty_outputs(step)
        relay = self._relay = Relay(step)
        self._unstarted = [(task, relay.streams_for(task)) for task in step["tasks"]]

    def _start_tasks(self) -> None:
        for task, streams in self._unstarted:
            self._ranks[tasks.start(self._step, task, streams, self._failures)] = task["rank"]
        self._childless = False
        self._drop_unstarted()

    def _drop_unstarted(self) -> None:
        for _, streams in self._unstarted:
            for descriptor in filter(None, streams):
                os.close(descriptor)
        self._unstarted = []

    def _over(self) -> bool:
        self._reap()
        # An srun that does not read must not keep a cancelled step's nodes.
        abandoned = self._instructions["ending"] is not None and self._killing()
        gone = self._childless and not self._unstarted
        return gone and (not self._relay or self._relay.drained or abandoned)

    def _reap(self) -> None:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if (rank := self._ranks.pop(ended[0], None)) is not None:
                    self._task_ended(rank, ended[1])
        except ChildProcessError:
            self._childless = True

    def _task_ended(self, rank: int, status: int) -> None:
        if not self._out_of_memory and (kills := self._meter.kernel_kills()):
            self._ran_out_of_memory(
                f"Detected {kills} oom_kill event{'s' * (kills > 1)} in"
                f" StepId={self._step['step_id']}. Some of the step tasks have been OOM Killed."
            )
        self._statuses.append(status)
        if self._relay:
            self._relay.task_ended(rank, OUT_OF_MEMORY_SIGNAL if self._out_of_memory else status)

    def _poll_memory(self) -> None:
        if (used := self._meter.excess()) and self._kill_time is None:
            self._kill_time = time.monotonic()
            tree.kill(self._cgroup)
            self._ran_out_of_memory(
                f"StepId={self._step['step_id']} exceeded memory limit"
                f" ({used} > {self._step['polled_limit']}), being killed"
            )

    def _ran_out_of_memory(self, evidence: str) -> None:
        self._out_of_memory = True
        self._tell_user(evidence, "Exceeded job memory limit")

    def _tell_user(self, *errors: str) -> None:
        text = "".join(map(tasks.error_line, errors))
        if self._relay:
            self._relay.send(frames.NOTICE, 0, text.encode())
        else:
            tasks.append_notice(self._step, text)

    def _follow_instructions(self) -> None:
        told = self._instructions
        if told["cpus"] and told["cpus"] != self._step["instructions"]["cpus"]:
            self._step["instructions"] = told
            tree.move_to(told["cpus"])
        if self._unstarted and self._relay and self._relay.all_here:
            self._attempt(self._start_tasks)
        for serial, number, shell_only in told["signals"]:
            if serial > self._last_signal:
                self._last_signal = serial
                tree.send(list(self._ranks) if shell_only else tree.descendants(), number)
        if self._kill_time is None:
            if told["ending"] is not None:
                self._terminate(told["ending"])
            elif not (self._ranks or self._unstarted):
                self._kill_time = time.monotonic()  # what the tasks left behind goes with them
            elif self._relay and not self._relay.connected:
                self._terminate("")
            elif 0 < told["deadline"] <= time.time():
                self._timed_out = True
                self._terminate(_TIME_LIMIT)
            elif told["suspended"] != self._frozen:
                self._frozen = told["suspended"]
                tree.freeze() if self._frozen else tree.send(tree.descendants(), signal.SIGCONT)
        if self._killing() and not self._childless:
            tree.kill(self._cgroup)

    def _terminate(self, why: str) -> None:
        """TERM now, and KILL after KillWait."""
        step = self._step
        self._drop_unstarted()
        self._kill_time = time.monotonic() + self._instructions["kill_wait"]
        if why and self._ranks and step["title"]:
            when = time.strftime("%FT%T")
            self._tell_user(f"*** {step['title']} ON {step['node']} CANCELLED AT {when} {why} ***")
        processes = tree.descendants()
        tree.send(processes, signal.SIGTERM)
        tree.send(processes, signal.SIGCONT)

    def _killing(self) -> bool:
        return self._kill_time is not None and self._kill_time <= time.monotonic()

    def _wait(self) -> None:
        watches: Watches = self._relay.watches() if self._relay else {}
        watches[self._wakeups] = [(select.POLLIN, self._woken)]
        watches[self._listener.fileno()] = [(select.POLLIN, self._accept)]
        for agent in self._agents:
            watches[agent.fileno()] = [(select.POLLIN, partial(self._listen, agent))]
        poll = select.poll()
        for descriptor, handlers in watches.items():
            poll.register(descriptor, sum(events for events, _ in handlers))
        sleep = min(self._sleep(), max(self._meter.due - time.monotonic(), 0))
        for descriptor, happened in poll.poll(1000 * sleep):
            for events, handle in watches[descriptor]:
                if happened & (events | select.POLLHUP | select.POLLERR):
                    handle()

    def _sleep(self) -> float:
        if self._childless and self._killing():
            return _LONGEST_SLEEP
        if self._kill_time is not None:
            return max(self._kill_time - time.monotonic(), _KILL_INTERVAL)
        deadline = self._instructions["deadline"]
        return min(max(deadline - time.time(), 0), _LONGEST_SLEEP) if deadline else _LONGEST_SLEEP

    def _woken(self) -> None:
        if signal.SIGTERM in os.read(self._wakeups, 4096) and self._kill_time is None:
            self._terminate("DUE to SIGNAL Terminated")

    def _accept(self) -> None:
        self._agents[self._listener.accept()[0]] = b""

    def _listen(self, agent: socket.socket) -> None:
        try:
            data = agent.recv(frames.READ_BYTES)
        except OSError:
            data = b""
        *lines, self._agents[agent] = (self._agents[agent] + data).split(b"\n")
        for line in lines:
            self._instructions = json.loads(line)
            self._follow_instructions()
        if not data:
            del self._agents[agent]
            agent.close()

    def _outcome(self, failure: str) -> Description:
        codes = [os.waitstatus_to_exitcode(status) for status in self._statuses]
        worst = max(
            codes,
            key=lambda code: 128 - code if code < 0 else code,
            default=tasks.LAUNCH_FAILURE_CODE,
        )
        worst = -OUT_OF_MEMORY_SIGNAL if self._out_of_memory else worst
        return {
            "code": max(worst, 0),
            "signal": max(-worst, 0),
            "time": int(time.time()),
            "timed_out": self._timed_out,
            "failure": failure,
            "usage": self._meter.totals(),
        }

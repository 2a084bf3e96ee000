"""The controller's pure core, with a fake clock and simulated agents.

Every change goes through the log's encoding, and is followed by chores and scheduling passes until
nothing is left to do. Lengths of time are in minutes, and times in minutes from `EPOCH`.
"""

from functools import partial

from rowel.controller.scheduler.backfill import schedule
from rowel.controller.service.handlers.zones import find_zone
from rowel.controller.state import (
    agent_reports,
    chores,
    configuration,
    job_actions,
    job_updates,
    nodes,
    partitions,
    reservations,
    selection,
    starts,
    submission,
)
from rowel.controller.state.entry import decode, encode
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Operation, decide
from rowel.model import hostlist
from rowel.model.assignment import Event, Report
from rowel.model.conf.config import read_config
from rowel.model.edits import ListEdit
from rowel.model.identity import User
from rowel.model.job import STATE_CODES
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobChanges, JobSpec, Shape
from rowel.model.limits import UNLIMITED
from rowel.model.node import NodeAction, NodeChanges, Readings
from rowel.model.partition import PartitionChanges, Setting
from rowel.model.reservation import ReservationChanges
from rowel.model.step import BATCH_STEP, ExitStatus

EPOCH = 2_064_297_600

ROOT = User(0, 0, "root", "root", (0,), ("root",))
ALICE = User(2001, 3001, "alice", "physics", (3001,), ("physics",))
BOB = User(2002, 3001, "bob", "physics", (3001,), ("physics",))
CAROL = User(2003, 3002, "carol", "biology", (3002,), ("biology",))
_USERS = (ROOT, ALICE, BOB, CAROL)
_DIRECTORY = reservations.Directory(
    {user.name: user.uid for user in _USERS}, {user.group: user.gid for user in _USERS}
)

_SETTINGS = """
StateSaveLocation=/state
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SchedulerParameters=requeue_delay=60
"""
FOUR_NODES = """
NodeName=n[1-4] CPUs=4 RealMemory=8000
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10
PartitionName=urgent Nodes=ALL DefaultTime=10 PriorityTier=2
"""
ONE_NODE = FOUR_NODES.replace("n[1-4]", "n1")
TWO_NODES = FOUR_NODES.replace("n[1-4]", "n[1-2]")

_MOST_ROUNDS = 200


def at(minutes):
    return EPOCH + round(minutes * 60)


class _ConfFile:
    def __init__(self, text):
        self._text = text

    def read(self, path):
        return self._text

    def matching(self, pattern):
        return []

    def uid_of(self, user):
        return _DIRECTORY.uids.get(user)

    def own_uid(self):
        return 0


def config(*settings, cluster=FOUR_NODES):
    return read_config("slurm.conf", _ConfFile("\n".join([_SETTINGS, cluster, *settings])))[0]


def _job_fields(*, on=None, nodes=None, cpus=None, memory=None, partition=None, **fields):
    """`on`, `nodes`, `cpus`, `memory` and `partition` are sbatch's -w, -N, -c, --mem and -p."""
    short = {
        "required_nodes": on,
        "min_nodes": nodes,
        "max_nodes": nodes,
        "cpus_per_task": cpus,
        "memory_per_node": memory,
        "partitions": partition and tuple(partition.split(",")),
    }
    if "minutes" in fields:
        minutes = fields.pop("minutes")
        fields["time_limit"] = minutes if minutes == UNLIMITED else minutes * 60
    if "time_min" in fields:
        fields["time_min"] *= 60
    fields |= {name: at(fields[name]) for name in ("begin", "deadline") if name in fields}
    return {name: value for name, value in short.items() if value is not None} | fields


def _job_spec(fields):
    shape = {name: fields[name] for name in fields if name in Shape.__struct_fields__}
    return JobSpec(shape=Shape(**shape), **{n: fields[n] for n in fields if n not in shape})


def _reservation_changes(*, start=None, end=None, minutes=None, **fields):
    lists = ("nodes", "flags", "users", "groups", "accounts", "allowed_partitions")
    return ReservationChanges(
        start=None if start is None else at(start),
        end=None if end is None else at(end),
        duration=None if minutes is None else minutes * 60,
        **{name: ListEdit.parse(text) if name in lists else text for name, text in fields.items()},
    )


def _known(changes):
    return _DIRECTORY._replace(zone=find_zone(changes.named_zone or "UTC"))


def _partition_changes(nodes=None, **settings):
    pairs = tuple(Setting(key, str(value)) for key, value in settings.items())
    return PartitionChanges(pairs, None if nodes is None else ListEdit.parse(nodes))


def _chosen(job):
    return JobFilter((JobId.parse(str(job)),))


class Core:
    def __init__(self, *settings, cluster=FOUR_NODES):
        self.state, self.now, self.log = State(), EPOCH, []
        # Agents that do not answer, and those that answer but cannot end their jobs' processes.
        self.silent, self.stuck = set(), set()
        # Each is called with the snapshot, the time and the plan of every pass.
        self.observers = []
        self.restart(*settings, cluster=cluster)
        for name in self.state.nodes:
            self.register(name)

    # Driving the core, as the service does.

    def apply(self, rule, user=None, request_id=""):
        """One operation, and no scheduling."""
        receipt, entry = decide(self.state, Operation("test", rule, user, request_id), self.now)
        if entry:
            self.log.append(encode(entry))
        return receipt

    def do(self, rule, user=None, request_id=""):
        receipt = self.apply(rule, user, request_id)
        self.settle()
        return receipt

    def settle(self):
        for _ in range(_MOST_ROUNDS):
            logged = len(self.log)
            survey = chores.survey(self.state.snapshot(), self.now)
            self.apply(partial(chores.attend, found=survey))
            self._release_nodes()
            self.plan = self.think()
            self.apply(partial(starts.carry_out, plan=self.plan))
            if len(self.log) == logged:
                assert not self.plan.has_actions, "the state refused a fresh plan"
                self._next_time = min(survey.next_time, self.plan.valid_until)
                return
        raise AssertionError("the cluster does not come to rest")

    def think(self):
        snapshot = self.state.snapshot(frozenset(self.silent))
        plan = schedule(snapshot, self.now)
        for observe in self.observers:
            observe(snapshot, self.now, plan)
        return plan

    def wait(self, minutes):
        """The core wakes only at the times that it has asked for."""
        until = self.now + round(minutes * 60)
        while self._next_time <= until:
            self.now = self._next_time
            self.settle()
        self.now = until

    def set_clock(self, minutes):
        """A jump, with no time in between."""
        self.now = at(minutes)
        self.settle()

    def replayed(self):
        state = State()
        for data in self.log:
            state.apply(decode(data))
        return state

    # Users and administrators.

    def submit(self, user=ALICE, **fields):
        return self.submit_for_receipt(user, **fields).job_id

    def submit_for_receipt(self, user=ALICE, request_id="", **fields):
        spec = _job_spec({"batch": True} | _job_fields(**fields))
        return self.do(partial(submission.submit, spec=spec), user, request_id)

    def act(self, verb, job, user=ROOT, **details):
        """Returns the name of the cause if the job refuses, and else None."""
        rule = partial(job_actions.act, wanted=_chosen(job), action=JobAction(verb, **details))
        return self._refusal(rule, user)

    def cancel(self, job, user=ROOT):
        return self.act(Verb.CANCEL, job, user)

    def update_job(self, job, user=ROOT, array_throttle=None, **fields):
        """Returns the name of the cause if the job refuses, and else None."""
        fields = _job_fields(**fields)
        changes = JobChanges(_job_spec(fields), tuple(fields), array_throttle=array_throttle)
        return self._refusal(
            partial(job_updates.update, wanted=_chosen(job), changes=changes), user
        )

    def reserve(self, name, user=ROOT, **fields):
        """Unless told otherwise, for alice, from now and for an hour."""
        defaults = {"start": (self.now - EPOCH) / 60, "minutes": 60}
        if fields.keys().isdisjoint(("groups", "accounts")):
            defaults["users"] = "alice"
        changes = _reservation_changes(**defaults | fields)
        return self.do(
            lambda tx: reservations.create(tx, name, changes, _known(changes)), user
        ).name

    def update_reservation(self, name, user=ROOT, **fields):
        changes = _reservation_changes(**fields)
        self.do(lambda tx: reservations.update(tx, name, changes, _known(changes)), user)

    def delete_reservation(self, name, user=ROOT):
        self.do(partial(reservations.delete, name=name), user)

    def set_nodes(self, pattern, state=None, user=ROOT, **fields):
        action = state and NodeAction(state)
        reason = {"reason": "repair"} if action and action.needs_reason else {}
        changes = NodeChanges(action, **reason | fields)
        self.do(partial(nodes.update, pattern=pattern, changes=changes), user)

    def create_partition(self, name, user=ROOT, **settings):
        self.do(partial(partitions.create, name=name, changes=_partition_changes(**settings)), user)

    def update_partition(self, name, user=ROOT, **settings):
        self.do(partial(partitions.update, name=name, changes=_partition_changes(**settings)), user)

    def delete_partition(self, name, user=ROOT):
        self.do(partial(partitions.delete, name=name), user)

    def reconfigure(self, *settings, cluster=FOUR_NODES):
        self.do(partial(configuration.reconfigure, config=config(*settings, cluster=cluster)), ROOT)

    def restart(self, *settings, cluster=FOUR_NODES):
        self.state = self.replayed()
        self.do(partial(configuration.start_with, config=config(*settings, cluster=cluster)))

    # Agents.

    def register(self, node, agent_start_time=EPOCH):
        self.silent.discard(node)
        readings = Readings(agent_start_time=agent_start_time)
        self.do(partial(agent_reports.register, name=node, readings=readings))

    def lose(self, node):
        self.silent.add(node)
        self.do(partial(agent_reports.lose, name=node))

    def report(self, job, event, code=0, run=None, time=0):
        record = self.job(job)
        serial = run or record.started.serial
        reports = (Report(record.id, serial, event, BATCH_STEP, ExitStatus(code), time=time),)
        self.do(partial(agent_reports.take_note, node=record.started.nodes[0], reports=reports))

    def finish(self, job, code=0):
        self.report(job, Event.STEP_ENDED, code)

    # What users see.

    def job(self, job):
        """By its id, or for an array's task by a text such as `7_2`."""
        if isinstance(job, int):
            return self.state.jobs[job]
        (match,) = selection.named(self.state, JobId.parse(job))
        return match.job

    def status(self, job):
        """`R n[1-2]`, `PD Resources`, or the long name of any other state."""
        record = self.job(job)
        state = record.listed_state
        if state == "PENDING":
            wait = self.plan.waits[record.id]
            return f"PD {wait.reason.text(wait.detail)}"
        if state == "RUNNING":
            return f"R {hostlist.fold(record.started.nodes)}"
        return state

    def states(self, *jobs):
        return " ".join(STATE_CODES[self.job(job).listed_state] for job in jobs)

    def expected_start(self, job):
        """In minutes, to the nearest one."""
        forecast = self.plan.forecasts.get(job)
        return forecast and round((forecast.start - EPOCH) / 60)

    def _refusal(self, rule, user):
        return next((failure.cause for failure in self.do(rule, user).failures), None)

    def _release_nodes(self):
        for job in [job for job in self.state.jobs.values() if job.completing]:
            reports = (Report(job.id, job.started.serial, Event.RELEASED),)
            for node in sorted(set(job.started.completing) - self.silent - self.stuck):
                self.apply(partial(agent_reports.take_note, node=node, reports=reports))

"""Whatever happens to a cluster, in whatever order, the scheduler keeps its promises.

The oracles here share no logic with the scheduler. They count every minute of every node.
"""

from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from rowel.controller.scheduler import eligibility, fences
from rowel.controller.state.entry import decode, encode
from rowel.controller.state.state import State
from rowel.model import hostlist
from rowel.model.errors import RowelError
from rowel.model.job import JobState
from rowel.model.job_control import Verb
from rowel.model.job_spec import EndWarning
from rowel.model.reasons import Reason
from rowel.model.reservation import Flag, crosses

from support.core import ALICE, BOB, EPOCH, Core

CPUS, MEMORY = 4, 4000
CLUSTER = f"""
NodeName=n[1-3] CPUs={CPUS} RealMemory={MEMORY}
PartitionName=batch Nodes=n[1-3] Default=YES
PartitionName=left Nodes=n[1-2]
PartitionName=right Nodes=n[2-3]
PartitionName=urgent Nodes=n[1-3] PriorityTier=2
"""
BY_TIER = "PreemptType=preempt/partition_prio\nPreemptMode="
THRICE, FAR = "FREQ=HOURLY;COUNT=3", 3 * 3600
LISTED_STATES = {*JobState, "COMPLETING"}


def minutes(start, end):
    """Every minute that has a second in this stretch of time."""
    return range(start // 60, (end + 59) // 60)


def layer(reservation):
    return (Flag.MAINT in reservation.flags) * 2 or (Flag.OVERLAP in reservation.flags) * 1


def windows(reservation, start, end):
    """Those that share a second with this stretch of time, for a job that starts with it."""
    length, openings = reservation.end - reservation.start, [reservation.start]
    if Flag.TIME_FLOAT in reservation.flags:
        openings = [start + reservation.lead]
    elif Flag.HOURLY in reservation.flags:
        openings = range(reservation.start, end, 3600)
    elif reservation.recurrence:  # by THRICE
        first = reservation.recurrence.first
        openings = [t for t in range(first, first + 3 * 3600, 3600) if t >= reservation.start]
    return [range(t, t + length) for t in openings if t < end and start < t + length]


def window_from(reservation, time):
    return next(iter(windows(reservation, time, time + FAR)), None)


def cores_on(reservation, node):
    return sum(each.cpus for each in reservation.portions if each.node == node)


class Oracle:
    """A table of what is taken on each node in each minute."""

    def __init__(self, snapshot, now):
        self.snapshot, self.now = snapshot, now
        self.cpus, self.memory, self.cpus_inside = Counter(), Counter(), Counter()
        for job in snapshot.jobs.values():
            if job.state is JobState.RUNNING:
                run = job.started
                self.take(job, run.nodes, run.start + run.suspended_seconds, running=True)

    def own(self, job):
        return self.snapshot.reservations.get(job.spec.reservation)

    def take(self, job, nodes, start, running=False):
        end, own = start + job.spec.time_limit, self.own(job)
        if own and Flag.FLEX not in own.flags:
            closes = own.closed_at or own.end if running else window_from(own, start).stop
            end = min(end, closes + self.snapshot.settings.reservation_overrun)
        for key in ((node, minute) for node in nodes for minute in minutes(start, end)):
            self.cpus[key] += job.spec.shape.cpus_per_task
            self.cpus_inside[job.spec.reservation, key] += job.spec.shape.cpus_per_task
            self.memory[key] += job.spec.shape.memory_per_node

    def barriers(self, job, node, start):
        """The reservations on the node that the job must keep off, with their windows."""
        own = self.own(job)
        for other in self.snapshot.reservations.values():
            if other is own or node not in other.nodes:
                continue
            if own and layer(own) > 0 and layer(own) >= layer(other):
                window = window_from(own, start)
                if windows(other, window.start, window.stop):
                    continue
            if not (job.spec.warning and other.max_start_delay):
                yield from ((other, w) for w in windows(other, start, start + job.spec.time_limit))

    def reservations_allow(self, job, node, start):
        if own := self.own(job):
            window = window_from(own, start)
            if not (window and (Flag.FLEX in own.flags or (node in own.nodes and start in window))):
                return False
        return all(other.portions for other, _ in self.barriers(job, node, start))

    def has_room(self, job, node, start):
        shape, own = job.spec.shape, self.own(job)
        barriers = [pair for pair in self.barriers(job, node, start) if pair[0].portions]

        def unused(reservation, minute):
            inside = self.cpus_inside[reservation.name, (node, minute)]
            return max(0, cores_on(reservation, node) - inside)

        def cpus(minute):
            kept = sum(unused(other, minute) for other, w in barriers if 60 * minute in w)
            free = CPUS - self.cpus[node, minute] - kept
            confined = own and own.portions and Flag.FLEX not in own.flags
            return min(free, unused(own, minute)) if confined else free

        return all(
            shape.cpus_per_task <= cpus(minute)
            and self.memory[node, minute] + shape.memory_per_node <= MEMORY
            for minute in minutes(start, start + job.spec.time_limit)
        )

    def fits(self, job, start):
        usable = {
            name
            for name, node in self.snapshot.nodes.items()
            if not (node.down or node.drain or name in self.snapshot.silent)
            and self.reservations_allow(job, name, start)
            and self.has_room(job, name, start)
        }
        shape, partitions = job.spec.shape, self.snapshot.partitions
        choices = (usable.intersection(partitions[name].nodes) for name in job.spec.partitions)
        required = set(hostlist.expand(shape.required_nodes))
        return any(len(nodes) >= shape.min_nodes and required <= nodes for nodes in choices)

    def earliest(self, job):
        ends = [r.end + FAR * bool(r.recurrence) for r in self.snapshot.reservations.values()]
        empty = max([self.now, *ends, *(60 * minute + 60 for _, minute in self.cpus)])
        empty += 3600 * any(each.recurrence for each in self.snapshot.reservations.values())
        return next((t for t in range(self.now, empty + 1, 60) if self.fits(job, t)), None)

    def tier(self, job):
        return self.snapshot.partitions[job.spec.partitions[0]].priority_tier

    def queue(self):
        def is_eligible(job):
            own = self.own(job)
            free = not job.hold and not job.dependency and job.spec.begin <= self.now
            return (
                job.pending
                and free
                and (not own or Flag.FLEX in own.flags or own.start <= self.now)
            )

        def rank(job):
            return not self.own(job), -self.tier(job), job.id + job.spec.nice, job.id

        return sorted(filter(is_eligible, self.snapshot.jobs.values()), key=rank)

    def foresees_the_pass(self):
        """It knows nothing of preemption, arrays, jobs that are neither running nor gone, a
        choice of reservations, or cores that are reserved again and again.
        """
        reservations = self.snapshot.reservations.values()
        magnets = any(Flag.MAGNETIC in each.flags for each in reservations)
        jobs, queue = self.snapshot.jobs.values(), self.queue()
        tiers = [self.tier(job) for job in jobs if job.state is JobState.RUNNING]
        outranks = any(self.tier(job) > tier for job in queue for tier in tiers)
        return not (
            self.now % 60
            or (outranks and self.snapshot.settings.preempt_type)
            or any(job.array or "," in job.spec.reservation for job in queue)
            or (magnets and any(job.user == ALICE and not job.spec.reservation for job in queue))
            or any(job.spec.warning and job.active for job in jobs)
            or any(each.portions and each.recurrence for each in reservations)
            or any(job.completing or job.state is JobState.SUSPENDED for job in jobs)
        )


def check_pass(snapshot, now, plan):
    oracle = Oracle(snapshot, now)
    for start in plan.starts:
        for share in start.shares:
            allowed = oracle.reservations_allow(start.job, share.node, now)
            assert allowed, f"job {start.job.id} starts into a reservation that it may not use"
            if not any(job.state is JobState.SUSPENDED for job in snapshot.jobs.values()):
                assert oracle.has_room(start.job, share.node, now), "a job takes reserved cores"
    if oracle.foresees_the_pass():
        check_each_turn(oracle, plan)
        check_first_in_line(Oracle(snapshot, now), plan)


def started_nodes(plan):
    return {start.job.id: [share.node for share in start.shares] for start in plan.starts}


def check_each_turn(oracle, plan):
    started = started_nodes(plan)
    for job in oracle.queue():
        earliest, forecast = oracle.earliest(job), plan.forecasts.get(job.id)
        if job.id in started:
            start, nodes = oracle.now, started[job.id]
        else:
            assert earliest != oracle.now, f"job {job.id} waits, though it would delay nobody"
            start, nodes = forecast or (None, ())
            assert start == earliest, f"job {job.id} is not expected at its earliest start"
        if nodes:
            fits = all(oracle.has_room(job, node, start) for node in nodes)
            assert fits, f"job {job.id} delays an earlier one"
            oracle.take(job, nodes, start)


def check_first_in_line(oracle, plan):
    started, queue = started_nodes(plan), oracle.queue()
    while queue and queue[0].id in started:
        job = queue.pop(0)
        oracle.take(job, started[job.id], oracle.now)
    if queue:
        promised = oracle.earliest(queue[0])
        for job in queue[1:]:
            oracle.take(job, started.get(job.id, ()), oracle.now)
        assert oracle.earliest(queue[0]) == promised, "backfill delays the first job in line"


def tables(state):
    """The order of each table counts too."""
    records = (state.nodes, state.partitions, state.reservations, state.jobs)
    return state, [list(table) for table in records], state.job_count


nodes = st.sampled_from(["n1", "n2", "n3"])
node_lists = st.sampled_from(["n1", "n2", "n3", "n[1-2]", "n[2-3]", "n[1-3]"])
names = st.sampled_from(["a", "b", "c"])
lengths = st.integers(1, 12)
flags = st.sampled_from(["", "IGNORE_JOBS", "MAINT,IGNORE_JOBS", "OVERLAP", "NO_HOLD_JOBS"])
kinds = st.one_of(
    st.fixed_dictionaries({"flags": st.sampled_from(["HOURLY", "HOURLY,MAINT", "TIME_FLOAT"])}),
    st.fixed_dictionaries({"flags": st.sampled_from(["FLEX", "MAGNETIC", "PURGE_COMP=2"])}),
    st.fixed_dictionaries(
        {"cores": st.sampled_from([(2,), (3,), (4,)])},
        optional={"flags": st.sampled_from(["FLEX", "MAGNETIC", "HOURLY", "IGNORE_JOBS"])},
    ),
    st.sampled_from([{"rule": THRICE}, {"max_start_delay": 60}, {"earliest": True, "start": None}]),
)
jobs = st.fixed_dictionaries(
    {
        "minutes": lengths,
        "nodes": st.integers(1, 3),
        "cpus": st.sampled_from([4, 3, 2, 1]),
        "memory": st.sampled_from([500, 1500, 3000]),
        "partition": st.sampled_from(["batch", "batch", "left", "left,right", "urgent"]),
    },
    optional={"on": nodes, "nice": st.integers(0, 5)},
)
picks = st.integers(0, 30)


class Cluster(RuleBasedStateMachine):
    @initialize(
        preemption=st.sampled_from(["", "", BY_TIER + "REQUEUE", BY_TIER + "SUSPEND,GANG"]),
        overrun=st.sampled_from([0, 2]),
    )
    def start(self, preemption, overrun):
        self.settings = (preemption, f"ResvOverRun={overrun}", "ReturnToService=1")
        self.core = Core(*self.settings, cluster=CLUSTER)
        self.core.observers += (check_pass, self.note_preemptors)
        self.preemptors = {}

    def note_preemptors(self, snapshot, now, plan):
        self.preemptors |= {job.id: job for _, job in plan.preemptions if not job.array}

    def attempt(self, change, *arguments, **fields):
        before = tables(self.core.state.copy())
        with suppress(RowelError):
            return change(*arguments, **fields)
        assert tables(self.core.state) == before, "a refused operation changed the state"
        return None

    def picked(self, pick, test=lambda job: True):
        """One of the jobs that pass the test, in a list that is empty if none does."""
        found = [job.id for job in self.core.state.jobs.values() if test(job)]
        return [found[pick % len(found)]] if found else []

    @rule(batch=st.lists(jobs, min_size=1, max_size=3))
    def submit(self, batch):
        for fields in batch:
            self.attempt(self.core.submit, BOB, **fields)

    @precondition(lambda self: self.core.state.reservations)
    @rule(fields=jobs, pick=picks)
    def submit_to_a_reservation(self, fields, pick):
        known = list(self.core.state.reservations)
        self.attempt(self.core.submit, ALICE, reservation=known[pick % len(known)], **fields)

    @precondition(lambda self: self.core.state.reservations)
    @rule(
        fields=jobs,
        extra=st.sampled_from(
            [{}, {"reservation": "a,b"}, {"warning": EndWarning(10, 60, yields=True)}]
        ),
    )
    def submit_a_job_with_a_choice(self, fields, extra):
        self.attempt(self.core.submit, ALICE, **fields, **extra)

    @rule(fields=jobs, kind=st.sampled_from(["afterok", "afterany", "array"]), pick=picks)
    def submit_an_array_or_a_dependent(self, fields, kind, pick):
        for other in self.picked(pick):
            extra = {"array": "0-2%2"} if kind == "array" else {"dependency": f"{kind}:{other}"}
            self.attempt(self.core.submit, BOB, **fields, **extra)

    @rule(
        verb=st.sampled_from(
            [Verb.CANCEL, Verb.HOLD, Verb.RELEASE, Verb.REQUEUE, Verb.SUSPEND, Verb.RESUME]
        ),
        pick=picks,
    )
    def act(self, verb, pick):
        for job in self.picked(pick):
            self.core.act(verb, job)

    @rule(pick=picks, code=st.integers(0, 1))
    def finish_early(self, pick, code):
        for job in self.picked(pick, lambda job: job.state is JobState.RUNNING):
            self.core.finish(job, code)

    @rule(name=names, nodes=node_lists, delay=st.integers(0, 12), length=lengths, flags=flags)
    def reserve(self, name, nodes, delay, length, flags):
        start = (self.core.now - EPOCH) // 60 + delay
        self.attempt(self.core.reserve, name, nodes=nodes, start=start, minutes=length, flags=flags)

    @rule(name=names, nodes=node_lists, delay=st.integers(0, 6), length=lengths, kind=kinds)
    def reserve_another_kind(self, name, nodes, delay, length, kind):
        fields = {"nodes": nodes, "start": (self.core.now - EPOCH) // 60 + delay, "minutes": length}
        self.attempt(self.core.reserve, name, **fields | kind)

    @rule(
        name=names, count=st.integers(1, 2), length=lengths, flag=st.sampled_from(["", "REPLACE"])
    )
    def reserve_a_count(self, name, count, length, flag):
        self.attempt(self.core.reserve, name, node_count=count, minutes=length, flags=flag)

    @precondition(lambda self: self.core.state.reservations)
    @rule(
        name=names,
        change=st.one_of(
            st.none(),
            st.fixed_dictionaries({"minutes": lengths}),
            st.fixed_dictionaries({"nodes": node_lists}),
            st.fixed_dictionaries({"flags": flags}),
            st.sampled_from([{"users": "bob"}, {"skip": True}, {"flags": "-HOURLY"}]),
        ),
    )
    def change_or_delete_a_reservation(self, name, change):
        if change:
            self.attempt(self.core.update_reservation, name, **change)
        else:
            self.attempt(self.core.delete_reservation, name)

    @rule(node=nodes, event=st.sampled_from(["DOWN", "DRAIN", "RESUME", "RESUME", "silence"]))
    def change_a_node(self, node, event):
        if node in self.core.silent:
            self.core.register(node)
        elif event == "silence":
            self.core.lose(node)
        else:
            self.attempt(self.core.set_nodes, node, event)

    @rule(length=st.sampled_from([1, 2, 3, 4, 6, 55]))
    def wait(self, length):
        self.core.wait(length)

    @rule()
    def replay(self):
        core, restored = self.core, State()
        restored.apply(decode(encode(core.state.as_entry())))
        assert tables(core.replayed()) == tables(restored) == tables(core.state)
        core.restart(*self.settings, cluster=CLUSTER)
        assert tables(core.state) == tables(restored)

    @invariant()
    def nothing_is_given_twice(self):
        cpus, memory = Counter(), Counter()
        for job in self.core.state.jobs.values():
            for share in job.started.shares if job.active else ():
                memory[share.node] += share.memory
                if job.state is JobState.RUNNING:
                    assert len(share.cpu_ids) == job.spec.shape.cpus_per_task
                    cpus.update((share.node, cpu) for cpu in share.cpu_ids)
        assert all(cpu < CPUS and uses == 1 for (_, cpu), uses in cpus.items())
        assert all(used <= MEMORY for used in memory.values())

    @invariant()
    def no_core_is_reserved_twice(self):
        now, reservations = self.core.now, self.core.state.reservations.values()
        plain = [r for r in reservations if not layer(r) and Flag.TIME_FLOAT not in r.flags]
        cores = Counter(
            (node, core, minute)
            for each in plain
            for window in windows(each, now, now + FAR)
            for minute in minutes(max(now, window.start), window.stop)
            for node in each.nodes
            for core in next((p.cores for p in each.portions if p.node == node), range(CPUS))
        )
        assert set(cores.values()) <= {1}

    @invariant()
    def every_job_is_in_one_listed_state(self):
        for job in self.core.state.jobs.values():
            listed = {state for state in LISTED_STATES if job.is_in_state(state)}
            # As in Slurm, a completing job also answers to the state that it is heading for.
            assert listed == {job.listed_state} or (job.completing and len(listed) == 2)

    @invariant()
    def every_pending_job_and_no_other_has_a_reason(self):
        waits = self.core.plan.waits
        assert waits.keys() == {job.id for job in self.core.state.jobs.values() if job.pending}
        assert all(wait.reason is not Reason.NONE for wait in waits.values())

    @invariant()
    def a_job_that_took_victims_has_started(self):
        for job_id, before in self.preemptors.items():
            job = self.core.state.jobs.get(job_id)
            assert job is None or job.run != before.run, f"job {job_id} preempted in vain"
        self.preemptors.clear()

    @invariant()
    def no_time_is_slept_through(self):
        assert not self.core.think().has_actions


def explore(examples, **options):
    run_state_machine_as_test(
        Cluster, settings=settings(max_examples=examples, stateful_step_count=40, **options)
    )


def test_the_promises_hold():
    explore(100)


def blind_to_the_future(reservation, own, start, end, notice):
    return crosses(reservation, own, start, start + 1, notice)


def with_closed_windows(reservation, own, start, end, notice):
    return crosses(reservation, own, start, end + 1, notice)


@pytest.mark.parametrize(
    ("broken", "complaint"),
    [
        (blind_to_the_future, "starts into a reservation|not expected at its earliest"),
        (with_closed_windows, "would delay nobody|not expected at its earliest"),
    ],
)
def test_a_broken_overlap_predicate_is_caught(monkeypatch, broken, complaint):
    for module in (eligibility, fences):
        monkeypatch.setattr(module, "crosses", broken)
    with pytest.raises(AssertionError, match=complaint):
        explore(300, phases=[Phase.generate], report_multiple_bugs=False)

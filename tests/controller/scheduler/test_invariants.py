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

from rowel.controller.scheduler import fences
from rowel.controller.state.entry import decode, encode
from rowel.controller.state.state import State
from rowel.model import hostlist
from rowel.model.errors import RowelError
from rowel.model.job import JobState
from rowel.model.job_control import Verb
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
LISTED_STATES = {*JobState, "COMPLETING"}


def minutes(start, end):
    """Every minute that has a second in this stretch of time."""
    return range(start // 60, (end + 59) // 60)


def layer(reservation):
    return (Flag.MAINT in reservation.flags) * 2 or (Flag.OVERLAP in reservation.flags) * 1


class Oracle:
    """A table of what is taken on each node in each minute."""

    def __init__(self, snapshot, now):
        self.snapshot, self.now = snapshot, now
        self.cpus, self.memory = Counter(), Counter()
        for job in snapshot.jobs.values():
            if job.state is JobState.RUNNING:
                run = job.started
                self.take(job, run.nodes, run.start + run.suspended_seconds)

    def own(self, job):
        return self.snapshot.reservations.get(job.spec.reservation)

    def take(self, job, nodes, start):
        end, own = start + job.spec.time_limit, self.own(job)
        if own:
            end = min(end, own.end + self.snapshot.settings.reservation_overrun)
        for key in ((node, minute) for node in nodes for minute in minutes(start, end)):
            self.cpus[key] += job.spec.shape.cpus_per_task
            self.memory[key] += job.spec.shape.memory_per_node

    def reservations_allow(self, job, node, start):
        own, span = self.own(job), set(minutes(start, start + job.spec.time_limit))
        if own and not (node in own.nodes and start in range(own.start, own.end)):
            return False
        for other in self.snapshot.reservations.values():
            window = set(minutes(other.start, other.end))
            overlaps = own and window.intersection(minutes(own.start, own.end))
            beneath = overlaps and layer(own) > 0 and layer(own) >= layer(other)
            if other is not own and not beneath and node in other.nodes and window & span:
                return False
        return True

    def has_room(self, job, node, start):
        shape = job.spec.shape
        return all(
            self.cpus[node, minute] + shape.cpus_per_task <= CPUS
            and self.memory[node, minute] + shape.memory_per_node <= MEMORY
            for minute in minutes(start, start + job.spec.time_limit)
        )

    def fits(self, job, start):
        usable = {
            name
            for name, node in self.snapshot.nodes.items()
            if not (node.down or node.drain or name in self.snapshot.silent)
            and self.has_room(job, name, start)
            and self.reservations_allow(job, name, start)
        }
        shape, partitions = job.spec.shape, self.snapshot.partitions
        choices = (usable.intersection(partitions[name].nodes) for name in job.spec.partitions)
        required = set(hostlist.expand(shape.required_nodes))
        return any(len(nodes) >= shape.min_nodes and required <= nodes for nodes in choices)

    def earliest(self, job):
        ends = [each.end for each in self.snapshot.reservations.values()]
        empty = max([self.now, *ends, *(60 * minute + 60 for _, minute in self.cpus)])
        return next((t for t in range(self.now, empty + 1, 60) if self.fits(job, t)), None)

    def tier(self, job):
        return self.snapshot.partitions[job.spec.partitions[0]].priority_tier

    def queue(self):
        def is_eligible(job):
            own = self.own(job)
            free = not job.hold and not job.dependency and job.spec.begin <= self.now
            return job.pending and free and (not own or own.start <= self.now)

        def rank(job):
            return not self.own(job), -self.tier(job), job.id + job.spec.nice, job.id

        return sorted(filter(is_eligible, self.snapshot.jobs.values()), key=rank)

    def foresees_the_pass(self):
        """It knows nothing of preemption, arrays, or jobs that are neither running nor gone."""
        jobs, queue = self.snapshot.jobs.values(), self.queue()
        tiers = [self.tier(job) for job in jobs if job.state is JobState.RUNNING]
        outranks = any(self.tier(job) > tier for job in queue for tier in tiers)
        return not (
            self.now % 60
            or (outranks and self.snapshot.settings.preempt_type)
            or any(job.array for job in queue)
            or any(job.completing or job.state is JobState.SUSPENDED for job in jobs)
        )


def check_pass(snapshot, now, plan):
    oracle = Oracle(snapshot, now)
    for start in plan.starts:
        for share in start.shares:
            allowed = oracle.reservations_allow(start.job, share.node, now)
            assert allowed, f"job {start.job.id} starts into a reservation that it may not use"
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

    @precondition(lambda self: self.core.state.reservations)
    @rule(
        name=names,
        change=st.one_of(
            st.none(),
            st.fixed_dictionaries({"minutes": lengths}),
            st.fixed_dictionaries({"nodes": node_lists}),
            st.fixed_dictionaries({"flags": flags}),
            st.just({"users": "bob"}),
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

    @rule(length=st.integers(1, 6))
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
    monkeypatch.setattr(fences, "crosses", broken)
    with pytest.raises(AssertionError, match=complaint):
        explore(300, phases=[Phase.generate], report_multiple_bugs=False)

"""On a quiet cluster the answers come true. Each seed makes another cluster and another queue."""

import copy
import random
from collections import Counter
from contextlib import suppress

from rowel.controller.advice.obstacles import job_id_of
from rowel.controller.scheduler.fences import held_until
from rowel.controller.state import selection
from rowel.model.advice import Effect
from rowel.model.errors import RowelError
from rowel.model.gpus import GpuRequest
from rowel.model.job import JobState
from rowel.model.job_control import Verb
from rowel.model.job_ids import JobId
from rowel.model.reservation import Flag

from support.advised import Advised
from support.core import ALICE, BOB, EPOCH, ROOT

SEEDS = range(40)
CLUSTER = """
Licenses=matlab:3
GresTypes=gpu
NodeName=n[1-3] CPUs=4 RealMemory=8000 Features=intel
NodeName=g[1-2] CPUs=8 RealMemory=32000 Features=amd Gres=gpu:4
PartitionName=batch Nodes=n[1-3],g1 Default=YES DefaultTime=30 MaxTime=600
PartitionName=short Nodes=n3,g2 DefaultTime=10 MaxTime=45 PriorityTier=2
PartitionName=gpu Nodes=g[1-2]
"""
SETTINGS = ["", "", "", "SchedulerType=sched/builtin", "SchedulerParameters=resv_window_fit"]
NODE_SETS = ["n1", "n[1-2]", "n3,g1", "g[1-2]", "g2", "ALL"]
FLAGS = [
    *("", "maint", "maint,ignore_jobs", "no_hold_jobs", "overlap", "magnetic", "flex"),
    *("magnetic,flex", "hourly", "daily,maint", "time_float", "replace", "any_nodes"),
]
AMOUNTS = [
    *({"nodes": each} for each in NODE_SETS),
    *({"node_count": 2}, {"node_count": 1, "partition": "gpu"}),
    *({"nodes": "n[1-2]", "cores": (2, 2)}, {"nodes": "g1", "tres_per_node": "gres/gpu=3"}),
    *({"nodes": "n2", "licenses": "matlab:2"}, {"nodes": "n1", "max_start_delay": 120}),
]
WISHES = [
    *({"nodes": n} for n in (2, 3)),
    *({"cpus": n} for n in (2, 4, 4, 8)),
    *({"memory": n} for n in (3000, 7000, 20000)),
    *({"partition": name} for name in ("short", "gpu", "batch,short")),
    *({"gres": f"gpu:{n}"} for n in (1, 3, 4)),
    *({"tasks": 6}, {"nodes": 2, "tasks": 8}, {"exclusive": True}, {"licenses": "matlab:2"}),
    *({"on": "n1"}, {"features": "amd"}, {"excluded_nodes": "n[2-3]"}, {"time_min": 10}),
    *({"hold": True}, {"begin": 200}, {"dependency": "afterok:1"}, {"array": "1-4%2"}),
    *({"reservation": "r0"}, {"reservation": "r1"}, {"reservation": "r0,r1"}),
    *({"gpus": GpuRequest(total="6")}, {"gpus": GpuRequest(per_task="2"), "tasks": 2}),
]


def booking(chance, core):
    start = (core.now - EPOCH) // 60 + chance.choice([1, 1, 20, 45, 120])
    fields = {"start": start, "minutes": chance.choice([30, 50, 240]), "users": "alice"}
    return fields | chance.choice(AMOUNTS) | {"flags": chance.choice(FLAGS)}


def scene(seed):
    chance = random.Random(seed)
    core = Advised(chance.choice(SETTINGS), cluster=CLUSTER)
    for number in range(chance.randint(2, 4)):
        with suppress(RowelError):
            core.reserve(f"r{number}", **booking(chance, core))
    core.wait(1)
    for _ in range(chance.randint(4, 12)):
        fields = {"minutes": chance.choice([15, 40, 90, 300, 700])}
        for wish in chance.sample(WISHES, chance.randint(1, 3)):
            fields |= wish
        with suppress(RowelError):
            core.submit(chance.choice([ALICE, ALICE, BOB]), **fields)
        core.wait(chance.choice([0, 0, 0.3, 2]))
    if chance.random() < 0.3:
        core.set_nodes(chance.choice(NODE_SETS[:3]), "DRAIN")
    if chance.random() < 0.1:
        core.update_partition("batch", State="DOWN")
    if chance.random() < 0.2 and (waiting := pending(core)):
        core.act(Verb.HOLD, waiting[0].id)
    core.settle()
    return chance, core


def pending(core):
    return [job for job in core.state.jobs.values() if job.pending]


def twin(core, seconds=0):
    other = copy.copy(core)
    other.state, other.log = core.state.copy(), []
    other.wait(seconds / 60)
    return other


def running(core, target):
    matches = selection.named(core.state, JobId.parse(target))
    return sum(match.job.state is JobState.RUNNING for match in matches)


def test_following_a_suggestion_starts_the_job():
    followed = Counter()
    for seed in SEEDS:
        chance, core = scene(seed)
        before = core.state.as_entry()
        for job in pending(core)[:4]:
            answer, wait = core.why(job_id_of(job), job.user), core.plan.waits[job.id]
            assert answer.reason == wait.reason.text(wait.detail), seed
            if forecast := core.plan.forecasts.get(job.id):
                assert (answer.start, answer.nodes) == forecast[:2], seed
            for remedy in (each for each in answer.remedies if each.starts_now):
                later = twin(core, chance.choice([0, 60]))
                if not running(later, answer.job):
                    later.follow(remedy, job.user)
                    assert running(later, answer.job), (seed, job.id, remedy)
                    words = (w for command in remedy.commands for w in command.words[1:])
                    followed.update(["any", *(word.partition("=")[0] for word in words)])
        assert core.state.as_entry() == before
    assert followed["any"] >= 2 * len(SEEDS)
    kinds = {
        *("TimeLimit", "NumNodes", "CPUsPerTask", "Partition", "ReservationName", "ReqNodeList"),
        *("MinMemoryNode", "Dependency", "StartTime", "ArrayTaskThrottle", "release"),
    }
    assert len(kinds - followed.keys()) <= 2, followed


def test_what_is_on_offer_starts_at_once():
    taken = Counter()
    for seed in SEEDS:
        chance, core = scene(seed)
        user = chance.choice([ALICE, BOB])
        for offer in (each for each in core.avail(user) if each.options):
            delay = chance.choice([0, 60])
            later = twin(core, delay)
            job = int(later.type(["sbatch", "--parsable", *offer.options, "--wrap=true"], user))
            assert later.job(job).state is JobState.RUNNING, (seed, offer, delay)
            run = later.job(job).started
            assert run.time_limit == offer.time_limit
            assert sum(share.cpus for share in run.shares) == offer.cpus
            assert held_until(later.state, later.job(job), later.now) == later.job(
                job
            ).expected_end(later.now), (seed, offer)
            taken.update(any=1, gpus=bool(offer.gpus), reserved=bool(offer.reservation))
    assert taken["any"] >= 2 * len(SEEDS)
    assert min(taken["gpus"], taken["reserved"]) >= 5


def starts(core, jobs):
    """Of those jobs, and of an array its first task."""

    def start(job):
        (match,) = selection.named(core.state, JobId(*job))
        forecast = core.plan.forecasts.get(match.job.id)
        return core.now if match.job.active else forecast.start if forecast else 0

    return {label: start(job) for label, job in jobs.items()}


def test_a_dry_run_predicts_the_real_change():
    seen = Counter()
    for seed in SEEDS:
        chance, core = scene(seed)
        waiting = {
            str(job_id_of(job)): (job.array.id, str(job.array.tasks.first))
            if job.array
            else (job.id,)
            for job in pending(core)
        }
        edit = chance.choice([{"minutes": 400}, {"nodes": "+g1"}, {"users": "bob"}])
        for verb, name, fields in (
            *(("create", "new", booking(chance, core)) for _ in range(2)),
            ("update", "r0", edit),
            ("delete", chance.choice(["r0", "r1"]), {}),
        ):
            before, real = core.state.as_entry(), twin(core)
            told = core.dry_run(verb, name, **fields)
            assert core.state.as_entry() == before
            try:
                real.do(real.rules(verb, name, **fields)[0], ROOT)
            except RowelError as error:
                assert (told.refusal.known_cause, told.refusal.detail) == (
                    error.cause,
                    error.detail,
                )
                seen["refused"] += 1
                continue
            assert told.refusal is None
            if made := real.state.reservations.get(name):
                assert told.reservation.nodes == made.nodes
                assert not told.running or Flag.IGNORE_JOBS in made.flags or verb == "update"
                seen["running"] += bool(told.running)
            old, new = starts(core, waiting), starts(real, waiting)
            moved = {job: (old[job], new[job]) for job in waiting if old[job] != new[job]}
            assert moved == {
                each.job: (each.before, each.after)
                for each in told.pending
                if each.before != each.after
            }, (seed, verb, fields)
            held = {
                str(job_id_of(job))
                for job in pending(core)
                if real.job(job.id).hold and not job.hold
            }
            assert held == {each.job for each in told.pending if each.effect is Effect.HELD}
            seen.update({each.effect for each in told.pending})
    kinds = ("refused", "running", Effect.HELD, Effect.DELAYED, Effect.SOONER)
    assert min(seen[kind] for kind in kinds) >= 2, seen

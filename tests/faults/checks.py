"""What must hold after any faults. Each check yields a line for each breach."""

from collections import Counter
from typing import NamedTuple


class Lead(NamedTuple):
    """The leader's key has come or gone."""

    revision: int


class Write(NamedTuple):
    revision: int
    epoch: int  # the revision at which its author took the lead
    count: int  # among all writes, from 1


def lost_changes(acknowledged, snapshot, blobs):
    jobs = {job.id: job for job in snapshot.jobs}
    for job_id, name, script in acknowledged.jobs:
        job = jobs.get(job_id)
        if not job or (job.spec.name, job.script) != (name, script) or script not in blobs:
            yield f"job {job_id} ({name}) or its script is lost"
    for job_id, comment in acknowledged.comments.items():
        if job_id in jobs and jobs[job_id].spec.comment != comment:
            yield f"{comment} on job {job_id} is lost"
    for job_id in acknowledged.cancels:
        if job_id in jobs and jobs[job_id].state != "CANCELLED":
            yield f"the cancelling of job {job_id} is lost"
    accounts = {each.name for each in snapshot.accounts}
    yield from (f"{name} is lost" for name in acknowledged.accounts if name not in accounts)
    deleted = set(acknowledged.deletions)
    expected = {(name, start) for name, start in acknowledged.reservations if name not in deleted}
    present = {(each.name, each.start) for each in snapshot.reservations}
    yield from (f"reservation {name} is lost" for name, _ in sorted(expected - present))
    yield from (f"reservation {name} should not be there" for name, _ in sorted(present - expected))


def repeats(acknowledged, snapshot, ran):
    series = {
        "job id {} was given twice": (job_id for job_id, _, _ in acknowledged.jobs),
        "reservation name {} was given twice": (name for name, _ in acknowledged.reservations),
        "{} was submitted twice": (job.spec.name for job in snapshot.jobs),
        "{} ran twice": ran,
    }
    for line, values in series.items():
        yield from (line.format(value) for value, count in Counter(values).items() if count > 1)


def unaccounted(acknowledged, lines):
    """`lines` are sacct's, each an id and a name."""
    expected = {f"{job_id}|{name}" for job_id, name, _ in acknowledged.jobs}
    yield from (f"sacct lacks {line}" for line in sorted(expected - set(lines)))


def stale_reads(acknowledged):
    for known, next_id in acknowledged.reads:
        if next_id <= known:
            yield f"a read did not know of job {known}"


def deposed_writes(events):
    """From etcd's own history, so this takes no controller's word."""
    last_change = 0
    for event in sorted(events, key=lambda event: event.revision):
        if isinstance(event, Lead):
            last_change = event.revision
        elif event.epoch < last_change:
            yield f"the leader of revision {event.epoch} wrote at {event.revision}, when deposed"


def differences(views):
    """`views` has a dict of named parts for each controller."""
    (first, expected), *others = views.items()
    for name, view in others:
        for part in sorted(expected.keys() | view.keys()):
            if view.get(part) != expected.get(part):
                yield f"{first} and {name} differ in {part}"

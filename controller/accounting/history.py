"""Who changed what and when, and how much of a reservation was used."""

import sqlite3
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict

from rowel.controller.accounting.notes import Note
from rowel.controller.accounting.search import ELAPSED, jobs_named
from rowel.controller.accounting.tables import EventRow, ReservationRow
from rowel.controller.state.entry import Entry
from rowel.model import hostlist
from rowel.model.accounting import NOBODY, Difference, Event, ReservationUse, Subject
from rowel.model.durations import long_duration
from rowel.model.job import Job
from rowel.model.job_ids import JobId
from rowel.model.node import Node
from rowel.model.record import Record
from rowel.model.reservation import Reservation

_Changing = TypeVar("_Changing", Job, Node, Reservation)

_TIMES = {"start", "end", "begin", "deadline", "resume_at", "boot_time"}
_DURATIONS = {"time_limit", "time_min", "lead", "purge_time", "max_start_delay"}
_BOOKKEEPING = ("recurrence", "spent", "opened", "closed_at", "idle_since", "amounts", "portions")


def event_rows(note: Note) -> Iterator[EventRow]:
    entry = note.entry
    for old, job, *_ in note.jobs:
        # What a new job asks for is in its row.
        facts = _job_facts if old and old.spec is not job.spec else _progress
        yield from _row(entry, Subject.JOB, str(job.id), old, job, facts)
    for name, was, reservation, _ in note.reservations:
        yield from _row(entry, Subject.RESERVATION, name, was, reservation, _reservation_facts)
    for name, earlier, node in note.nodes:
        yield from _row(entry, Subject.NODE, name, earlier, node, _node_facts)


def reservation_rows(note: Note) -> Iterator[ReservationRow]:
    entry = note.entry
    for name, old, new, cpus in note.reservations:
        if known := new or old:
            record = msgspec.json.encode(new).decode() if new else ""
            yield ReservationRow(entry.number, name, known.serial, entry.time, cpus, record)


def events(db: sqlite3.Connection, subject: Subject, name: str) -> list[Event]:
    """Oldest first. An array's id stands for all of its tasks."""
    names = map(str, jobs_named(db, JobId.parse(name))) if subject is Subject.JOB else [name]
    found = db.execute(
        """SELECT name, time, uid, action, differences FROM events
           WHERE subject = ? AND name IN (SELECT value FROM json_each(?)) ORDER BY entry, rowid""",
        (subject.value, msgspec.json.encode(list(names)).decode()),
    )
    return [
        Event(subject, name, time, action, None if uid == NOBODY else uid, _decode(differences))
        for name, time, uid, action, differences in found
    ]


def reservation_uses(db: sqlite3.Connection, name: str, now: int) -> Iterator[ReservationUse]:
    found = db.execute("SELECT * FROM reservations WHERE name = ? ORDER BY serial, entry", (name,))
    for serial, group in groupby((ReservationRow(*row) for row in found), lambda row: row.serial):
        rows = list(group)
        stretches = zip(rows, pairwise([*(row.time for row in rows), now]), strict=True)
        reserved = sum(row.cpus * _open_for(row, *stretch) for row, stretch in stretches)
        jobs, used = db.execute(
            f"""SELECT count(DISTINCT job_id), total(cpus * {ELAPSED}) FROM jobs
                WHERE reservation_id = :serial AND reservation_id > 0 AND start_time > 0""",
            {"serial": serial, "now": now},
        ).fetchone()
        yield ReservationUse(rows[0].time, reserved, int(used), jobs)


def _open_for(row: ReservationRow, start: int, end: int) -> int:
    reservation = msgspec.json.decode(row.record, type=Reservation) if row.record else None
    if reservation is None or reservation.lead:  # one that floats ahead of the clock never opens
        return 0
    windows = reservation.occurrences(start, end)
    return sum(min(window.end, end) - max(window.start, start) for window in windows)


def _row(
    entry: Entry,
    subject: Subject,
    name: str,
    old: _Changing | None,
    new: _Changing | None,
    facts: Callable[[_Changing], dict[str, Any]],
) -> Iterator[EventRow]:
    """No row if nothing has changed that a person would care about."""
    were = facts(old) if old else {}
    changed = (
        (field, _text(field, were.get(field)), _text(field, value))
        for field, value in (facts(new) if new else {}).items()
        if value != were.get(field) and (value or were.get(field))
    )
    differences = [(field, before, after) for field, before, after in changed if before != after]
    if new is None:
        differences = [("exists", "yes", "no")]
    if differences:
        uid = NOBODY if entry.uid is None else entry.uid
        text = msgspec.json.encode(differences).decode()
        yield EventRow(entry.number, subject.value, name, entry.time, uid, entry.action, text)


def _decode(text: str) -> tuple[Difference, ...]:
    triples = msgspec.json.decode(text, type=list[tuple[str, str, str]])
    return tuple(Difference(*each, is_time=each[0] in _TIMES) for each in triples)


def _progress(job: Job) -> dict[str, Any]:
    run = job.present_run
    return {
        "state": job.state,
        "hold": job.hold,
        "dependency": str(job.dependency or ""),
        "array_task": job.array and job.array.single and str(job.array.tasks),
        "array_throttle": job.array and job.array.throttle,
        "nodes": run and run.nodes,
        "signal": run and run.signals and f"{run.signals[-1].number} (#{run.signals[-1].serial})",
        "exit_code": job.finished and job.exit.shell_code and str(job.exit),
    }


def _job_facts(job: Job) -> dict[str, Any]:
    return _fields(job.spec, "shape") | _fields(job.spec.shape) | _progress(job)


def _reservation_facts(reservation: Reservation) -> dict[str, Any]:
    series = reservation.recurrence
    return _fields(reservation, "name", "serial", *_BOOKKEEPING) | {
        "rule": series and series.rule,
        "zone": series and series.zone.name,
        "cpus": sum(each.cpus for each in reservation.portions),
    }


def _node_facts(node: Node) -> dict[str, Any]:
    return (
        _fields(node, "spec", "outage", "last_busy", "agent_start_time")
        | {"reason": node.outage and node.outage.reason}
        | _fields(node.spec, "name")
    )


def _fields(record: Record, *left_out: str) -> dict[str, Any]:
    return {name: value for name, value in asdict(record).items() if name not in left_out}


def _text(field: str, value: Any) -> str:
    if not value:
        return ""
    if field == "nodes":
        return hostlist.fold(value)
    if field in _DURATIONS:
        return long_duration(value)
    if isinstance(value, tuple):
        return ",".join(_text("", item) for item in value)
    if isinstance(value, Record) and "__str__" not in vars(type(value)):
        return ":".join(filter(None, (_text(*pair) for pair in asdict(value).items())))
    return "yes" if value is True else str(value)

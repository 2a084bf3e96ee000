"""sacct's questions, in SQL.

Answers leave SQLite as JSON arrays, a column each. A whole page is then one step for Python,
taken without the interpreter's lock.
"""

import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

import msgspec

from rowel.controller.accounting.tables import JOBS
from rowel.model import hostlist
from rowel.model.accounting import NO_TASK, WHOLE_JOB, JobSearch, step_number
from rowel.model.arrays import TaskSet
from rowel.model.associations import Consumption
from rowel.model.errors import InvalidArgument
from rowel.model.job import state_named
from rowel.model.job_ids import JobId
from rowel.model.limits import LAST_TIME, UNLIMITED

PAGE_JOBS = 2000
Reading = Callable[[], AbstractContextManager[sqlite3.Connection]]

ELAPSED = (
    "max(0, min(end_time, coalesce(nullif(suspended_since, 0), :now))"
    " - start_time - suspended_seconds)"
)
# A job that is under way at some moment from :start to :end has its end no further beyond them
# than it is long. So for each span there is one short stretch of the index to read.
_IN_WINDOW = f"""
    json_each('{list(range(UNLIMITED.bit_length() + 1))}') spans CROSS JOIN jobs
    INDEXED BY jobs_by_time ON span = spans.value AND step = {WHOLE_JOB}
    AND end_time BETWEEN :start AND :end + (1 << spans.value)
    AND eligible_time BETWEEN 1 AND :end
"""
_NAMED = f"""
    json_each(:ids) ids CROSS JOIN jobs ON job_id = ids.value AND step = {WHOLE_JOB}
    AND end_time >= :start AND submit_time <= :end
"""
_ORDER = f"""
    submit_time, coalesce(nullif(array_id, 0), job_id), array_task = {NO_TASK}, array_task,
    job_id, run
"""
_IN_STATE = {
    "PENDING": "eligible_time BETWEEN 1 AND :end"
    " AND coalesce(nullif(start_time, 0), end_time) > max(:start, eligible_time - 1)",
    "RUNNING": "start_time BETWEEN 1 AND :end AND end_time > :start"
    " AND suspended_since NOT BETWEEN 1 AND :start",
    "SUSPENDED": "suspended_since BETWEEN 1 AND :end",
}
_LISTS = {
    "uids": "uid",
    "gids": "gid",
    "names": "name COLLATE NOCASE",
    "accounts": "account",
    "association_ids": "association_id",
    "qos": "qos",
    "wckeys": "wckey",
    "reasons": "coalesce(nullif(reason, ''), 'None')",
}
_BOUNDED = ("node_count", "cpus", "time_limit")
_SUMMED = ("user_milliseconds", "system_milliseconds")
_FEATURE = re.compile(r"[^&|,()\[\]*]+")


def pages(
    reading: Reading, search: JobSearch, columns: Sequence[str], now: int
) -> Iterator[list[list[Any]]]:
    """There is one page at least. No transaction stays open while a caller reads a page."""
    select = _page_query(search, columns)
    start, end = (now if t is None else min(t, LAST_TIME) for t in (search.start, search.end))
    window = {"start": start, "end": end}

    def page(db: sqlite3.Connection, first: int) -> list[list[Any]]:
        some = {"jobs": _json(found[first : first + PAGE_JOBS])}
        return list(map(msgspec.json.decode, db.execute(select, values | some).fetchone()))

    with reading() as db:
        values = window | _steps_named(db, search)
        found = _find(db, search, window)
        first_page = page(db, 0)
    yield first_page
    for first in range(PAGE_JOBS, len(found), PAGE_JOBS):
        with reading() as db:
            next_page = page(db, first)
        yield next_page


def jobs_named(db: sqlite3.Connection, job_id: JobId) -> list[int]:
    """An array's id stands for all of its tasks."""
    tasks = TaskSet.parse(job_id.tasks) if job_id.tasks else None
    members = f"""
        SELECT json_group_array(json_array(job_id, array_task, array_tasks)) FROM jobs
        WHERE step = {WHOLE_JOB} AND array_id > 0 AND array_id = ? AND array_task BETWEEN ? AND ?
    """

    def between(first: int, last: int) -> Any:
        return msgspec.json.decode(db.execute(members, (job_id.id, first, last)).fetchone()[0])

    if tasks is None:
        return [job_id.id, *(row[0] for row in between(NO_TASK, UNLIMITED))]
    return [
        *(own for own, task, _ in between(tasks.first, tasks.last) if task in tasks),
        *(own for own, _, text in between(NO_TASK, NO_TASK) if TaskSet.parse(text).common(tasks)),
    ]


def consumption(db: sqlite3.Connection, start: int, now: int) -> tuple[Consumption, ...]:
    """The CPU-seconds that jobs have held since `start`."""
    found = db.execute(
        f"""SELECT account, uid, total(cpus * min({ELAPSED}, min(end_time, :now) - :start))
            FROM {_IN_WINDOW} WHERE start_time > 0 GROUP BY account, uid""",
        {"start": start, "end": now, "now": now},
    )
    return tuple(Consumption(account, uid, int(seconds)) for account, uid, seconds in found)


def _find(db: sqlite3.Connection, search: JobSearch, window: dict[str, int]) -> list[int]:
    """The rows of the jobs that are wanted, in order."""
    ids = {each for job_id in set(search.ids) for each in jobs_named(db, job_id)}
    values: dict[str, Any] = {**window, "ids": _json(sorted(ids))}
    tests = " AND ".join(f"({test})" for test in _tests(db, search, values)) or "1"
    # With max(), SQLite takes the other columns from the row that has it.
    latest, grouping = ("", "") if search.every_run else (", max(run)", "GROUP BY job_id")
    select = f"""
        SELECT json_group_array(found) FROM (
            SELECT jobs.rowid AS found {latest} FROM {_NAMED if search.ids else _IN_WINDOW}
            WHERE {tests} {grouping} ORDER BY {_ORDER}
        )
    """
    return msgspec.json.decode(db.execute(select, values).fetchone()[0], type=list[int])


def _tests(db: sqlite3.Connection, search: JobSearch, values: dict[str, Any]) -> Iterator[str]:
    """Adds to `values` what the conditions refer to. No text of the caller's becomes SQL."""
    for name, column in _LISTS.items():
        if wanted := getattr(search, name):
            values[name] = _json(wanted)
            yield f"{column} IN (SELECT value FROM json_each(:{name}))"
    for name in _BOUNDED:
        if bounds := getattr(search, name):
            yield f"{name} BETWEEN {bounds.least:d} AND {bounds.most:d}"
    if search.states:
        ended = "state = '{}' AND end_time <= :end"
        states = set(map(state_named, search.states))
        yield " OR ".join(f"({_IN_STATE.get(each) or ended.format(each)})" for each in states)
    nodes, partitions, features = map(set, (search.nodes, search.partitions, search.features))
    matches = {
        "nodes": lambda text: not nodes.isdisjoint(hostlist.expand(text)),
        "partitions": lambda text: not partitions.isdisjoint(text.split(",")),
        "features": lambda text: features.issubset(_FEATURE.findall(text)),
    }
    for name, match in matches.items():
        if getattr(search, name):
            db.create_function(f"has_{name}", 1, lru_cache(4096)(match), deterministic=True)
            yield f"has_{name}({name})"


def _steps_named(db: sqlite3.Connection, search: JobSearch) -> dict[str, str]:
    """The jobs of which only some steps are wanted, and those steps."""
    if not any(job_id.step for job_id in search.ids):
        return {}
    named = [(own, job_id.step) for job_id in set(search.ids) for own in jobs_named(db, job_id)]
    narrowed = {own for own, _ in named} - {own for own, step in named if not step}
    steps = [f"{own}.{step_number(step)}" for own, step in named]
    return {"narrowed": _json(list(narrowed)), "steps": _json(steps)}


def _page_query(search: JobSearch, columns: Sequence[str]) -> str:
    if unknown := set(columns) - set(JOBS.columns):
        raise InvalidArgument(f"accounting has no column {min(unknown)}")

    def value(name: str) -> str:
        if not (search.with_steps and name in _SUMMED):
            return f"r.{name}"
        steps = f"SELECT sum({name}) FROM jobs WHERE job_id = r.job_id AND run = r.run"
        return f"CASE r.step WHEN {WHOLE_JOB} THEN ({steps}) ELSE r.{name} END"

    # CROSS JOIN fixes the order of the loops, and so that of the rows.
    rows = "json_each(:jobs) found CROSS JOIN jobs r ON r.rowid = found.value"
    if search.with_steps:
        rows = f"""json_each(:jobs) found CROSS JOIN jobs j ON j.rowid = found.value
                  CROSS JOIN jobs r ON r.job_id = j.job_id AND r.run = j.run
                   AND (r.step = {WHOLE_JOB} OR r.end_time >= :start AND r.start_time <= :end)"""
        if any(job_id.step for job_id in search.ids):
            rows += """ WHERE r.job_id NOT IN (SELECT value FROM json_each(:narrowed))
                        OR r.job_id || '.' || r.step IN (SELECT value FROM json_each(:steps))"""
    return f"SELECT {', '.join(f'json_group_array({value(c)})' for c in columns)} FROM {rows}"


def _json(items: Sequence[object]) -> str:
    return msgspec.json.encode(items).decode()

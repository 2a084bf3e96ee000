"""Every job in squeue's usual order, kept up to date, so that a listing need not sort."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from itertools import compress
from operator import itemgetter
from typing import Any

from rowel.controller.state.entry import Entry
from rowel.model.job import STATE_CODES, Job
from rowel.model.job_control import JobFilter
from rowel.model.ordering import SortKey

USUAL_ORDER = [SortKey("partition"), SortKey("state"), SortKey("priority", descending=True)]
STATE_RANKS = {name: rank for rank, name in enumerate(STATE_CODES)}

# What sorts it (partition, state, priority, place, id), what finds it (name, uid), and the job.
_Line = tuple[str, int, int, int, int, int, str, int, Job]
_STATE, _ID, _NAME, _UID, _JOB = map(itemgetter, (1, 5, 6, 7, 8))
# For an entry of more jobs than this, sorting again is quicker than placing each.
_FEW = 500


class QueueOrder:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self._by_id = {job.id: _line(job) for job in jobs}
        self._lines = sorted(self._by_id.values())

    def note(self, entry: Entry) -> None:
        written = {job.id: job for job in entry.jobs}
        ids = {*written, *entry.removed_jobs}
        old = [self._by_id.pop(each) for each in ids if each in self._by_id]
        new = [_line(written[each]) for each in written.keys() - set(entry.removed_jobs)]
        self._by_id.update(zip(map(_ID, new), new, strict=True))
        if len(ids) > _FEW:
            self._lines = sorted([line for line in self._lines if _ID(line) not in ids] + new)
            return
        for line in old:
            del self._lines[bisect_left(self._lines, line)]
        for line in new:
            insort(self._lines, line)

    def candidates(self, wanted: JobFilter) -> Iterator[Job]:
        """As they are now. Jobs that the filter plainly rules out are passed over at speed."""
        lines = self._lines
        if wanted.names:
            lines = _having(lines, _NAME, {name.lower() for name in wanted.names})
        if wanted.states and {"PENDING", "RESV_DEL_HOLD"}.isdisjoint(wanted.states):
            lines = _having(lines, _STATE, {*STATE_RANKS.values()} - {STATE_RANKS["PENDING"]})
        if wanted.uids:
            lines = _having(lines, _UID, {*wanted.uids})
        return map(_JOB, lines.copy())


def _line(job: Job) -> _Line:
    partition, rank = ",".join(job.partitions), STATE_RANKS[job.listed_state]
    return (partition, rank, -job.priority, *job.place, job.id, _folded(job), job.user.uid, job)


def _folded(job: Job) -> str:
    return job.spec.name if job.spec.name.islower() else job.spec.name.lower()  # one copy fewer


def _having(lines: list[_Line], part: "itemgetter[int]", values: set[Any]) -> list[_Line]:
    return list(compress(lines, map(values.__contains__, map(part, lines))))

"""What has changed lately, kept once for all who watch."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile

from rowel.controller.service.scheduling import Scheduling
from rowel.controller.service.subscriptions import Subscriptions
from rowel.controller.service.writer import Writer
from rowel.controller.state.entry import Entry

# A job's id, or a node's name.
Key = int | str

MOST_KEYS = 20_000
_EVERYTHING = None


class Feed:
    """A watcher has no queue. It keeps its `position`, and asks what has changed since when it is
    ready for more. So the work for each change and the memory are the same however slow it is.
    """

    def __init__(self, writer: Writer, scheduling: Scheduling) -> None:
        self.position = 0
        self._writer, self._scheduling = writer, scheduling
        self._changed_at: OrderedDict[Key, int] = OrderedDict()
        self._forgotten = 0
        self._streams = Subscriptions()
        self._watchers = 0

    @contextmanager
    def following(self, job_ids: Iterable[int]) -> Iterator[asyncio.Event]:
        """The event is set by changes to these jobs or arrays, or with none by any change."""
        if not self._watchers:
            self._writer.listeners.append(self._note_entry)
            self._scheduling.listeners.append(self._note_jobs)
        self._watchers += 1
        try:
            with self._streams.following(*(set(job_ids) or [_EVERYTHING])) as changed:
                yield changed
        finally:
            self._watchers -= 1
            if not self._watchers:
                self._writer.listeners.remove(self._note_entry)
                self._scheduling.listeners.remove(self._note_jobs)
                self._changed_at.clear()

    def since(self, position: int) -> set[Key] | None:
        """None if that is further back than the feed remembers."""
        if position < self._forgotten:
            return None
        newest_first = reversed(self._changed_at.items())
        return {key for key, _ in takewhile(lambda item: item[1] > position, newest_first)}

    def _note_entry(self, entry: Entry) -> None:
        self._note(node.spec.name for node in entry.nodes)
        self._note_jobs([*(job.id for job in entry.jobs), *entry.removed_jobs])

    def _note_jobs(self, ids: list[int]) -> None:
        self._note(ids)
        jobs = filter(None, map(self._writer.state.jobs.get, ids))
        keys: set[Hashable] = {_EVERYTHING, *ids, *(job.array.id for job in jobs if job.array)}
        self._streams.wake(keys)

    def _note(self, keys: Iterable[Key]) -> None:
        self.position += 1
        for key in keys:
            self._changed_at[key] = self.position
            self._changed_at.move_to_end(key)
            if len(self._changed_at) > MOST_KEYS:
                _, self._forgotten = self._changed_at.popitem(last=False)

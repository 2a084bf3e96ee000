"""The tables of records, and the one function that applies a logged entry to them."""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from rowel.controller.scheduler.demand import Demands
from rowel.controller.scheduler.plan import Snapshot
from rowel.controller.scheduler.roster import Roster
from rowel.controller.state.entry import FORMAT_VERSION, Answer, Counters, Entry
from rowel.model.arrays import TaskSet
from rowel.model.associations import ROOT, ROOT_ACCOUNT, ROOT_MEMBER, Account, AdminLevel, Member
from rowel.model.cluster import Cluster
from rowel.model.conf.config import Config
from rowel.model.conf.settings import Settings
from rowel.model.errors import Cause, PermissionDenied
from rowel.model.host import Host
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.node import Node
from rowel.model.partition import Partition
from rowel.model.reservation import Reservation
from rowel.model.resources import parse_licenses

# How long a request's answer is kept for a retry: far longer than any client tries.
ANSWER_LIFETIME = 600
# The latest are kept whatever their age, which a jump of the clock may have made up.
LATEST_ANSWERS = 256

_Named = TypeVar("_Named", Node, Partition)


@dataclass
class State(Cluster):
    settings: Settings = field(default_factory=Settings)
    nodes: dict[str, Node] = field(default_factory=dict)
    partitions: dict[str, Partition] = field(default_factory=dict)
    reservations: dict[str, Reservation] = field(default_factory=dict)
    jobs: dict[int, Job] = field(default_factory=dict)
    config: Config = field(default_factory=Config)
    counters: Counters = field(default_factory=Counters)
    answers: dict[str, Answer] = field(default_factory=dict)
    position: int = 0  # the number of the last entry
    accounts: dict[str, Account] = field(default_factory=lambda: {ROOT: ROOT_ACCOUNT}, kw_only=True)
    members: dict[int, Member] = field(default_factory=lambda: {0: ROOT_MEMBER})  # by uid
    hosts: dict[str, Host] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._jobs_on: dict[str, set[int]] = defaultdict(set)
        self._arrays: dict[int, set[int]] = {}
        self._holders: dict[tuple[int, int | None], tuple[int, ...]] = {}  # by `ArrayPart.key`
        self._demands: Demands | None = None
        self._roster = Roster()
        # Each task of an array counts, whether or not it has a record of its own yet.
        self.job_count = 0

    def apply(self, entry: Entry) -> None:
        for node in entry.nodes:
            self.write("nodes", node.spec.name, node)
        for partition in entry.partitions:
            self.write("partitions", partition.name, partition)
        for reservation in entry.reservations:
            self.write("reservations", reservation.name, reservation)
        for job in entry.jobs:
            self.write("jobs", job.id, job)
        for account in entry.accounts:
            self.write("accounts", account.name, account)
        for member in entry.members:
            self.write("members", member.uid, member)
        for host in entry.hosts:
            self.write("hosts", host.name, host)
        tables = ("nodes", "partitions", "reservations", "jobs", "accounts", "members", "hosts")
        for table in tables:
            for key in getattr(entry, f"removed_{table}"):
                self.write(table, key, None)
        if entry.config:
            self.write("config", None, entry.config)
        if entry.counters:
            self.write("counters", None, entry.counters)
        self.remember(entry)

    def write(self, table: str, key: Any, record: Any) -> Any:
        """Put a record, or with None remove it. Returns what was there."""
        if key is None:
            old = getattr(self, table)
            setattr(self, table, record)
            if table == "config":
                self.settings = self.config.settings
                self.restore_order()
            return old
        records = getattr(self, table)
        old = records.get(key)
        if record is None:
            records.pop(key, None)
        else:
            records[key] = record
        if table == "jobs":
            self._reindex(key, old, record)
        elif table == "partitions" or (table == "nodes" and not _same_spec(old, record)):
            self._demands = None
        if table == "partitions" and old is None:
            self._order_partitions()
        return old

    def restore_order(self) -> None:
        """Nodes and partitions are listed in the configuration's order, however they came."""
        self._demands = None
        self.nodes = _ordered(self.nodes, (spec.name for spec in self.config.nodes))
        self._order_partitions()

    def remember(self, entry: Entry) -> None:
        self.position = entry.number
        self.answers.update((answer.request, answer) for answer in entry.answers)
        while len(self.answers) > LATEST_ANSWERS and entry.time:  # a snapshot has none
            oldest = next(iter(self.answers.values()))
            if abs(entry.time - oldest.time) < ANSWER_LIFETIME:
                break
            del self.answers[oldest.request]

    def as_entry(self) -> Entry:
        return Entry(
            FORMAT_VERSION,
            0,
            "snapshot",
            answers=tuple(self.answers.values()),
            config=self.config,
            counters=self.counters,
            nodes=tuple(self.nodes.values()),
            partitions=tuple(self.partitions.values()),
            reservations=tuple(self.reservations.values()),
            jobs=tuple(self.jobs.values()),
            number=self.position,
            accounts=tuple(self.accounts.values()),
            members=tuple(self.members.values()),
            hosts=tuple(self.hosts.values()),
        )

    def copy(self) -> "State":
        """It shares the records, and so looks at none of them."""
        state = copy.copy(self)
        for name, table in vars(self).items():
            if isinstance(table, dict):
                setattr(state, name, table.copy())
        state._roster = self._roster.copy()
        state._jobs_on.update({node: ids.copy() for node, ids in self._jobs_on.items()})
        state._arrays.update({array: ids.copy() for array, ids in self._arrays.items()})
        return state

    def snapshot(self, silent: frozenset[str] = frozenset()) -> Snapshot:
        """A view that later changes do not touch, for use in another thread."""
        tables = dict(self.nodes), dict(self.partitions), dict(self.reservations), dict(self.jobs)
        snapshot = Snapshot(
            self.settings, *tables, self.demands, silent, accounts=dict(self.accounts)
        )
        snapshot.roster = self._roster.copy()
        return snapshot

    def is_administrator(self, uid: int) -> bool:
        level = self.members[uid].admin_level if uid in self.members else AdminLevel.NONE
        return level is not AdminLevel.NONE or self.settings.is_administrator(uid)

    def require_administrator(
        self, user: User, what: str, cause: Cause = Cause.INVALID_USER
    ) -> None:
        if not self.is_administrator(user.uid):
            raise PermissionDenied(f"only an administrator may {what}", cause)

    def require_keeper(self, user: User, what: str) -> None:
        """An AdminLevel is not enough for what leads to root: a host's key, or a backup."""
        if not self.settings.is_administrator(user.uid):
            raise PermissionDenied(f"only root or SlurmUser may {what}")

    def is_visible(self, partition: Partition, user: User) -> bool:
        open_to_user = not partition.hidden and partition.admits_group(user.groups)
        return open_to_user or self.is_administrator(user.uid)

    def hidden_from(self, user: User) -> set[str]:
        """The partitions that listings leave out, with their jobs."""
        return {name for name, each in self.partitions.items() if not self.is_visible(each, user)}

    @property
    def next_job_id(self) -> int:
        return max(self.counters.job_id + 1, self.settings.first_job_id)

    @property
    def demands(self) -> Demands:
        if self._demands is None:
            self._demands = Demands(self)
        return self._demands

    def jobs_on(self, node: str) -> list[Job]:
        """The jobs that hold a share of the node."""
        return [self.jobs[job_id] for job_id in sorted(self._jobs_on.get(node, ()))]

    def has_array(self, array_id: int) -> bool:
        return array_id in self._arrays

    def array_members(self, array_id: int) -> list[Job]:
        return [self.jobs[job_id] for job_id in sorted(self._arrays.get(array_id, ()))]

    def array_size(self, array_id: int) -> int:
        """In records."""
        return len(self._arrays.get(array_id, ()))

    def holders_of(self, array_id: int, tasks: TaskSet) -> list[Job]:
        """The members of an array that may have one of these tasks."""
        if len(tasks) >= self.array_size(array_id):
            return self.array_members(array_id)
        ids = (each for task in (None, *tasks) for each in self._holders.get((array_id, task), ()))
        return [self.jobs[job_id] for job_id in sorted(ids)]

    def licenses_in_use(self) -> Counter[str]:
        used: Counter[str] = Counter()
        for job_id in set().union(*self._jobs_on.values()):
            for each in parse_licenses(self.jobs[job_id].spec.shape.licenses):
                used[each.name] += each.count
        return used

    def _order_partitions(self) -> None:
        self.partitions = _ordered(self.partitions, (p.name for p in self.config.partitions))

    def _reindex(self, job_id: int, old: Job | None, new: Job | None) -> None:
        self.job_count += (new.size if new else 0) - (old.size if old else 0)
        if old:
            self._roster.remove(old)
        if new:
            self._roster.add(new)
        for share in old.held_shares if old else ():
            self._jobs_on[share.node].discard(job_id)
        for share in new.held_shares if new else ():
            self._jobs_on[share.node].add(job_id)
        if new and new.array:
            self._arrays.setdefault(new.array.id, set()).add(job_id)
        elif old and old.array:
            self._arrays[old.array.id].discard(job_id)
            if not self._arrays[old.array.id]:
                del self._arrays[old.array.id]
        before, after = (job.array.key if job and job.array else None for job in (old, new))
        if before != after:
            if before and (rest := [i for i in self._holders.pop(before) if i != job_id]):
                self._holders[before] = tuple(rest)
            if after:
                self._holders[after] = (*self._holders.get(after, ()), job_id)


def _ordered(table: dict[str, _Named], first: Iterable[str]) -> dict[str, _Named]:
    return {name: table[name] for name in first if name in table} | table


def _same_spec(old: Node | None, new: Node | None) -> bool:
    return old is not None and new is not None and old.spec == new.spec

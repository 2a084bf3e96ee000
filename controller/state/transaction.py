"""One operation's changes to the state, made whole or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rowel.controller.state.entry import FORMAT_VERSION, Answer, EndedStep, Entry
from rowel.controller.state.state import State
from rowel.model.associations import Account, Member
from rowel.model.conf.config import Config
from rowel.model.errors import Cause, PermissionDenied
from rowel.model.host import Host
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.job_control import Receipt
from rowel.model.node import Node
from rowel.model.partition import Partition
from rowel.model.record import Record, replace
from rowel.model.reservation import Reservation
from rowel.model.step import Step


class Transaction:
    def __init__(self, state: State, now: int, user: User | None) -> None:
        self.state, self.now, self._user = state, now, user
        self._undo: list[tuple[str, Any, Any]] = []
        self._ended_steps: list[EndedStep] = []

    @property
    def user(self) -> User:
        assert self._user is not None, "the controller's own operations have no caller"
        return self._user

    @property
    def by_administrator(self) -> bool:
        return self._user is None or self.state.is_administrator(self._user.uid)

    def require_administrator(self, what: str, cause: Cause = Cause.INVALID_USER) -> None:
        if self._user:
            self.state.require_administrator(self._user, what, cause)

    def may_change(self, job: Job) -> bool:
        return self.by_administrator or job.user.uid == self.user.uid

    def require_owner(self, job: Job, cause: Cause) -> None:
        if not self.may_change(job):
            raise PermissionDenied(f"job {job.id} belongs to {job.user.name}", cause)

    def put_job(self, job: Job) -> Job:
        self._write("jobs", job.id, job)
        return job

    def put_node(self, node: Node) -> None:
        self._write("nodes", node.spec.name, node)

    def put_partition(self, partition: Partition) -> None:
        self._write("partitions", partition.name, partition)

    def put_reservation(self, reservation: Reservation) -> None:
        self._write("reservations", reservation.name, reservation)

    def put_account(self, account: Account) -> None:
        self._write("accounts", account.name, account)

    def put_member(self, member: Member) -> None:
        self._write("members", member.uid, member)

    def put_host(self, host: Host) -> None:
        self._write("hosts", host.name, host)

    def end_step(self, job: Job, step: Step) -> None:
        self._ended_steps.append(EndedStep(job.id, step))

    def put_config(self, config: Config) -> None:
        self._write("config", None, config)

    def remove(
        self, record: Job | Node | Partition | Reservation | Account | Member | Host
    ) -> None:
        match record:
            case Job():
                self._write("jobs", record.id, None)
            case Node():
                self._write("nodes", record.spec.name, None)
            case Partition():
                self._write("partitions", record.name, None)
            case Reservation():
                self._write("reservations", record.name, None)
            case Account():
                self._write("accounts", record.name, None)
            case Host():
                self._write("hosts", record.name, None)
            case Member():
                self._write("members", record.uid, None)

    def new_job_id(self) -> int:
        job_id = self.state.next_job_id
        self._write("counters", None, replace(self.state.counters, job_id=job_id))
        return job_id

    def new_reservation_serial(self) -> int:
        serial = self.state.counters.reservation_serial + 1
        self._write("counters", None, replace(self.state.counters, reservation_serial=serial))
        return serial

    def new_association_id(self) -> int:
        number = self.state.counters.association_id + 1
        self._write("counters", None, replace(self.state.counters, association_id=number))
        return number

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Take back the block's changes if it raises."""
        mark, ended = len(self._undo), len(self._ended_steps)
        try:
            yield
        except BaseException:
            undone = self._undo[mark:]
            del self._undo[mark:], self._ended_steps[ended:]
            for table, key, old in reversed(undone):
                self.state.write(table, key, old)
            if any(table in ("config", "nodes", "partitions") for table, _, _ in undone):
                self.state.restore_order()
            raise

    def changes(self) -> dict[str, Any]:
        """The fields of an entry that hold what differs from before."""
        before: dict[tuple[str, Any], Any] = {}
        for table, key, old in self._undo:
            before.setdefault((table, key), old)
        fields: dict[str, Any] = {}
        rows: dict[str, list[Any]] = {"ended_steps": self._ended_steps}
        for (table, key), old in before.items():
            stored = getattr(self.state, table)
            new = stored if key is None else stored.get(key)
            if new == old:
                continue
            if key is None:
                fields[table] = new
            else:
                rows.setdefault(table if new else f"removed_{table}", []).append(new or key)
        return fields | {name: tuple(items) for name, items in rows.items() if items}

    def _write(self, table: str, key: Any, record: Record | None) -> None:
        self._undo.append((table, key, self.state.write(table, key, record)))


Rule = Callable[[Transaction], Receipt | None]


class Operation(Record, frozen=True):
    """A rule with all that it needs. The same request id from the same user takes effect once."""

    action: str
    rule: Rule
    user: User | None = None
    request_id: str = ""


def decide(state: State, operation: Operation, now: int) -> tuple[Receipt, Entry | None]:
    """Carry out an operation, and return the entry that does the same to any equal state."""
    user = operation.user
    request = f"{user.uid}/{operation.request_id}" if user and operation.request_id else ""
    if request in state.answers:
        return state.answers[request].receipt, None
    transaction = Transaction(state, now, user)
    with transaction.attempt():
        receipt = operation.rule(transaction) or Receipt()
    changes = transaction.changes()
    if not changes:
        return receipt, None
    answers = (Answer(request, now, receipt),) if request else ()
    uid = user.uid if user else None
    number = state.position + 1
    entry = Entry(FORMAT_VERSION, now, operation.action, uid, answers, number=number, **changes)
    state.remember(entry)
    return receipt, entry

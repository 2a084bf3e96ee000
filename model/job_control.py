"""Choosing jobs, and what can be done to the chosen ones."""

from enum import StrEnum

from rowel.model.errors import Cause
from rowel.model.job_ids import JobId
from rowel.model.record import Record
from rowel.model.step import Reach


class JobFilter(Record, frozen=True):
    """A job must pass every filter that is set, by matching any one of its values."""

    ids: tuple[JobId, ...] = ()
    states: tuple[str, ...] = ()
    uids: tuple[int, ...] = ()
    other_than_uid: int | None = None
    names: tuple[str, ...] = ()
    names_in_any_case: bool = False
    partitions: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()
    qos: tuple[str, ...] = ()
    wckeys: tuple[str, ...] = ()
    reservations: tuple[str, ...] = ()
    licenses: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()
    running_over: int | None = None
    running_under: int | None = None


class Verb(StrEnum):
    CANCEL = "CANCEL"
    SIGNAL = "SIGNAL"
    HOLD = "HOLD"
    USER_HOLD = "USER_HOLD"
    RELEASE = "RELEASE"
    REQUEUE = "REQUEUE"
    REQUEUE_HOLD = "REQUEUE_HOLD"
    SPECIAL_EXIT = "SPECIAL_EXIT"
    SUSPEND = "SUSPEND"
    RESUME = "RESUME"


class JobAction(Record, frozen=True):
    verb: Verb
    signal: int = 0
    reach: Reach = Reach.STEPS


class Failure(Record, frozen=True):
    """Why one of several jobs was left as it was."""

    job: str
    cause: str
    detail: str

    @property
    def known_cause(self) -> Cause:
        """A newer controller may name a cause that this release has not heard of."""
        return Cause.__members__.get(self.cause, Cause.OTHER)

    @property
    def slurm_text(self) -> str:
        return self.known_cause.value or self.detail


class Receipt(Record, frozen=True):
    """The answer to a change. It is logged, so that a retried request gets the same one."""

    job_id: int = 0
    name: str = ""
    failures: tuple[Failure, ...] = ()
    # Advice for a person at a terminal.
    hint: str = ""
    step_nodes: int = 0
    step_tasks: int = 0

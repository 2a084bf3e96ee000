"""The controller's account of itself, and of a job that someone waits for."""

from rowel.model.partition import Setting
from rowel.model.record import Record
from rowel.model.step import ExitStatus


class License(Record, frozen=True):
    name: str
    total: int
    used: int
    reserved: int = 0

    @property
    def free(self) -> int:
        return max(self.total - self.used, 0)


class ClusterInfo(Record, frozen=True):
    name: str
    controller_host: str
    start_time: int
    next_job_id: int
    scheduler_fault: str
    last_pass_time: int
    settings: tuple[Setting, ...]
    licenses: tuple[License, ...]


class JobStatus(Record, frozen=True):
    state: str
    reason: str = ""
    finished: bool = False
    exit: ExitStatus = ExitStatus()
    variables: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()  # those that have not ended
    step_count: int = 0  # all that have been created
    configuring: bool = False  # an allocation whose Prolog has yet to end on some node

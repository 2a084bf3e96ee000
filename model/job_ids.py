"""How users name jobs: `12`, `12_3`, `12_[0-5]`, `12.batch`."""

import re
from collections.abc import Iterable

from rowel.model.arrays import TaskSet
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.record import Record

_JOB_ID = re.compile(
    r"([0-9]{1,10})(?:_([0-9]{1,10}|\*|\[[0-9,:-]+(?:%[0-9]+)?\]))?(?:\.([0-9]{1,10}|batch))?"
)
_LIST_ITEM = re.compile(r"(?:[^\s,\[]+|\[[^\]]*\]?)+")


class JobId(Record, frozen=True):
    """A job or a whole array, some of an array's tasks, or one step."""

    id: int
    tasks: str = ""
    step: str = ""

    @classmethod
    def parse(cls, text: str) -> "JobId":
        match = _JOB_ID.fullmatch(text)
        if not match or not 0 < int(match[1]) < 1 << 32:
            raise InvalidArgument(f"{text!r} is not a job id", Cause.INVALID_JOB_ID)
        tasks = (match[2] or "").strip("[*]").partition("%")[0]
        step = match[3] or ""
        return cls(
            int(match[1]),
            tasks and str(TaskSet.parse(tasks)),
            str(int(step)) if step.isdigit() else step,
        )

    def __str__(self) -> str:
        tasks = self.tasks and ("_{}" if self.tasks.isdigit() else "_[{}]").format(self.tasks)
        return f"{self.id}{tasks}{self.step and '.'}{self.step}"


def tasks_named(ids: Iterable[JobId], array_id: int, job_id: int) -> TaskSet | None:
    """The tasks to which the ids narrow an array's record. None if they leave it whole."""
    named = [each.tasks for each in ids if each.id in (array_id, job_id)]
    return TaskSet.parse(",".join(named)) if named and all(named) else None


def split_job_ids(text: str) -> list[str]:
    """Split at commas and spaces, but not inside an array's brackets."""
    return _LIST_ITEM.findall(text)

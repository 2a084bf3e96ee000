"""What sacct does to rows between the controller and the layout."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

from rowel.model.accounting import NO_TASK, JobRow, JobSearch
from rowel.model.arrays import TaskSet
from rowel.model.job_ids import tasks_named

Page = dict[str, Sequence[Any]]

TASK_COLUMNS = ("job_id", "array_id", "array_task", "array_tasks")
TIME_COLUMNS = ("start_time", "end_time")
_PAGE_ROWS = 2000


def by_task(page: Page, search: JobSearch, *, apart: bool) -> Iterator[Page]:
    """Keep just the tasks that were asked for in a row that several share, or give each a row."""
    if not any(page["array_tasks"]):
        yield page
        return
    rows = _task_rows(page, search, apart)
    while some := list(islice(rows, _PAGE_ROWS)):
        yield {name: [row[name] for row in some] for name in page}


def truncated(page: Page, start: int, end: int) -> Page:
    """No run reaches outside the window."""
    return page | {
        "start_time": [time and min(max(time, start), end) for time in page["start_time"]],
        "end_time": [max(min(time, end), start) for time in page["end_time"]],
    }


def runs(pages: Iterable[Page]) -> list[list[JobRow]]:
    """From pages of all the columns: the row of each run of a job, and those of its steps."""
    columns = (
        zip(*(page[name] for name in JobRow.__struct_fields__), strict=True) for page in pages
    )
    rows = (JobRow(*values) for page in columns for values in page)
    return [
        list(run) for _, run in groupby(rows, lambda row: (row.job_id, row.run, row.array_task))
    ]


def _task_rows(page: Page, search: JobSearch, apart: bool) -> Iterator[dict[str, Any]]:
    for values in zip(*page.values(), strict=True):
        row = dict(zip(page, values, strict=True))
        if not row["array_tasks"]:
            yield row
            continue
        tasks = TaskSet.parse(row["array_tasks"])
        named = tasks_named(search.ids, row["array_id"], row["job_id"])
        tasks = tasks.common(named) if named else tasks
        if apart or (named and len(tasks) == 1):
            yield from (row | {"array_task": task, "array_tasks": ""} for task in tasks)
        else:
            yield row | {"array_task": NO_TASK, "array_tasks": str(tasks)}

"""What `rowel wait` shows: progress on a terminal, and then how the jobs have ended."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import msgspec

from rowel.client.records import Job
from rowel.client.watching import Progress, tasks_of
from rowel.commands import reports
from rowel.commands.invocation import Invocation
from rowel.commands.refusals import Exit
from rowel.formatting.job_values import job_label
from rowel.formatting.style import Style, printable
from rowel.model.arrays import TaskSet
from rowel.model.job import STATE_CODES, UNFINISHED_STATES
from rowel.model.job_ids import JobId

TIMED_OUT = 124  # as timeout(1) has it
_REDRAW_SECONDS = 0.5


def wait(
    invocation: Invocation, ids: Sequence[JobId], timeout: int | None, quiet: bool, json: bool
) -> int:
    progress = Progress(invocation.client, ids)
    with _display(invocation, progress, shown=not quiet) as show:
        for _ in progress.follow(timeout, lambda: show("the controller is away; still waiting")):
            show(None)
    jobs = progress.jobs
    if json:
        reports.show_json(invocation, {"jobs": msgspec.to_builtins(jobs)})
    elif not quiet:
        headers = ("JOB", "NAME", "STATE", "EXIT", "COUNT")
        reports.show_table(invocation, headers, _rows(jobs, invocation.style()))
    if not progress.finished:
        raise Exit(f"rowel: after {timeout} seconds: {summary(progress)}", status=TIMED_OUT)
    return max(job.exit_status for job in jobs)


def summary(progress: Progress) -> str:
    """`3 pending (Resources), 2 running, 5 completed`"""
    waiting = next((job for job in progress.unfinished() if job.state == "PENDING"), None)
    why = {"PENDING": f" ({waiting.reason})"} if waiting and waiting.reason else {}
    counts = ((state, progress.states[state]) for state in STATE_CODES)
    return ", ".join(f"{n} {state.lower()}{why.get(state, '')}" for state, n in counts if n)


def _rows(jobs: list[Job], style: Style) -> Iterator[tuple[object, ...]]:
    """An array's tasks share a row if they have ended alike."""
    alike: dict[tuple[int, str, str, str], list[TaskSet]] = defaultdict(list)
    for job in jobs:
        status = f"{job.exit_code}:{job.exit_signal}" if job.finished else "-"
        alike[job.array_id or job.id, job.name, job.state, status].append(tasks_of(job))
    for (job_id, *cells), parts in alike.items():
        tasks = TaskSet.union(parts)
        task, text = (tasks.first, "") if len(tasks) == 1 else (-1, str(tasks))
        yield job_label(style, job_id, task, text, 0), *cells, len(tasks) or 1


@contextmanager
def _display(
    invocation: Invocation, progress: Progress, *, shown: bool
) -> Iterator[Callable[[str | None], None]]:
    """Gives a function that redraws the bar, with some words in place of the summary."""
    if not (shown and invocation.stderr.isatty()):
        yield lambda words: None
        return
    from rich import progress as rich
    from rich.console import Console

    text = io.TextIOWrapper(invocation.stderr, write_through=True)
    plain = bool(invocation.environment.get("NO_COLOR"))
    console = Console(file=text, width=reports.width(invocation), no_color=plain)
    columns = (
        rich.BarColumn(20),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
        rich.TextColumn("{task.description}", markup=False),
    )
    bar = rich.Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=1 / _REDRAW_SECONDS,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=None)

    def show(words: str | None) -> None:
        total = progress.states.total()
        done = total - sum(progress.states[state] for state in UNFINISHED_STATES)
        line = printable(words or summary(progress))
        bar.update(task, total=total, completed=done, description=line)

    try:
        with bar:
            yield show
    finally:
        text.detach()

"""How long the controller takes over sacct's questions, and what the ledger costs a submission.

    python benchmarks/accounting.py [JOBS [DAYS]]

The ledger is given JOBS finished jobs, a million by default, spread over DAYS days. Each has a
batch step. A question is timed from its start until its last message has been serialized.
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec.structs import astuple

from rowel.commands.sacct.main import DEFAULT_FORMAT
from rowel.controller.accounting import tables
from rowel.controller.accounting.ledger import LEDGER_FILE, Ledger
from rowel.controller.service.handlers.accounting_handlers import job_chunks
from rowel.controller.state.entry import FORMAT_VERSION, Entry
from rowel.controller.state.state import State
from rowel.formatting.accounting_fields import ACCOUNTING_FIELDS
from rowel.formatting.ruled import Manner
from rowel.model.accounting import BATCH, WHOLE_JOB, JobRow, JobSearch
from rowel.model.conf.settings import Settings
from rowel.model.durations import DAY, HOUR
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobSpec
from rowel.model.record import replace

NOW = 2_064_297_600
USERS = 100
REPEATS = 15
SUBMISSIONS = 20_000


def rows(jobs: int, days: int) -> Iterator[JobRow]:
    """Most jobs take minutes, and some take days."""
    chance = random.Random(1)
    for job_id in range(1, jobs + 1):
        submitted = NOW - days * DAY + job_id * days * DAY // jobs
        start = submitted + int(chance.expovariate(1 / 600))
        end = start + min(int(chance.lognormvariate(6.5, 2)), 14 * DAY)
        step = JobRow(
            *(job_id, job_id, 1, BATCH),
            account="physics",
            name="batch",
            state="COMPLETED",
            submit_time=submitted,
            eligible_time=submitted,
            start_time=start,
            end_time=end,
            nodes=f"n{job_id % 1000:03}",
            node_count=1,
            cpus=4,
        )
        yield replace(
            step,
            step=WHOLE_JOB,
            name=f"simulation-{job_id}",
            span=(end - submitted).bit_length(),
            uid=chance.randrange(USERS),
            partitions="batch",
            work_dir=f"/home/someone/runs/{job_id}",
            submit_line="sbatch --cpus-per-task=4 simulate.sh",
        )
        yield step


def fill(folder: Path, jobs: int, days: int) -> None:
    made = map(astuple, rows(jobs, days))
    with closing(tables.open_file(folder / LEDGER_FILE)) as file, file.writing() as db:
        while some := [row for _, row in zip(range(4096), made, strict=False)]:
            tables.put(db, tables.JOBS, some)


def ask(ledger: Ledger, title: str, search: Callable[[], JobSearch]) -> None:
    columns = Manner().layout(ACCOUNTING_FIELDS.choose(DEFAULT_FORMAT)).columns
    times, cpu_times, counts = [], [], []
    for _ in range(REPEATS):
        wanted, began, cpu = search(), time.perf_counter(), time.process_time()
        chunks = job_chunks(ledger, Settings(), wanted, columns, NOW)
        counts.append(sum(chunk.rows for chunk in chunks if chunk.SerializeToString()))
        times.append((time.perf_counter() - began) * 1000)
        cpu_times.append((time.process_time() - cpu) * 1000)
    print(
        f"{title:<28}{statistics.median(counts):>8.0f} rows"
        f"{statistics.median(times):>8.1f} ms median{max(times):>8.1f} ms at most"
        f"{statistics.median(cpu_times):>8.1f} ms of CPU"
    )


def submit(ledger: Ledger, first_id: int) -> None:
    state, user = State(), User(1000, 1000, "someone", "users")
    spec = JobSpec(name="simulation", partitions=("batch",), batch=True, work_dir="/home/someone")
    entries = [
        Entry(FORMAT_VERSION, NOW, "submit job", 1000, jobs=(Job(n, user, spec, NOW),), number=n)
        for n in range(first_id, first_id + SUBMISSIONS)
    ]
    began, own = time.process_time(), time.thread_time()
    for entry in entries:
        ledger.note(entry, state)
    noting = time.thread_time() - own
    ledger.sync()
    print(
        f"A submission costs the writer {noting / SUBMISSIONS * 1e6:.0f} microseconds of CPU, and"
        f" the controller {(time.process_time() - began) / SUBMISSIONS * 1e6:.0f} in all"
    )


def main(jobs: int = 1_000_000, days: int = 365) -> None:
    chance = random.Random(2)

    def by_id() -> JobSearch:
        return JobSearch((JobId(chance.randint(1, jobs)),), 0, with_steps=True)

    def by_day(*uids: int) -> JobSearch:
        start = NOW - chance.randint(1, days) * DAY
        return JobSearch(start=start, end=start + 24 * HOUR, uids=uids, with_steps=True)

    with tempfile.TemporaryDirectory() as name:
        fill(Path(name), jobs, days)
        with closing(Ledger(Path(name))) as ledger:
            print(f"{jobs:,} jobs over {days} days take {ledger.path.stat().st_size >> 20} MiB")
            ask(ledger, "One job by its id", by_id)
            ask(ledger, "One user's jobs of a day", lambda: by_day(chance.randrange(USERS)))
            ask(ledger, "Everyone's jobs of a day", by_day)
            submit(ledger, jobs + 1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

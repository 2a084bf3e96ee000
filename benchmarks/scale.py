"""A controller with 10,000 nodes, 100,000 pending jobs and 200 reservations, and with a tenth.

The controller, its log and its callers are real. The nodes are simulated: they count as answering,
and the jobs on them run no process. `python benchmarks/scale.py NODES` tries another size.
"""

import asyncio
import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import workload
from tabulate import tabulate

from commands import stop_residents
from rowel.client.client import Client
from rowel.client.connection import Connection
from rowel.client.machine import ThisMachine
from rowel.controller.log.sqlite import SqliteLog
from rowel.controller.scheduler.backfill import schedule
from rowel.controller.service import daemon, presence
from rowel.controller.state.entry import decode, encode
from rowel.controller.state.state import State
from rowel.model.conf.config import Config, read_config
from rowel.model.job_control import JobFilter
from rowel.model.job_ids import JobId
from rowel.model.job_spec import Payload
from rowel.model.record import replace

SUBMITTERS, BATCH_SUBMITTERS, BATCH = 20, 2, 50
SCRIPT = b"#!/bin/sh\n"
EVERY_JOB = 1_000_000
READ_SECONDS = 3


class Figure(NamedTuple):
    measure: str
    value: float
    unit: str
    target: str = ""


def figures(nodes: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "run").mkdir()
        (folder / "slurm.conf").write_text(workload.conf_text(name, nodes))
        busy = workload.busy_state(configuration(folder), int(time.time()))
        with closing(SqliteLog(folder / "rowel.db")) as log:
            log.append([encode(busy.as_entry())], {})

        with controller(folder) as (pid, client):
            count = workload.JOBS_PER_NODE * nodes
            singly = count // 20
            rate = (count - singly) / timed(partial(submit_in_batches, client, count - singly))
            yield Figure(f"Durable submissions, {BATCH} to a call", rate, "a second", "1,000")
            rate = singly / timed(partial(submit, client, singly))
            yield Figure("The last twentieth, one to a call", rate, "a second", "1,000")
            runs = [squeue_times(folder) for _ in range(6)][1:]  # the first starts the resident
            stop_residents(folder)
            whole, first = map(statistics.median, zip(*runs, strict=True))
            yield Figure("squeue of every job", whole, "s", "1")
            yield Figure("Its first line", 1000 * first, "ms", "100")
            yield Figure("Controller memory, at its peak", peak_mebibytes(pid), "MiB", "1,024")

        (folder / "slurm.conf").write_text(
            workload.conf_text(name, nodes, f"bf_max_job_test={EVERY_JOB},bf_window=10080")
        )
        began = time.perf_counter()
        with controller(folder) as (pid, client):
            yield Figure("Restart to first answer", time.perf_counter() - began, "s", "5")
            p99 = statistics.quantiles(read_times(client), n=100)[-1]
            yield Figure("A small read during a pass, p99", 1000 * p99, "ms", "25")

        state = stored_state(folder)
        yield Figure("The first 1,000 jobs planned", pass_time(state, 1000, 5), "s", "0.25")
        yield Figure("A whole pass: every job planned", pass_time(state, EVERY_JOB, 1), "s", "5")


def configuration(folder: Path) -> Config:
    return read_config(str(folder / "slurm.conf"), ThisMachine())[0]


@contextmanager
def controller(folder: Path) -> Iterator[tuple[int, Client]]:
    """Once it answers. It is ended as in a crash."""
    with subprocess.Popen([sys.executable, __file__, "--controller", folder]) as process:
        try:
            with closing(Connection(str(folder / "run"), patience=120)) as connection:
                client = Client(connection)
                client.describe()
                yield process.pid, client
        finally:
            process.kill()


def run_controller(folder: Path) -> None:
    presence.Presence.silent = frozenset()
    load = partial(configuration, folder)
    asyncio.run(daemon.serve(load(), folder, load, lambda config: None))


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def submit(client: Client, count: int) -> None:
    def some(seed: int) -> None:
        for spec in islice(workload.jobs(seed), count // SUBMITTERS):
            client.submit(spec, SCRIPT, Payload())

    with ThreadPoolExecutor(SUBMITTERS) as threads:
        list(threads.map(some, range(SUBMITTERS)))


def submit_in_batches(client: Client, count: int) -> None:
    def some(seed: int) -> None:
        jobs = ((spec, SCRIPT, Payload()) for spec in workload.jobs(seed))
        for _ in range(count // BATCH_SUBMITTERS // BATCH):
            client.submit_together(list(islice(jobs, BATCH)))

    with ThreadPoolExecutor(BATCH_SUBMITTERS) as threads:
        list(threads.map(some, range(100, 100 + BATCH_SUBMITTERS)))


def squeue_times(folder: Path) -> tuple[float, float]:
    """Until its last line, and until the first after the header."""
    environment = os.environ | {
        "SLURM_CONF": f"{folder}/slurm.conf",
        "XDG_RUNTIME_DIR": str(folder),
    }
    began = time.perf_counter()
    command = [Path(sys.executable).parent / "squeue", "-h"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        first = time.perf_counter() - began
        process.stdout.read()
    return time.perf_counter() - began, first


def peak_mebibytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def read_times(client: Client) -> Iterator[float]:
    """While the controller makes its first pass, in which it plans every job."""
    wanted = JobFilter((JobId(client.describe().next_job_id - 1),))
    end = time.perf_counter() + READ_SECONDS
    while time.perf_counter() < end:
        yield timed(lambda: list(client.list_jobs(wanted, ["id", "state", "reason"])))
        time.sleep(0.002)


def stored_state(folder: Path) -> State:
    state = State()
    with closing(SqliteLog(folder / "rowel.db")) as log:
        for data in log.read():
            state.apply(decode(data))
    gc.freeze()
    daemon.tune_interpreter()
    return state


def pass_time(state: State, depth: int, runs: int) -> float:
    """From the snapshot to the last forecast, at the moment when the last job started."""
    state.settings = replace(state.settings, plan_depth=depth)
    now = max(job.started.start for job in state.jobs.values() if job.active)
    return statistics.median(timed(lambda: schedule(state.snapshot(), now)) for _ in range(runs))


def main(nodes: int) -> None:
    rows = []
    for tenth, full in zip(list(figures(nodes // 10)), figures(nodes), strict=True):
        # Ten times the jobs take ten times as long to submit at the same rate.
        growth = (
            10 * tenth.value / full.value if full.unit == "a second" else full.value / tenth.value
        )
        rows.append((full.measure, full.unit, tenth.value, full.value, full.target, growth))
    headers = ("", "Unit", f"{nodes // 10:,} nodes", f"{nodes:,} nodes", "Target", "Growth")
    print(tabulate(rows, headers, "plain", floatfmt=("", "", ",.4g", ",.4g", ",g", ".1f")))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--controller"]:
        run_controller(Path(sys.argv[2]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 10_000)

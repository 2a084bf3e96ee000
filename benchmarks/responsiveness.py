"""How much an idle cluster costs, how soon a job starts, and how long a pass takes."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from tabulate import tabulate

from rowel.client.client import Client
from rowel.client.connection import Connection
from rowel.controller.scheduler.backfill import Pass
from rowel.controller.state import configuration, starts, submission
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Transaction
from rowel.model.conf.config import Config
from rowel.model.conf.settings import Settings
from rowel.model.identity import User
from rowel.model.job_spec import JobSpec, Payload, Shape
from rowel.model.node import NodeSpec
from rowel.model.partition import Partition

BIN = Path(sys.executable).parent
NODES = int(sys.argv[1]) if sys.argv[1:] else 6
IDLE_SECONDS = 30
STARTS = 50
NOW = 2_000_000_000


def live_figures() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        environment = {"XDG_STATE_HOME": folder, "PATH": os.defpath}
        subprocess.run(
            [BIN / "rowel", "up", f"--nodes={NODES}"],
            env=environment,
            check=True,
            capture_output=True,
        )
        try:
            yield (
                f"idle cluster of {NODES} nodes, all daemons",
                f"{idle_share(folder):.2%} of a core",
            )
            delays = sorted(start_delays(folder))
            yield (
                "submission to the script's first command, median",
                f"{statistics.median(delays):.0f} ms",
            )
            yield f"the same, worst of {STARTS}", f"{delays[-1]:.0f} ms"
        finally:
            subprocess.run(
                [BIN / "rowel", "down", "--cancel-jobs"],
                env=environment,
                check=True,
                capture_output=True,
            )


def idle_share(folder: str) -> float:
    processes = psutil.process_iter(["cmdline"], ad_value=())
    controller = next(p for p in processes if f"{folder}/rowel" in p.info["cmdline"])
    supervisor = controller.parent()
    assert supervisor
    daemons = [supervisor, *supervisor.children()]

    def used() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in daemons)

    before = used()
    time.sleep(IDLE_SECONDS)
    return (used() - before) / IDLE_SECONDS


def start_delays(folder: str) -> Iterator[float]:
    client = Client(Connection(f"{folder}/rowel/run"))
    spec = JobSpec(batch=True, work_dir=folder, stdout="started")
    client.describe()
    for _ in range(STARTS):
        submitted = time.time()
        job_id = client.submit(spec, b"#!/bin/sh\n/bin/date +%s.%N\n", Payload()).job_id
        for _ in client.watch_job(job_id):
            continue
        yield 1000 * (float(Path(folder, "started").read_text()) - submitted)


def pass_figures(nodes: int, jobs: int) -> Iterator[tuple[str, str]]:
    """A full cluster, and a queue of mixed shapes and lengths."""
    specs = tuple(NodeSpec(f"n{i}", cpus=64, sockets=64, memory=256_000) for i in range(nodes))
    everything = Partition("all", tuple(spec.name for spec in specs), default=True)
    tx = Transaction(State(), NOW, User(0, 0, "root", "root"))
    configuration.start_with(tx, Config(Settings(max_job_count=jobs), specs, (everything,)))
    choose = random.Random(1).choice
    for _ in range(jobs):
        count = choose([1, 1, 1, 2, 4])
        shape = Shape(
            count, count, cpus_per_task=choose([8, 32, 64]), memory_per_cpu=choose([1000, 4000])
        )
        submission.submit(tx, JobSpec(shape=shape, time_limit=3600 * choose([1, 4, 12, 48])))
    starts.carry_out(tx, Pass(tx.state.snapshot(), NOW).decide())

    began = time.perf_counter()
    scheduling = Pass(tx.state.snapshot(), NOW + 60)
    waiting = len(scheduling.decide().waits)
    decided = time.perf_counter()
    scheduling.forecast()
    times = f"{1000 * (decided - began):.0f} ms, {1000 * (time.perf_counter() - decided):.0f} ms"
    yield f"{nodes} nodes, {waiting} jobs waiting: to decide, to forecast", times


if __name__ == "__main__":
    rows = [*live_figures(), *pass_figures(10, 1000), *pass_figures(1000, 10_000)]
    print(tabulate(rows, tablefmt="plain"))

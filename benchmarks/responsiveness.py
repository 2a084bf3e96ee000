"""How much an idle cluster costs, and how soon a job starts."""

import os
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
from rowel.model.job_spec import JobSpec, Payload

BIN = Path(sys.executable).parent
NODES = int(sys.argv[1]) if sys.argv[1:] else 6
IDLE_SECONDS = 30
STARTS = 50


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


if __name__ == "__main__":
    print(tabulate(live_figures(), tablefmt="plain"))

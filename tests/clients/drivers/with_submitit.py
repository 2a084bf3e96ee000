"""Run by the tools' own Python. Like the other drivers, it prints what the tool saw, as JSON."""

import json
import time
from pathlib import Path

import submitit


def rank():
    return submitit.JobEnvironment().global_rank


def fail():
    raise ValueError("no convergence")


def linger():
    Path("lingering").touch()
    time.sleep(600)


def final_state(job):
    while (state := job.get_info("force").get("State")) in (None, "PENDING", "RUNNING"):
        time.sleep(0.5)
    return state


executor = submitit.AutoExecutor("logs")
executor.update_parameters(timeout_min=10, mem_gb=0.5)
squares = executor.map_array(pow, [2, 3], [2, 2])
failing, lingering = executor.submit(fail), executor.submit(linger)
executor.update_parameters(nodes=2, tasks_per_node=1)
ranks = executor.submit(rank)

while not Path("lingering").exists():
    time.sleep(0.1)
lingering.cancel()

seen = {
    "cluster": executor.cluster,
    "results": [job.result() for job in squares],
    "ranks": ranks.results(),
    "error": str(failing.exception()),
    "states": [final_state(job) for job in (*squares, failing, lingering)],
}
print(json.dumps(seen))

import json
import os
import subprocess
import time

from dask_jobqueue import SLURMCluster
from distributed import Client

LOOPBACK = "127.0.0.1"


def job_id():
    return os.environ["SLURM_JOB_ID"]


def await_state(job, state):
    while subprocess.getoutput(f"squeue -h -t all -o %T -j {job}") != state:
        time.sleep(0.2)
    return state


with (
    SLURMCluster(
        cores=1,
        memory="500MB",
        walltime="00:10:00",
        nanny=False,
        log_directory="logs",
        scheduler_options={"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0"},
        worker_extra_args=["--host", LOOPBACK, "--dashboard-address", f"{LOOPBACK}:0"],
    ) as cluster,
    Client(cluster) as client,
):
    cluster.scale(jobs=2)
    client.wait_for_workers(2)
    jobs = client.run(job_id)
    seen = {
        "results": client.gather(client.map(pow, [2, 3], [2, 2])),
        "error": repr(client.submit(int, "many").exception()),
    }
    victim, survivor = jobs
    subprocess.run(["scancel", jobs[victim]], check=True)
    while victim in client.scheduler_info()["workers"]:
        time.sleep(0.2)
    seen["only the survivor is left"] = list(client.run(job_id)) == [survivor]
seen["after closing"] = [await_state(job, "CANCELLED") for job in jobs.values()]
print(json.dumps(seen))

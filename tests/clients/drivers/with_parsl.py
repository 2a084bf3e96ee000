import json
import time

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SrunLauncher
from parsl.providers import SlurmProvider


@parsl.python_app
def reservation():
    import os

    return os.environ["SLURM_JOB_RESERVATION"]


@parsl.bash_app
def fail():
    return "exit 3"


def final_state(provider, job):
    while not (status := provider.status([job])[0]).terminal:
        time.sleep(0.5)
    return status.state.name


def provider():
    return SlurmProvider(
        scheduler_options="#SBATCH --reservation=tools",
        exclusive=False,
        launcher=SrunLauncher(),
        cmd_timeout=60,
    )


executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1, provider=provider())
with parsl.load(parsl.Config([executor], usage_tracking=0, strategy_period=1)):
    seen = {"reservation": reservation().result(), "exit code": fail().exception().exitcode}

# A provider of its own shows how Parsl reads the ends of the jobs that hold its workers.
blocks = provider()
blocks.script_dir = "."
commands = ("true", "false", "scancel $SLURM_JOB_ID; sleep 600")
jobs = [blocks.submit(command, 1) for command in commands]
seen["states"] = [final_state(blocks, job) for job in jobs]
print(json.dumps(seen))

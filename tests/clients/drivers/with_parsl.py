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


def provider():
    return SlurmProvider(
        scheduler_options="#SBATCH --reservation=tools",
        exclusive=False,
        launcher=SrunLauncher(),
        cmd_timeout=60,
    )


def final_state(command):
    """How Parsl reads the end of a job. Each has a provider of its own, since one that has seen a
    job fail stops asking about it, and then takes it for completed.
    """
    blocks = provider()
    blocks.script_dir = "."
    job = blocks.submit(command, 1)
    while not (status := blocks.status([job])[0]).terminal:
        time.sleep(0.5)
    return status.state.name


executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1, provider=provider())
with parsl.load(parsl.Config([executor], usage_tracking=0, strategy_period=1)):
    seen = {"reservation": reservation().result(), "exit code": fail().exception().exitcode}
commands = ("true", "false", "scancel $SLURM_JOB_ID; sleep 600")
seen["states"] = [final_state(command) for command in commands]
print(json.dumps(seen))

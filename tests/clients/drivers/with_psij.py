import json
from pathlib import Path

from psij import Job, JobExecutor, JobSpec, JobState, ResourceSpecV1
from psij.executors.batch.slurm import SlurmExecutorConfig

config = SlurmExecutorConfig(
    work_directory=Path("psij").absolute(), queue_polling_interval=1, initial_queue_polling_delay=1
)
executor = JobExecutor.get_instance("slurm", config=config)


def submit(command, **details):
    job = Job(JobSpec(executable="/bin/sh", arguments=["-c", command], **details))
    executor.submit(job)
    return job


output = Path("ranks").absolute()
jobs = [
    submit(
        "echo $SLURM_PROCID",
        stdout_path=output,
        launcher="srun",
        resources=ResourceSpecV1(node_count=2, processes_per_node=1),
    ),
    submit("exit 3"),
    submit("sleep 600"),
]
jobs[-1].wait(target_states=[JobState.ACTIVE])
listed = jobs[-1].native_id in executor.list()
jobs[-1].cancel()

ends = [job.wait() for job in jobs]
seen = {
    "listed": listed,
    "states": [str(end.state) for end in ends],
    "exit codes": [end.exit_code for end in ends[:2]],
    "ranks": sorted(output.read_text().split()),
}
print(json.dumps(seen))

"""Declared GPUs, as users and their jobs see them."""

import json
import re

import pytest

from support.cluster import Cluster

NODES = """\
GresTypes=gpu
NodeName=g1 NodeHostname=localhost CPUs=8 RealMemory=8000 Gres=gpu:a:2,gpu:b:2
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10
"""
SHOW = "sh -c 'echo $SLURM_PROCID:$CUDA_VISIBLE_DEVICES:$ROCR_VISIBLE_DEVICES:$SLURM_STEP_GPUS'"


@pytest.fixture(scope="module")
def cluster():
    cluster = Cluster(nodes=NODES)
    (cluster.folder / "gres.conf").write_text(
        "Name=gpu Type=a File=/dev/null,/dev/zero\nName=gpu Type=b File=/dev/full,/dev/random"
    )
    with cluster:
        yield cluster


def test_a_job_is_shown_with_its_devices(cluster):
    variables = "$CUDA_VISIBLE_DEVICES $SLURM_JOB_GPUS $SLURM_GPUS $SLURM_GPUS_ON_NODE"
    line = f"sbatch --parsable -o seen --cpus-per-gpu=2 --wrap 'echo {variables}; sleep 600'"
    job = cluster.out(f"{line} --mem-per-gpu=1G", SBATCH_GPUS="b:2")
    cluster.await_file("seen", "2,3 2,3 b:2 2\n")
    shown = cluster.out(f"scontrol -d show job {job}")
    assert re.findall(r"\S*(?:Tres|TRES|GRES)\S*", shown) == [
        "ReqTRES=cpu=4,mem=2G,node=1,billing=4,gres/gpu=2",
        "AllocTRES=cpu=4,mem=2G,node=1,billing=4,gres/gpu=2",
        *("JOB_GRES=gpu:b:2", "GRES=gpu:b:2(IDX:2-3)", "CpusPerTres=gres/gpu:2"),
        *("MemPerTres=gres/gpu:1024", "TresPerJob=gres/gpu:b:2"),
    ]
    assert cluster.out("sinfo -h -O GresUsed:") == "gpu:a:0(IDX:N/A),gpu:b:2(IDX:2-3)"
    assert cluster.out(f"squeue -h -j {job} -O tres-per-job:") == "gres/gpu:b:2"
    (document,) = json.loads(cluster.out(f"squeue --json -j {job}"))["jobs"]
    assert document["gres_detail"] == ["gpu:b:2(IDX:2-3)"]
    cluster.out(f"scancel {job}")
    cluster.await_job(job, "CANCELLED")


@pytest.mark.parametrize(
    ("asked", "shown"),
    [
        ("--gres=gpu:a:1", "gres/gpu:a:1|N/A|N/A"),
        ("-G1", "N/A|gres/gpu:1|N/A"),
        ("--gpus-per-task=1", "N/A|N/A|gres/gpu=1"),
    ],
)
def test_a_step_is_shown_with_its_gpus(cluster, asked, shown):
    job = cluster.submit(f"--gres=gpu:a:2 --wrap 'srun -n1 {asked} sleep 600'")
    fields = "tres-per-node:|,tres-per-step:|,tres-per-task:"
    cluster.await_output(f"squeue -h -s {job}.0 -O {fields}", shown)
    assert "TRES=cpu=1,node=1,gres/gpu=1\n" in cluster.out(f"scontrol show step {job}.0")
    cluster.out(f"scancel {job}")
    cluster.await_job(job, "CANCELLED")


def test_tasks_see_their_own_gpus_and_a_job_without_any_inherits_none(cluster):
    done = cluster.shell(
        f"srun -n2 --gpus-per-task=2 {SHOW} | sort; srun {SHOW}", CUDA_VISIBLE_DEVICES="7"
    )
    assert done.out.split() == ["0:0,1:0,1:0,1", "1:2,3:2,3:2,3", "0:::"]


def test_steps_run_side_by_side_each_on_its_gpu(cluster):
    meet = "touch at$CUDA_VISIBLE_DEVICES; until [ -e at0 -a -e at1 ]; do sleep 0.05; done"
    step = f"srun -n1 --exact -G1 sh -c '{meet}'"
    assert cluster.shell("salloc -n2 -G2 sh", f"{step} & {step} && wait $!").status == 0


@pytest.mark.parametrize(
    ("options", "first_line"),
    [
        ("--gpu-bind=x", "error: Invalid --gpu-bind specification"),
        ("--gpus=", "error: Invalid --gpus specification"),
        ("-G1 -N2", "error: Failed to validate job spec, --gpus < -N"),
        ("-G1 -c2 --cpus-per-gpu=2", "error: --cpus-per-gpu is mutually exclusive with"),
        ("-G1 --mem=1 --mem-per-gpu=2", "fatal: --mem, --mem-per-cpu, and --mem-per-gpu are"),
    ],
)
def test_a_refusal_says_why(cluster, options, first_line):
    result = cluster.run(f"sbatch {options} --wrap true")
    assert result.status and result.err.startswith(f"sbatch: {first_line}")

"""The commands. Each reads as its options, a call, and a layout."""

# Slurm's commands, and the module of each in this package.
MODULES = {
    "sacct": "sacct.main",
    "sacctmgr": "sacctmgr.main",
    "salloc": "jobs.salloc",
    "sbatch": "jobs.sbatch",
    "scancel": "scancel",
    "scontrol": "scontrol.main",
    "sdiag": "sdiag",
    "sinfo": "sinfo",
    "smd": "smd",
    "squeue": "squeue",
    "srun": "jobs.srun",
    "sshare": "sshare",
}

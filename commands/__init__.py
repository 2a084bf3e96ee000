"""The commands. Each reads as its options, a call, and a layout."""

# Slurm's commands, and the module of each in this package.
MODULES = {
    "salloc": "jobs.salloc",
    "sbatch": "jobs.sbatch",
    "scancel": "scancel",
    "scontrol": "scontrol.main",
    "sinfo": "sinfo",
    "smd": "smd",
    "squeue": "squeue",
    "srun": "jobs.srun",
}

"""Rowel: a Slurm-compatible workload manager."""

__version__ = "0.2.1"

# The Slurm release whose options, output and exit codes Rowel follows.
SLURM_RELEASE = "26.05.0"
